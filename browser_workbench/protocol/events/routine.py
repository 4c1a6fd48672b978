"""What a replay did with each step, how a model mended it, and when a person showed one."""

from typing import Literal

from .base import Payload

StepStatus = Literal["passed", "unverified", "failed", "skipped", "not_run"]


class RoutineStep(Payload):
    type = "routine.step"
    number: str
    """Such as `4`, or `4.2` inside a block."""
    step: str
    status: StepStatus
    message: str = ""
    duration_ms: int = 0
    discarded: tuple[str, ...] = ()
    """Files that it saved and removed again, since they were copies of earlier ones."""


class RoutineMended(Payload):
    """An offer. The routine's own file is unchanged."""

    type = "routine.mended"
    name: str
    text: str
    diff: str


class RecordingStarted(Payload):
    """From here on, what the user does in the session's tabs is logged as calls."""

    type = "recording.started"


class RecordingStopping(Payload):
    """The user has finished showing the task."""

    type = "recording.stopping"
