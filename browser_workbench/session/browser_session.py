"""One session's way to its browser: connecting, coming back to the same tab, and letting go."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from ..browsers.backend import Backend, BrowserError
from ..browsers.browser import Browser
from ..browsers.context import BrowserContext, isolated_context, open_context
from ..browsers.storage import StorageState
from ..cdp import CdpError
from ..page.downloads import DownloadList
from ..page.driver import PageDriver
from ..protocol.journal import Journal
from ..protocol.options import RunOptions
from ..protocol.refusals import Refusal
from ..store.output import OutputFolder
from ..util.background import in_background
from ..util.errors import WorkbenchError
from ..util.urls import is_web
from .closing import close_pages
from .idle_timer import IdleTimer
from .parking import Parked, ParkedPage
from .prewarm import Prewarm
from .state_recorder import StateRecorder

if TYPE_CHECKING:
    from .pool import BrowserPool

_CHOICE = {"browser", "profile", "cdp", "cdp_header", "proxy", "locale"}


class BrowserSession:
    def __init__(
        self, pool: "BrowserPool", journal: Journal, options: RunOptions, output: OutputFolder
    ) -> None:
        self.pool, self.journal, self.options, self.output = pool, journal, options, output
        self.under_rules: Callable[[], Awaitable[PageDriver]] | None = None
        """The live run's way to the driver, which puts its domain rules in force."""
        self.recorder = StateRecorder(journal, pool.store.events)
        self.turn = asyncio.Lock()
        self.downloads = DownloadList()
        self.idle_timer = IdleTimer(
            lambda: self.options.idle_timeout, self.turn, self._let_go, self.downloads
        )
        self.running = False
        self.handed_over = False
        self.went_idle = False
        self.assigned_tab: str | None = None
        """A tab that the user has picked for the task."""
        self.windowed = False
        """A person needed the headless browser, so the session goes on in one with a window."""
        self.backend: Backend | None = None
        self._driver: PageDriver | None = None
        self._prewarm = Prewarm(self.enter)
        self._listening: asyncio.Task[None] | None = None
        self._must_wake = False
        self._choice_changed = False
        self._expired = False
        self.rested_at = 0.0
        self._rested_on: dict[str, str] = {}
        self._parked: Parked | None = None
        self._parked_page = ParkedPage()
        self._parking = asyncio.Lock()

    @property
    def connected(self) -> PageDriver | None:
        return self._driver if self._driver and self._driver.context.browser.connected else None

    @property
    def chosen(self) -> RunOptions:
        windowed = self.windowed and self.options.backend.with_window
        return self.options.model_copy(update={"browser": windowed}) if windowed else self.options

    def is_chosen_by(self, options: RunOptions) -> bool:
        return all(getattr(options, name) == getattr(self.options, name) for name in _CHOICE)

    def begin_run(self, options: RunOptions, output: OutputFolder) -> None:
        self._choice_changed |= not self.is_chosen_by(options)
        self.options, self.output, self.idle_timer.is_busy = options, output, lambda: True
        self.running, self._must_wake, self._expired = True, True, False

    def warm(self) -> None:
        """Start the browser and, where that costs nothing else, this session's context and first tab."""
        self.pool.warm(self.options)
        if self.chosen.capabilities.can_prewarm and not (self._driver or self._choice_changed):
            self._prewarm.start()

    async def driver(self) -> PageDriver:
        """Connects on first use, and again after a loss."""
        self.idle_timer.touch()
        async with self.turn:
            if self._choice_changed:
                self._choice_changed = self.windowed = False
                await self.close(keep_page=True)
            if self._expired:
                self._expired = False
                raise Refusal(
                    "lease_expired",
                    "the task was idle for so long that it let go of its browser, and nothing was done. "
                    "Call `observe` to go back to the page; earlier refs are stale.",
                )
            try:
                was_at_work = self._driver is not None and not self._must_wake
                driver = self.connected or await self._connect()
                if self._must_wake:
                    await self._wake(driver)
                if self.assigned_tab:
                    await self._take_assigned_tab(driver, self.assigned_tab, was_at_work=was_at_work)
                return driver
            except CdpError as error:
                raise Refusal("browser_disconnected", f"the browser failed ({error}). Try again.") from error

    @property
    def watchable(self) -> PageDriver | None:
        """None until a new run has checked that the user did not take its tab meanwhile."""
        driver, unchecked = self.connected, self.running and self._must_wake and not self.handed_over
        return None if driver and unchecked and not driver.context.isolated else driver

    async def record_state(self) -> None:
        if (driver := self.watchable) and (tab := driver.current) and not tab.closed:
            self.idle_timer.touch()
            self._note_tabs(driver)
            await self.recorder.at(tab, len(driver.tabs))

    async def hand_over(self) -> str:
        """Put the page before the user, and say where it is. The next action takes it back."""
        from .hand_over import hand_over

        said = await hand_over(self)
        self.handed_over = self._must_wake = True
        await self.recorder.tell("handed_over", said)
        return said

    async def rest(self) -> None:
        """The run has ended. The tabs stay, until newer tasks have ended too."""
        self.running, self.idle_timer.is_busy, self.under_rules = False, lambda: False, None
        self.idle_timer.touch()
        await self._drop_prewarm()
        if driver := self._driver:
            driver.rest()
            self.rested_at, self._rested_on = time.monotonic(), _addresses(driver)
            self.pool.park_oldest()
            await driver.context.rest()

    @property
    def may_park(self) -> bool:
        """Its pages are in a Chromium that we started, and neither a run nor a person is using them."""
        driver = self.connected
        if not driver or self.running or self.handed_over or self.downloads.in_flight:
            return False
        browser = driver.context.browser
        return browser.capabilities.can_park and (browser.headless or _addresses(driver) == self._rested_on)

    async def park(self) -> None:
        """Close its pages, and keep what a follow-up needs."""
        async with self.turn, self._parking:
            if self.may_park and (driver := self._driver):
                rested_at, parked = self.rested_at, await Parked.of(driver, self._parked_page)
                if self.may_park and self.rested_at == rested_at:  # no follow-up came meanwhile
                    self._parked, self._parked_page = parked, parked.page
                    await self._drop_driver(keep_page=False)

    async def close(self, *, keep_page: bool = False) -> None:
        self.idle_timer.stop_watching()
        async with self._parking:
            await self._drop_prewarm()
            await self._drop_driver(keep_page=keep_page)
            self._parked = None
        if backend := self.backend:
            was_started = backend.current is not None
            if await self.pool.let_go(backend, self.journal.session_id) and was_started:
                await self.recorder.tell("stopped", "Stopped the cloud browser.")
            self.backend = None

    async def enter(self, state: StorageState | None = None) -> BrowserContext:
        """A place in the chosen browser."""
        browser, options = await self._browser(), self.options
        context = await open_context(browser, options, self.pool.store, self.journal.session_id)
        try:
            if self._parked:
                await self._parked.restore(context, lambda: not (self._driver and self._driver.left_at))
            elif state := state or (
                StorageState.read(options.storage_state) if options.storage_state else None
            ):
                await state.load(browser, context.context_id)
        except BaseException:
            await context.end()
            raise
        return context

    @asynccontextmanager
    async def scratch(self) -> AsyncIterator[PageDriver]:
        """A throwaway context in the chosen browser, signed out and apart from the session's tabs."""
        self.idle_timer.touch()
        context = await isolated_context(await self._browser())
        driver = PageDriver(context, self.output)
        try:
            yield driver
        finally:
            await close_pages(driver)

    async def move_into(self, context: BrowserContext, url: str) -> PageDriver:
        """Go on in a new place. The page is reopened by the first action, under that run's rules."""
        driver = await self._settle_in(context)
        driver.left_at = url if is_web(url) else None
        return driver

    async def _browser(self) -> Browser:
        session_id = self.journal.session_id
        backend = self.backend = self.pool.backend(self.chosen, session_id)
        backend.users.add(session_id)
        if backend.capabilities.billed:  # also if this attempt fails or is given up
            self.idle_timer.watch()
        minutes = self.options.max_minutes
        try:
            async with asyncio.timeout(minutes * 60) as limit:
                return await self.pool.browser(self.chosen, session_id, self.journal.record)
        except TimeoutError:
            if not limit.expired():
                raise
            waited = backend.waiting.text if backend.waiting else "The browser did not connect."
            raise WorkbenchError(
                f"Stopped at the limit of {minutes:g} minutes (--max-minutes). {waited} Then try again."
            ) from None

    async def _drop_prewarm(self) -> None:
        await self._prewarm.drop(browser_is_up=self.backend is not None and not self.backend.is_opening)

    async def _connect(self) -> PageDriver:
        """Goes back to the same tab. Within a run it never passes another off as that one."""
        lost = self._driver if not self._must_wake or self.handed_over else None
        await self._drop_driver(keep_page=True)
        try:
            context = await self._prewarm.take() or await self.enter()
        except BrowserError as fault:
            await self.recorder.tell(fault.state, str(fault))
            if (
                lost and fault.state != "not_connected"
            ):  # a declined prompt ends the run, or it would come again
                self._driver = lost
                raise Refusal(fault.state, f"{fault} Tell the user if that is theirs to do.") from fault
            raise
        self._must_wake = self.handed_over = False
        if parked := self._parked:
            self._parked = None
            return await self.move_into(context, parked.page.url)
        shown = await context.retake(interrupted=bool(lost))
        if shown:
            driver = await self._settle_in(context)
            await driver.switch_to(shown)
            return driver
        # In the user's own Chrome a log's word is not enough to open a site with their logins.
        url = "" if context.browser.capabilities.has_user_logins else await self.recorder.last_url()
        if not lost:
            return await self.move_into(context, url)
        driver = await self._settle_in(context)
        driver.lose_tab(url)
        await self.recorder.tell("target_gone", "The task's tab did not survive. It goes on in a new one.")
        if not context.browser.capabilities.owned and context.context_id != lost.context.context_id:
            raise Refusal(
                "browser_closed",
                "the browser was restarted, so the task's tabs are gone, and nothing was done. "
                "`navigate` opens a tab in the new one.",
            )
        return driver

    async def _settle_in(self, context: BrowserContext) -> PageDriver:
        browser = context.browser
        epoch = await self.recorder.connections()
        if self.options.viewport:
            width, height = map(int, self.options.viewport.split("x"))
            context.viewport = (width, height)
        self._driver = PageDriver(context, self.output, epoch=epoch)
        self._driver.downloads.known = self.downloads
        self.went_idle = False
        await self.recorder.connected(browser, again=epoch > 0)
        if not context.isolated:
            self.idle_timer.stop_watching()
            if not browser.capabilities.can_park:  # whose pages are parked instead
                self.idle_timer.watch()
            self._listening = in_background("Watching the connection", self._tell_of_loss(browser))
        return self._driver

    async def _wake(self, driver: PageDriver) -> None:
        context = driver.context
        await context.wake(check_taken_over=not self.handed_over)
        if not context.isolated:
            for target_id in [each for each in driver.tabs if not context.holds(each)]:
                await driver.detach(target_id)
            if driver.current and not context.holds(driver.current.target_id):
                driver.lose_tab("")
        self._must_wake = self.handed_over = False

    async def _take_assigned_tab(self, driver: PageDriver, target_id: str, *, was_at_work: bool) -> None:
        self.assigned_tab = None
        await driver.context.claim(target_id)
        await driver.switch_to(target_id)
        if was_at_work:  # the action in hand was meant for another page
            raise Refusal(
                "skipped", "the user has just given you another tab, which is now current. `observe` it."
            )

    async def _tell_of_loss(self, browser: Browser) -> None:
        await browser.wait_closed()
        await self.recorder.tell("socket_dropped", f"Lost the connection to {browser.label}.")

    async def _let_go(self) -> None:
        self._expired, self.went_idle = self.running, True
        if self.running:
            await self.recorder.tell("lease_expired", "The task was idle, so it let go of its tabs.")
        try:
            await self.close(keep_page=True)
        except WorkbenchError as error:
            await self.recorder.tell("not_connected", str(error))

    def _note_tabs(self, driver: PageDriver) -> None:
        if driver.current and not self.handed_over:
            urls = {name: tab.main.unreachable or tab.main.url for name, tab in driver.tabs.items()}
            driver.context.note(driver.current.target_id, urls)

    async def _drop_driver(self, *, keep_page: bool) -> None:
        driver, self._driver = self._driver, None
        if self._listening:
            self._listening.cancel()
        if driver:
            # In a Chromium that we started, a page that is left open would run on with no one to see it.
            is_wanted = self.handed_over or not driver.context.browser.capabilities.can_park
            await close_pages(driver, keep_page=keep_page and is_wanted)


def _addresses(driver: PageDriver) -> dict[str, str]:
    return {target_id: tab.main.url for target_id, tab in driver.tabs.items()}
