"""`browser_script`."""

from typing import TYPE_CHECKING

from pydantic import Field

from ...protocol.actions import Arguments
from ...protocol.messages import ToolCall
from ...protocol.replies import Reply
from ..dispatcher import Dispatcher
from ..tool import Tool, ToolContext, Toolset

if TYPE_CHECKING:
    from ..scripting.host import ScriptHost


class BrowserScript(Arguments):
    tool = "browser_script"
    code: str = Field(max_length=1_000_000)
    timeout: float = Field(default=120, gt=0, le=3600)


class Scripts(Toolset):
    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__([Tool(BrowserScript, self._run, group="script", permission="script")])
        self._dispatcher = dispatcher
        self._host: ScriptHost | None = None

    async def before_call(self, call: ToolCall) -> None:
        """The interpreter starts when the group is loaded, while the model writes its script."""
        if call.arguments == {"group": "script"} and BrowserScript.tool in self._dispatcher.tools:
            self._loaded_host().warm()

    async def close(self) -> None:
        if self._host:
            await self._host.close()

    async def _run(self, _: ToolContext, script: BrowserScript) -> Reply:
        return await self._loaded_host().run(script.code, script.timeout)

    def _loaded_host(self) -> "ScriptHost":
        from ..scripting.host import ScriptHost

        self._host = self._host or ScriptHost(self._dispatcher)
        return self._host
