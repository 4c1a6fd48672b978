"""Where rows run. The default is this process."""

import asyncio
import time
from typing import Protocol

from ..agent.budget import Budget
from ..protocol.events.fanout import BatchStopping
from ..protocol.events.session import SessionStarted
from ..protocol.rows import Row, RowOutcome
from ..session.runtime import Runtime
from ..store import Store
from ..store.ledger import Ledger
from .gate import Gate
from .jobs import Job
from .outcomes import left_behind
from .pace import Pace
from .rows import run_row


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

        going_on = row.session_id if row.outcome and row.outcome.steps else None
        await self._ledger.begin(row.number, going_on)
        gate = Gate(claim, self._stopping, self._delay if self._pace else None, claimed=bool(going_on))
        outcome = await run_row(self._runtime, job, self._ledger.batch_id, gate, self._budget, going_on)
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
        return self._pace.take_turn(site, time.monotonic()) if self._pace else 0


async def is_stopping(store: Store, batch_id: str) -> bool:
    latest = await store.events.read(batch_id, types=(SessionStarted, BatchStopping), last=1)
    return any(isinstance(event.payload, BatchStopping) for event in latest)
