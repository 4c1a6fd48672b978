"""`browser_script`."""

from functools import cache
from typing import TYPE_CHECKING

from pydantic import Field

from ...protocol.actions import Arguments
from ...protocol.messages import ToolCall
from ...protocol.replies import Reply
from ..tool import AnyTool, Tool, ToolContext

if TYPE_CHECKING:
    from ..scripting.host import ScriptHost


class BrowserScript(Arguments):
    tool = "browser_script"
    code: str = Field(max_length=1_000_000)
    timeout: float = Field(default=120, gt=0, le=3600)


def tools(context: ToolContext) -> list[AnyTool]:
    @cache
    def host() -> "ScriptHost":
        from ..scripting.host import ScriptHost

        return ScriptHost(context)

    async def warm_when_loaded(call: ToolCall) -> None:
        if call.arguments == {"group": "script"} and BrowserScript.tool in context.dispatcher.tools:
            host().warm()

    async def run(_: ToolContext, script: BrowserScript) -> Reply:
        return await host().run(script.code, script.timeout)

    context.gates.append(warm_when_loaded)
    return [Tool(BrowserScript, run, group="script")]
