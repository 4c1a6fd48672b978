"""Handing a file, a link or some text to the desktop."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ..service.caller import current_environment
from ..util.errors import WorkbenchError
from ..util.urls import is_web

_DOCUMENTS = {".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".txt", ".md", ".pdf"}
_PICTURES = {".png", ".jpg", ".jpeg", ".gif", ".webp"}
_COPIERS = (
    ("TMUX", ("tmux", "load-buffer", "-w", "-")),
    ("WAYLAND_DISPLAY", ("wl-copy",)),
    ("DISPLAY", ("xclip", "-selection", "clipboard")),
    ("TERM_PROGRAM", ("pbcopy",)),
)
"""Each with the variable that says that it can work here."""


def open_outside(target: Path | str) -> None:
    """A download may be a program, so anything but a plain document is shown in its folder."""
    if isinstance(target, Path):
        if not target.exists():
            raise WorkbenchError(f"{target} is no longer there.")
        if target.suffix.lower() not in _DOCUMENTS | _PICTURES and (target.is_file() or target.suffix):
            target = target.parent
    elif not is_web(target):
        raise WorkbenchError(f"{target} is not a web address, so it was not opened.")
    if sys.platform == "win32":
        os.startfile(target)
    elif opener := shutil.which("open" if sys.platform == "darwin" else "xdg-open"):
        quiet = subprocess.DEVNULL
        subprocess.Popen(
            [opener, target],
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            env=current_environment().child_variables(),
            start_new_session=True,
        )
    else:
        raise WorkbenchError(f"There is no desktop to open it with (xdg-open). It is at {target}")


def copy_outside(text: str) -> None:
    """For where the escape code that copies is ignored: Apple's and GNOME's terminals, and tmux by default."""
    for variable, command in _COPIERS:
        if variable in os.environ:
            with suppress(OSError, subprocess.TimeoutExpired):
                quiet = subprocess.DEVNULL
                subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=5)
