"""Which list `collect` reads."""

from collections.abc import AsyncIterator

from ..protocol.elements import Target
from ..protocol.refusals import Refusal
from ..util.text import quoted
from .injected.api import LearnedList
from .locator import frames_within
from .tab import Tab
from .world import World

READ_DEADLINE_S = 30.0


async def find_list(tab: Tab, ref: str | None, text: str | None) -> tuple[World, LearnedList]:
    """The list around a ref or a text, or else the page's main list, with the document that holds it."""
    top = await World.holding(tab, ref or "")
    async for world in with_frames(top):
        if learned := await world.within(READ_DEADLINE_S).learn_list(ref, text):
            return world, learned
        if ref:
            break
    where = f"around {ref}" if ref else f"with {quoted(text)}" if text else "on this page"
    raise Refusal(
        "no_list", f"there are no repeated rows or cards {where}. Give `text` from one row as it is shown."
    )


def list_target(world: World, learned: LearnedList) -> Target:
    """Names the list by words that outlast its rows, unless its hint is `row`."""
    anchor = learned.anchor
    return Target(
        role="list",
        name=learned.first if anchor is None else anchor,
        hint="row" if anchor is None else "",
        url=world.frame.url,
    )


async def with_frames(world: World) -> AsyncIterator[World]:
    yield world
    async for inner, _ in frames_within(world):
        yield inner
