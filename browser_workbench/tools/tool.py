"""What a tool is, and what it is given."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from ..page.driver import PageDriver
from ..protocol.actions import Arguments
from ..protocol.bundled import prompt
from ..protocol.journal import Journal
from ..protocol.messages import ToolDefinition
from ..protocol.options import RunOptions
from ..protocol.replies import Reply
from ..store import Store
from ..store.output import OutputFolder
from .schemas import compact_schema

A = TypeVar("A", bound=Arguments)


class Pages(Protocol):
    """A session's way to its browser."""

    @property
    def connected(self) -> PageDriver | None: ...

    async def driver(self) -> PageDriver:
        """Connects on first use."""

    async def record_state(self) -> None:
        """Log where the current tab is, if that has changed."""


class Person(Protocol):
    """Whoever can be asked. Each method records the question and its answer."""

    async def approve(self, kind: str, detail: str, subject: str = "") -> None:
        """Returns if the permission is held or granted, and refuses otherwise."""

    async def ask(self, question: str, choices: tuple[str, ...] = ()) -> str | None:
        """None where no one can be asked."""


@dataclass
class ToolContext:
    """One run's surroundings."""

    store: Store
    journal: Journal
    options: RunOptions
    output: OutputFolder
    pages: Pages
    person: Person
    steered: asyncio.Event = field(default_factory=asyncio.Event)
    """Set while a steer waits for the model."""
    closers: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """Awaited when the run ends, last first."""

    def path(self, written: str) -> Path:
        return (self.options.cwd / Path(written).expanduser()).resolve()


@dataclass(frozen=True)
class Tool(Generic[A]):
    arguments: type[A]
    run: Callable[[ToolContext, A], Awaitable[Reply]]
    group: str = "core"
    """`page` and `core` are always offered to the model; any other group is loaded on demand."""
    read_only: bool = False
    """Adjacent read-only calls may run together."""
    interruptible: bool = False
    """A steer ends it early."""
    described: ToolDefinition | None = None
    """For a tool from outside, which has no file in `prompts/tools/`."""

    @property
    def name(self) -> str:
        return self.described.name if self.described else self.arguments.tool

    @cached_property
    def definition(self) -> ToolDefinition:
        return self.described or ToolDefinition(
            name=self.name,
            description=prompt(f"tools/{self.name}"),
            parameters=compact_schema(self.arguments),
        )


AnyTool = Tool[Any]
