"""Following a session that another command started."""

import asyncio
import sys

import typer

from ..protocol.sessions import SessionRecord
from ..service.client import Client
from .following import on_interrupt, report
from .options import caller


async def attach_to(client: Client, session: SessionRecord, *, as_json: bool) -> None:
    """Exits with the run's status, or with 130 if the user leaves first."""
    await client.tasks.attach(session.id, caller({}))
    following = asyncio.create_task(report(client, session.id, as_json=as_json))
    on_interrupt(following.cancel)
    await asyncio.wait([following])
    if following.cancelled():
        print(f"It goes on. `browser cancel {session.id}` stops it.", file=sys.stderr)
        raise typer.Exit(130)
    following.result()
