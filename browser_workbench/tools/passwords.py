"""What happens to a text just before it is typed."""

from ..page.step import Field
from .tool import ToolContext


async def reveal(context: ToolContext, text: str, field: Field) -> str:
    filled = await context.guard.vault.fill(text, field.origin, password=field.password)
    context.guard.memory.typed_a_secret |= filled != text
    return filled
