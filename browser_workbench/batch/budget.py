"""The cost limit for all of a batch's rows together, and how many rows it leaves room for."""

import math

from ..agent.budget import CostLimit, LocalBudget, daily_limit
from ..protocol.tasks import ScheduledRun
from .plan import DEFAULT_TOTAL_COST, Plan

_REQUESTS_IN_A_ROW = 5
"""A guess, until a row has ended."""


class BatchBudget(LocalBudget):
    def __init__(self, plan: Plan, spent: float, scheduled: ScheduledRun | None = None) -> None:
        """A total that the user set is for the whole batch. The default is for each run of it."""
        dollars = plan.max_total_cost or spent + DEFAULT_TOTAL_COST
        limit = CostLimit(dollars=dollars, flag="--max-total-cost", is_chosen=plan.max_total_cost is not None)
        if scheduled and scheduled.dollars_left < dollars:
            limit = daily_limit(scheduled.dollars_left)
        super().__init__(limit, spent)
        self._asks_a_model = plan.routine is None or plan.heal
        self._billed, self._ended_rows, self._ended_cost = spent, 0, 0.0

    @property
    def spent(self) -> float:
        """Rows on a cluster are known only by their bills."""
        return max(self.account.spent, self._billed)

    def bill(self, cost: float, *, has_ended: bool) -> None:
        """For a row that is no longer running."""
        self._billed += cost
        if has_ended:
            self._ended_rows += 1
            self._ended_cost += cost

    def covers(self, rows: int) -> bool:
        """Whether so many running rows could all finish. More would share the money, and be left half done."""
        if self.spent >= self.limit.dollars:
            return False
        if rows == 1 and not self._ended_rows:
            return True
        need = self._billed + rows * self._row_cost()
        return need <= self.limit.dollars or math.isclose(need, self.limit.dollars)

    def _row_cost(self) -> float:
        if self._ended_rows:
            return self._ended_cost / self._ended_rows
        if prices := self.account.prices.values():
            return _REQUESTS_IN_A_ROW * max(price.dearest if price else 0 for price in prices)
        return math.inf if self.limit.is_chosen and self._asks_a_model else 0
