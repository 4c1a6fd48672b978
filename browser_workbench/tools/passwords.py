"""What happens to a text just before it is typed."""

from collections.abc import Awaitable, Callable

from ..page.step import Field
from ..protocol.messages import ToolCall
from ..protocol.replies import Reply
from .tool import ToolContext


async def with_passwords(
    context: ToolContext, call: ToolCall, run: Callable[[ToolCall], Awaitable[Reply]]
) -> Reply:
    return await run(call)


async def reveal(context: ToolContext, text: str, field: Field) -> str:
    filled = await context.guard.vault.fill(text, field.origin, password=field.password)
    context.guard.memory.typed_a_secret |= filled != text
    return filled
