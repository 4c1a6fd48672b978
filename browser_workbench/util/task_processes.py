"""Which processes a task has started, so that their descendants are known even without their variables.

Each has a file, named by its pid, that holds when it began and the ids of the sessions around it.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

_FOLDER = "commands"
_CLOCK_SLACK_S = 1


def note_started(state: Path, pid: int, session_ids: list[str]) -> None:
    """For a process that leads a session of the system's, as after `setsid`."""
    import psutil

    if sys.platform == "win32" or not (session_ids and state.is_dir()):
        return
    for path in _marks(state):
        if not _is_alive(int(path.name)):
            path.unlink(missing_ok=True)
    with suppress(psutil.NoSuchProcess):
        (state / _FOLDER).mkdir(mode=0o700, exist_ok=True)
        (state / _FOLDER / str(pid)).write_text(" ".join([str(_began(pid)), *session_ids]))


def sessions_around(state: Path) -> list[str]:
    """Those of the task that started this process or an ancestor of it, or the terminal session of either."""
    marks = {int(path.name): path for path in _marks(state) if _is_alive(int(path.name))}
    if not marks:
        return []
    import psutil

    for process in [own := psutil.Process(), *own.parents()]:
        with suppress(OSError, ValueError, psutil.Error):
            if path := marks.get(leader := os.getsid(process.pid)):
                began, *session_ids = path.read_text().split()
                if abs(float(began) - _began(leader)) < _CLOCK_SLACK_S:  # or its pid has been reused
                    return session_ids
    return []


def _marks(state: Path) -> list[Path]:
    return [path for path in (state / _FOLDER).glob("*") if path.name.isdecimal()]


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def _began(pid: int) -> float:
    """Seconds after boot, since the wall clock may be set meanwhile."""
    import psutil

    return float(psutil.Process(pid).create_time() - psutil.boot_time())
