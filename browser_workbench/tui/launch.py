"""Running the workbench in this terminal."""

import asyncio
import io
import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from ..service import address
from ..util.errors import UsageError, WorkbenchError
from ..util.version import __version__
from .app import Opening, Workbench
from .leaving import parting_lines
from .picture import probe_terminal
from .restart import Restart, carried_over, restart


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
    address.own_build()  # before an update can change the files
    typed = probe_terminal()
    if carried := carried_over():
        given, opening, typed = carried.given, partial(_go_on, carried), carried.draft + typed
    app = Workbench(given=given, opening=opening, typed=typed, uses_service=address.IS_SUPPORTED)
    if error := asyncio.run(_run(app)):
        raise error
    if app.return_code:
        sys.exit(app.return_code)
    if app.restart:
        restart(app.restart)
    with suppress(OSError):  # the terminal may be gone
        for line in parting_lines(app.left_running, app.session):
            print(line, flush=True)


async def _go_on(carried: Restart, app: Workbench) -> None:
    if carried.session_id:
        await app.open_session(carried.session_id)
    app.notify(f"Restarted as version {__version__}, after an update.")
    if carried.line:
        app.main.enter(carried.line)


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
