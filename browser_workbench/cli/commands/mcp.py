"""The servers on standard input and output."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import typer

from ...util.background import in_background
from ..options import Given, caller, command, open_client

if TYPE_CHECKING:
    from ...service.client import Client
    from ...service.rpc import Peer

app = typer.Typer()


@app.command()
@command
async def mcp(given: Given) -> None:
    """Serve the page tools over MCP, on standard input and output."""
    from ...mcp.server import serve

    async with _serving() as (client, peer):
        await serve(client, caller(given, asking=False), peer)


@app.command()
@command
async def sdk_server(given: Given) -> None:
    """Serve agents and browsers over JSON-RPC, on standard input and output."""
    from ...service.methods import RpcServer

    async with _serving() as (client, peer):
        await RpcServer(client, caller(given, asking=False)).serve(peer)


@asynccontextmanager
async def _serving() -> AsyncIterator[tuple["Client", "Peer"]]:
    from ...service.rpc import Stdio
    from ..following import on_interrupt

    wire = Stdio()
    on_interrupt(wire.hang_up)
    try:
        async with open_client(runs_long=True) as client:

            def leave_now() -> None:
                wire.hang_up()
                in_background("Hurrying the tasks", client.tasks.hurry())

            on_interrupt(leave_now)
            yield client, wire.peer
    finally:
        wire.flush()
