"""Starting Chromium, over a pipe or on Windows a port, and clearing up after one whose process died."""

import asyncio
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from ..cdp.transports import MAX_MESSAGE_BYTES, PipeTransport, Transport, WebSocketTransport
from .snaps import shared_folders

_FLAGS = (
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-component-extensions-with-background-pages",
    "--disable-extensions",
    "--disable-default-apps",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-domain-reliability",
    "--disable-client-side-phishing-detection",
    "--disable-field-trial-config",
    "--disable-search-engine-choice-screen",
    "--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,"
    "NetworkTimeServiceQuerying,BackForwardCache,RenderDocument,DeferRendererTasksAfterInput,"
    # What a page queues with it is sent after the page has closed.
    "FetchLaterAPI,"
    # Each window would start a hidden renderer for its address bar.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    "--hide-crash-restore-bubble",
    "--password-store=basic",
    "--use-mock-keychain",
)
# Headless, it would say that it has no mouse, and pages would drop their rules for `:hover`.
_HAS_MOUSE = (
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4"
)
START_TIMEOUT_S = 60
USES_PORT = sys.platform == "win32"
# Chromium wants the pipe on descriptors 3 and 4. The shell also removes the temporary folder when
# Chromium exits, which it does even if we were killed.
_SHELL = 'temp_folder=$1; shift; "$@" 3<&0 4>&1 </dev/null >/dev/null; {}rm -rf "$temp_folder"'
# A child that is just starting would make the data folder again. Only where no child has anything to
# save, or is a program that the user opened from a window.
_END_CHILDREN = "trap '' TERM; kill 0; "
_PREFIX = "browser-workbench-chromium-"

log = logging.getLogger(__name__)


def command_line(executable: str, data_folder: Path, *, headless: bool, lean: bool) -> list[str]:
    """`lean` does without the spare renderer that each context would start."""
    spare = ",SpareRendererForSitePerProcess" if lean else ""
    flags = [flag + spare if flag.startswith("--disable-features=") else flag for flag in _FLAGS]
    if headless:
        flags += ["--headless", "--hide-scrollbars", "--mute-audio", _HAS_MOUSE]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium refuses to start as root with its sandbox on
    return [executable, *flags, f"--user-data-dir={data_folder}"]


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

    def __init__(self, temp_folder: Path, data_folder: Path) -> None:
        self.temp_folder, self.data_folder = temp_folder, data_folder

    async def start(self, command: list[str], variables: Mapping[str, str], errors: IO[bytes]) -> None:
        is_throwaway = self.data_folder.is_relative_to(self.temp_folder) and "--headless" in command
        script = _SHELL.format(_END_CHILDREN if is_throwaway else "")
        self.process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", script, "sh", str(self.temp_folder), *command, "--remote-debugging-pipe"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=variables,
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
    """The browser outlives our death, so its command line names the temporary folder for a later sweep."""

    async def start(self, command: list[str], variables: Mapping[str, str], errors: IO[bytes]) -> None:
        (self.data_folder / "DevToolsActivePort").unlink(missing_ok=True)
        self.process = await asyncio.create_subprocess_exec(
            *(*command, "--remote-debugging-port=0", f"--workbench-scratch={self.temp_folder}"),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=variables,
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
        _kill_processes_of(self.temp_folder)


def new_launcher(temp_folder: Path, data_folder: Path) -> PipeLauncher:
    return (PortLauncher if USES_PORT else PipeLauncher)(temp_folder, data_folder)


class TempFolder:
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


def orphaned_temp_folders(home: Path) -> list[Path]:
    found = []
    parents = (Path(tempfile.gettempdir()), *shared_folders(home))
    for mark in (mark for parent in parents for mark in parent.glob(f"{_PREFIX}*/owned")):
        with suppress(Timeout, OSError), FileLock(mark.with_name("owner.lock"), timeout=0):
            if not mark.parent.is_symlink():
                found.append(mark.parent)
    return found


def remove_orphaned_temp_folders(home: Path) -> int:
    found = orphaned_temp_folders(home)
    for temp_folder in found:
        _kill_processes_of(temp_folder)
        _remove(temp_folder)
    return len(found)


def _remove(temp_folder: Path) -> None:
    shutil.rmtree(temp_folder, ignore_errors=True)  # the browser's shell may be removing it too
    if temp_folder.exists():
        log.warning("Could not remove %s", temp_folder)


def _kill_processes_of(temp_folder: Path) -> None:
    """Only a browser that we started carries this flag."""
    import psutil

    for process in psutil.process_iter(["cmdline"]):
        if f"--workbench-scratch={temp_folder}" in " ".join(process.info["cmdline"] or ()):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                for member in family:
                    with suppress(psutil.Error):
                        member.kill()
