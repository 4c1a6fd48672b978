"""What the model was, said and cost."""

from typing import Any

from ..messages import Part, ToolDefinition, Usage
from .base import Payload


class ModelConfig(Payload):
    """The fixed part of the requests that follow."""

    type = "model.config"
    model: str
    prompt_version: str
    context_window: int | None = None
    vision: bool = True
    reasoning_effort: str = "default"
    system: str = ""
    tools: tuple[ToolDefinition, ...] = ()


class ModelChosen(Payload):
    """The user changed the session's model. It holds from the next request on."""

    type = "model.chosen"
    model: str
    base_url: str | None = None


class EffortChosen(Payload):
    """The user changed the session's reasoning effort. It holds from the next request on."""

    type = "model.effort_chosen"
    effort: str


class ModelWarning(Payload):
    """Something about the model that the user should know, though the run goes on."""

    type = "model.warning"
    text: str


class ModelDelta(Payload):
    """A piece of a reply that is still streaming. The whole follows as `model.message`."""

    type = "model.delta"
    text: str
    thinking: bool = False


class ModelMessage(Payload):
    type = "model.message"
    parts: tuple[Part, ...]
    seen_seq: int | None = None
    """The last event that went into the request."""


class ModelToolCall(Payload):
    type = "model.tool_call"
    call_id: str
    name: str
    arguments: dict[str, Any] | str


class ModelUsage(Payload):
    type = "model.usage"
    usage: Usage
    helper: str | None = None
    """The session that spent it, if that was a helper of this one."""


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
    clip: int | None = None
    """The most characters left of any reply, however new."""


class ContextNote(Payload):
    """Words from this program to the model."""

    type = "context.note"
    text: str
    topic: str = ""
    """The newest note on a topic outlives compaction, and saying it again changes nothing."""


class ContextPage(Payload):
    """The reply of an `observe` that was made for the model, after a pause or a resume."""

    type = "context.page"
    text: str
