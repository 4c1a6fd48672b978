"""The page actions as tools."""

import asyncio

from ...page.actions import HANDLERS, perform
from ...protocol.actions import Arguments, Tabs, Upload, Wait
from ...protocol.replies import Reply
from ..tool import AnyTool, Tool, ToolContext


def tools(context: ToolContext) -> list[AnyTool]:
    return [Tool(action, _perform, group="page", interruptible=action is Wait) for action in HANDLERS]


async def _perform(context: ToolContext, action: Arguments) -> Reply:
    match action:
        case Wait(text=None, gone=None, seconds=float(seconds)) if context.pages.connected is None:
            await asyncio.sleep(seconds)
            return Reply(summary=f"Waited {seconds:g} s")
        case Upload(paths=paths):
            action = action.model_copy(update={"paths": tuple(str(context.path(path)) for path in paths)})
        case Tabs(action="claim", tab=tab):
            await context.person.approve("claim", f"Take over the tab {tab}")
    return await perform(await context.pages.driver(), action)
