"""What is going on, and what has happened since the user last looked."""

from dataclasses import dataclass
from typing import Literal

from .sessions import SessionRecord

ActivityState = Literal["waiting", "paused", "running", "interrupted", "finished"]
HELD_KINDS = ("mcp", "shell", "sdk")
"""The kinds of session that another program drives, call by call."""


@dataclass(frozen=True, slots=True)
class Activity:
    session: SessionRecord
    """One that the user started, a scheduled run that is live, or a schedule with the runs that it has finished."""
    state: ActivityState
    at_ms: int
    """When it began to run or to wait, or when it ended."""
    detail: str = ""
    """What it asks, or how it ended. Of a schedule, how its last run ended."""
    runs: int = 0
    """Of a schedule: how many have ended since the user last looked."""
    failed_runs: int = 0

    @property
    def is_live(self) -> bool:
        return self.state in ("waiting", "paused", "running")
