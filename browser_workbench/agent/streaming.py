"""A model's answer on its way into the log."""

import asyncio
import re
import secrets
from collections.abc import Container
from contextlib import suppress

from ..models.model import Model, Request, Response
from ..protocol.events.base import Journal
from ..protocol.events.model import ModelDelta
from ..protocol.messages import AssistantMessage, ToolCall
from ..util.background import in_background
from ..util.errors import WorkbenchError

_DELTA_INTERVAL_S = 0.1
_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


async def stream(model: Model, request: Request, journal: Journal) -> tuple[Response, list[ModelDelta]]:
    """Commits the deltas in batches while they come, and returns the last batch uncommitted."""
    waiting: list[ModelDelta] = []

    async def on_delta(delta: ModelDelta) -> None:
        if waiting and waiting[-1].thinking == delta.thinking:
            delta = ModelDelta(text=waiting.pop().text + delta.text, thinking=delta.thinking)
        waiting.append(delta)

    async def commit_often() -> None:
        with suppress(WorkbenchError):  # a store that fails here fails again on the whole message
            while True:
                await asyncio.sleep(_DELTA_INTERVAL_S)
                if batch := waiting.copy():
                    waiting.clear()
                    await journal.record(*batch)

    committing = in_background("Recording an answer", commit_often())
    try:
        return await model.respond(request, on_delta), waiting
    finally:
        committing.cancel()


def with_usable_calls(response: Response, taken_ids: Container[str]) -> AssistantMessage:
    """Each call gets an id of its own that any provider takes. One that the output limit may have cut cannot run."""
    parts = list(response.message.parts)
    given: set[str] = set()
    for index, part in enumerate(parts):
        if isinstance(part, ToolCall):
            if part.id in taken_ids or part.id in given or not _PORTABLE_ID.fullmatch(part.id):
                part = part.model_copy(update={"id": f"call_{secrets.token_hex(8)}"})
            if response.truncated and index == len(parts) - 1:
                part = part.model_copy(update={"arguments": str(part.arguments)})
            given.add(part.id)
            parts[index] = part
    return AssistantMessage(parts=tuple(parts))
