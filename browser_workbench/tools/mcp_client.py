"""A connection to one outside MCP server. Whatever goes wrong with it fails one call and no more."""

import asyncio
import importlib
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import IO, TYPE_CHECKING, Any, TextIO, cast

from ..policy.environment import child_environment
from ..policy.mcp_servers import Server
from ..protocol.refusals import Refusal
from ..util.background import gather_logged
from ..util.redaction import redact
from ..util.text import one_line

if TYPE_CHECKING:
    from mcp import Client, types

_START_S = 90
_MOST_TOOLS = 200


class OutsideServer:
    def __init__(self, name: str, server: Server) -> None:
        self.name, self._server = name, server
        self._holder: asyncio.Task[None] | None = None
        self._ready: asyncio.Future[Client] = asyncio.Future()
        self._leaving = asyncio.Event()
        self._said = ""

    async def tools(self) -> "list[types.Tool]":
        async with self._client() as client:
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor and len(tools) < _MOST_TOOLS:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            return tools[:_MOST_TOOLS]

    async def call(self, tool: str, arguments: dict[str, Any]) -> "types.CallToolResult":
        was_sent = False
        try:
            async with self._client() as client:
                was_sent = True
                return await client.call_tool(tool, arguments)
        except Refusal as refusal:
            if was_sent and refusal.code == "server_failed":
                raise Refusal("outcome_unknown", refusal.message) from refusal
            raise

    async def close(self) -> None:
        if holder := self._holder:
            self._holder = None
            self._leaving.set()
            if not self._ready.done():
                holder.cancel()
            await gather_logged(f"Closing the server {self.name}", [holder])

    @asynccontextmanager
    async def _client(self) -> "AsyncIterator[Client]":
        """Connects if need be. After a loss or a hang, the next use starts the server afresh."""
        await asyncio.to_thread(importlib.import_module, "mcp")
        from mcp import MCPError, types

        try:
            if self._holder is None or self._holder.done():
                self._ready, self._leaving, self._said = asyncio.Future(), asyncio.Event(), ""
                self._holder = asyncio.create_task(self._hold())
            await asyncio.wait(
                (self._ready, self._holder), timeout=_START_S, return_when=asyncio.FIRST_COMPLETED
            )
            if not self._ready.done():
                raise (self._holder.exception() if self._holder.done() else None) or TimeoutError()
            async with asyncio.timeout(self._server.timeout_seconds):
                yield self._ready.result()
        except Exception as error:
            if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED and self._ready.done():
                raise Refusal("server_error", f"{self.name} said: {one_line(str(error), 1000)}") from error
            await self.close()
            said = f" It printed: {self._said}" if self._said else ""
            raise Refusal(
                "server_failed",
                f"the server {self.name} {_fault(error)}. Check the effect before trying again.{said}",
            ) from error

    async def _hold(self) -> None:
        """The library's scopes must be entered and left by one task."""
        from mcp import Client

        with tempfile.TemporaryFile() as errors:
            try:
                async with AsyncExitStack() as stack:
                    transport = await self._transport(stack, errors)
                    self._ready.set_result(await stack.enter_async_context(Client(transport)))
                    await self._leaving.wait()
            finally:
                errors.seek(max(0, errors.seek(0, 2) - 10_000))
                self._said = one_line(redact(errors.read().decode(errors="replace"))[-400:], 400)

    async def _transport(self, stack: AsyncExitStack, errors: IO[bytes]) -> Any:
        from mcp.client.sse import sse_client
        from mcp.client.stdio import StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client
        from mcp.shared._httpx_utils import create_mcp_http_client

        server = self._server.filled_in()
        if server.url and server.type == "sse":
            return sse_client(server.url, server.headers)
        if server.url:
            http = await stack.enter_async_context(create_mcp_http_client(server.headers))
            return streamable_http_client(server.url, http_client=http)
        # A desktop driver needs the display, which the library's own short list leaves out.
        program = StdioServerParameters(
            command=os.path.expanduser(server.command or ""),  # noqa: PTH111
            args=list(server.args),
            env=child_environment() | server.env,
            cwd=server.cwd,
        )
        return stdio_client(program, cast(TextIO, errors))


def _fault(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return (
        "did not answer in time, and was stopped"
        if isinstance(error, TimeoutError)
        else f"failed: {one_line(str(error), 400)}"
    )
