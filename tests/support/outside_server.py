"""An MCP server with one tool for each way in which a server can behave. Run it, or mount `server`."""

import asyncio
import io
import os

from mcp.server.mcpserver import Image, MCPServer
from PIL import Image as Pillow

server = MCPServer("desk")


@server.tool()
def echo(tool: str | None = "left out", times: int = 1) -> str:
    """Says it back."""
    return str(tool) * times


@server.tool(name="whoami.v2")
def whoami() -> str:
    return f"{os.getpid()} {os.environ.get('DESK_TOKEN')} {os.environ.get('OPENAI_API_KEY')}"


@server.tool()
def picture() -> Image:
    Pillow.new("RGB", (30, 20)).save(data := io.BytesIO(), "PNG")
    return Image(data=data.getvalue(), format="png")


@server.tool()
def complain() -> str:
    raise ValueError("no such window")


@server.tool()
def die() -> str:
    os.write(2, b"out of ink\n")
    os._exit(1)


@server.tool()
async def hang() -> str:
    await asyncio.Event().wait()


if __name__ == "__main__":
    server.run()
