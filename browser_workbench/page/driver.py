"""A task's tabs, and what it has yet to be told about them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from ..browsers.browser import Uncover
from ..browsers.context import BrowserContext
from ..cdp import CdpError, Json
from ..protocol.refusals import Refusal
from ..store.output import OutputFolder
from ..util.background import logged
from .browser_prompts import TaskAnswers
from .downloads import DownloadList, Downloads
from .injected import command_event
from .new_tabs import load_from
from .pdf_viewer import PdfAnswers
from .popups import HeldPopups
from .screenshots import Framing
from .snapshot import Reader
from .tab import DialogOpened, RefSeries, Tab
from .websockets import WebSockets

_REOPENING_TIMEOUT_S = 15
_CLOSING_TIMEOUT_S = 1.0


class PageDriver:
    def __init__(
        self, context: BrowserContext, output: OutputFolder, downloads: DownloadList, *, epoch: int = 0
    ) -> None:
        """`epoch` counts the session's earlier connections, whose refs must not mean anything here."""
        self.context, self.output = context, output
        self.refs = RefSeries(epoch)
        self.tabs: dict[str, Tab] = {}
        self.current: Tab | None = None
        self.downloads = Downloads(context, output, downloads, self.owns_frame)
        self.websockets = WebSockets()
        self.answers = TaskAnswers()
        self.popups: dict[str, asyncio.Task[Tab]] = {}
        """Those not yet announced, by target id."""
        self.reader = Reader()
        self.framing: Framing | None = None
        """How the last screenshot's pixels lie on the page."""
        self.left_at: str | None = None
        """The page that the session was on in an earlier browser, until `reopen` goes back to it."""
        self.intercepted_at = 0.0
        """When the rules last stopped a document or a download."""
        self.on_attach: Callable[[Tab], None] = lambda tab: None
        self._names: dict[str, str] = {}
        self._awaiting_popup: list[asyncio.Future[Awaitable[object]]] = []
        self._restore_front: Callable[[], Awaitable[None]] | None = None
        self._bypasses_workers = False
        self._covered: dict[Tab, Uncover] = {}
        self._suspended: list[str] = []
        """The tabs that `suspend` detached from, the current one last."""
        context.on_popup = self._adopt

    @property
    def _may_be_behind(self) -> bool:
        """Its tabs share a window, so that one stands in front of the others."""
        browser = self.context.browser
        return not (browser.capabilities.owned and (browser.headless or browser.capabilities.billed))

    def owns_frame(self, frame_id: str) -> bool:
        """A popup counts before it is attached, and after a download has closed it."""
        return frame_id in self.popups or any(frame_id in tab.frames for tab in self.tabs.values())

    def bypass_workers(self) -> None:
        """From now on, no service worker answers for its tabs."""
        self._bypasses_workers = True
        for tab in self.tabs.values():
            tab.bypass_workers(True)

    def name_of(self, target_id: str) -> str:
        """The short name by which the model knows a tab."""
        return self._names.setdefault(target_id, f"t{len(self._names) + 1}")

    def target_named(self, name: str) -> str:
        for target_id, known in self._names.items():
            if known == name:
                return target_id
        raise Refusal("tab_closed", f"there is no tab {name!r}. `tabs list` shows the open ones.")

    async def front_tab(self) -> str:
        """The name of the one that the user is looking at."""
        context = self.context
        in_front = await context.browser.front_tabs(context.context_id)
        if not (in_front and context.browser.capabilities.has_user_logins):
            raise Refusal("not_found", "the user has no tab in this browser.", "Ask for the page's address.")
        if len(in_front) > 1:
            names = ", ".join(sorted(map(self.name_of, in_front)))
            cause = f"the user may be looking at any of {names}."
            raise Refusal("ambiguous", cause, "`tabs list` shows their sites. Ask which is meant.")
        return self.name_of(in_front.pop())

    async def tab(self) -> Tab:
        """The current tab, once it is proven to be the task's. The first use opens one."""
        if self.current is None:
            return await self.open_tab()
        if not self.current.closed:
            await self.context.use(self.current.target_id)
        self.current.intercept_choosers(True)
        self.current.resubmission.is_guarding = True
        for tab in list(self.tabs.values()):
            tab.keep_painting(self._may_be_behind)
            await tab.prompts.take_back()
        return self.current

    @asynccontextmanager
    async def without_raising(self, tab: Tab) -> AsyncIterator[None]:
        """For a step in a tab that the user may be watching from another program. A dialog, too, would raise its window."""
        if tab.held_popups and not (tab.closed or tab in self._covered):
            with suppress(CdpError):
                if uncover := await self.context.browser.cover(tab.target_id):
                    self._covered[tab] = uncover
        try:
            yield
        finally:
            await self._uncover([each for each in self._covered if not each.dialog])

    async def _uncover(self, tabs: list[Tab]) -> None:
        for tab in tabs:
            if uncover := self._covered.pop(tab, None):
                with suppress(CdpError):
                    await uncover()

    async def open_tab(self) -> Tab:
        self.current = await self._attach(await self.context.open_tab(), late=False)
        return self.current

    async def switch_to(self, target_id: str) -> Tab:
        await self.context.use(target_id)
        self.current = self.tabs.get(target_id) or await self._attach(target_id, late=True)
        return self.current

    async def reopen(self, objection: Callable[[str], str | None]) -> None:
        """A plain GET of the address: a form's body is never sent again."""
        url, self.left_at = self.left_at, None
        if url and self.current is None and not objection(url):
            tab = await self.open_tab()
            with suppress(CdpError, Refusal, DialogOpened):
                await tab.race(tab.session.send("Page.navigate", {"url": url}, deadline=_REOPENING_TIMEOUT_S))
                await tab.until(lambda: not tab.main.navigating, _REOPENING_TIMEOUT_S)

    def lose_tab(self, url: str) -> None:
        """The current tab is gone: actions on it are refused, and `navigate` replaces it."""
        browser = self.context.browser
        self.current = Tab("", browser.detached_session(), self.refs, is_mac=browser.is_mac)
        self.current.closed, self.current.main.url = True, url

    async def show_to_user(self) -> None:
        if tab := self.current:
            browser = self.context.browser
            self._restore_front = self._restore_front or browser.save_focus(expires=False)
            await browser.bring_to_front(tab.target_id)

    async def leave_the_front(self, *, is_headless_task: bool) -> None:
        """After `show_to_user`. Each click would otherwise raise the window, and take the keyboard from the terminal."""
        context, browser, tab = self.context, self.context.browser, self.current
        restore, self._restore_front = self._restore_front, None
        if tab is None or browser.headless:
            return
        with suppress(CdpError):
            if is_headless_task and all(
                map(context.holds, (each.id for each in await browser.pages(context.context_id)))
            ):
                await browser.put_away(tab.target_id)
            elif restore and tab.target_id in await browser.front_tabs(context.context_id):
                await restore()

    def rest(self, *, handed_over: bool = False) -> None:
        """Give the tabs back their file choosers and reloads while the user may be using them."""
        context = self.context
        if context.activity != "handed_over":
            context.set_activity("handed_over" if handed_over else "resting")
        for tab in self.tabs.values():
            tab.intercept_choosers(False)
            tab.keep_painting(False)
            tab.resubmission.is_guarding = context.browser.capabilities.owned and context.browser.headless
        self.leave_prompts_to_user(replay=handed_over)

    def leave_prompts_to_user(self, *, replay: bool) -> None:
        """Until the next action. With `replay`, the browser asks them what was waiting for an answer."""
        if self.context.browser.is_unseen:
            return
        for tab in self.tabs.values():
            for prompt in tab.prompts.give_to_person(replay=replay):
                asked = prompt.details if replay and prompt.kind == "sign_in" else {}
                is_page = asked.get("resourceType") == "Document" and asked["frameId"] == tab.main.id
                if is_page and asked["request"]["method"] == "GET":
                    tab.session.send("Page.reload")

    async def suspend(self) -> None:
        """Detaches from all its tabs, which stay the task's."""
        self._suspended = sorted(self.tabs, key=lambda each: self.tabs[each] is self.current)
        if self.current and self.current.target_id in self.tabs:
            self.current = None
        await asyncio.gather(*map(self.detach, self._suspended))

    async def resume(self) -> None:
        suspended, self._suspended = self._suspended, []
        is_on_last = bool(suspended) and self.current is None
        for target_id in filter(self.context.holds, suspended):
            with suppress(CdpError, Refusal):
                await self._attach(target_id, late=True)
        if is_on_last:
            self.current = self.tabs.get(suspended[-1])
            if self.current is None:
                self.lose_tab("")

    async def detach(self, target_id: str) -> None:
        """Detaching undoes all that we set in a tab."""
        if tab := self.tabs.pop(target_id, None):
            await self._uncover([tab])
            if not (tab.closed or self.context.browser.is_unseen):
                await tab.prompts.give_up()
            with suppress(CdpError):
                await self.context.browser.detach(tab.session)

    async def close(self, *, keep_page: bool = False) -> None:
        """Ends the context, with the rules in force to the last. In a browser of ours no page gets a last word."""
        context, tabs = self.context, list(self.tabs.values())
        silences = context.browser.capabilities.owned and (context.isolated or not keep_page)
        self.downloads.stop()
        try:
            if silences:
                # Closing a tab or its context runs `pagehide`, which may send a beacon or sign the user out.
                calls = [
                    session.send(
                        "Emulation.setScriptExecutionDisabled", {"value": True}, deadline=_CLOSING_TIMEOUT_S
                    )
                    for tab in tabs
                    for session in tab.sessions
                ]
                await asyncio.gather(
                    *calls, return_exceptions=True
                )  # a page that hangs runs no handler either
            await context.end(keep_page=keep_page)
            if silences and not context.isolated:
                # A tab closes a little after it is asked to, and detaching would give it back its scripts.
                with suppress(TimeoutError):
                    async with asyncio.timeout(_CLOSING_TIMEOUT_S):
                        while context.browser.connected and not all(tab.closed for tab in tabs):
                            await asyncio.sleep(0.01)
                with suppress(CdpError):
                    await context.browser.stop_orphaned_workers(context.context_id)
        finally:
            for attaching in self.popups.values():
                attaching.cancel()
            await asyncio.gather(*map(self.detach, list(self.tabs)))
            context.set_filters(())

    async def _attach(self, target_id: str, *, late: bool) -> Tab:
        browser = self.context.browser
        self.name_of(target_id)
        tab = Tab(target_id, await browser.attach(target_id), self.refs, is_mac=browser.is_mac)
        tab.attached_late, tab.neighbours, tab.websockets = late, self.tabs, self.websockets
        tab.prompts.answers, tab.bypasses_workers = self.answers, self._bypasses_workers
        if browser.capabilities.is_tab_level or not (browser.headless or browser.capabilities.billed):
            held = tab.held_popups = HeldPopups(browser, target_id, tab.session, self._next_popup)
            tab.prompts.on_new_tab = lambda wanted: held.start(partial(self._open_for, tab, wanted))
        if browser.capabilities.is_tab_level:
            tab.pdf_answers = PdfAnswers()
            browser.set_farewell(target_id, command_event({"name": "person", "replay": False}))
        if any(each.prompts.is_with_person for each in self.tabs.values()):  # they opened it
            tab.prompts.give_to_person()
        self.tabs[target_id] = tab
        tab.session.on("detached", lambda _: self.tabs.pop(target_id, None))
        if self.context.time_zone:
            tab.session.send("Emulation.setTimezoneOverride", {"timezoneId": self.context.time_zone})
        tab.keep_painting(self._may_be_behind and self.context.activity == "working")
        await tab.prepare(self.context.viewport)
        self.on_attach(tab)
        return tab

    async def _open_for(self, opener: Tab, wanted: Json) -> None:
        """A tab that a page has asked for, and that is told as its popup."""
        url, policy = (
            opener.main.url,
            wanted["policy"] or (opener.request.referrer_policy if opener.request else ""),
        )

        async def load() -> Tab:
            tab = await self._attach(target_id, late=False)
            await load_from(tab, url, policy, wanted)
            return tab

        with suppress(CdpError, Refusal):
            target_id = await self.context.open_tab()
            self._announce_popup(target_id, load())
            await asyncio.wait([self.popups[target_id]])

    def _next_popup(self) -> "asyncio.Future[Awaitable[object]]":
        self._awaiting_popup.append(appearing := asyncio.get_running_loop().create_future())
        return appearing

    def _adopt(self, target_id: str) -> None:
        self._announce_popup(target_id, self._attach(target_id, late=True))
        while self._awaiting_popup:
            if not (appearing := self._awaiting_popup.pop()).done():
                appearing.set_result(self.popups[target_id])

    def _announce_popup(self, target_id: str, attaching: Coroutine[Any, Any, Tab]) -> None:
        self.name_of(target_id)
        self.popups[target_id] = asyncio.create_task(attaching)
        self.popups[target_id].add_done_callback(_log_failure)
        if self.current:
            self.current.announce()


def _log_failure(attaching: "asyncio.Task[Tab]") -> None:
    """A popup may well close before it is attached."""
    with logged("Attaching to a popup"), suppress(asyncio.CancelledError, CdpError, Refusal):
        attaching.result()
