"""A front end's connection to a service process."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..protocol.refusals import OutcomeUnknown
from ..util.background import in_background
from ..util.errors import WorkbenchError
from . import address, wire
from .calls import Call
from .rpc import MAX_LINE_BYTES, Json, Peer, PeerGone

_GREETING_TIMEOUT_S = 60


class ServiceEnded(WorkbenchError):
    def __init__(self) -> None:
        super().__init__(
            "The service ended before it answered, so what was asked may have taken effect. "
            "Look before repeating it. `browser history` lists the tasks that can be resumed."
        )

    @property
    def refusal(self) -> OutcomeUnknown:
        """For a call that may have worked a page."""
        return OutcomeUnknown("the service ended during the call")


class Connection:
    about: Json
    """The process's own account of itself. `service/daemon/server.py` lists the keys."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer, self._peer = writer, Peer(reader, writer.write)
        self._callbacks: list[Callable[..., Any]] = []
        self._listening = in_background(
            "Listening to the service",
            self._peer.listen({"callback": self._call_back} | self._peer.cancelling),
        )

    @classmethod
    async def open(cls, path: Path) -> "Connection | None":
        """None if no process listens there, or it is just leaving."""
        if (dialled := address.dial(path)) is None:
            return None
        connection = cls(*await asyncio.open_unix_connection(sock=dialled, limit=MAX_LINE_BYTES))
        try:
            async with asyncio.timeout(_GREETING_TIMEOUT_S):
                connection.about = await connection.request("service.describe")
        except BaseException as error:
            await connection.close()
            if isinstance(error, TimeoutError):
                pid = path.resolve().stem
                raise WorkbenchError(
                    f"The service (process {pid}) does not answer. End it with `kill -9 {pid}`, and try again. "
                    "Its tasks can be resumed."
                ) from None
            if isinstance(error, ServiceEnded):
                return None
            raise
        return connection

    @property
    def is_open(self) -> bool:
        return not self._listening.done()

    async def request(self, method: str, **params: Any) -> Any:
        try:
            return await self._peer.request(method, params, cancels=True)
        except PeerGone:
            raise ServiceEnded from None

    async def call(self, call: Call) -> Any:
        """A function among the arguments stays here, and is called back for as long as the connection lasts."""
        sent = call.with_each(lambda value: self._register(value) if callable(value) else value)
        result = wire.decode(await self.request("client.call", call=wire.encode(tuple(sent))))
        if isinstance(result, wire.Failure):
            raise result.error()
        return result

    async def close(self) -> None:
        self._listening.cancel()
        await self._peer.finish()
        self._writer.close()
        with suppress(OSError):
            await self._writer.wait_closed()

    def _register(self, function: Callable[..., Any]) -> wire.Callback:
        if function not in self._callbacks:
            self._callbacks.append(function)
        return wire.Callback(self._callbacks.index(function))

    async def _call_back(self, params: Json) -> None:
        answer: Awaitable[object] | None = self._callbacks[params["number"]](
            *wire.decode(params["arguments"])
        )
        if inspect.isawaitable(answer):
            await answer
