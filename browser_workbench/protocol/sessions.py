"""What a client is told about sessions and their browsers."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from .actions import Arguments
from .events.browser import Condition
from .events.permission import Answer
from .events.session import ShownStatus, Status
from .messages import ToolDefinition
from .replies import Reply


@dataclass(frozen=True, slots=True)
class SessionRecord:
    id: str
    parent_id: str | None
    kind: str
    """What drives it: `agent`, or another kind of work such as a routine or an outside client."""
    task: str
    status: Status
    last_seq: int
    created_ms: int
    updated_ms: int
    unverified: bool = False
    """It is done, but a step had no proof."""

    @property
    def shown_status(self) -> ShownStatus:
        return "unverified" if self.unverified else self.status


@dataclass(frozen=True, slots=True)
class BrowserStatus:
    browser: str
    profile: str
    state: Condition
    next_step: str
    label: str = ""
    live_url: str | None = None


@dataclass(frozen=True, slots=True)
class OwnedTab:
    id: str
    title: str
    url: str
    owner: Literal["task", "user", "other"]
    session_id: str | None
    """The session that is working in it."""
    actions: tuple[str, ...]
    """What the asking session can safely do, as actions of the `tabs` tool."""


@dataclass(frozen=True, slots=True)
class OpenTab:
    title: str
    url: str
    is_current: bool


@dataclass(frozen=True, slots=True)
class OpenPages:
    """The tabs that a session has in a connected browser, with secrets left out."""

    tabs: tuple[OpenTab, ...]
    live_url: str | None

    @property
    def current(self) -> OpenTab | None:
        return next((tab for tab in self.tabs if tab.is_current), None)


@dataclass(frozen=True, slots=True)
class HeldBrowser:
    browser: str
    profile: str
    output_dir: Path
    is_busy: bool
    """A call or an agent is at work in it."""
    direct_url: str | None = field(repr=False)
    """Its CDP address, if it has one. That may hold a key."""


@dataclass(frozen=True, slots=True)
class LoginOffer:
    """A sign-in by hand that can still be kept in a profile."""

    session_id: str
    sites: tuple[str, ...]
    expires_ms: int | None
    """None while its task is running."""


@dataclass(frozen=True, slots=True)
class CallResult:
    """A tool's answer to a client."""

    text: str
    """The whole reply, starting with `ok` or `refused:`."""
    body: str = ""
    """What follows the line `ok`."""
    reply: Reply = field(default_factory=Reply)
    refusal: tuple[str, str] | None = None
    """The code and the message."""


@dataclass(frozen=True, slots=True)
class CallerTool:
    """A tool that runs in the caller's own program."""

    definition: ToolDefinition
    arguments: type[Arguments]
    call: Callable[[Arguments], Awaitable[str]]


class Decision(NamedTuple):
    """The user's answer to a request for permission."""

    answer: Answer
    reason: str = ""


class Grant(NamedTuple):
    kind: str
    subject: str
    is_lasting: bool
    """Otherwise it ends with its session."""


class SavedRoutine(NamedTuple):
    path: Path
    text: str
    warnings: list[str]
