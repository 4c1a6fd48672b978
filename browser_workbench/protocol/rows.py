"""A row of a batch, and what became of it."""

from dataclasses import dataclass
from typing import Literal

from .base import Record
from .events.fanout import BatchProgress
from .events.session import ShownStatus
from .messages import Usage

RowState = Literal["pending", "running", "done", "unverified", "failed", "unknown", "invalid"]
"""`invalid` is a row that the file spoiled, and that never runs. An `unverified` one never runs again."""


class RowOutcome(Record):
    state: RowState
    """`pending` if the row was stopped before it acted, and `unknown` if after.

    A row that a cost limit stopped between two calls, or that was waiting for the user, is `pending` too.
    If it has `steps`, it goes on in its session.
    """
    session_id: str | None = None
    result: str = ""
    error: str = ""
    files: tuple[str, ...] = ()
    steps: int = 0
    seconds: float = 0
    usage: Usage = Usage()
    needs_setup: bool = False
    """Every other row would fail in the same way."""
    is_unanswered: bool = False
    """It gave up waiting for the user, as every other row that asks would."""
    cost_stop: Literal["spent", "no_price"] | None = None
    """A cost limit stopped it that would stop every other row too."""

    @property
    def is_false_start(self) -> bool:
        """It failed with no action taken and no answer from a model."""
        return self.state == "failed" and not (self.steps or self.result or self.usage.input_tokens)


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """Counts from 1, in the order of the file."""
    cells: dict[str, str]
    state: RowState = "pending"
    session_id: str | None = None
    """Set before the row may act."""
    started_ms: int | None = None
    outcome: RowOutcome | None = None

    @property
    def billed(self) -> Usage:
        """The part of its session's usage that the batch has counted."""
        return self.outcome.usage if self.outcome else Usage()


class Score(Record):
    """Steps, tokens and cost are means for a task. Seconds are the median."""

    model: str
    tasks: int
    passed: int
    success: float
    success_range: tuple[float, float]
    """The 95% Wilson interval."""
    steps: float
    seconds: float
    tokens: float
    cost: float | None


class Problem(Record):
    row: int
    status: str
    error: str
    session_id: str | None


class BatchStatus(Record):
    session_id: str
    status: ShownStatus
    error: str | None
    output: str
    rows: BatchProgress
    problems: list[Problem]
    """The first few rows that did not succeed, unknown ones first."""
    scores: list[Score]
    """For an evaluation."""
