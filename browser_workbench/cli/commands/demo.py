"""`browser demo`."""

import asyncio
import sys

import typer

from ..shared import AsJson, Given, command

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
