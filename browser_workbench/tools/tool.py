"""What a tool is, and what it is given."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

from ..cdp import CdpError
from ..page.driver import PageDriver
from ..page.step import browser_fault
from ..policy.guard import Approver, Guard
from ..protocol.actions import Arguments
from ..protocol.journal import Journal
from ..protocol.messages import ToolCall, ToolDefinition
from ..protocol.options import RunOptions
from ..protocol.replies import Reply
from ..protocol.tasks import Caller
from ..store import Store
from ..store.output import OutputFolder
from ..util.bundled import prompt
from ..util.schemas import compact_schema
from .interceptor import RequestInterceptor

A = TypeVar("A", bound=Arguments)


class Pages(Protocol):
    """A session's way to its browser."""

    @property
    def connected(self) -> PageDriver | None: ...

    async def driver(self) -> PageDriver:
        """Connects on first use."""

    async def record_state(self) -> None:
        """Log where the current tab is, if that has changed."""

    def scratch(self) -> AbstractAsyncContextManager[PageDriver]:
        """A throwaway context in the same browser, signed out and apart from the session's tabs."""


class Person(Approver, Protocol):
    """Whoever can be asked. Each method records the question and its answer."""

    guard: Guard

    async def ask(self, question: str, choices: tuple[str, ...] = ()) -> str | None:
        """None where no one can be asked."""


@dataclass
class ToolContext:
    """One run's surroundings."""

    store: Store
    journal: Journal
    caller: Caller
    options: RunOptions
    output: OutputFolder
    pages: Pages
    person: Person
    steered: asyncio.Event = field(default_factory=asyncio.Event)
    """Set while a steer waits for the model."""
    closers: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """Awaited when the run ends, last first."""
    gates: list[Callable[[ToolCall], Awaitable[None]]] = field(default_factory=list)

    @property
    def guard(self) -> Guard:
        return self.person.guard

    @cached_property
    def interceptor(self) -> RequestInterceptor:
        interceptor = RequestInterceptor(self.guard)
        self.closers.append(interceptor.end_run)
        return interceptor

    async def driver(self, *, leaving: bool = False) -> PageDriver:
        """The page driver with the domain rules in force. Connects on first use.

        A resumed session's last page is reopened, unless the caller is `leaving` for another.
        """
        page = await self.pages.driver()
        try:
            await self.interceptor.enclose(page)
            if page.left_at and not leaving:
                await page.reopen(self.guard.objection)
        except CdpError as error:
            raise browser_fault(error) from error
        return page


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


class Toolset:
    """Some of a session's tools. Subclass it for tools that share a resource, such as a process."""

    def __init__(self, tools: Sequence[AnyTool]) -> None:
        self.tools = tools

    async def before_call(self, call: ToolCall) -> None:
        """Sees every call of the session, before it is recorded."""

    async def close(self) -> None:
        """Called once, when the session ends."""
