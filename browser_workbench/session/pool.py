"""The browsers of this process, and each session's place in one."""

import asyncio
import math
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress

from ..browsers.backend import Backend, BackendConfig, Notify, create_backend
from ..browsers.browser import Browser
from ..browsers.launcher import remove_orphaned_temp_folders
from ..protocol.environment import Environment
from ..protocol.events.base import Journal
from ..protocol.options import RunOptions
from ..store import Store
from ..store.leases import Leases
from ..store.rentals import Rentals
from ..util.background import gather_logged, in_background, logged, uninterrupted
from ..util.errors import UsageError, WorkbenchError
from .browser_session import BrowserSession, RunConfig

KEPT = 2
"""How many finished tasks keep their pages. However large those are, two take at most twice the memory of one."""
_SWEEP_TIMEOUT_S = 20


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

    def find(self, options: RunOptions, environment: Environment, session_id: str = "") -> Backend:
        """The pool's backend, or else one that is not added to it. Refuses a choice that cannot work."""
        made = create_backend(BackendConfig(options, environment, self.store, session_id, lean=self._lean))
        return self.backends.get(made.key, made)

    def warm(self, pages: BrowserSession) -> None:
        """Starts a throwaway headless browser while other things load. Any other would show, prompt or bill."""
        options, environment = pages.run.options, pages.run.environment
        has_failed_stop = any(key is backend for key, backend in self.backends.items())
        if self._sweeping is None or (
            self._sweeping.done() and (has_failed_stop or options.capabilities.billed)
        ):
            self._sweeping = in_background("Clearing up after dead processes", self.sweep(environment))
        if options.capabilities.can_prewarm:
            self.backend(options, environment).start()
        pages.prewarm()

    def backend(self, options: RunOptions, environment: Environment, session_id: str = "") -> Backend:
        found = self.find(options, environment, session_id)
        found.used_at = time.monotonic()
        return self.backends.setdefault(found.key, found)

    @contextmanager
    def pinned(self, backend: Backend) -> Iterator[None]:
        """For work in a browser that is no session's, such as a sign-in. It counts as in use meanwhile."""
        self._pins.append(backend)
        try:
            yield
        finally:
            self._pins.remove(backend)

    async def connect(self, backend: Backend, notify: Notify | None = None) -> Browser:
        await self._vacate_profile(backend)
        if closing := [done for other, done in self._closing.items() if backend.conflicts_with(other)]:
            await asyncio.wait(closing)
        return await backend.connect(notify)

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
            if backend.capabilities.has_user_logins:
                is_up = backend.is_opening or bool(backend.current and backend.current.connected)
                return keep_users_browser and is_up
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
        closed = self._closing[backend] = asyncio.get_running_loop().create_future()
        try:
            await backend.close()
        except BaseException:
            self.backends[backend] = backend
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

    async def _vacate_profile(self, wanted: Backend) -> None:
        """Our own idle browser gives way when its profile is wanted with a window, or with other settings."""
        for backend in list(self.backends.values()):
            if wanted.conflicts_with(backend) and not self.is_in_use(backend):
                for pages in self._users_of(backend):
                    await pages.close()
                await self.close_backend(backend)

    def _users_of(self, backend: Backend) -> list[BrowserSession]:
        return [self.sessions[user] for user in backend.users if user in self.sessions]
