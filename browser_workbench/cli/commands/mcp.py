"""The servers on standard input and output."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import typer

from ..options import Given, command

if TYPE_CHECKING:
    from ...service.rpc import Peer
    from ...session.runtime import Runtime

app = typer.Typer()


@app.command()
@command
async def mcp(given: Given) -> None:
    """Serve the page tools over MCP, on standard input and output."""
    from ...mcp.server import serve

    async with _serving() as (runtime, peer):
        await serve(runtime, given, peer)


@app.command()
@command
async def sdk_server(given: Given) -> None:
    """Serve agents and browsers over JSON-RPC, on standard input and output."""
    from ...service.sdk_server import SdkServer

    async with _serving() as (runtime, peer):
        await SdkServer(runtime, given, peer).serve()


@asynccontextmanager
async def _serving() -> AsyncIterator[tuple["Runtime", "Peer"]]:
    from ...service.rpc import Stdio
    from ...session.runtime import Runtime
    from ...store.folder import default_state_folder
    from ..following import on_interrupt

    wire = Stdio()
    on_interrupt(wire.hang_up)
    try:
        async with Runtime.open(default_state_folder()) as runtime:

            def leave_now() -> None:
                wire.hang_up()
                for run in runtime.live.values():
                    run.hurry()

            on_interrupt(leave_now)
            yield runtime, wire.peer
    finally:
        wire.flush()
