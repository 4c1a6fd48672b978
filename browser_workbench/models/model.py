"""What the loop needs from any model."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..protocol.errors import WorkbenchError
from ..protocol.events.model import ModelDelta
from ..protocol.messages import AssistantMessage, Message, ToolDefinition, Usage


class ModelError(WorkbenchError):
    """The provider gave no complete answer."""


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolDefinition]


@dataclass(frozen=True, slots=True)
class Response:
    message: AssistantMessage
    usage: Usage


OnDelta = Callable[[ModelDelta], Awaitable[None]]


class Model(Protocol):
    name: str

    async def respond(self, request: Request, on_delta: OnDelta) -> Response:
        """A whole answer, or ModelError."""

    async def close(self) -> None: ...
