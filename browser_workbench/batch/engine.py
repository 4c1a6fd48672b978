"""Where rows run. The default is this process."""

import asyncio
import sys
import time
from typing import Protocol

from ..protocol.events.fanout import BatchStopping
from ..protocol.events.session import SessionDone, SessionStarted
from ..protocol.rows import Row, RowOutcome
from ..runtime.runtime import Runtime
from ..store import Store
from ..store.ledger import Ledger
from .budget import Budget
from .gate import Gate
from .jobs import Job
from .pace import Pace
from .rows import outcome_of, run_row


class Engine(Protocol):
    """Cancelling `run` or `recover` stops the row at once."""

    async def run(self, row: Row, job: Job) -> RowOutcome:
        """Marks the row in the ledger before it can act."""

    async def recover(self, row: Row) -> RowOutcome:
        """What became of a row that an earlier process left running."""


class LocalEngine:
    def __init__(
        self, runtime: Runtime, ledger: Ledger, rate: float | None, stopping: asyncio.Event, budget: Budget
    ) -> None:
        self._runtime, self._ledger, self._stopping, self._budget = runtime, ledger, stopping, budget
        self._pace = Pace(rate) if rate else None

    async def run(self, row: Row, job: Job) -> RowOutcome:
        async def claim(session_id: str) -> bool:
            if await self._asked_to_stop():
                return False
            await self._ledger.begin(row.number, session_id)
            return True

        async def can_afford(session_id: str) -> bool:
            usage = await self._runtime.store.sessions.usage(session_id, through=sys.maxsize)
            self._budget.note(row.number, usage.cost or 0)
            return self._budget.left > 0

        await self._ledger.begin(row.number, None)
        gate = Gate(
            claim,
            self._stopping,
            self._delay if self._pace else None,
            can_afford if self._budget.limit else None,
        )
        return await run_row(self._runtime, job, self._ledger.batch_id, gate)

    async def recover(self, row: Row) -> RowOutcome:
        return await left_behind(self._runtime.store, row)

    async def _asked_to_stop(self) -> bool:
        """From the log, so that no row begins once `batch cancel` has returned."""
        if await is_stopping(self._runtime.store, self._ledger.batch_id):
            self._stopping.set()
        return self._stopping.is_set()

    async def _delay(self, site: str) -> float:
        return self._pace.take_turn(site, time.monotonic()) if self._pace else 0


async def is_stopping(store: Store, batch_id: str) -> bool:
    latest = await store.events.read(batch_id, types=(SessionStarted, BatchStopping), last=1)
    return any(isinstance(event.payload, BatchStopping) for event in latest)


async def finished_apart(store: Store, row: Row) -> RowOutcome | None:
    """The outcome of a row that did not succeed in the batch, but whose session was resumed and has."""
    if row.session_id and row.state in ("failed", "unknown"):
        latest = await store.events.read(row.session_id, types=(SessionStarted, SessionDone), last=1)
        if any(isinstance(event.payload, SessionDone) for event in latest):
            return await outcome_of(store, row.session_id)
    return None


async def left_behind(store: Store, row: Row) -> RowOutcome:
    """The outcome of a local row whose process died."""
    return await outcome_of(store, row.session_id) if row.session_id else RowOutcome(state="pending")
