"""The page tools over MCP."""

import asyncio
import base64
import importlib
from typing import Any

from .. import __version__
from ..protocol.bundled import prompt
from ..protocol.errors import WorkbenchError
from ..runtime.hosted import HostedSession
from ..runtime.runtime import Given, Runtime


async def serve(runtime: Runtime, given: Given) -> None:
    session = await HostedSession.start(runtime, "Browser tools for an MCP client", given, kind="mcp")
    # The library takes a second to import, which the browser uses to start.
    await asyncio.to_thread(importlib.import_module, "mcp.server.lowlevel")
    from mcp import types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

    tools = {name: tool for name, tool in session.run.dispatcher.tools.items() if tool.group == "page"}

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        definitions = (tool.definition for tool in tools.values())
        return types.ListToolsResult(
            tools=[
                types.Tool(name=d.name, description=d.description, input_schema=d.parameters)
                for d in definitions
            ]
        )

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            outcome = await session.call(params.name, params.arguments or {})
        except WorkbenchError as error:
            return types.CallToolResult(
                content=[types.TextContent(text=f"refused: unavailable: {error}")], is_error=True
            )
        images = [
            types.ImageContent(data=base64.b64encode(image.data).decode(), mime_type=image.media_type)
            for image in outcome.reply.images
        ]
        return types.CallToolResult(
            content=[types.TextContent(text=outcome.text), *images], is_error=bool(outcome.refusal)
        )

    session.run.dispatcher.tools = tools
    server: Server[Any] = Server(
        "browser-workbench",
        version=__version__,
        instructions=prompt("pages"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())
    await session.close()
