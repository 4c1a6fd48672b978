"""The page actions as tools."""

import asyncio
from dataclasses import replace

from ...page.actions import HANDLERS
from ...protocol.actions import Arguments, Type, Wait
from ...protocol.effects import Performed
from ...protocol.replies import Reply
from ..acting import act
from ..tool import AnyTool, Tool, ToolContext


def tools(context: ToolContext) -> list[AnyTool]:
    plain = [Tool(action, _perform, group="page", interruptible=action is Wait) for action in HANDLERS]
    return [_naming_secrets(tool, context) if tool.arguments is Type else tool for tool in plain]


def _naming_secrets(tool: AnyTool, context: ToolContext) -> AnyTool:
    secrets = context.guard.vault.secrets.values()
    if not secrets:
        return tool
    listed = "; ".join(f"{each.placeholder} ({', '.join(each.domains)}, {each.use})" for each in secrets)
    description = f"{tool.definition.description} Type these as written, and their value goes in: {listed}."
    return replace(tool, described=tool.definition.model_copy(update={"description": description}))


async def _perform(context: ToolContext, action: Arguments) -> Reply:
    match action:
        case Wait(text=None, gone=None, seconds=float(seconds)) if context.pages.connected is None:
            await asyncio.sleep(seconds)
            return Reply((Performed(verb="wait", value=f"{seconds:g}"),))
    return await act(context, action)
