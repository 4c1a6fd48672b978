"""The runner of a recording: the user does the task in a window, and no model takes part."""

import asyncio
import sys
from contextlib import suppress

from ..browsers.backend import NoDisplay
from ..browsers.context import VIEWPORT
from ..cdp import CdpError
from ..page.driver import PageDriver
from ..page.settle import NAVIGATION_S, navigation_fault
from ..protocol.events.recording import RecordingStopping
from ..protocol.events.session import Ending, SessionDone, SessionFailed
from ..protocol.refusals import Refusal
from ..protocol.tasks import RecordTask
from ..routines.library import Library
from ..tools.acting import approve_claim
from ..util.background import uninterrupted
from ..util.errors import UsageError
from ..util.urls import is_web
from ..views.wording import counted
from .runtime import Runtime
from .session import Session, SessionConfig
from .teaching import Demonstration

_NO_DISPLAY = (
    "Recording needs a window, and there is no display to open one on. Run this on a desktop or over `ssh -X`, "
    "or give the --cdp address of a browser that you can see. A replay needs no display."
)
_SHOWS_A_PAGE = (
    "net::ERR_ABORTED",
    "net::ERR_HTTP_RESPONSE_CODE_FAILURE",
    "net::ERR_INVALID_AUTH_CREDENTIALS",
)


async def run_recording(runtime: Runtime, spec: RecordTask) -> Session:
    """Whatever would keep the routine from being saved is refused before the user begins."""
    environment, options = spec.caller.environment, await runtime.options(spec.caller)
    path = Library(runtime.store.folder, environment.folder).free(spec.name, replace=spec.replace)
    opens_window = options.backend.with_window or options.backend.without_window
    if spec.tab and (opens_window or spec.url):
        raise UsageError(
            "A tab of yours takes the place of the address, and needs --browser local or --cdp URL."
        )
    if (
        opens_window
        and sys.platform == "linux"
        and not any(map(environment.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    ):
        raise UsageError(_NO_DISPLAY)
    title = spec.description.strip() or f"Recording of {path.stem}"
    config = SessionConfig(_Recording(spec), scripted=True)
    return await runtime.start(title, spec.caller, config, kind="recording")


class _Recording:
    def __init__(self, spec: RecordTask) -> None:
        self._spec = spec
        self._session: Session | None = None

    async def __call__(self, session: Session) -> Ending:
        self._session = session
        try:
            url = self._spec.url and await session.context.guard.check_url(self._spec.url)
            page = await self._open(session)
            shown = await Demonstration.begin(session.dispatcher, session.pages, page, has_bar=True)
            try:
                await self._start_at(url, page, shown)
                await _until_finished(session, page, shown)
            finally:
                await uninterrupted(shown.watcher.stop())
        except Refusal as refusal:
            return SessionFailed(error=refusal.reason[:1].upper() + refusal.reason[1:], reason="setup")
        if len(shown.steps) <= bool(url or self._spec.tab):
            return SessionFailed(error="Nothing was recorded. Do the task in the window, then press Finish.")
        return SessionDone(result=f"Recorded {counted(len(shown.steps), 'step')}.")

    async def close(self) -> None:
        """A window that was opened for the recording goes with it. A tab of the user's stays."""
        if self._session:
            await self._session.pages.close(keep_page=not self._session.pages.chosen.capabilities.owned)

    async def _open(self, session: Session) -> PageDriver:
        context = session.context
        try:
            page = await context.driver()
        except NoDisplay:
            raise UsageError(_NO_DISPLAY) from None
        if self._spec.tab:
            if not self._spec.is_picked:
                await approve_claim(context, page, page.name_of(self._spec.tab))
            session.pages.assign_tab(self._spec.tab)
            with suppress(Refusal):  # it says only that the tab has changed
                await context.driver()
            await page.context.use(self._spec.tab)
        tab, browser = await page.tab(), page.context.browser
        await browser.bring_to_front(tab.target_id)
        if browser.capabilities.owned:  # a site lays itself out by its size, and a replay will have this one
            await browser.resize_window(tab.target_id, page.context.viewport or VIEWPORT)
        page.rest(handed_over=True)
        return page

    async def _start_at(self, url: str | None, page: PageDriver, shown: Demonstration) -> None:
        """The user may begin before the page has settled, so its opening is watched like any step of theirs."""
        tab = page.current
        assert tab
        if url:
            try:
                answer = await tab.session.send("Page.navigate", {"url": url}, deadline=NAVIGATION_S)
            except CdpError as error:
                answer = {} if tab.closed else {"errorText": str(error)}
            if answer.get("errorText", "net::ERR_ABORTED") not in _SHOWS_A_PAGE:
                raise navigation_fault(url, answer["errorText"])
        elif is_web(tab.main.url):
            shown.watcher.start_at(tab)


async def _until_finished(session: Session, page: PageDriver, shown: Demonstration) -> None:
    async def until_told() -> None:
        while True:
            change = session.context.store.database.next_change()
            if await session.context.journal.read(types=(RecordingStopping,)):
                return
            await change.wait()

    ends = [
        *map(
            asyncio.ensure_future,
            (shown.watcher.is_over.wait(), page.context.browser.wait_closed(), until_told()),
        )
    ]
    try:
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for each in ends:
            each.cancel()
