"""A conversation with a model, in our own format, so that stored logs outlive any library."""

from typing import Annotated, Any, Literal

from pydantic import Field

from .base import Record


class Image(Record):
    data: bytes
    media_type: str = "image/jpeg"


class _Said(Record):
    provider: str | None = None
    details: dict[str, Any] | None = None
    """What the provider wants back with this part, such as a thought signature."""


class Text(_Said):
    kind: Literal["text"] = "text"
    text: str
    id: str | None = None


class Thinking(_Said):
    kind: Literal["thinking"] = "thinking"
    text: str
    id: str | None = None
    signature: str | None = None
    prefix: str | None = None
    """A fingerprint of what came before it, for a model that takes it back only after the same."""


class ToolCall(_Said):
    kind: Literal["tool_call"] = "tool_call"
    id: str
    name: str
    arguments: dict[str, Any] | str
    """A string holds what the model sent when that was not a JSON object."""
    item_id: str | None = None


Part = Annotated[Text | Thinking | ToolCall, Field(discriminator="kind")]


class UserMessage(Record):
    text: str


class FileMessage(UserMessage):
    """A file that the user attached. It goes with their words, but is not their words."""

    images: tuple[Image, ...] = ()


class AssistantMessage(Record):
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


class ToolResult(Record):
    call_id: str
    name: str
    text: str
    images: tuple[Image, ...] = ()


Message = UserMessage | AssistantMessage | ToolResult


def images_in(message: object) -> tuple[Image, ...]:
    return message.images if isinstance(message, ToolResult | FileMessage) else ()


class ToolDefinition(Record):
    name: str
    description: str
    parameters: dict[str, Any]


class Usage(Record):
    input_tokens: int = 0
    """Includes the cached ones."""
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None
    """US dollars; None when the model's price is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cost=sum(costs) if costs else None,
        )

    def __sub__(self, part: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens - part.input_tokens,
            output_tokens=self.output_tokens - part.output_tokens,
            cached_tokens=self.cached_tokens - part.cached_tokens,
            cost=None if self.cost is None else self.cost - (part.cost or 0),
        )
