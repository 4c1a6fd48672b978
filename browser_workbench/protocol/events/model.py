"""What the model was, said and cost."""

from typing import Any

from ..messages import Part, Usage
from .base import Payload


class ModelConfig(Payload):
    type = "model.config"
    model: str
    prompt_version: str
    context_window: int | None = None


class ModelDelta(Payload):
    """A piece of a reply that is still streaming. The whole follows as `model.message`."""

    type = "model.delta"
    text: str
    thinking: bool = False


class ModelMessage(Payload):
    type = "model.message"
    parts: tuple[Part, ...]


class ModelToolCall(Payload):
    type = "model.tool_call"
    call_id: str
    name: str
    arguments: dict[str, Any] | str


class ModelUsage(Payload):
    type = "model.usage"
    usage: Usage


class ModelRetry(Payload):
    """A request failed and will be sent again. What it had streamed is void."""

    type = "model.retry"
    error: str
    attempt: int
    delay_s: float


class ContextCompacted(Payload):
    """Messages up to the event `through_seq` were trimmed or, with a summary, replaced by it."""

    type = "context.compacted"
    through_seq: int
    summary: str | None = None
