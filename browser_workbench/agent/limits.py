"""Turns, cost and time since the run began or the user last spoke, as a fold over the log."""

import time

from ..protocol.events import Event, Payload
from ..protocol.events.model import ModelMessage, ModelUsage
from ..protocol.events.permission import (
    PermissionAnswered,
    PermissionRequested,
    QuestionAnswered,
    QuestionAsked,
)
from ..protocol.events.session import SessionFailed, SessionFollowup, SessionStarted
from ..protocol.journal import Journal
from ..protocol.options import RunOptions

COUNTED: tuple[type[Payload], ...] = (
    SessionStarted,
    SessionFollowup,
    ModelMessage,
    ModelUsage,
    PermissionRequested,
    PermissionAnswered,
    QuestionAsked,
    QuestionAnswered,
)


class Spending:
    def __init__(self) -> None:
        self.turns, self.cost = 0, 0.0
        self._since_s = self._asked_s = time.time()

    def apply(self, event: Event) -> None:
        at_s = event.ts_ms / 1000
        match event.payload:
            case SessionStarted() | SessionFollowup():
                self.turns, self.cost, self._since_s = 0, 0.0, at_s
            case ModelMessage():
                self.turns += 1
            case ModelUsage(usage=usage):
                self.cost += usage.cost or 0
            case PermissionRequested() | QuestionAsked():
                self._asked_s = at_s
            case PermissionAnswered() | QuestionAnswered():
                self.excuse(at_s - self._asked_s)
                self._asked_s = at_s

    def excuse(self, seconds: float) -> None:
        """Time spent waiting for the user is not the agent's."""
        self._since_s += max(seconds, 0)

    def past_limit(self, options: RunOptions) -> SessionFailed | None:
        if self.turns >= options.max_turns:
            limit, flag = f"{options.max_turns} turns", "--max-turns"
        elif self.cost >= options.max_cost:
            limit, flag = f"${options.max_cost:g}, having spent ${self.cost:.2f}", "--max-cost"
        elif time.time() - self._since_s >= options.max_minutes * 60:
            limit, flag = f"{options.max_minutes:g} minutes", "--max-minutes"
        else:
            return None
        return SessionFailed(
            error=f"Stopped at the limit of {limit}. Resume to go on, or raise {flag}.", reason="limit"
        )


async def cost_left(journal: Journal, options: RunOptions) -> float:
    """US dollars that this session, its helpers included, may still spend."""
    spending = Spending()
    for event in await journal.read(types=(SessionStarted, SessionFollowup, ModelUsage)):
        spending.apply(event)
    return max(options.max_cost - spending.cost, 0)
