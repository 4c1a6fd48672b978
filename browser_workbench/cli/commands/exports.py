"""Taking a session elsewhere."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ...protocol.events.session import SessionImported
from ...util.text import one_line
from ..shared import SessionId, command, open_store

app = typer.Typer()


@app.command()
@command
async def export(
    reference: SessionId,
    path: Annotated[Path, typer.Argument(help="A new folder, or a file ending in .zip or .html.")],
    html: Annotated[bool, typer.Option("--html", help="Write one self-contained report.")] = False,
) -> None:
    """Write out a session, with its helpers and files."""
    from ...exports import export_session

    async with open_store() as store:
        print(await export_session(store, reference, path, html=html))


@app.command("import")
@command
async def import_(
    path: Annotated[Path, typer.Argument(help="A folder or zip, ours or Browser Use Terminal's.")],
) -> None:
    """Read in an exported session, and print its id."""
    from ...exports import import_session

    async with open_store() as store:
        session = await import_session(store, path)
        (marker,) = await store.events.read(session.id, last=1)
    print(session.id)
    if isinstance(marker.payload, SessionImported) and marker.payload.missing:
        lacking = one_line(", ".join(marker.payload.missing), 600)
        print(f"warning: the export lists files that it does not hold: {lacking}", file=sys.stderr)
    print(f"Imported “{one_line(session.task, 60)}”. `browser show {session.id}` prints it.", file=sys.stderr)
