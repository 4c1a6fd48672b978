"""A session's requests, each paid from its task's budget and, for a row, from its batch's."""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager, AsyncExitStack

from ..models.model import MalformedCall, Model, OnDelta, Request, Response
from ..protocol.messages import Usage
from ..protocol.options import RunOptions
from ..util.errors import WorkbenchError
from .budget import DAILY_FLAG, Budget, CostLimit, LocalBudget, Reservation, Verdict

Waiting = Callable[[], AbstractContextManager[None]]


class CostLimitReached(WorkbenchError):
    pass


class Meter:
    def __init__(
        self, options: RunOptions, leader: "Meter | None" = None, shared: Budget | None = None
    ) -> None:
        """A helper spends from the budgets of its `leader`, and a batch's row also from a `shared` one."""
        limit = CostLimit(dollars=options.max_cost, flag="--max-cost", is_chosen=options.has_own_max_cost)
        self._task: LocalBudget = leader._task if leader else LocalBudget(limit)
        self._is_helper = leader is not None
        self._budgets: list[Budget] = leader._budgets if leader else [self._task, *filter(None, [shared])]
        self._verdicts: dict[Budget, Verdict] = {}
        self._model = ""
        self.stopped_by: tuple[Budget, Verdict] | None = None

    def renew(self) -> None:
        """The user has spoken. What a helper is told comes from a model, and buys nothing."""
        if not self._is_helper:
            self._task.account.spent = 0

    async def pay_for(
        self, model: Model, request: Request, on_delta: OnDelta, input_tokens: int, waiting: Waiting
    ) -> Response:
        reservation = Reservation(id=secrets.token_hex(8), model=model.name, input_tokens=input_tokens)
        usage: Usage | None = None
        self._model = model.name

        async def settle(budget: Budget) -> None:
            self._verdicts[budget] = await budget.settle(reservation, usage)

        async with AsyncExitStack() as settling:
            with waiting():
                for budget in self._budgets:
                    settling.push_async_callback(settle, budget)
                    self._verdicts[budget] = await budget.reserve(reservation)
                    self.check(budget)
            try:
                response = await model.respond(request, on_delta)
            except MalformedCall as error:
                usage = error.usage
                raise
            usage = response.usage
            return response

    def check_price(self) -> None:
        """Raises if the last answer showed that a limit of the user's cannot bind this model."""
        for budget, verdict in self._verdicts.items():
            if verdict == "no_price":
                self.check(budget)

    def check(self, budget: Budget) -> None:
        """Raises if, by its last word, this budget allows no further request."""
        verdict, limit = self._verdicts.get(budget, "granted"), budget.limit
        if verdict == "granted":
            return
        self.stopped_by = (budget, verdict)
        if verdict == "no_price":
            message = (
                f"Stopped: {self._model} has no listed price and its answer stated no cost, so {limit.flag} "
                f"cannot be kept. Resume with a --model that has a price or, to go on without counting "
                f"its cost, with `{limit.flag} default`."
            )
        elif budget is self._task:
            message = (
                f"Stopped at the limit of ${limit.dollars:g}, having spent ${self._task.account.spent:.2f}. "
                f"Resume to go on, or raise {limit.flag}."
            )
        else:
            whose = "schedule's daily" if limit.flag == DAILY_FLAG else "batch's"
            message = f"Stopped part way, at the {whose} cost limit."
        raise CostLimitReached(message)


class MeteredModel:
    def __init__(self, model: Model, meter: Meter, size: Callable[[], int], waiting: Waiting) -> None:
        """`size` gives the tokens of the context, which a request for its summary does not exceed."""
        self.name, self._model, self._meter = model.name, model, meter
        self._size, self._waiting = size, waiting

    async def respond(self, request: Request, on_delta: OnDelta) -> Response:
        return await self._meter.pay_for(self._model, request, on_delta, self._size(), self._waiting)

    async def close(self) -> None:
        await self._model.close()
