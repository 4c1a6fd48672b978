"""A model's request as text for reading."""

import json
from collections.abc import Iterator, Sequence

from ..protocol.messages import AssistantMessage, Message, Thinking, ToolCall, ToolDefinition, ToolResult


def call_text(name: str, arguments: object) -> str:
    return f"{name} {json.dumps(arguments, ensure_ascii=False)}"


def sections(
    system: str, tools: Sequence[ToolDefinition], messages: Sequence[Message]
) -> Iterator[tuple[str, str]]:
    """Each part under a heading, in the order sent."""
    yield "System", system
    yield (
        "Tools",
        "\n\n".join(f"{call_text(tool.name, tool.parameters)}\n{tool.description}" for tool in tools),
    )
    for message in messages:
        if isinstance(message, AssistantMessage):
            parts = (
                call_text(part.name, part.arguments) if isinstance(part, ToolCall) else part.text
                for part in message.parts
                if not isinstance(part, Thinking) or part.text
            )
            yield "Model", "\n".join(parts)
        elif isinstance(message, ToolResult):
            yield f"Reply to {message.name}", message.text + "\n[picture]" * len(message.images)
        else:
            yield "User", message.text
