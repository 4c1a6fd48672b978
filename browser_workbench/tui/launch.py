"""Running the workbench in this terminal."""

import asyncio
import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ..protocol.errors import UsageError, WorkbenchError
from .app import Opening, Workbench
from .picture import probe_terminal


def launch(given: Mapping[str, Any], opening: Opening | None = None) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError(
            "The workbench needs a terminal. Use `browser run TASK` here, or see `browser --help`."
        )
    for name in ("COLUMNS", "LINES"):  # exported, they would win over the window's size for good
        os.environ.pop(name, None)
    app = Workbench(given=given, opening=opening, typed=probe_terminal())
    if error := asyncio.run(_run(app)):
        raise error
    if app.return_code:
        sys.exit(app.return_code)
    if app.session and app.session.kind != "demo":
        with suppress(OSError):  # the terminal may be gone
            print(f"Come back with: browser --resume {app.session.id}", flush=True)


async def _run(app: Workbench) -> WorkbenchError | None:
    def hung_up() -> None:
        # A write to a terminal that is gone would kill the thread that Textual waits for as it exits.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for fd in (1, 2):
            os.dup2(nowhere, fd)
        app.exit()

    for name, stop in (("SIGTERM", app.exit), ("SIGHUP", hung_up), ("SIGINT", app.exit)):
        with suppress(AttributeError, NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(getattr(signal, name), stop)
    return await app.run_async()
