"""From a description back to refs, in whichever frame it names. Nothing here acts on the page."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from ..cdp import CdpError, CdpTimeout, Disconnected
from ..protocol.elements import Target
from ..protocol.refusals import Refusal
from ..util.text import quoted
from .actionability import frame_names, in_frames
from .injected.api import Located, Query
from .tab import DocumentChanged, Tab
from .world import FRAME_DEADLINE_S, World

FrameTest = Callable[[str, str], bool]
"""Asked about a frame's name and address."""


async def frames_within(outer: World) -> AsyncIterator[tuple[World, str]]:
    """Every visible frame under a document, with its name. One that is loading or stuck is passed over."""
    for element in await outer.api.frame_elements():
        try:
            if frame := await outer.child(element.ref):
                world = await World.of(outer.tab, frame, deadline=FRAME_DEADLINE_S)
                inner = [each async for each in frames_within(world)]
                for each in ((world, element.name), *inner):
                    yield each
        except Disconnected:
            raise
        except (CdpError, DocumentChanged):
            continue


async def every_world(tab: Tab) -> list[World]:
    top = await World.of(tab)
    return [top, *([world async for world, _ in frames_within(top)] if len(tab.frames) > 1 else ())]


async def sign_in_state(tab: Tab) -> str | None:
    """`form` or `expired`, if any of its frames asks for a sign-in."""
    return next(filter(None, [await world.api.sign_in_state() for world in await every_world(tab)]), None)


async def locate(tab: Tab, query: Query, in_frame: FrameTest | None = None, limit: int = 1) -> Located:
    """Without `in_frame`, only the top document is searched."""
    top = await World.of(tab)
    if in_frame is None:
        return await top.api.locate(query, limit)
    worlds = [world async for world, name in frames_within(top) if in_frame(name, world.frame.url)]
    answers = [await world.api.locate(query, limit) for world in worlds]
    return Located(
        count=sum(answer.count for answer in answers),
        found=[each for answer in answers for each in answer.found],
        lookalikes=[each for answer in answers for each in answer.lookalikes],
        objection=next((answer.objection for answer in answers if answer.objection), None),
    )


def whole_words(pattern: str) -> str:
    """So that `Saved` is not found in `Unsaved`, `2 items` in `12 items`, or `Total 5` in `Total 5.99`."""
    before = r"(?<![a-z0-9])(?<!\d[.,](?=\d))" * bool(re.match(r"[a-zA-Z0-9]", pattern))
    after = r"(?![a-z0-9])(?!(?<=\d)[.,]\d)" * bool(re.search(r"[a-zA-Z0-9]$", pattern))
    return before + _bare(pattern) + after


def _bare(pattern: str) -> str:
    return pattern.removeprefix(".*?").removesuffix(".*?")


async def says(tab: Tab, pattern: str) -> bool:
    """Whether any frame shows this, as whole words."""
    return await _says(tab, whole_words(pattern), _bare(pattern))


async def says_exactly(tab: Tab, pattern: str) -> bool:
    """Whether this is all that some element says. `Not saved` is not `Saved`."""
    return await _says(tab, f"^{pattern}$", _bare(pattern))


async def times_said(tab: Tab, pattern: str) -> int:
    """Outside fields."""
    return sum([await world.api.times_said(whole_words(pattern)) for world in await every_world(tab)])


async def _says(tab: Tab, pattern: str, bare: str) -> bool:
    for world in await every_world(tab):
        with suppress(CdpTimeout):
            if await world.api.says_text(pattern, bare):
                return True
    return False


async def error_messages(tab: Tab) -> list[str]:
    return [text for world in await every_world(tab) for text in await world.api.error_messages()]


async def shown_lines(tab: Tab) -> list[str]:
    return [line for world in await every_world(tab) for line in await world.api.shown_lines()]


async def find_value(tab: Tab, value: str, near: str | None, ref: str | None) -> Target:
    """The one place that shows a value, described so that next time's value can be read there."""
    worlds = [await World.holding(tab, ref)] if ref else await every_world(tab)
    places = [(world, each) for world in worlds for each in await world.api.find_value(value, near, ref)]
    if len(places) > 1:
        contexts = ", ".join(quoted(each.context, 100) for _, each in places[:5])
        raise Refusal(
            "ambiguous",
            f"several places show that: {contexts}. Give `near`: words beside the one that you mean.",
        )
    if not places or (ref and " ".join(value.split()[:5]) not in " ".join(places[0][1].said.split())):
        raise Refusal("not_found", f"the page does not show {quoted(value)} there. Give it exactly as shown.")
    world, place = places[0]
    assert place.target
    return in_frames(place.target, await frame_names(world))
