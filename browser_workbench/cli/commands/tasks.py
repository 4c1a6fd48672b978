"""Starting, steering and stopping tasks, and the demo."""

import asyncio
import sys
from typing import Annotated

import typer

from ...util.errors import WorkbenchError
from ..options import AsJson, Given, SessionId, command, open_store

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
    from ...demo.start import open_shop, repeat_as_routine, start_demo
    from ..following import follow, open_runtime

    with open_shop() as url:
        async with open_runtime() as runtime:
            run = await start_demo(runtime, url, given)
            try:
                await follow(runtime, run, as_json=as_json)
            except typer.Exit as ended:
                if ended.exit_code or as_json:
                    raise
            print(
                "\nNow the same steps, saved as a routine and replayed for another customer.", file=sys.stderr
            )
            await follow(runtime, await repeat_as_routine(runtime, run.session_id, given), as_json=False)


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
            from ..following import follow_held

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
