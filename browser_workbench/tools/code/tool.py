"""The tool. The sandbox loads at its first call."""

from typing import TYPE_CHECKING

from ...protocol.replies import Reply
from ...protocol.sequences import RunCode
from ..dispatcher import Dispatcher
from ..tool import Tool, ToolContext, Toolset

if TYPE_CHECKING:
    from .interpreter import Interpreter


class Code(Toolset):
    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__([Tool(RunCode, self._run, group="code")])
        self._dispatcher = dispatcher
        self._interpreter: Interpreter | None = None
        self._is_running = False

    async def close(self) -> None:
        if self._interpreter:
            await self._interpreter.close()

    async def _run(self, _: ToolContext, wanted: RunCode) -> Reply:
        from .interpreter import Interpreter

        if self._is_running:  # code has called a routine that holds code, and waits in its own sandbox
            inner = Interpreter(self._dispatcher)
            try:
                return await inner.run(wanted)
            finally:
                await inner.discard()
        self._interpreter = self._interpreter or Interpreter(self._dispatcher)
        self._is_running = True
        try:
            return await self._interpreter.run(wanted)
        finally:
            self._is_running = False
