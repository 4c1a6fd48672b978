"""The tools of outside MCP servers. A server starts when the model asks for it."""

import asyncio
import base64
import hashlib
import json
import re
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from pydantic import ConfigDict

from ...policy.mcp_servers import read_servers
from ...protocol.actions import Arguments
from ...protocol.messages import ToolCall, ToolDefinition
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...util.bundled import prompt
from ...util.redaction import redacted
from ...util.text import one_line, shortened
from ..mcp_client import OutsideServer
from ..processes import bounded
from ..tool import AnyTool, Tool, ToolContext
from ..workspace.reading import picture_in

if TYPE_CHECKING:
    from mcp import types

_LONGEST_NAME = 64
"""Providers reject longer names of tools."""


class ConnectServer(Arguments):
    tool = "connect_server"
    server: str


class _Anything(Arguments):
    model_config = ConfigDict(extra="allow")


def tools(context: ToolContext) -> list[AnyTool]:
    named = read_servers(context.options.mcp_config, context.store.folder)
    if not named or context.guard.restrictions.bounded:
        return []
    servers = {name: OutsideServer(name, server) for name, server in named.items()}
    context.closers += [server.close for server in servers.values()]

    async def connect(_: ToolContext, wanted: ConnectServer) -> Reply:
        if wanted.server not in servers:
            raise Refusal("invalid_arguments", f"there is no such server. Use one of: {', '.join(servers)}.")
        names = await _add_tools(context, servers[wanted.server])
        return Reply.plain(
            f"You now have: {', '.join(names) or 'no more tools'}.", f"Connected to {wanted.server}"
        )

    async def connect_by_name(call: ToolCall) -> None:
        """A resumed session calls what an earlier run had loaded."""
        for name, server in servers.items():
            if call.name not in context.dispatcher.tools and call.name.startswith(_tool_name(name, "")):
                with suppress(Refusal):
                    await _add_tools(context, server)

    context.gates.append(connect_by_name)
    listed = (f"- {name} {one_line(server.description)}".rstrip() for name, server in named.items())
    described = ToolDefinition(
        name=ConnectServer.tool,
        description="\n".join([prompt("tools/connect_server"), *listed]),
        parameters={"type": "object", "properties": {"server": {"type": "string"}}, "required": ["server"]},
    )
    return [Tool(ConnectServer, connect, described=described)]


async def _add_tools(context: ToolContext, server: OutsideServer) -> list[str]:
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
    context.dispatcher.add(found)
    return [tool.name for tool in found]


def _tool_name(server: str, tool: str) -> str:
    server, plain = (re.sub(r"[^A-Za-z0-9_-]", "_", each) for each in (server[:30], tool))
    name = f"{server}__{plain}"
    if plain == tool and len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 7]}_{hashlib.sha256(tool.encode()).hexdigest()[:6]}"


async def _call(server: OutsideServer, tool: str, context: ToolContext, given: _Anything) -> Reply:
    arguments = given.model_dump()
    await context.person.approve(
        f"mcp:{server.name}", f"{tool} {json.dumps(arguments, indent=2, ensure_ascii=False)}"
    )
    result = await server.call(tool, arguments)
    said = "\n".join(_text_of(part) for part in result.content if part.type != "image")
    if not said and result.structured_content is not None:
        said = json.dumps(result.structured_content, ensure_ascii=False)
    text = await bounded(context.journal, said)
    if result.is_error:
        raise Refusal("server_error", f"{server.name} said: {text}")
    images = []
    for part in result.content:
        if part.type == "image":
            image, (width, height) = await asyncio.to_thread(picture_in, base64.b64decode(part.data))
            images.append(image)
            text += f"\npicture of {width} by {height} pixels"
    return Reply.plain(text.strip(), f"Used {one_line(tool, 60)} of {server.name}", tuple(images))


def _text_of(part: "types.ContentBlock") -> str:
    if part.type == "text":
        return part.text
    if part.type == "resource":
        return getattr(part.resource, "text", f"(a binary resource: {part.resource.uri})")
    return (
        f"(a link: {part.uri})" if part.type == "resource_link" else f"({part.type}, which cannot be shown)"
    )
