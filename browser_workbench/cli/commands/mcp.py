"""`browser mcp`."""

import typer

from ..shared import Given, command

app = typer.Typer()


@app.command()
@command
async def mcp(given: Given) -> None:
    """Serve the page tools over MCP, on standard input and output."""
    from ...servers.mcp import serve
    from ..following import open_runtime

    async with open_runtime() as runtime:
        await serve(runtime, given)
