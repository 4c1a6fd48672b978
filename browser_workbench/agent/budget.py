"""A cost limit that several sessions share. Each request reserves what it may cost before it is sent."""

import asyncio
from typing import Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

from ..protocol.base import Record
from ..protocol.messages import Usage

_OUTPUT_WEIGHT = 5
_CACHED_WEIGHT = 0.1
"""What providers charge for such a token, in input tokens."""
_ANSWER_TOKENS = 4000
_ASSUMED_RATE = 50 / 1_000_000
"""Dollars for an input token of a model that has not answered yet: several times the dearest usual price."""

Verdict = Literal["granted", "wait", "spent", "no_price"]


class CostLimit(Record):
    dollars: float
    flag: str
    is_chosen: bool
    """The user set it. A default limit lets a model with no price go on, since that may well be free."""


DAILY_FLAG = "--max-daily-cost"


def daily_limit(dollars_left: float) -> CostLimit:
    """For a schedule's run. The schedule itself counts the tokens of a model that has no price."""
    return CostLimit(dollars=dollars_left, flag=DAILY_FLAG, is_chosen=False)


class Reservation(Record):
    id: str
    model: str
    input_tokens: int
    """An estimate."""


class Price(Record):
    """The worst that a model's answers have shown. Many servers state a cost, and no price."""

    rate: float = 0
    dearest: float = 0
    output_tokens: int = _ANSWER_TOKENS

    def of(self, input_tokens: int) -> float:
        return max(self.rate * (input_tokens + _OUTPUT_WEIGHT * self.output_tokens), self.dearest)

    def after(self, usage: Usage, cost: float, input_tokens: int) -> "Price":
        read = (usage.input_tokens or input_tokens) - usage.cached_tokens * (1 - _CACHED_WEIGHT)
        return Price(
            rate=max(self.rate, cost / max(read + _OUTPUT_WEIGHT * usage.output_tokens, 1)),
            dearest=max(self.dearest, cost),
            output_tokens=max(self.output_tokens, usage.output_tokens),
        )


class Account(BaseModel):
    """Plain data that never waits, so that a Temporal workflow can keep it too."""

    model_config = ConfigDict(defer_build=True)

    spent: float = 0
    reserved: dict[str, float] = Field(default_factory=dict)
    prices: dict[str, Price | None] = Field(default_factory=dict)
    """By model. None if its answers state no cost."""

    def reserve(self, request: Reservation, limit: CostLimit) -> Verdict:
        """A request that may not fit goes only when it is alone, so just that one can pass the limit."""
        if (verdict := self.standing(request.model, limit)) != "granted":
            return verdict
        if request.model in self.prices:
            amount = (self.prices[request.model] or Price()).of(request.input_tokens)
        else:
            amount = limit.dollars if limit.is_chosen else Price(rate=_ASSUMED_RATE).of(request.input_tokens)
        others = sum(self.reserved.values())
        if amount and others and self.spent + others + amount > limit.dollars:
            return "wait"
        self.reserved[request.id] = amount
        return "granted"

    def settle(self, request: Reservation, usage: Usage | None) -> None:
        """`usage` is None if no answer came."""
        self.reserved.pop(request.id, None)
        if usage is None:
            return
        price = self.prices.setdefault(request.model, None)
        if usage.cost is not None:
            self.spent += usage.cost
            self.prices[request.model] = (price or Price()).after(usage, usage.cost, request.input_tokens)
        elif price:
            self.spent += price.dearest

    def standing(self, model: str, limit: CostLimit) -> Verdict:
        if limit.is_chosen and model in self.prices and self.prices[model] is None:
            return "no_price"
        return "spent" if self.spent >= limit.dollars else "granted"


class Budget(Protocol):
    limit: CostLimit

    async def reserve(self, request: Reservation) -> Verdict:
        """Does the waiting, so it never answers `wait`."""

    async def settle(self, request: Reservation, usage: Usage | None) -> Verdict:
        """Returns how the next request would fare."""


class LocalBudget:
    """For the sessions of one process."""

    def __init__(self, limit: CostLimit, spent: float = 0) -> None:
        self.limit, self.account = limit, Account(spent=spent)
        self._settled = asyncio.Event()

    async def reserve(self, request: Reservation) -> Verdict:
        while (verdict := self.account.reserve(request, self.limit)) == "wait":
            self._settled.clear()
            await self._settled.wait()
        return verdict

    async def settle(self, request: Reservation, usage: Usage | None) -> Verdict:
        self.account.settle(request, usage)
        self._settled.set()
        return self.account.standing(request.model, self.limit)
