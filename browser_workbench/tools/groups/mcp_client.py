"""The tools of outside MCP servers. A server starts when the model asks for it."""

import asyncio
import base64
import hashlib
import importlib
import json
import re
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import IO, TYPE_CHECKING, Any, TextIO, cast

from pydantic import ConfigDict

from ...policy.mcp_servers import Server, read_servers
from ...protocol.actions import Arguments
from ...protocol.effects import whole_lines
from ...protocol.environment import Environment
from ...protocol.messages import ToolCall, ToolDefinition
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...util.background import gather_logged
from ...util.bundled import prompt
from ...util.redaction import redact, redacted
from ...util.text import one_line, shortened
from ..dispatcher import Dispatcher
from ..processes import bounded
from ..tool import Tool, ToolContext, Toolset
from ..workspace.reading import picture_in

if TYPE_CHECKING:
    from httpx2 import AsyncClient, Auth, Timeout
    from mcp import Client, types

_START_S = 90
_MOST_TOOLS = 200
_LONGEST_NAME = 64
"""Providers reject longer names of tools."""


class ConnectServer(Arguments):
    tool = "connect_server"
    server: str


class _Anything(Arguments):
    model_config = ConfigDict(extra="allow")


class McpConnection:
    """One server. Whatever goes wrong with it fails one call and no more."""

    def __init__(self, name: str, server: Server, environment: Environment) -> None:
        self.name, self._server, self._environment = name, server, environment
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

        server = self._server.filled_in(self._environment)
        if url := server.url:
            connect = partial(self._http_client, url)
            if server.type == "sse":
                return sse_client(url, server.headers, httpx_client_factory=connect)
            return streamable_http_client(
                url, http_client=await stack.enter_async_context(connect(server.headers))
            )
        command = server.command or ""
        # A desktop driver needs the display, which the library's own short list leaves out.
        program = StdioServerParameters(
            command=str(self._environment.path(command)) if command.startswith("~") else command,
            args=list(server.args),
            env=self._environment.child_variables() | server.env,
            cwd=self._environment.path(server.cwd or "."),
        )
        return stdio_client(program, cast(TextIO, errors))

    def _http_client(
        self,
        url: str,
        headers: dict[str, str] | None = None,
        timeout: "Timeout | None" = None,
        auth: "Auth | None" = None,
    ) -> "AsyncClient":
        from httpx2 import AsyncClient, Timeout

        return AsyncClient(
            headers=headers,
            timeout=timeout or Timeout(30, read=300),
            auth=auth,
            proxy=self._environment.proxy_for(url),
            verify=self._environment.certificates(),
            trust_env=False,
        )


def _fault(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return (
        "did not answer in time, and was stopped"
        if isinstance(error, TimeoutError)
        else f"failed: {one_line(str(error), 400)}"
    )


class McpServers(Toolset):
    def __init__(self, context: ToolContext, dispatcher: Dispatcher) -> None:
        named = read_servers(context.options.mcp_config, context.store.folder)
        named = {} if context.guard.restrictions.bounded else named
        self._dispatcher = dispatcher
        self._servers = {
            name: McpConnection(name, server, context.caller.environment) for name, server in named.items()
        }
        usable = {name: server for name, server in named.items() if context.approver.may_get(f"mcp:{name}")}
        connect = Tool(ConnectServer, self._connect, described=_described(usable), is_offered=bool(usable))
        super().__init__([connect] if named else [])

    async def before_call(self, call: ToolCall) -> None:
        """A resumed session calls what an earlier run had loaded."""
        for name, server in self._servers.items():
            if call.name not in self._dispatcher.tools and call.name.startswith(_tool_name(name, "")):
                with suppress(Refusal):
                    await self._add_tools(server)

    async def close(self) -> None:
        for server in self._servers.values():
            await server.close()

    async def _connect(self, _: ToolContext, wanted: ConnectServer) -> Reply:
        if wanted.server not in self._servers:
            raise Refusal(
                "invalid_arguments", f"there is no such server. Use one of: {', '.join(self._servers)}."
            )
        names = await self._add_tools(self._servers[wanted.server])
        return Reply.plain(
            f"You now have: {', '.join(names) or 'no more tools'}.", f"Connected to {wanted.server}"
        )

    async def _add_tools(self, server: McpConnection) -> list[str]:
        found = [
            Tool(
                _Anything,
                partial(_call, server, tool.name),
                described=ToolDefinition(
                    name=_tool_name(server.name, tool.name),
                    description=shortened(redacted(tool.description or tool.name), 2000),
                    parameters={"properties": {}} | redacted(tool.input_schema),
                ),
            )
            for tool in await server.tools()
        ]
        self._dispatcher.add(found)
        return [tool.name for tool in found]


def _described(servers: Mapping[str, Server]) -> ToolDefinition:
    listed = (f"- {name} {one_line(server.description)}".rstrip() for name, server in servers.items())
    return ToolDefinition(
        name=ConnectServer.tool,
        description="\n".join([prompt("tools/connect_server"), *listed]),
        parameters={"type": "object", "properties": {"server": {"type": "string"}}, "required": ["server"]},
    )


def _tool_name(server: str, tool: str) -> str:
    server, plain = (re.sub(r"[^A-Za-z0-9_-]", "_", each) for each in (server[:30], tool))
    name = f"{server}__{plain}"
    if plain == tool and len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 7]}_{hashlib.sha256(tool.encode()).hexdigest()[:6]}"


async def _call(server: McpConnection, tool: str, context: ToolContext, given: _Anything) -> Reply:
    arguments = given.model_dump()
    await context.approver.approve(
        f"mcp:{server.name}", f"{tool} {json.dumps(arguments, indent=2, ensure_ascii=False)}"
    )
    result = await server.call(tool, arguments)
    said = "\n".join(_text_of(part) for part in result.content if part.type != "image")
    if not said and result.structured_content is not None:
        said = json.dumps(result.structured_content, ensure_ascii=False)
    output = await bounded(context.journal, said, "tool")
    if result.is_error:
        raise Refusal("server_error", f"{server.name} said: {output.text}")
    images, sizes = [], []
    for part in result.content:
        if part.type == "image":
            image, (width, height) = await asyncio.to_thread(picture_in, base64.b64decode(part.data))
            images.append(image)
            sizes.append(f"picture of {width} by {height} pixels")
    text, summary = "\n".join([output.text, *sizes]).strip(), f"Used {one_line(tool, 60)} of {server.name}"
    return Reply((output.reworded(text, *whole_lines(*sizes), summary=summary),), tuple(images))


def _text_of(part: "types.ContentBlock") -> str:
    if part.type == "text":
        return part.text
    if part.type == "resource":
        return getattr(part.resource, "text", f"(a binary resource: {part.resource.uri})")
    return (
        f"(a link: {part.uri})" if part.type == "resource_link" else f"({part.type}, which cannot be shown)"
    )
