"""`done`."""

from ...protocol.actions import Arguments
from ...protocol.events.session import SessionDone, SessionFailed
from ...protocol.replies import Reply
from ..tool import AnyTool, Tool, ToolContext


class Done(Arguments):
    tool = "done"
    result: str
    success: bool = True


def tools(context: ToolContext) -> list[AnyTool]:
    return [Tool(Done, _done)]


async def _done(context: ToolContext, done: Done) -> Reply:
    if done.success:
        return Reply(ending=SessionDone(result=done.result))
    return Reply(ending=SessionFailed(error=done.result, reason="gave_up"))
