"""A session's browser side, which outlasts its runs: connecting, coming back to the same tab, and letting go."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Protocol

from ..browsers.backend import Backend, BrowserError, Notify
from ..browsers.browser import Browser
from ..browsers.context import BrowserContext, isolated_context, open_context
from ..browsers.logins import add_logins, read_logins
from ..browsers.storage import StorageState
from ..cdp import CdpError
from ..page.downloads import DownloadList
from ..page.driver import PageDriver
from ..page.tab import Tab
from ..protocol.environment import Environment
from ..protocol.events.base import Journal
from ..protocol.events.model import ContextNote
from ..protocol.logins import Logins
from ..protocol.options import RunOptions, place_named
from ..protocol.refusals import Refusal
from ..store import Store
from ..store.output import OutputFolder
from ..tools.interceptor import RequestInterceptor
from ..util.background import in_background
from ..util.errors import WorkbenchError
from ..util.text import one_line
from ..util.urls import is_web, origin_of
from ..views.notices import task_title, without_secrets
from .browser_states import State, Trigger, next_state
from .login_offers import LoginOffers
from .login_watch import LoginWatch
from .parking import Parked, ParkedPage
from .profile_copy import ProfileCopy
from .profile_sharing import when_profile_is_free
from .screencast import PageView
from .state_recorder import StateRecorder
from .toolbar import Toolbar
from .upkeep import IdleTimer, Prewarm

_CHOICE = ("browser", "profile", "cdp", "cdp_header", "proxy", "locale", "user_agent", "trust_certificate")


@dataclass(frozen=True, slots=True)
class RunConfig:
    """What one run brings to its session's browser."""

    options: RunOptions
    environment: Environment
    output: OutputFolder
    rules: RequestInterceptor
    is_busy: Callable[[], bool]
    """A run that is not may lose its browser to the idle timeout."""
    root_id: str
    """The task that the run is a helper or a row of, or else its own session."""
    leaves_page: bool = True
    """In a browser that outlives it. A schedule's runs would leave a tab each."""


class Pool(Protocol):
    """The browsers that a process's sessions share."""

    offers: LoginOffers

    def backend(self, options: RunOptions, environment: Environment, session_id: str = "") -> Backend: ...

    async def connect(self, backend: Backend, notify: Notify | None = None) -> Browser: ...

    def borrow(
        self, options: RunOptions, environment: Environment, *, offline: bool = False
    ) -> AbstractAsyncContextManager[Browser]: ...

    async def let_go(self, backend: Backend, session_id: str) -> bool: ...

    def is_in_use(self, backend: Backend, *, besides: str = "") -> bool: ...

    def park_oldest(self) -> None: ...


class BrowserSession:
    def __init__(self, pool: Pool, store: Store, journal: Journal, run: RunConfig) -> None:
        self.journal, self.session_id = journal, journal.session_id
        self.run = run
        """The live run's, or else the last one's."""
        self.state = State.CLOSED
        self.backend: Backend | None = None
        self.downloads = DownloadList()
        self.rested_at = 0.0
        self._standbys = 0
        self.gives_way = False
        """Its run is waiting for a sign-in, and lets go of its profile if another browser needs that."""
        self.login_watch = LoginWatch(self.session_id, pool.offers, lambda: self.running)
        self._pool, self._store = pool, store
        self._requested = run.options
        """The options that chose the browser that it is in. A later run's may choose another."""
        self._browser_name = run.options.browser
        """Not the requested one, once the user has needed a window on a headless browser's page."""
        self._screen: Mapping[str, str] | None = None
        """That of the user who needed the window, if it is not the caller's."""
        self._copy: ProfileCopy | None = None
        self._driver: PageDriver | None = None
        self._assigned_tab: str | None = None
        self._rested_on: dict[str, str] = {}
        self._parked = Parked(ParkedPage())
        self._lock, self._parking = asyncio.Lock(), asyncio.Lock()
        self._listening: asyncio.Task[None] | None = None
        self._recorder = StateRecorder(journal, store.events)
        self._toolbar = Toolbar(journal, store.mailbox)
        self._prewarm = Prewarm(self._open_context)
        self._idle_timer = IdleTimer(
            lambda: self.run.options.idle_timeout, self._is_busy, self._lock, self._time_out
        )

    @property
    def running(self) -> bool:
        return not self.run.rules.has_ended

    @property
    def chosen(self) -> RunOptions:
        """The options of the browser in which the next action would work."""
        options = self.run.options
        if (self._browser_name == options.browser and not self._copy) or not self.is_chosen_by(
            self._requested
        ):
            return options
        profile = "" if self._copy else options.profile
        return options.model_copy(update={"browser": self._browser_name, "profile": profile})

    @property
    def forgets_logins(self) -> bool:
        """What the user signs in to ends with the task, unless they keep it."""
        return self.run.options.capabilities.owned and not self.run.options.profile

    def is_chosen_by(self, options: RunOptions) -> bool:
        return all(getattr(options, name) == getattr(self.run.options, name) for name in _CHOICE)

    @property
    def connected(self) -> PageDriver | None:
        return self._driver if self._driver and self._driver.context.browser.connected else None

    @property
    def view(self) -> PageView | None:
        """For watching. Never connects."""
        return PageView(driver) if (driver := self._watchable) else None

    @property
    def may_park(self) -> bool:
        """Its pages are in a browser that we started, and neither a run nor the user is using them."""
        driver = self.connected
        if not driver or self.state is not State.RESTING or self.downloads.in_flight:
            return False
        browser = driver.context.browser
        return browser.capabilities.can_park and (
            driver.context.is_unseen or _addresses(driver).items() <= self._rested_on.items()
        )

    def begin_run(self, run: RunConfig) -> None:
        self.run = run
        self._move(Trigger.BEGIN_RUN)
        self._pool.offers.stop_clock(self.session_id)

    def prewarm(self) -> None:
        """Makes its context and first tab ahead of the first action, where that costs nothing else."""
        if self.chosen.capabilities.can_prewarm and not self._driver and self.is_chosen_by(self._requested):
            self._prewarm.start()

    def want_window(self) -> None:
        """Before the first action. The options go on naming the browser that was chosen, so a routine keeps that."""
        self._browser_name = self.chosen.backend.with_window or self._browser_name

    @contextmanager
    def standing_by(self) -> Iterator[None]:
        """Meanwhile a billed browser counts as idle. Any other keeps its page, for the answer."""
        self._idle_timer.touch()
        self._standbys += 1
        try:
            yield
        finally:
            self._standbys -= 1
            self._idle_timer.touch()

    def assign_tab(self, target_id: str) -> None:
        """The next action takes up this tab, which the user has picked for the task."""
        self._assigned_tab = target_id

    async def give_tab(self, target_id: str, url: str) -> None:
        """The user's own choice of a tab, which needs no further approval. The next action takes it up."""
        self.assign_tab(target_id)
        self.run.rules.guard.grants.allow_visits(url)
        note = (
            f"The user has given you their tab at {origin_of(url)}, which is now current. `observe` it first."
        )
        await self.journal.record(ContextNote(text=note))

    async def driver(self, rules: RequestInterceptor, *, leaving: bool = False) -> PageDriver:
        """Connects on first use, and again after a loss."""
        self._idle_timer.touch()
        async with self._lock:
            is_anothers = self.backend and not self.backend.serves(self.run.environment)
            if is_anothers or not self.is_chosen_by(self._requested):
                self._requested, self._browser_name = self.run.options, self.run.options.browser
                await self.close(keep_page=True)
                self._screen = self._copy = None
            if self.state is State.EXPIRED:
                self._move(Trigger.REPORT_EXPIRY)
                raise Refusal(
                    "lease_expired",
                    "the task was idle for so long that it let go of its browser, and nothing was done. "
                    "Call `observe` to go back to the page; earlier refs are stale.",
                )
            self._toolbar.refuse_if_withdrawn()
            try:
                was_active = self.state is State.ACTIVE
                driver = self.connected or await self._connect(rules)
                if self.state in (State.RESUMING, State.HANDED_OVER):
                    await self._wake(driver)
                if self._assigned_tab:
                    await self._take_assigned_tab(driver, self._assigned_tab, was_active=was_active)
            except CdpError as error:
                raise Refusal("browser_disconnected", f"the browser failed ({error}). Try again.") from error
        location = self.run.options.location
        driver.answers.location = place_named(location) if location else None
        return await rules.prepare(driver, leaving=leaving)

    @asynccontextmanager
    async def scratch(self, rules: RequestInterceptor) -> AsyncIterator[PageDriver]:
        self._idle_timer.touch()
        async with AsyncExitStack() as held:
            browser = await self._browser()
            if browser.capabilities.is_tab_level:  # its pages are to be signed out, so any browser will do
                unseen = self.run.options.model_copy(update={"browser": "headless", "profile": ""})
                browser = await held.enter_async_context(self._pool.borrow(unseen, self.run.environment))
            driver = PageDriver(await isolated_context(browser), self.run.output, DownloadList())
            held.push_async_callback(driver.close)
            await rules.enclose(driver)
            yield driver

    async def record_state(self, tab: Tab | None = None) -> None:
        """Of the current tab, unless given another."""
        if (driver := self._watchable) and (tab := tab or driver.current) and not tab.closed:
            self._idle_timer.touch()
            if self.state is not State.HANDED_OVER:
                urls = {name: each.main.unreachable or each.main.url for name, each in driver.tabs.items()}
                driver.context.note(tab.target_id, urls)
            await self._recorder.at(tab, len(driver.tabs))

    def touch(self) -> None:
        self._idle_timer.touch()

    def shows_on(self, screen: Mapping[str, str] | None) -> bool:
        """False if that user would need another browser of ours, to see its page in a window."""
        if not self.chosen.capabilities.can_park:
            return True
        return self.backend is not None and self.backend.shows_on(self.run.environment.on_screen(screen))

    def browser_with_window(self, screen: Mapping[str, str] | None) -> AbstractAsyncContextManager[Browser]:
        """One like its own, with no profile."""
        options = self.run.options
        changed = {"browser": options.backend.with_window or options.browser, "profile": ""}
        return self._pool.borrow(options.model_copy(update=changed), self.run.environment.on_screen(screen))

    @asynccontextmanager
    async def own_logins(self) -> AsyncIterator[tuple[Browser, str]]:
        """The browser and the context that hold its cookies."""
        if driver := self.connected:
            yield driver.context.browser, driver.context.context_id
        elif self.run.options.profile:
            async with self._open_profile() as opened:
                yield opened
        else:
            context = (await self.driver(self.run.rules)).context
            yield context.browser, context.context_id

    async def hand_over(self, screen: Mapping[str, str] | None = None) -> str:
        """Puts the page before the user, by default on the caller's screen, and says where it is.

        The next action takes it back.
        """
        driver = self.connected
        if driver is None or driver.current is None or driver.current.closed:
            raise WorkbenchError("The task has no page open.")
        browser = driver.context.browser
        try:
            if not self.shows_on(screen):
                async with self._lock:
                    driver = await self._move_to_window(screen, driver.context, driver.current.main.url)
                await self.run.rules.prepare(driver)
                said = "The page is open in a window, with the same cookies. What was typed into it is lost."
            elif browser.live_url:
                said = f"Use the page at {browser.live_url}"
            elif browser.headless:
                raise WorkbenchError(
                    f"There is no window to show: {browser.label} is headless, and not ours."
                )
            else:
                said = f"The task's tab is at the front of {browser.label}."
            if self.forgets_logins:
                await self.login_watch.start(driver)
            driver.context.is_hidden = False
            await driver.show_to_user()
        except (CdpError, Refusal) as error:
            raise WorkbenchError(f"The browser could not show the page ({error}). See /browser.") from error
        driver.rest(handed_over=True)
        self._move(Trigger.HAND_OVER)
        await self._recorder.tell("handed_over", said)
        return said

    async def end_run(self, rules: RequestInterceptor) -> None:
        """The tabs stay, under those rules, until newer tasks have ended too."""
        rules.end_run()
        if rules is not self.run.rules:  # that run had only borrowed the browser
            return
        self._move(Trigger.END_RUN)
        self._idle_timer.touch()
        await self._drop_prewarm()
        await self._save_logins()
        self._pool.offers.start_clock(self.session_id)
        if driver := self._driver:
            driver.rest()
            self.rested_at, self._rested_on = time.monotonic(), _addresses(driver)
            self._pool.park_oldest()
            await driver.context.rest()
            if driver.context.browser.capabilities.is_tab_level:  # which takes Chrome's bar away
                async with self._lock:
                    if self.state is State.RESTING:
                        await driver.suspend()

    async def park(self) -> None:
        """Closes its pages, and keeps what a follow-up needs."""
        async with self._lock, self._parking:
            if self.may_park and (driver := self._driver):
                rested_at, parked = self.rested_at, await Parked.of(driver, self._parked.page)
                if self.may_park and self.rested_at == rested_at:  # no follow-up came meanwhile
                    self._parked = parked
                    await self._drop_driver(Trigger.PARK, keep_page=False)

    async def close(self, *, keep_page: bool = False) -> None:
        self._idle_timer.stop()
        async with self._parking:
            await self._drop_prewarm()
            if self.state is State.HANDED_OVER:
                await self._save_logins()
            await self._drop_driver(Trigger.CLOSE, keep_page=keep_page)
            self._parked = Parked(self._parked.page)
        if backend := self.backend:
            was_started = backend.current is not None
            if await self._pool.let_go(backend, self.session_id) and was_started:
                await self._recorder.tell("stopped", "Stopped the cloud browser.")
            self.backend = None

    def _move(self, trigger: Trigger) -> None:
        self.state = next_state(self.state, trigger, running=self.running)

    @property
    def _watchable(self) -> PageDriver | None:
        """In a shared profile, the tab of a session that is resuming may be the user's by now."""
        driver = self.connected
        return None if driver and self.state is State.RESUMING and not driver.context.isolated else driver

    def _is_busy(self) -> bool:
        is_wasted = self._standbys > 0 and self.chosen.capabilities.billed
        return (self.running and self.run.is_busy() and not is_wasted) or self.downloads.in_flight

    async def _connect(self, rules: RequestInterceptor) -> PageDriver:
        """Goes back to the same tab. Within a run it never passes another off as that one."""
        lost = self._driver if self.state in (State.ACTIVE, State.HANDED_OVER) else None
        if self._driver:
            await self._drop_driver(Trigger.CLOSE, keep_page=True)
        try:
            context = await self._prewarm.take() or await self._open_context()
        except BrowserError as fault:
            await self._recorder.tell(fault.state, str(fault))
            # A declined prompt ends the run, or it would come again.
            if lost and fault.state != "not_connected":
                self._driver = lost  # so that the next try, too, knows that the tab was lost
                self._move(Trigger.OPEN)
                raise Refusal(fault.state, f"{fault} Tell the user if that is theirs to do.") from fault
            raise
        if self.state is State.PARKED:
            self._parked = Parked(self._parked.page)
            return await self._open_driver(context, rules, self._parked.page.url)
        if shown := await context.retake(interrupted=bool(lost)):
            driver = await self._open_driver(context, rules)
            await driver.switch_to(shown)
            return driver
        capabilities = context.browser.capabilities
        # In the user's own Chrome a log's word is not enough to open a site with their logins.
        url = "" if capabilities.has_user_logins else await self._recorder.last_url()
        if not lost:
            return await self._open_driver(context, rules, url)
        driver = await self._open_driver(context, rules)
        driver.lose_tab(url)
        await self._recorder.tell("target_gone", "The task's tab did not survive. It goes on in a new one.")
        if not capabilities.owned and context.context_id != lost.context.context_id:
            raise Refusal(
                "browser_closed",
                "the browser was restarted, so the task's tabs are gone, and nothing was done. "
                "`navigate` opens a tab in the new one.",
            )
        return driver

    def _choose_backend(self) -> Backend:
        backend = self._pool.backend(
            self.chosen, self.run.environment.on_screen(self._screen), self.session_id
        )
        if self.backend and self.backend is not backend:
            self.backend.users.discard(self.session_id)
        self.backend = backend
        backend.users.add(self.session_id)
        if backend.capabilities.billed:  # also if this attempt fails or is given up
            self._idle_timer.start()
        return backend

    async def _browser(self) -> Browser:
        minutes, notify = self.run.options.max_minutes, self.journal.record
        try:
            async with asyncio.timeout(minutes * 60) as limit:
                return await when_profile_is_free(
                    lambda: self._pool.connect(self._choose_backend(), notify), notify
                )
        except TimeoutError:
            if not limit.expired():
                raise
            waiting = self.backend.waiting if self.backend else None
            waited = waiting.text if waiting else "The browser did not connect."
            raise WorkbenchError(
                f"Stopped at the limit of {minutes:g} minutes (--max-minutes). {waited} Then try again."
            ) from None

    async def _open_context(self, logins: Logins | None = None) -> BrowserContext:
        browser, options = await self._browser(), self.run.options
        title = ""
        if browser.capabilities.is_tab_level:
            title = one_line(
                without_secrets(task_title(await self._store.sessions.find(self.session_id))), 200
            )
        context = await open_context(browser, options, self._store, self.session_id, title)
        if self.chosen.backend.with_window and not browser.headless:
            context.hide()
        try:
            if self.state is State.PARKED:
                await self._parked.restore(context, lambda: not (self._driver and self._driver.left_at))
            elif self._copy:
                await self._copy.fill(context)
            elif logins is not None:
                await add_logins(browser, context.context_id, logins)
                context.origins |= dict.fromkeys(logins.storage)
            elif options.storage_state:
                await StorageState.read(options.storage_state).load(browser, context.context_id)
        except BaseException:
            await context.end()
            raise
        return context

    async def _open_driver(
        self, context: BrowserContext, rules: RequestInterceptor, url: str = ""
    ) -> PageDriver:
        """The rules are in force before it has a tab. The first action goes back to `url`."""
        browser, epoch = context.browser, await self._recorder.connections()
        if viewport := self.run.options.viewport:
            width, height = map(int, viewport.split("x"))
            context.viewport = (width, height)
        context.time_zone = self.backend.time_zone_for(self.run.environment) if self.backend else None
        driver = self._driver = PageDriver(context, self.run.output, self.downloads, epoch=epoch)
        driver.left_at = url if is_web(url) else None
        self._toolbar.serve(driver, self.give_tab, lambda: self.run.root_id)
        self._move(Trigger.OPEN)
        await self._recorder.connected(browser, again=epoch > 0)
        if not context.isolated:
            self._idle_timer.stop()
            if not browser.capabilities.can_park:  # whose pages are parked instead
                self._idle_timer.start()
            self._listening = in_background("Watching the connection", self._report_loss(browser))
        await rules.enclose(driver)
        return driver

    async def _move_to_window(
        self, screen: Mapping[str, str] | None, context: BrowserContext, url: str
    ) -> PageDriver:
        """Chromium cannot gain a window, so the session goes on in a browser that has one."""
        assert self.backend
        options, origins, logins = self.run.options, await self._recorder.origins(url), None
        async with self.browser_with_window(
            screen
        ):  # prove that one can open before giving up a page that works
            await self._save_logins()
            if self._copy or (
                options.profile and self._pool.is_in_use(self.backend, besides=self.session_id)
            ):
                self._copy = ProfileCopy(self._open_profile, origins)
            elif context.isolated:
                logins = await read_logins(context.browser, context.context_id, origins)
            await self.close()
            self._requested, self._screen = options, screen
            self._browser_name = options.backend.with_window or options.browser
            return await self._open_driver(await self._open_context(logins), self.run.rules, url)

    @asynccontextmanager
    async def _open_profile(self) -> AsyncIterator[tuple[Browser, str]]:
        options = self._requested
        async with self._pool.borrow(options, self.run.environment, offline=True) as browser:
            yield browser, await browser.profile_context(options.profile)

    async def _save_logins(self) -> None:
        await self.login_watch.stop(driver := self.connected)
        if driver and self._copy:
            await self._copy.save(driver.context)

    async def _wake(self, driver: PageDriver) -> None:
        context = driver.context
        if self.state is State.HANDED_OVER:
            await self._save_logins()
            await driver.leave_the_front(is_headless_task=bool(self.run.options.backend.with_window))
        await context.wake(check_taken_over=self.state is State.RESUMING)
        await driver.resume()
        if not context.isolated:
            for target_id in [each for each in driver.tabs if not context.holds(each)]:
                await driver.detach(target_id)
            if driver.current and not context.holds(driver.current.target_id):
                driver.lose_tab("")
        self._move(Trigger.WAKE)

    async def _take_assigned_tab(self, driver: PageDriver, target_id: str, *, was_active: bool) -> None:
        self._assigned_tab = None
        await driver.context.claim(target_id)
        await driver.switch_to(target_id)
        if was_active:  # the action in hand was meant for another page
            raise Refusal(
                "skipped", "the user has just given you another tab, which is now current. `observe` it."
            )

    async def _report_loss(self, browser: Browser) -> None:
        await browser.wait_closed()
        await self._recorder.tell("socket_dropped", f"Lost the connection to {browser.label}.")

    async def _time_out(self) -> None:
        self._move(Trigger.TIME_OUT)
        if self.running:
            await self._recorder.tell("lease_expired", "The task was idle, so it let go of its tabs.")
        try:
            await self.close(keep_page=True)
        except WorkbenchError as error:
            await self._recorder.tell("not_connected", str(error))

    async def _drop_prewarm(self) -> None:
        await self._prewarm.drop(browser_is_up=self.backend is not None and not self.backend.is_opening)

    async def _drop_driver(self, trigger: Trigger, *, keep_page: bool) -> None:
        driver, self._driver, is_with_user = self._driver, None, self.state is State.HANDED_OVER
        self._move(trigger)
        if self._listening:
            self._listening.cancel()
        if driver:
            # In a browser that we started, a page that is left open would run on with no one to see it.
            is_wanted = is_with_user or (
                self.run.leaves_page and not driver.context.browser.capabilities.can_park
            )
            await driver.close(keep_page=keep_page and is_wanted)


def _addresses(driver: PageDriver) -> dict[str, str]:
    return {target_id: tab.main.url for target_id, tab in driver.tabs.items()}
