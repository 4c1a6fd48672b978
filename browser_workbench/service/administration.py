"""Installing, updating and removing the service, from outside it."""

import asyncio
from contextlib import suppress
from pathlib import Path

import psutil

from ..util.installation import installer_folder
from . import address, autostart, lifecycle, supervisor
from .connection import Connection, ServiceEnded


async def install(state: Path) -> bool:
    """One that started on demand retires, and finishes its tasks. False if the manager has started nothing."""
    await asyncio.to_thread(autostart.entry_for(state).install)
    if not await lifecycle.supervisor_appears(state):
        return False
    if (await lifecycle.status(state)).stays is False:
        await _ask(state, "service.retire")
    await lifecycle.ensure_running(state)
    return True


async def uninstall(state: Path) -> bool:
    """Stops a service that was started at login. False if it was not installed."""
    entry = autostart.entry_for(state)
    was_installed = entry.is_installed
    if supervisor.running(state):
        await lifecycle.stop(state)
    if was_installed:
        await asyncio.to_thread(entry.uninstall)
    return was_installed


async def prepare_for_update(state: Path) -> None:
    await _ask(state, "service.load_everything")


async def replace(state: Path) -> None:
    """If one of another build is running."""
    if connection := await lifecycle.connect(state, start=False):
        await connection.close()


def states_served(usual: Path) -> list[Path]:
    """`usual`, and the other state folders whose service runs on what `install.sh` installed here."""
    states = [usual]
    if folder := installer_folder():
        states += autostart.installed_states()
        arguments = address.command_line(usual, stays=False)[1:-1]
        for process in psutil.process_iter(["cmdline"]):
            python, *given = process.info["cmdline"] or [""]
            if given[: len(arguments)] == arguments and Path(python).is_relative_to(folder.resolve()):
                states += map(Path, given[len(arguments) :][:1])
    return [*{state.resolve(): state for state in states}.values()]


async def _ask(state: Path, method: str) -> None:
    if connection := await Connection.open(address.current_socket(state)):
        try:
            with suppress(ServiceEnded):
                await connection.request(method)
        finally:
            await connection.close()
