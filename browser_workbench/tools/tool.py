"""What a tool is, and what it is given."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

from ..page.driver import PageDriver
from ..policy.guard import Approver, Guard
from ..protocol.actions import Arguments
from ..protocol.events.base import Journal
from ..protocol.messages import ToolCall, ToolDefinition
from ..protocol.options import RunOptions
from ..protocol.replies import Reply
from ..protocol.tasks import Caller
from ..store import Store
from ..store.output import OutputFolder
from ..util.bundled import prompt
from ..util.validation import compact_schema
from .interceptor import RequestInterceptor

A = TypeVar("A", bound=Arguments)


class Pages(Protocol):
    """A session's way to its browser. It gives no page without rules."""

    @property
    def connected(self) -> PageDriver | None:
        """For looking at what an earlier `driver` gave. Never connects."""

    async def driver(self, rules: RequestInterceptor, *, leaving: bool = False) -> PageDriver: ...

    def scratch(self, rules: RequestInterceptor) -> AbstractAsyncContextManager[PageDriver]: ...

    async def record_state(self) -> None:
        """Log where the current tab is, if that has changed."""


class SignIns(Protocol):
    """A run's way to have the user sign in on its current page."""

    @property
    def can_ask(self) -> bool: ...

    async def ask(self, reason: str) -> None:
        """Refuses if no one can be asked, or the user says no. The task's own tab may not have moved."""


@dataclass(frozen=True, slots=True)
class _ScratchPages:
    connected: PageDriver

    async def driver(self, rules: RequestInterceptor, *, leaving: bool = False) -> PageDriver:
        return await rules.prepare(self.connected)

    def scratch(self, rules: RequestInterceptor) -> AbstractAsyncContextManager[PageDriver]:
        return nullcontext(self.connected)

    async def record_state(self) -> None:
        """The session's own tab has not moved."""


@dataclass
class ToolContext:
    """One run's surroundings."""

    store: Store
    journal: Journal
    caller: Caller
    options: RunOptions
    output: OutputFolder
    pages: Pages
    interceptor: RequestInterceptor
    steered: asyncio.Event = field(default_factory=asyncio.Event)
    """Set while a steer waits for the model."""
    sign_ins: SignIns | None = None
    """Set by the session."""
    paused: asyncio.Event = field(default_factory=asyncio.Event)
    """Set while the user holds a model's run. Like a steer, it ends a wait."""

    @property
    def guard(self) -> Guard:
        return self.interceptor.guard

    @property
    def approver(self) -> Approver:
        return self.guard.approver

    async def driver(self, *, leaving: bool = False) -> PageDriver:
        """The page driver with the domain rules in force. Connects on first use.

        A resumed session's last page is reopened, unless the caller is `leaving` for another.
        """
        return await self.pages.driver(self.interceptor, leaving=leaving)

    @asynccontextmanager
    async def scratch(self) -> AsyncIterator["ToolContext"]:
        """The same surroundings with a throwaway browser context, signed out and apart from the session's tabs."""
        async with self.pages.scratch(self.interceptor) as driver:
            yield replace(self, pages=_ScratchPages(driver))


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
    is_offered: bool = True
    """False if this run could only refuse it. It still answers when it is called by name."""
    permission: str | None = None
    """One that every call needs. It is not offered where that can be neither held nor asked for."""
    needs_vision: bool = False
    """It gives only a picture, so a model that sees none is not offered it."""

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

    def described_further(self, addition: str) -> "Tool[A]":
        description = self.definition.description + addition
        return replace(self, described=self.definition.model_copy(update={"description": description}))


AnyTool = Tool[Any]


class Toolset:
    """Some of a session's tools. Subclass it for tools that share a resource, such as a process."""

    def __init__(self, tools: Sequence[AnyTool]) -> None:
        self.tools = tools

    async def before_call(self, call: ToolCall) -> None:
        """Sees every call of the session, before it is recorded."""

    async def close(self) -> None:
        """Called once, when the session ends."""
