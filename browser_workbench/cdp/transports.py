"""The two ways that messages reach a browser."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from ssl import SSLContext

    from websockets.asyncio.client import ClientConnection

MAX_MESSAGE_BYTES = 256 * 1024 * 1024


class Transport(Protocol):
    def send(self, message: str) -> None:
        """Queue a message. Messages leave in the order given."""

    async def receive(self) -> bytes:
        """Raises ConnectionError once the other side is gone."""

    async def close(self) -> None: ...


class PipeTransport:
    """`--remote-debugging-pipe`: JSON messages that end in a NUL byte."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    def send(self, message: str) -> None:
        self._writer.write(message.encode() + b"\0")

    async def receive(self) -> bytes:
        try:
            return (await self._reader.readuntil(b"\0"))[:-1]
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError) as error:
            raise ConnectionError("the browser closed its pipe") from error

    async def close(self) -> None:
        self._writer.close()


class WebSocketTransport:
    def __init__(self, socket: "ClientConnection") -> None:
        self._socket = socket
        self._outbox: asyncio.Queue[str] = asyncio.Queue()
        self._sender = asyncio.create_task(self._send_all())

    @classmethod
    async def connect(
        cls,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = 15,
        authorities: "SSLContext | None" = None,
    ) -> "WebSocketTransport":
        from websockets.asyncio.client import connect
        from websockets.exceptions import WebSocketException

        try:
            # A busy browser misses pings, and proxy variables would catch loopback too.
            socket = await connect(
                url,
                additional_headers=headers,
                open_timeout=timeout,
                close_timeout=1,
                ping_interval=None,
                proxy=None,
                ssl=(authorities or True) if url.lower().startswith("wss:") else None,
                compression=None,
                max_size=MAX_MESSAGE_BYTES,
            )
        except WebSocketException as error:
            raise ConnectionError(str(error)) from error
        return cls(socket)

    def send(self, message: str) -> None:
        self._outbox.put_nowait(message)

    async def _send_all(self) -> None:
        while True:
            await self._socket.send(await self._outbox.get())

    async def receive(self) -> bytes:
        from websockets.exceptions import ConnectionClosed

        try:
            return await self._socket.recv(decode=False)
        except ConnectionClosed as error:
            raise ConnectionError("the browser closed its socket") from error

    async def close(self) -> None:
        self._sender.cancel()
        await asyncio.gather(self._sender, self._socket.close(), return_exceptions=True)
