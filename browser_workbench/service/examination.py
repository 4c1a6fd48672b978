"""What `browser doctor` checks of the service. It starts and replaces none."""

import os
import stat
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from ..protocol.sessions import BrowserStatus
from ..protocol.tasks import Caller
from ..setup import doctor
from ..setup.doctor import Verdict, finding_of
from ..setup.findings import Finding
from ..util.error_log import error_log_path
from ..util.errors import WorkbenchError
from ..util.session_bus import remember_bus
from ..views.wording import counted
from . import address, autostart, lifecycle, supervisor
from .client import open_client
from .connection import Connection
from .lifecycle import ServiceStatus


class _Service:
    def __init__(self, caller: Caller) -> None:
        self._caller, self._state = caller, caller.environment.state_folder

    async def browser_status(self) -> BrowserStatus:
        async with open_client(self._state) as client:
            return await (await client.browsers.control(self._caller)).status()

    async def has_pages(self, session_id: str) -> bool:
        async with open_client(self._state) as client:
            return await client.browsers.pages(session_id) is not None


async def examine(caller: Caller) -> AsyncIterator[Finding]:
    """All of doctor's checks."""
    state, status = caller.environment.state_folder, None
    try:
        status = await lifecycle.status(state)
        found = Finding("service", *_process(state, status))
    except WorkbenchError as error:
        found = Finding("service", "problem", str(error))
    is_serving = bool(status and status.running and not status.is_outdated)
    async for finding in doctor.examine(caller, _Service(caller) if is_serving else None):
        yield finding
    if not address.IS_SUPPORTED:
        return
    yield found
    if address.folder_of(state).exists():
        yield Finding("service socket", *_socket(state))
    if is_serving:
        remember_bus(state, caller.environment.variables)
        yield await finding_of("service keyring", _keyring(state))
    if status:
        yield Finding("start at login", *_autostart(state, status))
        with suppress(WorkbenchError):  # the store's own finding says why
            yield Finding("schedules", *await _schedules(state, status))


def _process(state: Path, status: ServiceStatus) -> Verdict:
    older = "".join(
        f" Process {pid} is an older one, which is finishing its tasks." for pid in status.finishing
    )
    if not status.running:
        if supervisor.running(state):
            return "problem", f"It should be running, but does not start. See {error_log_path(state)}."
        return "ok", f"Not running. It starts when a command needs it.{older}"
    holds = f"{counted(status.tasks, 'live task')} and {counted(status.browsers, 'browser')}"
    running = f"Process {status.pid}, build {status.build}, with {holds}.{older}"
    if status.is_outdated:
        return (
            "note",
            f"{running} This command is {address.own_build()}. `browser service start` replaces it.",
        )
    return "ok", running


def _socket(state: Path) -> Verdict:
    folder, sockets = address.folder_of(state), address.all_sockets(state)
    for path in (folder, *sockets):
        with suppress(FileNotFoundError):
            facts = path.stat()
            if facts.st_uid != os.getuid():
                return "problem", f"{path} belongs to another user. Choose a state folder of your own."
            if stat.S_IMODE(facts.st_mode) & 0o077:
                return "problem", f"Other users may open {path}. Run `chmod go= {path}`."
    if dead := sum(not address.answers(path) for path in sockets):
        return "note", f"{counted(dead, 'socket')} of a service that was killed. The next one clears up."
    return "ok", f"Only you can open {folder}."


async def _keyring(state: Path) -> Verdict:
    if not (connection := await Connection.open(address.current_socket(state))):
        return "note", "The service has just stopped. Run this again."
    try:
        level, text = await connection.request("service.examine_keyring")
        return level, text
    finally:
        await connection.close()


def _autostart(state: Path, status: ServiceStatus) -> Verdict:
    entry = autostart.entry_for(state)
    if not status.installed:
        return "ok", "No. `browser service install` turns it on."
    if not entry.is_current:
        return (
            "note",
            f"{entry.path} is not what this copy would write. `browser service install` rewrites it.",
        )
    if not supervisor.running(state):
        return (
            "note",
            f"{entry.path} is not running, so nothing restarts the service. `browser service install` starts it.",
        )
    return "ok", f"{entry.path}. {entry.advice()}"


async def _schedules(state: Path, status: ServiceStatus) -> Verdict:
    from .local import LocalClient

    client = await LocalClient.open(state)
    try:
        schedules = await client.schedules.all()
    finally:
        await client.close()
    count = sum(each.status == "active" for each in schedules)
    active = counted(count, "active schedule")
    if count and not status.running:
        return "problem", f"{active}, and no service to run them. Run `browser service start`, or `install`."
    if stalled := [each.name for each in schedules if each.status == "paused" and each.paused_because]:
        return "note", f"{active}. `browser schedule show {stalled[0]}` says why that one has paused itself."
    if count and not status.installed:
        return "note", f"{active}, which a restart of this machine would stop. Run `browser service install`."
    return "ok", active
