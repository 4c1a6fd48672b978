"""The service: one runtime for every front end, until it is stopped, replaced or idle."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil

from ...policy import keyrings
from ...policy.credentials import Credentials
from ...protocol.environment import Environment
from ...protocol.events.session import SessionFailed
from ...store import Store
from ...store.schema import known_revisions
from ...util.background import gather_logged, in_background, logged
from .. import address
from ..local.live import LazyRuntime
from ..notices.endings import EndingNotices
from ..notices.logins import tell_of_login
from ..notices.notifier import Notifier
from ..rpc import MAX_LINE_BYTES, Json, Method, Peer
from ..schedules.reports import Reports
from ..schedules.scheduler import Scheduler
from .attachments import Attachments
from .holder import Holders
from .listener import Listener
from .peer import FrontEnd
from .preloading import Preloading
from .scheduled_runs import ScheduledRuns
from .served import ServedClient
from .unattended import UnattendedRequests
from .updates import UpdateWatch, load_everything

IDLE_EXIT_S = 600
WARM_S = 120
"""How long it keeps an unused headless Chromium, and a model's library, for the next command."""
_LARGEST_IDLE_BYTES = 105_000_000
_UPKEEP_EVERY_S = 5
_LAST_ANSWERS_S = 1
_MOST_THREADS = 128
"""Each task may have one waiting at the keyring's prompt, and the others must go on."""
_STOPPED = SessionFailed(
    error="The service was stopped. `browser resume` goes on with this task.", reason="interrupted"
)


async def serve(
    listener: Listener, environment: Environment, *, stays: bool, on_ready: Callable[[], None]
) -> bool:
    """True if the program should start afresh in this process, which then keeps its lock and its socket."""
    is_restarting = False
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_MOST_THREADS))
    try:
        service = Service(listener, await Store.open(listener.state), environment, stays=stays)
        is_restarting = await service.run(on_ready)
        return is_restarting
    finally:
        keyrings.give_up_waiting()
        if not is_restarting:
            listener.close()


class Service:
    def __init__(self, listener: Listener, store: Store, environment: Environment, *, stays: bool) -> None:
        """Its own `environment` only says where the desktop is."""
        self._listener, self._stays = listener, stays
        self._shared = LazyRuntime(store, lean=False)
        self.store, self.runtime = store, self._shared()
        self.attachments = Attachments(self.runtime)
        self.notifier = Notifier(store, environment)
        unattended = UnattendedRequests(self.runtime, self.attachments, self.notifier.send)
        store.requests.supervise = unattended.supervise
        self._endings = EndingNotices(store, self.notifier)
        self._login_offers = self.runtime.browsers.offers
        self._login_offers.on_news = partial(tell_of_login, self.notifier.send, self.attachments.is_attended)
        self._holders = Holders(self.open_client)
        self._preloading = Preloading(store, self._note_use)
        self._scheduled_runs = ScheduledRuns(self.open_client)
        self.scheduler = Scheduler(store, self._scheduled_runs.perform, Reports(store, self.notifier.send))
        self._connections: dict[asyncio.Task[None], tuple[FrontEnd, asyncio.StreamWriter]] = {}
        self._used_at = time.monotonic()
        self._is_stopping = self._is_closing = False
        self._upkeep_due = asyncio.Event()
        self._updates, self._revision = UpdateWatch(), known_revisions()[-1]

    def open_client(self, *, detached: bool = False, has_person: bool = False) -> ServedClient:
        client = ServedClient(
            self._shared, self.attachments, self._endings, detached=detached, has_person=has_person
        )
        client.schedules.on_change = self.scheduler.wake
        self._used_at = time.monotonic()  # a short run may fall between two rounds of upkeep
        return client

    async def run(self, on_ready: Callable[[], None]) -> bool:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self.stop)
        # A copy, so that connections wait in the socket's queue across a restart.
        server = await asyncio.start_unix_server(
            self._accept, sock=self._listener.socket.dup(), limit=MAX_LINE_BYTES, backlog=1024
        )
        on_ready()
        self.notifier.start(self._endings.tell_of_interrupted())
        self.scheduler.start()
        is_restarting = False
        try:
            is_restarting = await self._keep_up()
        finally:
            server.close()
            self._is_closing = True
            if not is_restarting:
                self._listener.stop_listening()
            await self._close()
        return is_restarting and not self._is_stopping

    def _note_use(self) -> None:
        self._used_at = time.monotonic()

    def stop(self) -> None:
        self._is_stopping = True
        self._upkeep_due.set()

    async def _keep_up(self) -> bool:
        """Returns when it is time to go. True if only to start afresh."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._upkeep_due.wait(), _UPKEEP_EVERY_S)
            self._upkeep_due.clear()
            if self._is_stopping or not self._listener.is_reachable:
                return False
            with logged("Closing what is no longer used"):
                await self.attachments.forget_old()
                await self._login_offers.drop_expired()
                await self.runtime.browsers.close_unused(spare_s=WARM_S)
                self._shared.runner.close_unused()
            if self._listener.is_retired and not (self.runtime.live or self.scheduler.is_busy):
                return False
            if (
                self.attachments
                or self._login_offers
                or self.notifier.is_busy
                or any(front_end.client for front_end, _ in self._connections.values())
            ):
                self._note_use()
            idle_s = time.monotonic() - self._used_at
            if idle_s > IDLE_EXIT_S and not (self._stays or self.scheduler.is_needed):
                return False
            if idle_s > WARM_S and self._should_restart():
                return True
            if self._updates.has_found_one() and not self._has_work():
                return True

    def _has_work(self) -> bool:
        busy = self.scheduler.is_busy or self.notifier.is_busy
        return bool(busy or self._connections or self.runtime.live or self.attachments or self._login_offers)

    def _should_restart(self) -> bool:
        """Python cannot unload a library, and a model's takes more memory than all the rest."""
        return (
            not (self.runtime.browsers.backends or self._connections or self.scheduler.is_busy)
            and psutil.Process().memory_info().rss > _LARGEST_IDLE_BYTES
        )

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if self._is_closing:  # the client takes that for no service, and asks again
            writer.close()
            return
        front_end = FrontEnd(
            peer := Peer(reader, writer.write),
            lambda detached: self.open_client(detached=detached, has_person=True),
            {
                "schedules.run": self.scheduler.run_now,
                "held.hold": self._holders.hold,
                "notices.test": self.notifier.test,
            },
        )
        # Any build may send these three, so their names and keys never change.
        methods = {
            "service.describe": self._describe,
            "service.retire": self._retire,
            "service.stop": self._stop,
        }
        # These are for commands that have loaded next to nothing.
        plain: dict[str, Method] = {
            "held.create": partial(self._holders.create, peer),
            "service.load_everything": lambda _: asyncio.to_thread(load_everything),
            "service.examine_keyring": self._examine_keyring,
            **self._preloading.methods,
        }

        async def serve_one() -> None:
            try:
                await front_end.serve({**methods, **plain})
            finally:
                writer.close()
                del self._connections[serving]
                if front_end.client:
                    self._note_use()
                if self._listener.is_retired:
                    self._upkeep_due.set()

        serving = in_background("Serving a client", serve_one())
        self._connections[serving] = front_end, writer

    async def _describe(self, _: Json) -> Json:
        backends = self.runtime.browsers.backends.values()
        return {
            "pid": os.getpid(),
            "build": address.own_build(),
            "revision": self._revision,
            "stays": self._stays,
            "is_retired": self._listener.is_retired,
            "started_ms": self._listener.started_ms,
            "tasks": sum(each == run.root_id for each, run in self.runtime.live.items()),
            "browsers": sum(bool(each.current and each.current.connected) for each in backends),
        }

    async def _examine_keyring(self, _: Json) -> tuple[str, str]:
        """As a schedule or a command of cron's would find it."""
        from ...setup.doctor import examine_keyring

        return await asyncio.to_thread(examine_keyring, Credentials(self.store.folder))

    async def _retire(self, _: Json) -> None:
        """It finishes its tasks, and exits. What they do not use is closed first, since its successor may need it."""
        self.scheduler.stop()
        self._listener.retire()
        with logged("Closing what is no longer used"):
            await self.runtime.forget(list(self.runtime.browsers.sessions))
            await self.runtime.browsers.close_unused(spare_s=0, keep_users_browser=False)

    async def _stop(self, _: Json) -> None:
        self.stop()

    async def _close(self) -> None:
        self.scheduler.stop()
        self._scheduled_runs.stop_with = _STOPPED
        keyrings.give_up_waiting()
        runs = [run for each, run in self.runtime.live.items() if each == run.root_id]
        closing_held = in_background("Closing held sessions", self._holders.close())
        for run in runs:
            run.hurry()
            if run.session_id not in self._holders:
                run.cancel(_STOPPED)
        await gather_logged("Stopping a task", [closing_held, *(run.wait() for run in runs)])
        await self.scheduler.close()
        if self._connections:  # their commands learn how their tasks ended, and leave
            await asyncio.wait(self._connections, timeout=_LAST_ANSWERS_S * bool(runs))
        for _, writer in self._connections.values():
            writer.transport.abort()
        await gather_logged("Closing a connection", list(self._connections))
        with logged("Sending the last notices"):
            await self._login_offers.drop_all()
            await self.notifier.close()
        with logged("Closing the browsers"):
            await self._shared.close()
