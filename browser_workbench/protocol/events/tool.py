"""What tools did."""

from typing import Any, Literal

from ..base import Record
from ..effects import Effects, Output
from ..elements import Target
from ..evidence import Evidence
from .base import Payload


class ToolStarted(Payload):
    """Committed before the tool acts."""

    type = "tool.started"
    call_id: str
    name: str
    arguments: dict[str, Any] | str
    parent_call_id: str | None = None
    """Set for a call that another call made, as a script's helpers do."""


class ToolOutput(Payload):
    """Output of a script or command that is still running."""

    type = "tool.output"
    call_id: str
    text: str


class ToolFinished(Payload):
    type = "tool.finished"
    call_id: str
    name: str
    text: str
    """The reply, exactly as the caller got it."""
    summary: str = ""
    """The step in people's words, such as `Clicked Save`."""
    images: tuple[str, ...] = ()
    """Names of artifacts."""
    files: tuple[str, ...] = ()
    """Full paths of what it saved in the output folder."""
    targets: tuple[Target, ...] = ()
    """The elements that its refs stood for, in the order of the arguments."""
    new_document: bool = False
    effects: Effects = ()
    """What `text` and `summary` were rendered from. Programs read this."""
    evidence: Evidence | None = None
    """For a page action that could change the site, and for a wait."""


class ToolFailed(Payload):
    type = "tool.failed"
    call_id: str
    name: str
    code: str
    text: str
    reason: str = ""
    """What happened, without the code and the advice that only a model can follow."""
    printed: Output | None = None
    """By code or a command that then failed."""


class PlanStep(Record):
    step: str
    status: Literal["pending", "in_progress", "done"] = "pending"


class PlanUpdated(Payload):
    type = "plan.updated"
    steps: tuple[PlanStep, ...]
