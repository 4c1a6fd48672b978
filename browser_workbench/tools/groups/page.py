"""The page actions as tools."""

import asyncio

from ...page.actions import HANDLERS
from ...protocol.actions import Arguments, Screenshot, Type, Wait
from ...protocol.effects import Performed
from ...protocol.replies import Reply
from ..acting import act
from ..dispatcher import Dispatcher
from ..secret_names import all_secrets
from ..tool import AnyTool, Tool, ToolContext


def tools(context: ToolContext) -> list[AnyTool]:
    return [
        Tool(action, _perform, group="page", interruptible=action is Wait, needs_vision=action is Screenshot)
        for action in HANDLERS
    ]


def name_secrets_in_type(dispatcher: Dispatcher) -> None:
    """For an outside client, which is given none of our agent's notes."""
    if secrets := dispatcher.context.guard.vault.secrets.values():
        dispatcher.add([dispatcher.tools[Type.tool].described_further(f" {all_secrets(secrets)}")])


async def _perform(context: ToolContext, action: Arguments) -> Reply:
    match action:
        case Wait(text=None, gone=None, seconds=float(seconds)) if context.pages.connected is None:
            await asyncio.sleep(seconds)
            return Reply((Performed(verb="wait", value=f"{seconds:g}"),))
    return await act(context, action)
