"""The workflows. They are replayed from their history, so they touch nothing outside it."""

from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

from ...protocol.base import Record
from ...protocol.rows import RowOutcome
from ..jobs import Job
from ..outcomes import CUT_OFF
from ..rate_limit import RateLimiter
from .budget import BudgetTerms

ROW_ACTIVITY = "browser-workbench-run-row"
MAX_ATTEMPTS = 5
TURNS_IN_A_HISTORY = 200


class Order(Record):
    batch_id: str
    job: Job
    rate: float | None = None
    budget: BudgetTerms
    heartbeat_s: float
    """A worker that is silent for this long is taken for dead."""
    attempt: int = 0


class Delivery(Record):
    outcome: RowOutcome
    log: str = ""
    """The row's events, packed."""


@workflow.defn(name="browser-workbench-row", sandboxed=False)
class RowWorkflow:
    """A worker must win `claim` before its first action. Until then a lost attempt is simply made again."""

    def __init__(self) -> None:
        self._attempt = 0
        self._acted_in: str | None = None
        self._stopping = False
        self._activity: workflow.ActivityHandle[Delivery] | None = None

    @workflow.run
    async def run(self, order: Order) -> Delivery:
        while not self._stopping:
            self._activity = workflow.start_activity(
                ROW_ACTIVITY,
                order.model_copy(update={"attempt": self._attempt}),
                result_type=Delivery,
                start_to_close_timeout=timedelta(days=1),
                heartbeat_timeout=timedelta(seconds=order.heartbeat_s),
                retry_policy=RetryPolicy(maximum_attempts=1),
                cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
            )
            with suppress(ActivityError):
                delivery = await self._activity
                outcome = delivery.outcome
                if outcome.state != "pending" or outcome.needs_setup or outcome.cost_stop or self._stopping:
                    return delivery
                self._acted_in = None  # the worker was stopped, and its own log shows that it did nothing
            self._attempt += 1
            if self._acted_in:
                error = f"{CUT_OFF} Its steps are in {self._acted_in}."
                return Delivery(outcome=RowOutcome(state="unknown", error=error))
            if self._attempt == MAX_ATTEMPTS:
                error = f"{MAX_ATTEMPTS} workers in turn were lost before the row began. See their output."
                return Delivery(outcome=RowOutcome(state="failed", error=error))
        return Delivery(outcome=RowOutcome(state="pending"))

    @workflow.update
    def claim(self, attempt: int, where: str) -> bool:
        """False for a worker that was given up for dead and has woken."""
        if granted := attempt == self._attempt and not self._stopping:
            self._acted_in = where
        return granted

    @workflow.signal
    def stop(self, now: bool) -> None:
        self._stopping = True
        if self._activity and (now or not self._acted_in):
            self._activity.cancel()


class PaceState(Record):
    rate: float
    free_at: float = 0


@workflow.defn(name="browser-workbench-pace", sandboxed=False)
class PaceWorkflow:
    """Hands out one site's turns to all the workers of a batch, and ends when nobody asks."""

    @workflow.init
    def __init__(self, state: PaceState) -> None:
        self._limiter, self._turns = RateLimiter(state.rate), 0
        self._limiter.free_at[""] = state.free_at

    @workflow.run
    async def run(self, state: PaceState) -> None:
        while True:
            turns = self._turns
            idle = 60 + max(0, self._limiter.free_at[""] - workflow.time())
            with suppress(TimeoutError):
                await workflow.wait_condition(lambda: self._turns >= TURNS_IN_A_HISTORY, timeout=idle)
            if self._turns == turns:
                return
            workflow.continue_as_new(PaceState(rate=state.rate, free_at=self._limiter.free_at[""]))

    @workflow.update
    def take_turn(self) -> float:
        self._turns += 1
        return self._limiter.take_turn("", workflow.time())
