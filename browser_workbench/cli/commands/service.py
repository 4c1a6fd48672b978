"""The background service."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ...views.wording import counted
from ..options import AsJson, caller, command, state_folder

if TYPE_CHECKING:
    from ...setup.extension import ExtensionSetup

app = typer.Typer()
service = typer.Typer(help="The background process that runs tasks and schedules.", no_args_is_help=True)
app.add_typer(service, name="service")


@service.command()
@command
async def start() -> None:
    """Start the service, unless it is running. Commands that need it do this themselves."""
    from ...service import lifecycle
    from ...service.expected_model import model_named

    connection = await lifecycle.connect(state_folder(), start=True)
    assert connection
    try:
        await connection.request("model.prepare", model=model_named([]))
    finally:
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
    print(
        "It is installed, and starts at login."
        if found.installed
        else "It does not start at login. `browser service install` makes it."
    )
    if found.is_outdated:
        print(f"It is another build ({found.build}). The next task replaces it.")
    for pid in found.finishing:
        print(f"Process {pid} is an older service, which exits once its tasks have ended.")


@service.command()
@command
async def install() -> None:
    """Start the service now and at each login, and again after a crash. Live tasks go on."""
    from ...service import administration, autostart

    has_started, entry = await administration.install(state_folder()), autostart.entry_for(state_folder())
    print(f"The service starts at login, by {entry.path}.")
    print("It is running now." if has_started else "It has not started yet. `browser doctor` checks on it.")
    print(entry.advice())


@service.command()
@command
async def uninstall() -> None:
    """Start the service at login no more. One that was started so is stopped."""
    from ...service import administration

    if await administration.uninstall(state_folder()):
        print("The service no longer starts at login. Schedules run only while it is running.")
        print("`browser service start` starts it, as does any command that needs it.")
    else:
        print("The service was not installed.")


@service.command(hidden=True)
@command
async def before_update() -> None:
    """For an update that rewrites this copy's files."""
    from ...service import administration

    await administration.prepare_for_update(state_folder())


@service.command(hidden=True)
@command
async def after_update() -> None:
    """Replace each running service of this copy. The old ones finish their tasks."""
    from ...service import administration

    for state in administration.states_served(state_folder()):
        await administration.replace(state)
        _extension_of(state).refresh()


@service.command(hidden=True)
@command
async def before_removal() -> None:
    """Stop and uninstall each service of this copy, and its extension."""
    from ...service import administration, lifecycle

    for state in administration.states_served(state_folder()):
        await administration.uninstall(state)
        await lifecycle.stop(state)
        _extension_of(state).uninstall()


def _extension_of(state: Path) -> "ExtensionSetup":
    from ...setup.extension import ExtensionSetup

    return ExtensionSetup(caller({}).environment.model_copy(update={"state_folder": state}))
