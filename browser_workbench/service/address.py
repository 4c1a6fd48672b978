"""Where a state folder's service listens, and which build of the program this is."""

import hashlib
import os
import socket
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..util.errors import UsageError
from ..util.installation import lasting_python, pinned
from ..util.unix_sockets import reach
from ..util.version import __version__

IS_SUPPORTED = sys.platform != "win32"
_PACKAGE = Path(__file__).parent.parent


def folder_of(state: Path) -> Path:
    """It holds a socket for each service process. Only its owner may enter it."""
    return state / "service"


def current_socket(state: Path) -> Path:
    """A link to the socket of the process that takes new work. One that was replaced keeps its own."""
    return folder_of(state) / "current"


def all_sockets(state: Path) -> list[Path]:
    return sorted(folder_of(state).glob("*.sock"))


def dial(path: Path) -> socket.socket | None:
    """None if no process listens there."""
    if not IS_SUPPORTED:
        return None
    connection = socket.socket(socket.AF_UNIX)
    try:
        reach(str(path), connection.connect)
    except OSError as error:
        connection.close()
        if isinstance(error, FileNotFoundError | ConnectionError | NotADirectoryError):
            return None
        raise UsageError(
            f"Cannot reach the service at {path}: {error.strerror}. Check the permissions of its folder."
        ) from error
    return connection


def answers(path: Path) -> bool:
    if connection := dial(path):
        connection.close()
    return connection is not None


def open_lock(state: Path, name: str) -> int:
    """A descriptor of that file in the service's folder, which is made if need be."""
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder_of(state).mkdir(mode=0o700, exist_ok=True)
        return os.open(folder_of(state) / name, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise UsageError(
            f"Cannot write to the state folder {state}: {error.strerror}. "
            "Mend its permissions, or set BROWSER_WORKBENCH_STATE_DIR to another folder."
        ) from error


def command_line(state: Path, *, stays: bool) -> list[str]:
    """It runs in the foreground, on the newest version of this copy."""
    python = str(pinned(lasting_python()))
    return [python, "-P", "-m", f"{__package__}.daemon", str(state), *["--stay"] * stays]


def installed_build() -> str:
    """The version, with a mark of the files: an update from git or a checkout leaves the version as it was."""
    digest = hashlib.sha256()
    for folder, subfolders, names in os.walk(_PACKAGE):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        for name in sorted(name for name in names if name.endswith(".py")):
            with suppress(FileNotFoundError):  # an update is under way
                facts = os.stat(f"{folder}/{name}")  # noqa: PTH116
                digest.update(f"{name} {facts.st_size} {facts.st_mtime_ns}".encode())
    return f"{__version__}+{digest.hexdigest()[:8]}"


own_build = cache(installed_build)
"""What this process loaded. Ask early, since the files may change under it."""
