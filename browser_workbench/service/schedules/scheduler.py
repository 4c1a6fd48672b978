"""The service's timer: it claims each due time, has it run, and records what came of it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from filelock import BaseFileLock, Timeout

from ...protocol.environment import Environment
from ...protocol.events import Event
from ...protocol.events.schedule import SchedulePaused, ScheduleRunBegan
from ...protocol.tasks import Caller
from ...session.session import failure
from ...store import Store
from ...store.database import now_ms
from ...store.schedules import Change, Schedules, StoredSchedule
from ...util.background import gather_logged, in_background, logged, uninterrupted
from ...util.errors import UsageError, WorkbenchError
from .outcomes import Finished, NeedsTheUser, outcome_of, without_typed_passwords
from .progress import Draft, spent_today

LOOK_EVERY_S = 15
"""A timer stops while the machine sleeps, and knows nothing of a clock that is set."""
_BUSY_LOOK_S = 2
_TIDYING_S = 10
_SLEPT_S = 60
_WAKING_S = 10
"""After sleep, the network needs a moment, and so does the clock."""

Perform = Callable[[StoredSchedule, ScheduleRunBegan, Callable[[], None]], Awaitable[None]]
"""Does a run in the session that it names, and calls back once that has begun. Raises if it cannot begin."""
Report = Callable[[StoredSchedule, Finished, SchedulePaused | None], Awaitable[None]]
"""Hears of each run that has ended, and of the pause that it led to."""


def check_outside_tasks(environment: Environment) -> None:
    if environment.enclosing_sessions:
        raise UsageError(
            "A task cannot add, run or resume a schedule, since that would outlast what the task was "
            "granted. Do it from your own terminal."
        )


class Scheduler:
    def __init__(
        self, store: Store, perform: Perform, report: Report, clock: Callable[[], int] = now_ms
    ) -> None:
        self._store, self._schedules = store, Schedules(store)
        self._perform, self._report, self._clock = perform, report, clock
        self._runs: dict[asyncio.Task[None], str] = {}
        """Each with its schedule's entry."""
        self._ticking: asyncio.Task[None] | None = None
        self._wake, self._claiming = asyncio.Event(), asyncio.Lock()
        self._is_stopped = False
        self._has_active = True

    @property
    def is_busy(self) -> bool:
        return bool(self._runs) or self._claiming.locked()

    @property
    def is_needed(self) -> bool:
        return self._has_active or self.is_busy

    def start(self) -> None:
        self._ticking = in_background("Keeping schedules", self._tick())

    def wake(self) -> None:
        self._has_active = True
        self._wake.set()

    def stop(self) -> None:
        """No further run begins."""
        self._is_stopped = True
        self._wake.set()

    async def close(self) -> None:
        """Waits until the runs under way have ended, and are accounted for."""
        self.stop()
        await gather_logged("Keeping schedules", filter(None, [self._ticking]))
        await self.finish_runs()

    async def finish_runs(self) -> None:
        async with self._claiming:
            runs = [*self._runs]
        await gather_logged("Ending a scheduled run", runs)

    async def look(self) -> float:
        """Does what is due, and returns the seconds until it should look again."""
        waits, has_active = [float(LOOK_EVERY_S)], False
        for stored in await self._schedules.all():
            with logged(f"Keeping the schedule {stored.name}"):
                if stored.progress.running or Draft(stored, self._clock()).look(is_busy=False).change():
                    stored = await self._attend(stored, lambda draft, is_busy: draft.look(is_busy=is_busy))
            if not stored.progress.paused:
                has_active, left_ms = True, stored.progress.next_due_ms - self._clock()
                waits.append(left_ms / 1000 if left_ms > -1000 else _BUSY_LOOK_S)
        self._has_active = has_active or self._wake.is_set()
        return min(waits)

    async def run_now(self, name: str, caller: Caller) -> str:
        """Even if it is paused. Returns the id of the run's session, once that has begun."""
        check_outside_tasks(caller.environment)

        def begin(draft: Draft, is_busy: bool) -> Draft:
            if is_busy:
                under_way = draft.progress.running
                follow = f"`browser attach {under_way.session_id}` follows it" if under_way else "Wait for it"
                raise UsageError(
                    f"A run of {draft.stored.name} is under way, and runs never overlap. {follow}."
                )
            if spent_today(draft.progress, draft.now) >= draft.stored.definition.max_daily_cost:
                raise UsageError(
                    f"{draft.stored.name} has reached its cost limit for 24 hours. "
                    f"`browser schedule resume {draft.stored.name}` lets it spend as much again."
                )
            return draft.begin(None)

        begun: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        stored = await self._schedules.find(name)
        tidying_up = [task for task, entry in self._runs.items() if entry == stored.session_id]
        if tidying_up and not stored.progress.running:
            await asyncio.wait(tidying_up, timeout=_TIDYING_S)
        stored = await uninterrupted(self._attend(stored, begin, begun))
        if not stored.progress.running:
            raise WorkbenchError("The service is stopping, or the schedule has been removed. Try again.")
        return await begun

    async def _tick(self) -> None:
        while not self._is_stopped:
            self._wake.clear()
            wait_s = float(LOOK_EVERY_S)
            with logged("Reading the schedules"):
                wait_s = await self.look()
            before = self._clock() / 1000 - time.monotonic()
            await self._sleep(wait_s)
            if self._clock() / 1000 - time.monotonic() - before > _SLEPT_S:
                await self._sleep(_WAKING_S)

    async def _sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._wake.wait(), max(seconds, 0.001))

    async def _attend(
        self,
        stored: StoredSchedule,
        decide: Callable[[Draft, bool], Draft],
        begun: "asyncio.Future[str] | None" = None,
    ) -> StoredSchedule:
        """Applies a decision, and starts the run that it claims. A run keeps the lock until it is accounted for."""
        async with self._claiming:
            gone = replace(stored, progress=stored.progress.model_copy(update={"running": None}))
            if self._is_stopped:
                return gone
            lock = self._schedules.lock(stored.name)
            with suppress(Timeout):
                lock.acquire()
            run = None
            try:
                if lock.is_locked:
                    await self._recover(stored.name)

                def change(current: StoredSchedule, has_running_child: bool) -> Change | None:
                    is_under_way = has_running_child or bool(current.progress.running)
                    if not (lock.is_locked or is_under_way or begun):
                        return None  # the lock's holder may be about to claim this very time, or to let go
                    return decide(Draft(current, self._clock()), is_under_way or not lock.is_locked).change()

                stored, events = await self._schedules.change(stored.session_id, change) or (gone, [])
                if run := next((e.payload for e in events if isinstance(e.payload, ScheduleRunBegan)), None):
                    task = in_background("Running a schedule", self._run(stored, run, lock, begun))
                    self._runs[task] = stored.session_id
                    task.add_done_callback(self._runs.pop)
                return stored
            finally:
                if not run:
                    lock.release()

    async def _recover(self, name: str) -> None:
        """With the lock free, a run that still reads as under way has lost its process. It is never run again."""
        await self._store.runs.reap()
        if (stored := await self._schedules.named(name)) and (run := stored.progress.running):
            await self._settle(stored, await outcome_of(self._store, run))

    async def _run(
        self,
        stored: StoredSchedule,
        run: ScheduleRunBegan,
        lock: BaseFileLock,
        begun: "asyncio.Future[str] | None",
    ) -> None:
        def on_begun() -> None:
            if begun and not begun.done():
                begun.set_result(run.session_id)

        fault: Exception | None = None
        ending = None
        try:
            try:
                await self._schedules.sync()
                await self._perform(stored, run, on_begun)
            except Exception as error:
                fault, ending = error, failure(error)
            finished = await outcome_of(self._store, run, ending)
            await self._settle(stored, finished, str(fault) if isinstance(fault, NeedsTheUser) else "")
        finally:
            lock.release()
            self._wake.set()
            if begun and not begun.done():
                begun.set_exception(fault or WorkbenchError("The run could not begin. Try again."))

    async def _settle(self, stored: StoredSchedule, finished: Finished, pause_because: str = "") -> None:
        def end(current: StoredSchedule, _: bool) -> Change | None:
            cleaned, why = without_typed_passwords(current)
            draft = Draft(current, self._clock())
            change = draft.end(finished.ended, finished.result, pause_because=why or pause_because).change()
            return change and replace(change, definition=cleaned)

        events: list[Event] = []
        work = stored.definition.proposal.work
        if changed := await self._schedules.change(stored.session_id, end):
            stored, events = changed
        else:
            with suppress(UsageError):  # its entry has been deleted too
                await self._schedules.end_after_removal(stored.session_id, finished.ended)
        if stored.definition.proposal.work != work:  # it may have lost a password
            await self._store.rewriter.purge()
        if events:
            paused = next((e.payload for e in events if isinstance(e.payload, SchedulePaused)), None)
            with logged("Reporting a scheduled run"):
                await self._report(stored, finished, paused)
            with logged("Deleting old runs"):
                await self._schedules.prune(stored.session_id, stored.definition.proposal.keep)
