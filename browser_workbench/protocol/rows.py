"""A row of a batch, and what became of it."""

from dataclasses import dataclass
from typing import Literal

from .base import Record
from .messages import Usage

RowState = Literal["pending", "running", "done", "failed", "unknown"]


class RowOutcome(Record):
    state: RowState
    """`pending` if the row was stopped before it acted, and `unknown` if after."""
    result: str = ""
    error: str = ""
    files: tuple[str, ...] = ()
    steps: int = 0
    seconds: float = 0
    usage: Usage = Usage()


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """Counts from 1, in the order of the file."""
    cells: dict[str, str]
    state: RowState = "pending"
    session_id: str | None = None
    started_ms: int | None = None
    outcome: RowOutcome | None = None
