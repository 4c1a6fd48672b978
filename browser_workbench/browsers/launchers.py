"""Starting Chromium and reaching it: over a pipe where there is a shell, and over a port on Windows."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

from ..cdp.transports import MAX_MESSAGE_BYTES, PipeTransport, Transport, WebSocketTransport
from ..policy.environment import child_environment
from .leftovers import end_processes_of

START_TIMEOUT_S = 60
# Chromium wants the pipe on descriptors 3 and 4. The shell also removes the scratch folder when
# Chromium exits, which it does even if we were killed.
_SHELL = 'scratch=$1; shift; "$@" 3<&0 4>&1 </dev/null >/dev/null; rm -rf "$scratch"'


def active_address(data_folder: Path) -> str | None:
    """Where a browser says that it can be debugged. The file outlives the browser."""
    try:
        port, path = (data_folder / "DevToolsActivePort").read_text(encoding="utf-8").split()
        return f"ws://127.0.0.1:{int(port)}{path}" if 0 < int(port) < 65536 and path[0] == "/" else None
    except (OSError, ValueError):
        return None


class PipeLauncher:
    """It opens no port for other local users, and the browser exits when we die."""

    process: asyncio.subprocess.Process
    address: str | None = None

    def __init__(self, scratch: Path, data_folder: Path) -> None:
        self.scratch, self.data_folder = scratch, data_folder

    async def start(self, command: list[str], errors: IO[bytes]) -> None:
        self.process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _SHELL, "sh", str(self.scratch), *command, "--remote-debugging-pipe"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=child_environment(),
            limit=MAX_MESSAGE_BYTES,
            start_new_session=True,
        )

    async def transport(self) -> Transport:
        assert self.process.stdout and self.process.stdin
        return PipeTransport(self.process.stdout, self.process.stdin)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)


class PortLauncher(PipeLauncher):
    """The browser outlives our death, so its command line names the scratch folder for a later sweep."""

    async def start(self, command: list[str], errors: IO[bytes]) -> None:
        (self.data_folder / "DevToolsActivePort").unlink(missing_ok=True)
        self.process = await asyncio.create_subprocess_exec(
            *(*command, "--remote-debugging-port=0", f"--workbench-scratch={self.scratch}"),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=child_environment(),
            # Ctrl+C in the console is for us to handle.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    async def transport(self) -> Transport:
        async with asyncio.timeout(START_TIMEOUT_S):
            while (address := active_address(self.data_folder)) is None:
                if self.process.returncode is not None:
                    raise ConnectionError("the browser exited")
                await asyncio.sleep(0.02)
        self.address = address
        return await WebSocketTransport.connect(address)

    def kill(self) -> None:
        end_processes_of(self.scratch)


LAUNCHER = PortLauncher if sys.platform == "win32" else PipeLauncher
