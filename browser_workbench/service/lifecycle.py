"""Starting, replacing and stopping a state folder's service, from outside it."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from ..util.error_log import error_log_path
from ..util.errors import UsageError, WorkbenchError
from ..util.installation import is_superseded
from ..util.session_bus import remember_bus
from . import address, autostart, supervisor
from .caller import current_environment
from .connection import Connection, ServiceEnded

_STARTS = 3
"""One that has just started may be replaced at once by a command of another build."""
_CALLERS_OWN = ("BROWSER_WORKBENCH_", "OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "OPENROUTER_")
"""The providers' libraries would read theirs from the service's process, for every caller."""
_STOP_TIMEOUT_S = 90
_SUPERVISOR_TIMEOUT_S = 8
_LOOK_EVERY_S = 0.02


@dataclass(frozen=True, slots=True)
class ServiceStatus:
    running: bool = False
    pid: int | None = None
    build: str | None = None
    is_outdated: bool = False
    """It is another build than this command. The next task replaces it."""
    stays: bool = False
    """It was started at login, and does not exit when idle."""
    installed: bool = False
    """It starts at each login."""
    started_ms: int | None = None
    tasks: int = 0
    browsers: int = 0
    finishing: tuple[int, ...] = ()
    """The ids of replaced processes that still have tasks to finish."""


async def connect(state: Path, *, start: bool) -> Connection | None:
    """To a service of this build. One of another build is replaced, whether or not `start` is set."""
    remember_bus(state, os.environ)
    stays = has_waited = False
    for _ in range(_STARTS + 1):
        with ExitStack() as held:
            if connection := await Connection.open(address.current_socket(state)):
                if connection.about["build"] == address.own_build():
                    return connection
                start, stays = True, connection.about["stays"]
                if has_waited:  # what starts at login is another copy of the program
                    held.enter_context(supervisor.held_off(state))
                await _retire(connection)
            if not start:
                return None
            if not has_waited and (has_waited := await _start_supervised(state)):
                continue
            await _launch(state, stays=stays and not supervisor.running(state))
    raise WorkbenchError(f"The service would not stay up. See {error_log_path(state)}, and try again.")


async def ensure_running(state: Path) -> None:
    connection = await connect(state, start=True)
    assert connection
    await connection.close()


async def status(state: Path) -> ServiceStatus:
    """Starts and replaces nothing."""
    current, finishing = None, []
    for path in address.all_sockets(state):
        if connection := await Connection.open(path):
            await connection.close()
            if connection.about["is_retired"]:
                finishing.append(connection.about["pid"])
            else:
                current = connection.about
    if current is None:
        return ServiceStatus(installed=autostart.is_installed(state), finishing=tuple(finishing))
    return ServiceStatus(
        running=True,
        installed=autostart.is_installed(state),
        is_outdated=current["build"] != address.own_build(),
        finishing=tuple(finishing),
        **{name: current[name] for name in ("pid", "build", "stays", "started_ms", "tasks", "browsers")},
    )


async def stop(state: Path) -> list[int]:
    """Stops the replaced processes too. Returns their ids once they have gone."""
    stopped = []
    if supervising := supervisor.running(state):  # first, or it would start another
        stopped += [
            supervising,
            *(int(path.stem) for path in address.all_sockets(state) if address.answers(path)),
        ]
        with suppress(ProcessLookupError):
            os.kill(supervising, signal.SIGTERM)
    for path in address.all_sockets(state):
        if connection := await Connection.open(path):
            stopped.append(connection.about["pid"])
            with suppress(ServiceEnded):
                await connection.request("service.stop")
            await connection.close()
    for pid in stopped:
        await _until_gone(pid)
    return stopped


async def supervisor_appears(state: Path) -> bool:
    return await _comes_true(lambda: bool(supervisor.running(state)))


async def _retire(connection: Connection) -> None:
    from ..store.schema import known_revisions

    try:
        _require_installed_build()
        if connection.about.get("revision", "") > known_revisions()[-1]:  # ours could not open its database
            raise UsageError(
                "A newer version of Browser Workbench serves this state folder. Run `browser update`."
            )
        with suppress(ServiceEnded):
            await connection.request("service.retire")
    finally:
        await connection.close()


def _require_installed_build() -> None:
    if address.own_build() != address.installed_build() or is_superseded():
        raise UsageError("Browser Workbench was updated while this was running. Quit it, and start it again.")


async def _start_supervised(state: Path) -> bool:
    """False unless it is installed, and its manager is in reach."""
    if not supervisor.running(state):
        if not autostart.is_installed(state):
            return False
        try:
            await asyncio.to_thread(autostart.entry_for(state).start)
        except WorkbenchError:
            return False
    return await supervisor_appears(state) and await _comes_true(
        lambda: address.answers(address.current_socket(state))
    )


async def _comes_true(condition: Callable[[], bool]) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(_SUPERVISOR_TIMEOUT_S):
            while not condition():
                await asyncio.sleep(_LOOK_EVERY_S)
    return condition()


async def _launch(state: Path, *, stays: bool) -> None:
    """Returns once a service listens: the new one, or one that another command started first."""
    if not address.IS_SUPPORTED:
        raise UsageError("The background service needs Linux or macOS. Run the task with `browser run`.")
    _require_installed_build()
    # It outlasts its starter and serves others, so it gets none of the starter's keys or choices.
    variables = current_environment().child_variables()
    process = await asyncio.create_subprocess_exec(
        *address.command_line(state, stays=stays),
        "--background",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env={name: value for name, value in variables.items() if not name.startswith(_CALLERS_OWN)},
        start_new_session=True,
    )
    _, complaint = await process.communicate()
    if process.returncode:
        last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2]
        if process.returncode == UsageError.exit_status:
            raise UsageError(last_line)
        raise WorkbenchError(f"The service could not start. {last_line} See {error_log_path(state)}.")


async def _until_gone(pid: int) -> None:
    import psutil

    try:
        async with asyncio.timeout(_STOP_TIMEOUT_S):
            process = psutil.Process(pid)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                await asyncio.sleep(_LOOK_EVERY_S)
        await asyncio.to_thread(psutil.wait_procs, [process], timeout=1)  # until its parent has noticed
    except psutil.NoSuchProcess:
        pass
    except TimeoutError:
        raise WorkbenchError(
            f"The service is still stopping after {_STOP_TIMEOUT_S} seconds. `kill -9 {pid}` ends it at once, "
            "and its tasks can be resumed."
        ) from None
