"""What a replay did with each step, and how a model mended it."""

from typing import Literal

from ..base import Record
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


CheckStatus = Literal["found", "not_found", "not_checked"]


class CheckedStep(Record):
    number: str
    line: int
    step: str
    """In plain words."""
    status: CheckStatus
    note: str = ""
    """Why it was not found, not checked, or found and not done."""


class RoutineChecked(Payload):
    """What `routine check` found, for every step of the routine."""

    type = "routine.checked"
    name: str
    steps: tuple[CheckedStep, ...]
    stopped_at: str = ""
    """The number of the last step that it came to, unless it reached the end."""

    @property
    def missing(self) -> list[CheckedStep]:
        return [step for step in self.steps if step.status == "not_found"]


class RoutineMended(Payload):
    """An offer. The routine's own file is unchanged."""

    type = "routine.mended"
    name: str
    text: str
    diff: str
