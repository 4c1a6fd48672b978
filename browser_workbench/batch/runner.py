"""The work of a batch's session: rows out to an engine, and their outcomes into the ledger and the file."""

import asyncio
import logging
import shutil
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..agent.budget import DAILY_FLAG
from ..protocol.events.fanout import BatchProgress
from ..protocol.events.model import ModelUsage, ModelWarning
from ..protocol.events.session import Ending, SessionCancelled, SessionDone, SessionFailed
from ..protocol.messages import Usage
from ..protocol.rows import Row, RowOutcome
from ..session.session import Session
from ..store import Store
from ..store.ledger import Ledger
from ..util.background import in_background
from .budget import BatchBudget
from .engine import Engine, is_stopping, wait_uncancelled
from .jobs import Job, Jobs
from .plan import DEFAULT_TOTAL_COST
from .results import Results

ROOM_FOR_A_ROW = 2_000_000
"""Free bytes in the state folder. A row that could not write its log would be cut off."""
PROGRESS_EVERY_S = 1.0
MAX_FALSE_STARTS = 5
_LOOK_AT_BUDGET_S = 0.1
_NO_PRICE = "No price is known for the model, so no cost limit can stop this batch."
log = logging.getLogger(__name__)


def has_room(store: Store, rows: int) -> bool:
    """For so many rows at once."""
    return store.database.path is None or shutil.disk_usage(store.folder).free >= rows * ROOM_FOR_A_ROW


def no_room(store: Store) -> str:
    return (
        f"The disk that holds {store.folder} is nearly full: a row needs {ROOM_FOR_A_ROW // 10**6} MB of "
        "free space there. No result is lost."
    )


class Runner:
    def __init__(
        self,
        session: Session,
        ledger: Ledger,
        engine: Engine,
        jobs: Jobs,
        results: Results,
        options: Mapping[str, Any],
        stopping: asyncio.Event,
        budget: BatchBudget,
    ) -> None:
        """`options` are those of every row. Once `stopping` is set, only rows that have acted go on."""
        self._session, self._ledger, self._engine, self._jobs = session, ledger, engine, jobs
        self._plan, self._results, self._options, self._stopping = jobs.plan, results, options, stopping
        self._in_flight: set[asyncio.Task[None]] = set()
        self._counts: Counter[str] = Counter()
        self._budget, self._warned_of_price = budget, False
        self._false_starts: Counter[str] = Counter()
        self._halt: SessionFailed | None = None
        self._halt_failed_rows = self._is_out_of_money = False
        self._crash: BaseException | None = None

    async def run(self) -> Ending:
        tally = await self._ledger.tally()
        self._counts.update(tally.model_dump(exclude={"cost"}))
        watcher = in_background("Reporting a batch's progress", self._report_and_listen())
        try:
            await self._feed()
        finally:
            self._stop_now()
            await wait_uncancelled(asyncio.gather(*self._in_flight, return_exceptions=True))
            watcher.cancel()
            tally = await self._ledger.tally()
            await self._session.context.journal.record(tally)
        if self._crash:
            raise self._crash
        return await self._ending(tally)

    async def _feed(self) -> None:
        async for row in self._ledger.rows("running", "pending"):
            while len(self._in_flight) >= self._plan.concurrency:
                await asyncio.wait(self._in_flight, return_when=asyncio.FIRST_COMPLETED)
            if row.state == "pending":
                await self._wait_for_money()
            await self._wait_for_disk()
            if self._stopping.is_set() or self._halt or (row.state == "pending" and self._is_out_of_money):
                break
            task = asyncio.create_task(self._run_row(row))
            self._in_flight.add(task)
            task.add_done_callback(self._row_ended)
        if self._in_flight:
            await asyncio.wait(self._in_flight)

    async def _wait_for_money(self) -> None:
        while self._in_flight and not self._budget.covers(len(self._in_flight) + 1):
            await asyncio.wait(
                self._in_flight, timeout=_LOOK_AT_BUDGET_S, return_when=asyncio.FIRST_COMPLETED
            )
        self._is_out_of_money |= not self._budget.covers(1)

    async def _wait_for_disk(self) -> None:
        store = self._session.context.store
        while self._in_flight and not has_room(store, len(self._in_flight) + 1):
            await asyncio.wait(self._in_flight, return_when=asyncio.FIRST_COMPLETED)
        if not (self._halt or has_room(store, 1)):
            self._halt = SessionFailed(error=no_room(store), reason="setup")

    async def _run_row(self, row: Row) -> None:
        if row.state == "running":
            outcome = await self._engine.recover(row)
            await self._settle(row, outcome)
            if outcome.state != "pending" or self._stopping.is_set() or self._halt or self._is_out_of_money:
                return
        self._counts["running"] += 1
        await self._settle(row, await self._engine.run(row, self._job(row)))

    def _job(self, row: Row) -> Job:
        job = self._jobs.job(row)
        return job.model_copy(update={"options": {**self._options, **job.options}})

    async def _settle(self, row: Row, outcome: RowOutcome) -> None:
        outcome = self._jobs.judged(row, outcome)
        if outcome.needs_setup:
            self._halt = SessionFailed(error=outcome.error, reason="setup")
            self._halt_failed_rows |= outcome.state == "failed"
        elif outcome.is_unanswered:
            self._halt = self._halt or SessionFailed(error=outcome.error, reason="unanswered")
        elif outcome.cost_stop == "no_price":
            self._halt = SessionFailed(error=outcome.error, reason="limit")
        elif self._keeps_failing_to_start(row, outcome):
            error = f"{MAX_FALSE_STARTS} rows in a row could not begin: {outcome.error}"
            self._halt, self._halt_failed_rows = SessionFailed(error=error), True
        self._is_out_of_money |= outcome.cost_stop == "spent"
        self._budget.bill(
            _unbilled(row, outcome).cost or 0, has_ended=outcome.state in ("done", "unverified", "failed")
        )
        self._counts.update({"running": -1})
        self._counts["failed" if outcome.state == "invalid" else outcome.state] += 1
        await wait_uncancelled(settling := asyncio.ensure_future(self._record(row, outcome)))
        settling.result()
        if outcome.state not in ("pending", "running"):
            self._results.add(await self._ledger.row(row.number), outcome)

    def _keeps_failing_to_start(self, row: Row, outcome: RowOutcome) -> bool:
        """A rejected key or a provider that is down must not fail ten thousand rows one by one."""
        model = row.cells["model"] if self._plan.judge else ""
        self._false_starts[model] = self._false_starts[model] + 1 if outcome.is_false_start else 0
        return self._false_starts[model] >= MAX_FALSE_STARTS

    async def _record(self, row: Row, outcome: RowOutcome) -> None:
        usage = _unbilled(row, outcome)
        await self._ledger.settle(row.number, outcome, billed=(outcome.usage.cost or 0) - (usage.cost or 0))
        if usage.input_tokens or usage.cost:
            journal = self._session.context.journal
            await journal.record(ModelUsage(usage=usage, helper=outcome.session_id))
            if usage.cost is None and not (
                outcome.cost_stop or self._budget.limit.is_chosen or self._warned_of_price
            ):
                self._warned_of_price = True
                await journal.record(ModelWarning(text=_NO_PRICE))

    def _row_ended(self, task: "asyncio.Task[None]") -> None:
        self._in_flight.discard(task)
        if not task.cancelled() and (error := task.exception()):
            # Not a row's fault, but a full disk's or a lost cluster's.
            log.error("Running a row failed", exc_info=error)
            self._crash = self._crash or error
            self._stopping.set()

    def _stop_now(self) -> None:
        self._stopping.set()
        for task in self._in_flight:
            task.cancel()

    async def _report_and_listen(self) -> None:
        context, reported = self._session.context, None
        while True:
            progress = BatchProgress.model_validate({**self._counts, "cost": self._budget.spent})
            if progress != reported:
                await context.journal.record(reported := progress)
            if await is_stopping(context.store, self._session.session_id):
                self._stopping.set()
            await asyncio.sleep(PROGRESS_EVERY_S)

    async def _ending(self, tally: BatchProgress) -> Ending:
        resume = f"`browser batch resume {self._session.session_id}"
        if self._halt and self._halt.reason == "limit":
            return SessionFailed(error=f"{self._halt.error} {resume}` takes either.", reason="limit")
        if self._halt and self._halt.reason == "unanswered":
            error = f"{self._halt.error} {resume} --detach` goes on with the pending rows, which ask again."
            return SessionFailed(error=error, reason="unanswered")
        if self._halt:
            rerun = " --rerun failed" if self._halt_failed_rows else ""
            error = f"{self._halt.error} Once that is mended, {resume}{rerun}` goes on."
            return SessionFailed(error=error, reason=self._halt.reason)
        if tally.finished < tally.total and self._is_out_of_money:
            return SessionFailed(error=self._at_cost_limit(tally, resume), reason="limit")
        if tally.finished < tally.total:
            return SessionCancelled()
        # A wrong answer is a finding of an evaluation, not its failure.
        is_judged = self._plan.judge and not (tally.unknown or any(self._false_starts.values()))
        if tally.done + tally.unverified == tally.total or is_judged:
            doubt = (
                "Nothing shows that the site accepted the unverified rows. Look there."
                if tally.unverified
                else ""
            )
            return SessionDone(
                result=f"{tally.words}.", result_file=str(self._results.path), unverified=doubt
            )
        states = ",".join([each for each in ("failed", "unknown") if await self._ledger.has(each)])
        if not states:
            return SessionFailed(error=f"{tally.words}. Mend the invalid lines, and run them as a new file.")
        if self._plan.max_total_cost and self._budget.spent >= self._plan.max_total_cost:
            states += " --max-total-cost USD"
        caution = " Check the site first: an unknown row may have taken effect." if tally.unknown else ""
        return SessionFailed(error=f"{tally.words}. {resume} --rerun {states}` runs those again.{caution}")

    def _at_cost_limit(self, tally: BatchProgress, resume: str) -> str:
        if self._budget.limit.flag == DAILY_FLAG:
            return f"Stopped at the schedule's daily cost limit: {tally.words}. {resume}` goes on."
        if total := self._plan.max_total_cost:
            return (
                f"Stopped at the cost limit of ${total:g}: {tally.words}. "
                f"{resume} --max-total-cost USD` goes on, with a higher total."
            )
        return (
            f"Stopped at the default cost limit of ${DEFAULT_TOTAL_COST}: {tally.words}. {resume}` goes on "
            "with as much again, or up to the total that --max-total-cost USD gives."
        )


def _unbilled(row: Row, outcome: RowOutcome) -> Usage:
    """The usage of a row that went on in its session includes what the batch has counted before."""
    return outcome.usage - row.billed if outcome.session_id == row.session_id else outcome.usage
