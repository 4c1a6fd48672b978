"""Past sessions: reading them, and taking them elsewhere."""

import json
import sys
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ...protocol.events.session import SessionDone, SessionImported, Status
from ...util.files import expanded
from ...util.text import one_line
from ..options import AsJson, SessionId, command, open_client

app = typer.Typer()


@app.command()
@command
async def export(
    reference: SessionId,
    path: Annotated[Path, typer.Argument(help="A new folder, or a file ending in .zip or .html.")],
    html: Annotated[bool, typer.Option("--html", help="Write one self-contained report.")] = False,
) -> None:
    """Write out a session, with its helpers and files."""
    async with open_client() as client:
        print(await client.history.export(reference, expanded(path).absolute(), html=html))


@app.command("import")
@command
async def import_(
    path: Annotated[Path, typer.Argument(help="A folder or zip, ours or Browser Use Terminal's.")],
) -> None:
    """Read in an exported session, and print its id."""
    async with open_client() as client:
        session = await client.history.import_(expanded(path).absolute())
        (marker,) = await client.history.read(session.id, last=1)
    print(session.id)
    if isinstance(marker.payload, SessionImported) and marker.payload.missing:
        lacking = one_line(", ".join(marker.payload.missing), 600)
        print(f"warning: the export lists files that it does not hold: {lacking}", file=sys.stderr)
    print(f"Imported “{one_line(session.task, 60)}”. `browser show {session.id}` prints it.", file=sys.stderr)


@app.command()
@command
async def history(
    words: Annotated[list[str] | None, typer.Argument(help="Find these in tasks, results and sites.")] = None,
    status: Annotated[Status | None, typer.Option(help="Only those with this status.")] = None,
    as_json: AsJson = False,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many.")] = None,
) -> None:
    """List sessions, newest first."""
    async with open_client() as client:
        sessions = await client.history.search(" ".join(words or ()), status=status, limit=limit)
    if as_json:
        print(json.dumps([asdict(session) for session in sessions]))
        return
    if not sessions:
        print(
            "No session matches."
            if words or status
            else "No sessions yet. Try `browser demo`, or `browser routine record NAME URL`.",
            file=sys.stderr,
        )
    for session in sessions:
        when = datetime.fromtimestamp(session.created_ms / 1000)
        print(f"{session.id}  {when:%Y-%m-%d %H:%M}  {session.shown_status:10} {one_line(session.task, 70)}")


@app.command()
@command
async def show(reference: SessionId) -> None:
    """Print a session for reading."""
    from ...views.plain import plain_line
    from ...views.sources.wording import warning

    async with open_client() as client:
        session = await client.history.find(reference)
        print(f"Session {session.id}, {session.shown_status}\n")
        for event in await client.history.read(session.id):
            if line := plain_line(event):
                print(line)
            if isinstance(event.payload, SessionDone) and (
                lacking := warning(await client.history.sources(session.id, event.seq))
            ):
                print(f"  {lacking}")


@app.command()
@command
async def events(reference: SessionId) -> None:
    """Print a session's events as JSON Lines."""
    async with open_client() as client:
        session = await client.history.find(reference)
        after = 0
        while batch := await client.history.read(session.id, after, first=1000):
            after = batch[-1].seq
            print(*(json.dumps(event.as_json()) for event in batch), sep="\n")


@app.command()
@command
async def prune(
    keep: Annotated[
        int, typer.Option(min=0, max=10**9, metavar="MB", help="Keep this much of the newest.")
    ] = 0,
) -> None:
    """Free the disk space of replay pictures. Sessions and their files stay."""
    from ...views.wording import counted

    async with open_client() as client:
        count, size = await client.history.prune_pictures(keep * 1_000_000)
    print(f"Removed {counted(count, 'replay picture')}, {size / 1_000_000:.1f} MB.")
