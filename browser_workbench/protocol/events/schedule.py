"""What became of a schedule and of each of its due times. Its runs are sessions of their own, below its entry."""

from typing import Literal

from .base import Payload

SCHEDULE_KIND = "schedule"
"""The kind of the session that holds these events. It never runs itself."""
RunOutcome = Literal["done", "unverified", "failed", "cancelled", "interrupted"]
SkipReason = Literal["missed", "overlap", "paused"]


class ScheduleAdded(Payload):
    """Or replaced, or confirmed again after its routine changed."""

    type = "schedule.added"
    name: str
    timing: str
    """In plain words."""
    grants: tuple[str, ...] = ()
    """In plain words too. Nothing is granted from here."""


class ScheduleRunBegan(Payload):
    """Committed before anything of the run starts, so that no due time runs twice."""

    type = "schedule.run_began"
    number: int
    session_id: str
    due_ms: int | None
    """None for a run that the user asked for."""
    is_made_up: bool = False
    """It runs late, for its own due time and for those missed just before it."""


class ScheduleRunEnded(Payload):
    type = "schedule.run_ended"
    number: int
    session_id: str | None
    """None if the run could not begin."""
    outcome: RunOutcome
    text: str = ""
    """The beginning of its result or its error."""
    cost: float = 0


class ScheduleSkipped(Payload):
    """Due times that got no run of their own."""

    type = "schedule.skipped"
    reason: SkipReason
    first_ms: int
    last_ms: int
    count: int


class ScheduleClockSetBack(Payload):
    type = "schedule.clock_set_back"
    next_due_ms: int


class SchedulePaused(Payload):
    type = "schedule.paused"
    reason: str = ""
    """Why it paused itself. Empty if the user paused it."""


class ScheduleResumed(Payload):
    type = "schedule.resumed"


class ScheduleRemoved(Payload):
    type = "schedule.removed"
