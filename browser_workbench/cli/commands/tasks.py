"""Starting, steering and stopping tasks."""

import sys
from typing import Annotated

import typer

from ...util.errors import WorkbenchError
from ..shared import AsJson, Given, SessionId, command, open_store

app = typer.Typer()


@app.command()
@command
async def run(
    task: Annotated[str, typer.Argument(help="What to do.")],
    given: Given,
    as_json: AsJson = False,
    session_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Work in the browser of this held session.")
    ] = None,
) -> None:
    """Run a task to its end."""
    from ..following import follow, open_runtime

    async with open_runtime() as runtime:
        if session_id:
            from ..held import follow_held

            await follow_held(runtime, session_id, task, given, as_json=as_json)
        else:
            await follow(runtime, await runtime.start(task, given), as_json=as_json)


@app.command()
@command
async def resume(reference: SessionId, given: Given, as_json: AsJson = False) -> None:
    """Go on with a stopped, failed or interrupted session."""
    from ..following import follow, open_runtime

    async with open_runtime() as runtime:
        session = await runtime.store.sessions.find(reference)
        await follow(runtime, await runtime.resume(session.id, given), as_json=as_json)


@app.command()
@command
async def followup(reference: SessionId, text: str, given: Given, as_json: AsJson = False) -> None:
    """Steer a live session, or go on with an ended one."""
    from ..following import follow, open_runtime

    async with open_runtime() as runtime:
        session = await runtime.store.sessions.find(reference)
        if session.status == "running" and "model" in given:
            await runtime.change_model(session.id, given["model"], given.get("base_url"))
        if resumed := await runtime.followup(session.id, text, given):
            await follow(runtime, resumed, as_json=as_json)
        print(f"The session {session.id} will read that before its next step.", file=sys.stderr)
        if given.keys() - {"model", "base_url"}:
            print("It is running, so it keeps all its options but the model.", file=sys.stderr)


@app.command()
@command
async def cancel(reference: SessionId) -> None:
    """Stop a live session, in any process."""
    async with open_store() as store:
        session = await store.sessions.find(reference)
        if not await store.mailbox.post(session.id, "cancel"):
            raise WorkbenchError(f"The session {session.id} is not running, so there is nothing to stop.")
