"""What a replay did with each step, and how a model mended it."""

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
