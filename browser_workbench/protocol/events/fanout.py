"""Work that a session gives to child sessions: its helpers, or the rows of a batch."""

from typing import Any

from .base import Payload
from .session import Status


class HelperSpawned(Payload):
    """A helper began its task, or a follow-up. Its steps are in its own session."""

    type = "helper.spawned"
    helper_id: str
    name: str
    task: str


class HelperEnded(Payload):
    type = "helper.ended"
    helper_id: str
    name: str
    status: Status
    result: str = ""
    """Its answer or, if it failed, the reason."""


class BatchPlanned(Payload):
    """What a batch does with each row. The latest one counts."""

    type = "batch.planned"
    plan: dict[str, Any]
    total: int


class BatchProgress(Payload):
    type = "batch.progress"
    total: int
    done: int = 0
    unverified: int = 0
    failed: int = 0
    unknown: int = 0
    running: int = 0
    cost: float = 0

    @property
    def finished(self) -> int:
        return self.done + self.unverified + self.failed + self.unknown

    @property
    def pending(self) -> int:
        return self.total - self.finished - self.running

    @property
    def words(self) -> str:
        others = {
            "unverified": self.unverified,
            "failed": self.failed,
            "unknown": self.unknown,
            "running": self.running,
            "pending": self.pending,
        }
        parts = [f"{self.done:,} of {self.total:,} rows done"]
        parts += [f"{count:,} {state}" for state, count in others.items() if count]
        return ", ".join([*parts, f"${self.cost:,.2f}"] if self.cost else parts)


class BatchStopping(Payload):
    """The user asked that no more rows begin."""

    type = "batch.stopping"
