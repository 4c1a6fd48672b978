"""The one way from a call to its effect. Nothing acts before `tool.started` is committed."""

import asyncio
import logging
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from ..protocol.actions import Arguments
from ..protocol.errors import WorkbenchError
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ..protocol.messages import ToolCall
from ..protocol.refusals import Refusal
from ..protocol.replies import REPLY_LIMIT, Reply
from ..protocol.text import one_line, well_formed
from ..protocol.validation import explained
from .tool import AnyTool, ToolContext

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str
    """The whole reply, starting with `ok` or `refused:`."""
    reply: Reply = field(default_factory=Reply)
    refusal: Refusal | None = None


class Dispatcher:
    def __init__(self, context: ToolContext, tools: Iterable[AnyTool]) -> None:
        self.context = context
        self.tools = {tool.name: tool for tool in tools}

    async def call(self, name: str, arguments: dict[str, Any]) -> Outcome:
        """For callers other than a model, whose calls have no id of their own."""
        return await self.dispatch(
            ToolCall(id=f"call_{secrets.token_hex(6)}", name=name, arguments=arguments)
        )

    async def dispatch(self, call: ToolCall) -> Outcome:
        """Refusals are answered, not raised. An error that no caller could mend is recorded and raised."""
        journal = self.context.journal
        await journal.record(ToolStarted(call_id=call.id, name=call.name, arguments=call.arguments))
        try:
            reply = await self._run(*self._parse(call))
        except Refusal as refusal:
            return await self.refuse(call, refusal)
        except WorkbenchError as error:
            await self.refuse(call, Refusal("unavailable", str(error)))
            raise
        except Exception as error:
            log.exception("The tool %s failed", call.name)
            what = one_line(f"{type(error).__name__}: {error}", 400)
            return await self.refuse(
                call, Refusal("tool_error", f"{what}. Check its effect before trying again.")
            )
        text = _bounded(f"ok\n{reply.text}".rstrip())
        images = [await journal.keep(image.data, ".jpg", kind="image") for image in reply.images]
        await self.context.pages.record_state()
        await journal.record(
            ToolFinished(
                call_id=call.id,
                name=call.name,
                text=text,
                summary=reply.summary,
                images=tuple(images),
                files=tuple(map(str, reply.files)),
                targets=reply.targets,
                new_document=reply.new_document,
            )
        )
        return Outcome(text, reply)

    async def refuse(self, call: ToolCall, refusal: Refusal) -> Outcome:
        text = _bounded(str(refusal))
        await self.context.journal.record(
            ToolFailed(call_id=call.id, name=call.name, code=refusal.code, text=text)
        )
        return Outcome(text, refusal=refusal)

    def _parse(self, call: ToolCall) -> tuple[AnyTool, Arguments]:
        tool = self.tools.get(call.name)
        if tool is None:
            raise Refusal(
                "unknown_tool", f"there is no {one_line(call.name)!r}. Use one of: {', '.join(self.tools)}."
            )
        if isinstance(call.arguments, str):
            raise Refusal("invalid_arguments", "the arguments were not a JSON object. Send the call again.")
        try:
            # Many models send null for what they mean to leave out.
            given = {name: value for name, value in call.arguments.items() if value is not None}
            return tool, tool.arguments.model_validate(given)
        except ValidationError as error:
            takes = ", ".join(tool.definition.parameters.get("properties", ()))
            raise Refusal(
                "invalid_arguments", f"{one_line(explained(error), 600)}. `{tool.name}` takes: {takes}."
            ) from None

    async def _run(self, tool: AnyTool, arguments: Arguments) -> Reply:
        if not tool.interruptible:
            return await tool.run(self.context, arguments)
        work = asyncio.ensure_future(tool.run(self.context, arguments))
        steer = asyncio.ensure_future(self.context.steered.wait())
        try:
            await asyncio.wait((work, steer), return_when=asyncio.FIRST_COMPLETED)
            return (
                work.result()
                if work.done()
                else Reply("note: cut short by a message from the user", "Waited")
            )
        finally:
            work.cancel()
            steer.cancel()


def _bounded(text: str) -> str:
    if len(text) > REPLY_LIMIT:
        tail = "\n(cut at the size limit)"
        text = text[: REPLY_LIMIT - len(tail)] + tail
    return well_formed(text)
