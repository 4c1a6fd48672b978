"""Starting, replacing and stopping a state folder's service, from outside it."""

import asyncio
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..util.error_log import error_log_path
from ..util.errors import UsageError, WorkbenchError
from . import address
from .caller import current_environment
from .connection import Connection, ServiceEnded

_STARTS = 3
"""One that has just started may be replaced at once by a command of another build."""
_STOP_TIMEOUT_S = 90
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
    started_ms: int | None = None
    tasks: int = 0
    browsers: int = 0
    finishing: tuple[int, ...] = ()
    """The ids of replaced processes that still have tasks to finish."""


async def connect(state: Path, *, start: bool) -> Connection | None:
    """To a service of this build. One of another build is replaced, whether or not `start` is set."""
    stays = False
    for _ in range(_STARTS + 1):
        if connection := await Connection.open(address.current_socket(state)):
            if connection.about["build"] == address.own_build():
                return connection
            start, stays = True, connection.about["stays"]
            try:
                _require_installed_build()
                with suppress(ServiceEnded):
                    await connection.request("service.retire")
            finally:
                await connection.close()
        if not start:
            return None
        await _launch(state, stays=stays)
    raise WorkbenchError(f"The service would not stay up. See {error_log_path(state)}, and try again.")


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
        return ServiceStatus(finishing=tuple(finishing))
    return ServiceStatus(
        running=True,
        is_outdated=current["build"] != address.own_build(),
        finishing=tuple(finishing),
        **{name: current[name] for name in ("pid", "build", "stays", "started_ms", "tasks", "browsers")},
    )


async def stop(state: Path) -> list[int]:
    """Stops the replaced processes too. Returns their ids once they have gone."""
    stopped = []
    for path in address.all_sockets(state):
        if connection := await Connection.open(path):
            stopped.append(connection.about["pid"])
            with suppress(ServiceEnded):
                await connection.request("service.stop")
            await connection.close()
    for pid in stopped:
        await _until_gone(pid)
    return stopped


def command_line(state: Path, *, stays: bool) -> list[str]:
    """It runs in the foreground."""
    return [sys.executable, "-P", "-m", f"{__package__}.daemon", str(state), *["--stay"] * stays]


def _require_installed_build() -> None:
    if address.own_build() != address.installed_build():
        raise UsageError("Browser Workbench was updated while this was running. Quit it, and start it again.")


async def _launch(state: Path, *, stays: bool) -> None:
    """Returns once a service listens: the new one, or one that another command started first."""
    if not address.IS_SUPPORTED:
        raise UsageError("The background service needs Linux or macOS. Run the task with `browser run`.")
    _require_installed_build()
    # It outlasts its starter and serves others, so it gets none of the starter's keys or choices.
    variables = current_environment().child_variables()
    process = await asyncio.create_subprocess_exec(
        *command_line(state, stays=stays),
        "--background",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env={name: value for name, value in variables.items() if not name.startswith("BROWSER_WORKBENCH_")},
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
