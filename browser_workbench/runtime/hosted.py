"""A session that an outside client drives call by call, with no model."""

import asyncio
from typing import Any

from ..protocol.errors import WorkbenchError
from ..protocol.events.session import Ending, SessionDone
from ..tools.dispatcher import Outcome
from .run import Run
from .runtime import Given, Runtime


class HostedSession:
    """Calls take turns, and stop with the session."""

    run: Run

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._closing = asyncio.Event()
        self._calls: set[asyncio.Task[Outcome]] = set()

    @classmethod
    async def start(cls, runtime: Runtime, title: str, given: Given, *, kind: str) -> "HostedSession":
        session = cls()
        session.run = await runtime.start(title, given, work=session._hold, kind=kind)
        return session

    async def call(self, name: str, arguments: dict[str, Any]) -> Outcome:
        async with self._turn:
            if self._closing.is_set() or self.run.finished.done():
                raise WorkbenchError("This browser session has ended. Start another.")
            call = asyncio.create_task(self.run.dispatcher.call(name, arguments))
            self._calls.add(call)
            try:
                await asyncio.wait([call])
            finally:
                call.cancel()
                self._calls.discard(call)
            if call.cancelled():
                raise WorkbenchError("This browser session was stopped during the call.")
            return call.result()

    async def close(self) -> None:
        self._closing.set()
        await self.run.wait()

    async def _hold(self, run: Run) -> Ending:
        try:
            await self._closing.wait()
            return SessionDone()
        finally:
            self._closing.set()
            for call in self._calls:
                call.cancel()
