"""What the widgets know of the workbench: the state that they draw, and the few things that they may ask for."""

import asyncio
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from textual.message import Message
from textual.screen import Screen

from ..protocol.options import RunOptions
from ..protocol.sessions import SessionRecord
from ..protocol.tasks import Caller
from ..views.workbench import Phase, SessionState
from .activity import ActivityFeed
from .menu import Row

if TYPE_CHECKING:
    from ..service.client import Client
    from .watcher import Watch

T = TypeVar("T")


class LogChanged(Message, bubble=False):
    """Tells the surface on top that what it lists may be out of date."""


@dataclass
class Ask:
    lineage: list[str]
    """The session that asks, then those that started it."""
    title: str
    text: str
    choices: list[Row]
    placeholder: str
    offer: bool
    takes_text: bool = True
    """If not, what is typed may be a password, and is neither used nor remembered."""
    reply: "asyncio.Future[Row | str | None]" = field(default_factory=asyncio.Future)
    """A choice, or what was typed."""


class CommandLabel(NamedTuple):
    summary: str
    key: str | None


class View(Protocol):
    client: "Client"
    options: RunOptions | None
    """Those that a new task would get."""
    watching: "Watch | None"
    live: set[str]
    """The ids of the running tasks that were started or picked up here."""
    activity: ActivityFeed
    paused: set[str]
    warning: str
    """What a second press would do. It stands in the status row for a moment."""

    @property
    def session(self) -> SessionRecord | None: ...
    @property
    def state(self) -> SessionState: ...
    @property
    def phase(self) -> Phase: ...
    @property
    def is_steerable(self) -> bool: ...
    @property
    def is_typing(self) -> bool: ...

    def ask_of(self, session_id: str) -> Ask | None:
        """What the session, or one of its descendants, waits for."""

    def available_commands(self) -> dict[str, CommandLabel]: ...


class Controller(View, Protocol):
    @property
    def commands(self) -> Mapping[str, object]: ...
    @property
    def starts_afresh(self) -> bool: ...

    def redraw(self) -> None: ...
    def attempt(self, work: Awaitable[object]) -> None: ...
    def announce(self, session: SessionRecord, what: str, *, is_on_show: bool = False) -> None: ...
    def notify(self, message: str, **keywords: Any) -> None: ...
    def caller(self, **options: Any) -> Caller: ...
    def withdraw_offers(self) -> None: ...
    def pressed_twice(self, warning: str) -> bool: ...
    def press_command_key(self, key: str) -> bool: ...
    async def run_command(self, name: str, argument: str = "") -> None: ...
    async def send(self, text: str) -> None: ...
    async def show(self, surface: Screen[T]) -> T: ...
    async def open_entry(self, session: SessionRecord) -> None: ...
    async def open_session(self, reference: str) -> None: ...
