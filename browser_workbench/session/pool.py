"""The browsers of this process, and each session's place in one."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager, suppress

from ..browsers.backend import Backend, BackendConfig, Notify, beside_store, create_backend
from ..browsers.browser import Browser
from ..browsers.launcher import remove_orphaned_temp_folders
from ..browsers.profiles import ProfileInUse
from ..cdp import CdpError
from ..protocol.environment import Environment
from ..protocol.events.base import Journal
from ..protocol.options import RunOptions
from ..store import Store
from ..store.leases import Leases
from ..store.rentals import Rentals
from ..util.background import gather_logged, in_background, logged, uninterrupted
from ..util.errors import UsageError, WorkbenchError
from ..util.urls import is_web
from .browser_session import BrowserSession, RunConfig
from .browser_states import State
from .login_offers import LoginOffers
from .profile_sharing import when_profile_is_free

KEPT = 2
"""How many finished tasks keep their pages. However large those are, two take at most twice the memory of one."""
_SWEEP_TIMEOUT_S = 20
_RETRY_STOP_AFTER_S = 60


class BrowserPool:
    def __init__(self, store: Store, *, lean: bool = False) -> None:
        """`lean` browsers spend as little as they can on each of many short tasks."""
        self.store, self._lean = store, lean
        self.backends: dict[Hashable, Backend] = {}
        self.sessions: dict[str, BrowserSession] = {}
        self._sweeping: asyncio.Task[list[str]] | None = None
        self._parking: set[asyncio.Task[None]] = set()
        self._closing: dict[Backend, asyncio.Future[None]] = {}
        self._pins: list[Backend] = []
        self._giving_way: dict[Backend, asyncio.Task[None]] = {}
        self.offers = LoginOffers(store.events)

    def find(self, options: RunOptions, environment: Environment, session_id: str = "") -> Backend:
        """The pool's backend, or else one that is not added to it. Refuses a choice that cannot work."""
        made = create_backend(BackendConfig(options, environment, self.store, session_id, lean=self._lean))
        joinable = (each for each in self._rivals_of(made) if each.can_serve(made))
        joinable = (each for each in joinable if each.key == made.key or self._shows_or_works(each))
        return next(joinable, None) or self.backends.get(made.key, made)

    async def read_keys(self, options: RunOptions, environment: Environment) -> None:
        """So that `find` has a cloud's saved keys at hand, and never holds up other tasks while a keyring prompts."""
        if options.backend.keys:
            from ..browsers.cloud import missing_keys

            with suppress(UsageError):  # `find` says so
                await asyncio.to_thread(missing_keys, options.browser, beside_store(environment, self.store))

    def warm(self, pages: BrowserSession) -> None:
        """Starts a throwaway headless browser while other things load. Any other would show, prompt or bill."""
        options, environment = pages.run.options, pages.run.environment
        has_failed_stop = any(key is backend for key, backend in self.backends.items())
        is_due = has_failed_stop or options.capabilities.billed or pages.run.root_id == pages.session_id
        if self._sweeping is None or (self._sweeping.done() and is_due):
            self._sweeping = in_background("Clearing up after dead processes", self.sweep(environment))
        if options.capabilities.can_prewarm:
            self.backend(options, environment).start()
        pages.prewarm()

    def backend(self, options: RunOptions, environment: Environment, session_id: str = "") -> Backend:
        found = self.find(options, environment, session_id)
        found.used_at = time.monotonic()
        return self.backends.setdefault(found.key, found)

    @asynccontextmanager
    async def borrow(
        self,
        options: RunOptions,
        environment: Environment,
        session_id: str = "",
        notify: Notify | None = None,
        *,
        offline: bool = False,
        closes: bool = False,
    ) -> AsyncIterator[Browser]:
        """For work that is no session's, such as a sign-in. The browser counts as in use meanwhile.

        For `offline` work, any that has the profile open will do. If it `closes`, one that no one else uses does so.
        """
        pinned: list[Backend] = []

        async def attempt() -> Browser:
            if pinned:
                self._pins.remove(pinned.pop())
            holders = self._rivals_of(self.find(options, environment, session_id)) if offline else []
            pinned.append(holders[0] if holders else self.backend(options, environment, session_id))
            self._pins += pinned
            return await self.connect(pinned[0], notify)

        try:
            yield await when_profile_is_free(attempt, notify)
        finally:
            for backend in pinned:
                self._pins.remove(backend)
                if closes and not (
                    backend.users or backend in self._pins or backend.capabilities.has_user_logins
                ):
                    await self.close_backend(backend)

    async def connect(self, backend: Backend, notify: Notify | None = None) -> Browser:
        """Raises `ProfileInUse` if its profile is open in another browser, which cannot give way now."""
        if backend.options.profile and not backend.is_up:
            await self._make_way_for(backend)
        browser = await backend.connect(notify)
        if backend.options.profile and backend not in self._giving_way and backend in self.backends.values():
            self._giving_way[backend] = in_background(
                "Sharing a profile", self._give_way_when_wanted(backend)
            )
        return browser

    def is_held_by_others(self, options: RunOptions, environment: Environment) -> bool:
        """Whether this choice would have to wait for a browser of this process."""
        return not all(map(self._is_idle, self._rivals_of(self.find(options, environment))))

    async def let_go(self, backend: Backend, session_id: str) -> bool:
        """True if that stopped a browser that costs money. One that would not stop stays, to be tried again."""
        backend.users.discard(session_id)
        backend.used_at = time.monotonic()
        if backend.users or not backend.capabilities.billed:
            return False
        await self.close_backend(backend)
        return True

    def is_in_use(self, backend: Backend, *, besides: str = "") -> bool:
        """Whether a live run is working in it, or it is pinned."""
        others = (pages for pages in self._users_of(backend) if pages.session_id != besides)
        return backend in self._pins or any(pages.running for pages in others)

    def begin_run(self, journal: Journal, run: RunConfig) -> BrowserSession:
        """A session keeps its tabs between runs, so that a follow-up goes on where it was."""
        if pages := self.sessions.get(journal.session_id):
            pages.begin_run(run)
        else:
            pages = self.sessions[journal.session_id] = BrowserSession(self, self.store, journal, run)
        return pages

    def of(self, session_id: str) -> BrowserSession:
        if session_id not in self.sessions:
            raise UsageError("That session has no browser in this process. Resume it here first.")
        return self.sessions[session_id]

    def park_oldest(self) -> None:
        """In the background, so that no run's ending waits for it."""
        if sum(pages.may_park for pages in self.sessions.values()) > KEPT:
            self._parking.add(parking := in_background("Parking finished tasks", self._park_oldest()))
            parking.add_done_callback(self._parking.discard)

    async def release(self, session_id: str, *, keep_page: bool = False) -> None:
        """Give back all that a session has: its context or tabs, and its cloud browser."""
        if pages := self.sessions.get(session_id):
            await pages.close(keep_page=keep_page)
            self.sessions.pop(session_id, None)

    async def sweep(self, environment: Environment) -> list[str]:
        """Clear up after processes that died, and say what was done."""
        told = []
        with logged("Clearing up rentals and leases", WorkbenchError):
            if await Rentals(self.store.database).all():
                from ..browsers.cloud import stop_orphaned_browsers

                told += await stop_orphaned_browsers(self.store, environment)
            await Leases(self.store.database).forget_old()
        if count := await asyncio.to_thread(remove_orphaned_temp_folders, environment.home):
            told.append(f"Removed what {count} managed browser(s) had left behind.")
        return told

    async def close_unused(self, *, spare_s: float = math.inf, keep_users_browser: bool = True) -> None:
        """Closes the browsers that hold no session's pages. A throwaway headless one is spared for a while.

        The connection to the user's own browser is kept, since they would be asked about the next.
        """

        def is_wanted(backend: Backend) -> bool:
            if backend.users or backend in self._pins:
                return True
            if self.backends.get(backend) is backend:  # it would not stop, and its cloud is given time
                return time.monotonic() - backend.used_at < _RETRY_STOP_AFTER_S
            if backend.capabilities.has_user_logins:
                return keep_users_browser and backend.is_up
            return backend.capabilities.can_prewarm and time.monotonic() - backend.used_at < spare_s

        for backend in list(self.backends.values()):
            if backend in self.backends.values() and not is_wanted(backend):
                with logged("Closing an unused browser", WorkbenchError):
                    await uninterrupted(self.close_backend(backend))

    async def close(self) -> None:
        """Raises if a cloud browser could not be stopped, once everything else is closed."""
        if self._sweeping:
            await asyncio.wait([self._sweeping], timeout=_SWEEP_TIMEOUT_S)
            self._sweeping.cancel()
        if self._parking:
            await asyncio.wait(self._parking)
        leaving = [self.release(session_id, keep_page=True) for session_id in self.sessions]
        await gather_logged("Releasing a session's pages", leaving)
        closing = map(self.close_backend, list(self.backends.values()))
        for error in await gather_logged("Closing a browser", closing):
            if isinstance(error, WorkbenchError):
                raise error

    async def close_backend(self, backend: Backend) -> None:
        # It leaves the pool first, so that no task joins a browser that is stopping.
        keys = [key for key, each in self.backends.items() if each is backend]
        for key in keys:
            del self.backends[key]
        if watching := self._giving_way.pop(backend, None):
            watching.cancel()
        closed = self._closing[backend] = asyncio.get_running_loop().create_future()
        try:
            await backend.close()
        except BaseException:
            self.backends[backend], backend.used_at = backend, time.monotonic()
            raise
        finally:
            closed.set_result(None)
            self._closing.pop(backend, None)

    async def _park_oldest(self) -> None:
        """Helpers go first. A batch's rows are about to be released, and push out no other task."""
        tasks, helpers = list[BrowserSession](), list[BrowserSession]()
        for pages in sorted((p for p in self.sessions.values() if p.may_park), key=lambda p: p.rested_at):
            with suppress(UsageError):  # it has just been deleted
                session = await self.store.sessions.find(pages.session_id)
                if session.kind == "helper":
                    helpers.append(pages)
                elif session.parent_id is None:
                    tasks.append(pages)
        await gather_logged("Parking a finished task", (pages.park() for pages in [*helpers, *tasks][:-KEPT]))

    def _rivals_of(self, wanted: Backend) -> list[Backend]:
        return [each for each in self.backends.values() if wanted.conflicts_with(each) and each.is_up]

    async def _make_way_for(self, wanted: Backend) -> None:
        """Our own idle browser gives way when its profile is wanted with a window, or with other settings."""
        for backend in [each for each in self.backends.values() if wanted.conflicts_with(each)]:
            if backend.is_up:
                await self._close_if_idle(backend)
            elif backend.current:  # it was closed by its user, or crashed, and still has the lock
                await self.close_backend(backend)
        if closing := [done for other, done in self._closing.items() if wanted.conflicts_with(other)]:
            await asyncio.wait(closing)
        if self._rivals_of(wanted):
            raise ProfileInUse(
                f"The profile {wanted.options.profile} is in use by a task or a window that has another screen, "
                "proxy, language or Chromium."
            )
        if wanted.capabilities.can_park and not wanted.is_up:
            try:
                await wanted.probe()
            except ProfileInUse:
                wanted.ask_to_be_let_in()
                raise

    async def _give_way_when_wanted(self, backend: Backend) -> None:
        while backend in self.backends.values():
            await backend.wait_until_wanted()
            await uninterrupted(self._close_if_idle(backend))

    def _shows_or_works(self, backend: Backend) -> bool:
        """If not, as after the user has closed its window, a task is better off in the browser that it chose."""
        has_tabs = any(pages.connected and pages.connected.tabs for pages in self._users_of(backend))
        return (
            has_tabs
            or not self._is_idle(backend)
            or (backend.current is not None and backend.current.headless)
        )

    def _is_idle(self, backend: Backend) -> bool:
        """No task is at work in it, and the user has not been handed a page or taken one elsewhere."""

        def can_leave(pages: BrowserSession) -> bool:
            if pages.running and not (pages.gives_way and pages.state is not State.HANDED_OVER):
                return False
            return pages.running or pages.may_park or not pages.connected

        is_free = backend not in self._pins and not backend.is_opening
        return is_free and all(map(can_leave, self._users_of(backend)))

    async def _close_if_idle(self, backend: Backend) -> None:
        """Finished tasks are parked, so that a follow-up finds its page."""
        if not self._is_idle(backend) or await self._shows_users_tabs(backend):
            return
        for pages in self._users_of(backend):
            if self._is_idle(backend):
                await (pages.close() if pages.running else pages.park())
        if self._is_idle(backend) and backend in self.backends.values():
            await self.close_backend(backend)

    async def _shows_users_tabs(self, backend: Backend) -> bool:
        browser = backend.current
        if browser is None or browser.headless:
            return False
        drivers = [driver for pages in self._users_of(backend) if (driver := pages.connected)]
        with suppress(CdpError):
            tabs = [each.id for each in await browser.pages() if is_web(each.url)]
            return not all(any(driver.context.holds(tab) for driver in drivers) for tab in tabs)
        return False

    def _users_of(self, backend: Backend) -> list[BrowserSession]:
        return [self.sessions[user] for user in backend.users if user in self.sessions]
