"""Starting, steering and stopping tasks, and the demo."""

import asyncio
import sys
from typing import Annotated

import typer

from ...util.errors import WorkbenchError
from ..options import AsJson, Detach, Given, SessionId, caller, command, open_client

app = typer.Typer()


@app.command()
@command
def demo(given: Given, as_json: AsJson = False) -> None:
    """Watch a task on a bundled site. It needs no model and no key."""
    if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        asyncio.run(_without_screen(given, as_json))
    else:
        from ...tui.launch import launch

        launch(given, lambda workbench: workbench.run_command("demo"))


async def _without_screen(given: Given, as_json: bool) -> None:
    from ...protocol.tasks import DemoTask
    from ..following import follow

    async with open_client() as client:
        session_id = await client.tasks.submit(DemoTask(caller=caller(given)))
        try:
            await follow(client, session_id, as_json=as_json)
        except typer.Exit as ended:
            if ended.exit_code or as_json:
                raise
        print("\nNow the same steps, saved as a routine and replayed for another customer.", file=sys.stderr)
        await follow(
            client,
            await client.tasks.submit(DemoTask(caller=caller(given), replay=session_id)),
            as_json=False,
        )


@app.command()
@command
async def run(
    task: Annotated[str, typer.Argument(help="What to do.")],
    given: Given,
    as_json: AsJson = False,
    detach: Detach = False,
    session_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Work in the browser of this held session.")
    ] = None,
) -> None:
    """Run a task to its end."""
    from ...protocol.tasks import AgentTask
    from ...service import sockets
    from ..following import follow

    async with open_client(detach=detach) as client:
        held = None if session_id is None else sockets.find(session_id)
        spec = AgentTask(caller=caller(given, detach=detach), text=task, held_session=held)
        await follow(client, await client.tasks.submit(spec), as_json=as_json, detach=detach)


@app.command()
@command
async def attach(reference: SessionId, as_json: AsJson = False) -> None:
    """Follow a session to its end, and answer what it asks. Ctrl+C leaves it running."""
    from ..attaching import attach_to

    async with open_client() as client:
        await attach_to(client, await client.history.find_run(reference), as_json=as_json)


@app.command()
@command
async def resume(reference: SessionId, given: Given, as_json: AsJson = False, detach: Detach = False) -> None:
    """Go on with a stopped, failed or interrupted session."""
    from ...protocol.tasks import AgentTask
    from ..following import follow

    async with open_client(detach=detach) as client:
        spec = AgentTask(
            caller=caller(given, detach=detach), resume=(await client.history.find_run(reference)).id
        )
        await follow(client, await client.tasks.submit(spec), as_json=as_json, detach=detach)


@app.command()
@command
async def followup(
    reference: SessionId, text: str, given: Given, as_json: AsJson = False, detach: Detach = False
) -> None:
    """Steer a live session, or go on with an ended one."""
    from ..following import follow

    async with open_client(detach=detach) as client:
        session = await client.history.find_run(reference)
        if session.status == "running" and "model" in given:
            await client.tasks.change_model(session.id, given["model"], given.get("base_url"), caller(given))
        if session.status == "running" and "reasoning_effort" in given:
            options = await client.settings.options(caller(given))
            await client.tasks.change_effort(session.id, options.reasoning_effort)
        if await client.tasks.follow_up(session.id, text, caller(given, detach=detach)):
            await follow(client, session.id, as_json=as_json, detach=detach)
        print(f"The session {session.id} will read that before its next step.", file=sys.stderr)
        if given.keys() - {"model", "base_url", "reasoning_effort"}:
            print("It is running, so it keeps all its options but the model and its effort.", file=sys.stderr)


@app.command()
@command
async def cancel(reference: SessionId) -> None:
    """Stop a live session, in any process."""
    async with open_client() as client:
        session = await client.history.find_run(reference)
        if not await client.tasks.cancel(session.id):
            raise WorkbenchError(f"The session {session.id} is not running, so there is nothing to stop.")
