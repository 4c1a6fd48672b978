"""Running one row as a session of its own: in this process, or on a Temporal worker."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..agent.budget import Budget
from ..browsers.browser import Browser
from ..protocol.events.fanout import BatchStopping
from ..protocol.events.session import SessionStarted
from ..protocol.messages import ToolCall
from ..protocol.rows import Row, RowOutcome
from ..protocol.tasks import Caller
from ..session.runtime import Runtime
from ..session.session import Session, SessionConfig
from ..store import Store
from ..store.ledger import Ledger
from ..util.background import logged
from ..util.errors import UsageError, WorkbenchError
from ..util.urls import full_url, host_of, is_web, site_of
from .jobs import Job, parsed_routine
from .outcomes import CUT_OFF, left_behind, outcome_of
from .rate_limit import RateLimiter


@dataclass
class Gate:
    """Stands before each of a row's calls. Any call counts as acting: even opening a link can."""

    claim: Callable[[str], Awaitable[bool]]
    """Records for good that this session acts for the row. False if it must not."""
    stopping: asyncio.Event
    """Once set, a row that has not acted never will."""
    delay: Callable[[str], Awaitable[float]] | None = None
    """Takes the next turn at a site, and says how many seconds away that is."""
    claimed: bool = False
    _browser: Browser | None = None
    _sites: set[str] = field(default_factory=set)
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def has_lost_browser(self) -> bool:
        return self._browser is not None and not self._browser.connected

    async def admit(self, session: Session, call: ToolCall) -> None:
        async with self._turn:
            driver = session.context.pages.connected
            self._browser = self._browser or (driver.context.browser if driver else None)
            if self.claimed and call.name == "done":
                return
            # A link or a redirect may have led to a site that no call named.
            shown = driver.current.main.url if driver and driver.current else None
            await self._wait_turn(
                call.arguments.get("url", shown) if isinstance(call.arguments, dict) else shown
            )
            # In a new browser the row would begin again, and might repeat what it had done.
            must_stop = self.has_lost_browser
            if not (self.claimed or must_stop or self.stopping.is_set()):
                self.claimed = await self.claim(session.session_id)
            if must_stop or not self.claimed:
                session.cancel()
                raise asyncio.CancelledError

    async def _wait_turn(self, url: object) -> None:
        if self.delay and (site := _site(url)) and site not in self._sites:
            self._sites.add(site)
            seconds = await self.delay(site)
            with suppress(TimeoutError):
                await asyncio.wait_for((asyncio.Event() if self.claimed else self.stopping).wait(), seconds)


def _site(url: object) -> str | None:
    if not isinstance(url, str) or not is_web(url := full_url(url)):
        return None
    return site_of(host_of(url)) or None


class _InvalidRow(Exception):
    """Such as a file to upload that is not there."""


async def run_row(
    runtime: Runtime,
    job: Job,
    caller: Caller,
    parent_id: str,
    gate: Gate,
    budget: Budget,
    going_on: str | None = None,
) -> RowOutcome:
    """Cancelling this stops the row, and still gives its outcome.

    `going_on` is the session of a row that a cost limit stopped part way.
    """
    starting = asyncio.ensure_future(
        _start(runtime, job, caller.with_options(job.options), parent_id, gate, budget, going_on)
    )
    stopped = await wait_uncancelled(starting)
    try:
        session = starting.result()
    except _InvalidRow as error:
        return RowOutcome(state="failed", error=str(error))
    except WorkbenchError as error:
        return RowOutcome(state="pending", error=str(error), needs_setup=True)
    if stopped:
        session.cancel()
    await wait_uncancelled(session.finished, on_cancel=session.cancel)
    concluding = asyncio.ensure_future(_conclude(runtime, session, gate, budget))
    await wait_uncancelled(concluding)
    return concluding.result()


async def wait_uncancelled(
    work: "asyncio.Future[Any]", on_cancel: Callable[[], object] = lambda: None
) -> bool:
    """Wait for work that must not be torn. True if the waiter was cancelled meanwhile."""
    cancelled = False
    while not work.done():
        try:
            await asyncio.wait([work])
        except asyncio.CancelledError:
            cancelled = True
            on_cancel()
    return cancelled


async def _start(
    runtime: Runtime,
    job: Job,
    caller: Caller,
    parent_id: str,
    gate: Gate,
    budget: Budget,
    going_on: str | None,
) -> Session:
    async def admit(session: Session, call: ToolCall) -> None:
        if not gate.claimed and call.name != "done":  # with no money for a second step, it takes no first
            session.meter.check(budget)
        await gate.admit(session, call)

    config = SessionConfig(gate=admit, budget=budget)
    if going_on:
        return await runtime.resume(going_on, caller, config=config)
    if job.routine is None:
        return await runtime.start(job.task, caller, config, kind="row", parent_id=parent_id)
    from ..session.runners import check_ready, start_routine

    routine = parsed_routine(job.routine)
    try:
        await check_ready(runtime, routine, caller, routine.bind(job.values))
    except UsageError as error:
        await check_ready(runtime, routine, caller)  # raises if no values would have done
        raise _InvalidRow(str(error)) from None
    return await start_routine(
        runtime, routine, job.values, caller, heal=job.heal, parent_id=parent_id, config=config
    )


async def _conclude(runtime: Runtime, session: Session, gate: Gate, budget: Budget) -> RowOutcome:
    outcome = await outcome_of(runtime.store, session.session_id)
    if outcome.state == "failed" and gate.has_lost_browser:
        outcome = outcome.model_copy(update={"state": "unknown", "error": CUT_OFF})
    stopped_by, verdict = session.meter.stopped_by or (None, None)
    if stopped_by is budget or verdict == "no_price":
        state = "pending" if outcome.state == "failed" else outcome.state
        outcome = outcome.model_copy(update={"state": state, "cost_stop": verdict})
    # A cloud browser that will not stop is tried again when we close.
    with logged("Releasing a row's browser", WorkbenchError):
        await runtime.browsers.release(session.session_id)
    return outcome


class Engine(Protocol):
    """Cancelling `run` or `recover` stops the row at once."""

    async def run(self, row: Row, job: Job) -> RowOutcome:
        """Marks the row in the ledger before it can act."""

    async def recover(self, row: Row) -> RowOutcome:
        """What became of a row that an earlier process left running."""


class LocalEngine:
    def __init__(
        self,
        runtime: Runtime,
        caller: Caller,
        ledger: Ledger,
        rate: float | None,
        stopping: asyncio.Event,
        budget: Budget,
    ) -> None:
        self._runtime, self._ledger, self._stopping, self._budget = runtime, ledger, stopping, budget
        self._caller = caller
        self._limiter = RateLimiter(rate) if rate else None

    async def run(self, row: Row, job: Job) -> RowOutcome:
        async def claim(session_id: str) -> bool:
            if await self._asked_to_stop():
                return False
            await self._ledger.begin(row.number, session_id)
            return True

        going_on = row.session_id if row.outcome and row.outcome.steps else None
        await self._ledger.begin(row.number, going_on)
        gate = Gate(claim, self._stopping, self._delay if self._limiter else None, claimed=bool(going_on))
        outcome = await run_row(
            self._runtime, job, self._caller, self._ledger.batch_id, gate, self._budget, going_on
        )
        if going_on and row.outcome and not outcome.session_id:
            # It could not go on. Its session is kept, or the next resume would start it afresh.
            why = {"error": outcome.error, "needs_setup": True, "cost_stop": None}
            return row.outcome.model_copy(update=why)
        return outcome

    async def recover(self, row: Row) -> RowOutcome:
        return await left_behind(self._runtime.store, row)

    async def _asked_to_stop(self) -> bool:
        """From the log, so that no row begins once `batch cancel` has returned."""
        if await is_stopping(self._runtime.store, self._ledger.batch_id):
            self._stopping.set()
        return self._stopping.is_set()

    async def _delay(self, site: str) -> float:
        return self._limiter.take_turn(site, time.monotonic()) if self._limiter else 0


async def is_stopping(store: Store, batch_id: str) -> bool:
    latest = await store.events.read(batch_id, types=(SessionStarted, BatchStopping), last=1)
    return any(isinstance(event.payload, BatchStopping) for event in latest)
