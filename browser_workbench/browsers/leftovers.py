"""Scratch folders of managed browsers, and clearing those whose process died without doing so."""

import logging
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .snaps import shared_folders

_PREFIX = "browser-workbench-chromium-"

log = logging.getLogger(__name__)


class Scratch:
    """In use for as long as its lock is held, which the system drops when our process dies."""

    def __init__(self, parent: Path | None = None) -> None:
        if parent:
            parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        self._lock = FileLock(self.path / "owner.lock", thread_local=False)
        self._lock.acquire()
        (self.path / "owned").touch()

    def remove(self) -> None:
        with suppress(OSError):
            self._lock.release()
        _remove(self.path)


def abandoned_scratches() -> list[Path]:
    found = []
    parents = (Path(tempfile.gettempdir()), *shared_folders())
    for mark in (mark for parent in parents for mark in parent.glob(f"{_PREFIX}*/owned")):
        with suppress(Timeout, OSError), FileLock(mark.with_name("owner.lock"), timeout=0):
            if not mark.parent.is_symlink():
                found.append(mark.parent)
    return found


def sweep_scratches() -> int:
    found = abandoned_scratches()
    for scratch in found:
        end_processes_of(scratch)
        _remove(scratch)
    return len(found)


def _remove(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)  # the browser's shell may be removing it too
    if scratch.exists():
        log.warning("Could not remove %s", scratch)


def end_processes_of(scratch: Path) -> None:
    """Only a browser that we started carries this flag."""
    import psutil

    for process in psutil.process_iter(["cmdline"]):
        if f"--workbench-scratch={scratch}" in " ".join(process.info["cmdline"] or ()):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                for member in family:
                    with suppress(psutil.Error):
                        member.kill()
