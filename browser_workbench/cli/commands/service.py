"""The background service."""

import json
from dataclasses import asdict
from datetime import datetime

import typer

from ...views.wording import counted
from ..options import AsJson, command, state_folder

app = typer.Typer()
service = typer.Typer(help="The background process that runs tasks and schedules.", no_args_is_help=True)
app.add_typer(service, name="service")


@service.command()
@command
async def start() -> None:
    """Start the service, unless it is running. Commands that need it do this themselves."""
    from ...service import lifecycle

    connection = await lifecycle.connect(state_folder(), start=True)
    assert connection
    await connection.close()
    print(f"The service is running, as process {connection.about['pid']}.")


@service.command()
@command
async def stop() -> None:
    """Stop the service. Its live tasks are interrupted, and can be resumed."""
    from ...service import lifecycle

    print(
        "The service has stopped." if await lifecycle.stop(state_folder()) else "The service is not running."
    )


@service.command()
@command
async def status(as_json: AsJson = False) -> None:
    """Say whether the service is running, and what it holds."""
    from ...service import lifecycle

    found = await lifecycle.status(state_folder())
    if as_json:
        print(json.dumps(asdict(found)))
        return
    if found.started_ms is None:
        print("The service is not running. It starts when a command needs it.")
    else:
        since = datetime.fromtimestamp(found.started_ms / 1000)
        print(f"The service has been running since {since:%Y-%m-%d %H:%M}, as process {found.pid}.")
        print(f"It has {counted(found.tasks, 'live task')} and {counted(found.browsers, 'browser')}.")
    if found.is_outdated:
        print(f"It is another build ({found.build}). The next task replaces it.")
    for pid in found.finishing:
        print(f"Process {pid} is an older service, which exits once its tasks have ended.")
