"""What a transcript is made of."""

from dataclasses import dataclass, field
from typing import Literal

from ..protocol.events.fanout import BatchProgress
from ..protocol.events.session import ShownStatus
from ..protocol.events.tool import PlanStep
from ..protocol.sources import Source


@dataclass(kw_only=True)
class Block:
    seq: int = field(default=0, compare=False, repr=False)
    """The event that began it."""
    ts_ms: int = field(default=0, compare=False, repr=False)
    version: int = field(default=0, compare=False, repr=False)
    """Rises with each change, so that a drawing of it can be kept until then."""


@dataclass
class Said(Block):
    """The user's words."""

    text: str


@dataclass
class Prose(Block):
    """The model's words, in Markdown."""

    text: str


@dataclass
class Thought(Block):
    text: str


@dataclass
class Step:
    call_id: str
    words: str
    status: Literal["running", "done", "failed"] = "running"
    detail: str = ""
    """A script's latest output, or why the step failed."""
    tool: str = field(default="", compare=False, repr=False)
    goal: str = field(default="", compare=False, repr=False)
    """What it is to do, such as `click Save`, for its words should it fail."""


@dataclass
class Steps(Block):
    steps: list[Step]


@dataclass
class Plan(Block):
    steps: tuple[PlanStep, ...]


@dataclass
class Note(Block):
    text: str
    warning: bool = False


@dataclass
class Exchange(Block):
    """A question or a request for permission, once it has its answer."""

    asked: str
    answer: str


@dataclass
class Child(Block):
    """A helper's session, or a row of a batch."""

    session_id: str
    kind: str
    task: str
    status: ShownStatus
    name: str = ""
    recent: tuple[str, ...] = ()
    """Its last few steps, and how it ended."""


@dataclass
class Progress(Block):
    """Of a batch."""

    rows: BatchProgress


@dataclass
class Result(Block):
    text: str
    files: tuple[str, ...] = ()
    took_ms: int = field(default=0, compare=False)
    unverified: str = ""
    sources: tuple[Source, ...] | None = field(default=None, compare=False, repr=False)
    """None until they have been looked up."""


@dataclass
class Failure(Block):
    error: str
    reason: str
    files: tuple[str, ...] = ()


@dataclass
class Stopped(Block):
    files: tuple[str, ...] = ()
