"""What the loop needs from any model."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..protocol.events.model import ModelDelta
from ..protocol.messages import AssistantMessage, Message, ToolDefinition, Usage
from ..util.errors import WorkbenchError


class ModelError(WorkbenchError):
    """The provider gave no complete answer. Unless a subclass says otherwise, asking again is no use."""

    reason = ""
    """The provider's own words, if it gave any."""


class Rejected(ModelError):
    """The provider found something wrong with the request."""


class MalformedCall(ModelError):
    """The provider could not read the model's call, and kept it back. Told so, the model may do better."""

    usage: Usage | None = None


class RetryableError(ModelError):
    def __init__(self, message: str, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class Overflow(ModelError):
    """The request did not fit. `window` is the model's size, if the provider named it."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window


class ImagesRejected(ModelError):
    """The same request may pass without its pictures."""


class ThinkingRejected(RetryableError):
    """The same request may pass without the model's earlier thinking."""


@dataclass(frozen=True, slots=True)
class Request:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolDefinition]


@dataclass(frozen=True, slots=True)
class Response:
    message: AssistantMessage
    usage: Usage
    truncated: bool = False
    """The model ran into its output limit."""
    warning: str | None = None
    """For the user: the request could not be sent as they had chosen."""


@dataclass(frozen=True, slots=True)
class Traits:
    context_window: int | None = None
    vision: bool = True
    billed: bool = False
    """It is known to charge by the token."""


OnDelta = Callable[[ModelDelta], Awaitable[None]]


class Model(Protocol):
    """One that knows its `Traits` also has the attribute `traits`."""

    name: str

    async def respond(self, request: Request, on_delta: OnDelta) -> Response:
        """A whole answer, or ModelError. It rewords a refused request, but only the loop repeats one."""

    async def close(self) -> None: ...


async def ignore_delta(delta: ModelDelta) -> None:
    """For an answer that no one watches."""
