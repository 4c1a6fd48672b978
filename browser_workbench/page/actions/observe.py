"""`observe`, `screenshot` and `wait`: the actions that change nothing."""

import asyncio
import re
import time
from contextlib import suppress

from ...cdp import CdpTimeout, Json
from ...protocol.actions import Observe, Screenshot, Wait
from ...protocol.effects import Output, Picture
from ...protocol.refusals import Refusal
from ...util.text import one_line, quoted
from .. import writes
from ..effects import location
from ..locator import says
from ..pictures import Style
from ..screenshots import capture
from ..settle import await_navigation
from ..step import Step
from ..tab import HANG_S, DocumentChanged, Tab
from ..world import FRAME_DEADLINE_S, World
from .registry import handles

_POLL_S, _SLOWEST_POLL_S = 0.1, 1.0
_SHOWN_ACTIVITY = 40


@handles(Observe)
async def observe(step: Step, action: Observe) -> None:
    page, tab = step.page, step.tab
    if action.query:
        step.did("search", one_line(action.query, 60))
    if action.cursor:
        step.shown = [await page.reader.resume(tab, action.cursor)]
    elif action.format in ("network", "console"):
        found = await _console(tab) if action.format == "console" else _requests(tab)
        found = [line for line in found if (action.query or "").casefold() in line.casefold()]
        shown = (
            Output(text="\n".join(found[-_SHOWN_ACTIVITY:]), origin="page")
            if found
            else Output(text="(none)")
        )
        step.shown = [location(tab), shown]
    elif action.query or action.scope or action.format == "text":
        excerpt = await page.reader.excerpt(
            tab, action.scope, action.query, as_article=action.format == "text"
        )
        step.shown = [location(tab), excerpt]
    else:
        step.wants_snapshot = True
        step.is_settled = tab.main.documents == tab.shown_documents


def _requests(tab: Tab) -> list[str]:
    telling = ("Document", "XHR", "Fetch", "EventSource")
    requests = tab.traffic.requests.values()
    return [
        f"request: {each}"
        for each in requests
        if each.kind in telling or each.error or (each.status or 0) >= 400
    ]


async def _console(tab: Tab) -> list[str]:
    """The browser replays a page's messages when asked, so nothing has to listen meanwhile."""
    lines: list[str] = []

    def logged(event: Json) -> None:
        if event["type"] in ("error", "warning", "assert"):
            words = " ".join(str(each.get("value", each.get("description", ""))) for each in event["args"])
            lines.append(f"console {event['type']}: {quoted(words, 250)}")

    def thrown(event: Json) -> None:
        details = event["exceptionDetails"]
        lines.append(
            f"uncaught: {quoted(details.get('exception', {}).get('description', details['text']), 250)}"
        )

    for session in tab.sessions:
        stops = [
            session.on("Runtime.consoleAPICalled", logged),
            session.on("Runtime.exceptionThrown", thrown),
        ]
        try:
            session.send("Runtime.enable")
            await tab.race(session.send("Runtime.disable", deadline=HANG_S))
        finally:
            for stop in stops:
                stop()
    return lines


@handles(Screenshot)
async def screenshot(step: Step, action: Screenshot) -> None:
    image, framing = await capture(
        step.tab, ref=action.ref, full_page=action.full_page, style=Style(marks=action.marks)
    )
    step.page.framing = framing
    step.images.append(image)
    step.shown = [location(step.tab), Picture(width=framing.size[0], height=framing.size[1])]
    if framing.cut_at:
        step.note("picture_cut", count=framing.cut_at)


@handles(Wait)
async def wait(step: Step, action: Wait) -> None:
    step.acted = step.spares_busy_page = True
    awaited = action.text or action.gone
    if awaited is None:
        step.did("wait", f"{action.seconds:g}")
        await step.tab.until(lambda: False, action.seconds or 0)
        return None
    step.did("wait_for" if action.text else "wait_until_gone", one_line(awaited, 60))
    seconds, started = action.length_s, time.monotonic()
    deadline = started + seconds
    while True:
        await await_navigation(step.tab)
        hint = "`observe` shows what is there."
        timeout = max(deadline - time.monotonic(), FRAME_DEADLINE_S)
        try:
            came = not action.text or await _shows(step.tab, action.text, timeout)
            if came and not (action.gone and await _shows(step.tab, action.gone, timeout)):
                return await _note_if_loose(step, action)
        except DocumentChanged:
            pass
        except CdpTimeout:
            hint = "The page is busy running its script. `wait` longer; any other action stops a script that is stuck."
        if time.monotonic() > deadline:
            what = "did not appear" if action.text else "was still there"
            cause = f"{quoted(awaited)} {what} after {seconds:g} s."
            raise writes.doubt(step.tab, cause) or Refusal("timeout", cause, hint)
        now = time.monotonic()  # a long wait looks less often
        await asyncio.sleep(max(_POLL_S, min((now - started) / 100, _SLOWEST_POLL_S, deadline - now)))


async def _note_if_loose(step: Step, action: Wait) -> None:
    """A routine's `expect` goes by whole words in the page's text, so saving must know where that differs."""

    async def has(words: str) -> bool:
        return await says(step.tab, r"\s+".join(map(re.escape, words.split())))

    is_plain = False
    with suppress(DocumentChanged, CdpTimeout):
        is_plain = (not action.text or await has(action.text)) and not (
            action.gone and await has(action.gone)
        )
    if step.performed and not is_plain:
        step.performed = step.performed.model_copy(update={"loosely": True})


async def _has_text(world: World, text: str, timeout: float) -> bool:
    found = await world.within(timeout).has_text(text)
    if found is None and await world.probe_suspects():
        found = await world.within(timeout).has_text(text)
    return bool(found)


async def _shows(tab: Tab, text: str, timeout: float) -> bool:
    if await _has_text(await World.of(tab, deadline=timeout), text, timeout):
        return True
    for frame in [frame for frame in tab.frames.values() if frame is not tab.main]:
        with suppress(DocumentChanged, CdpTimeout):
            world = await World.of(tab, frame, deadline=FRAME_DEADLINE_S)
            if await _has_text(world, text, FRAME_DEADLINE_S):
                return True
    return False
