"""Running the workbench in this terminal."""

import asyncio
import io
import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..util.errors import UsageError, WorkbenchError
from .app import Opening, Workbench
from .picture import probe_terminal


def launch(given: Mapping[str, Any], opening: Opening | None = None) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError(
            "The workbench needs a terminal. Use `browser run TASK` here, or see `browser --help`."
        )
    for name in ("COLUMNS", "LINES"):  # exported, they would win over the window's size for good
        os.environ.pop(name, None)
    if sys.platform != "win32":  # Textual draws on this file
        terminal = io.BufferedWriter(_Terminal(2, "w", closefd=False))
        sys.__stderr__ = io.TextIOWrapper(terminal, "utf-8", "backslashreplace")  # type: ignore[misc]
    app = Workbench(given=given, opening=opening, typed=probe_terminal())
    if error := asyncio.run(_run(app)):
        raise error
    if app.return_code:
        sys.exit(app.return_code)
    if app.session and app.session.kind != "demo":
        with suppress(OSError):  # the terminal may be gone
            print(f"Come back with: browser --resume {app.session.id}", flush=True)


class _Terminal(io.FileIO):
    """A write that fails once the terminal has closed would kill the thread that Textual waits for as it exits."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


async def _run(app: Workbench) -> WorkbenchError | None:
    for name in ("SIGTERM", "SIGHUP", "SIGINT"):
        with suppress(AttributeError, NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(getattr(signal, name), app.exit)
    return await app.run_async()
