"""A real application: installed once, and then started on loopback with fresh data."""

import os
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Any, ClassVar, Self

import psutil

from .commands import SetupError

HOST = "127.0.0.1"
PASSWORD = "Quiet-harbour-58"
"""Of every seeded account. Steps type it as `<secret>password</secret>`."""
_START_S = 180

State = Mapping[str, Any]
"""Every record that a task could change, by a key such as `customers/17`. It leaves out what changes by itself."""


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Application(ABC):
    name: ClassVar[str]
    sign_in: ClassVar[str] = ""
    """Steps that sign in, written as a task's are."""

    def __init__(self, installed: Path, folder: Path) -> None:
        self.installed = installed
        """Where its packages go. It lasts between runs."""
        self.folder = folder
        """Its data and logs. It starts empty."""
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.exits = ExitStack()
        self._processes: list[psutil.Popen] = []

    @abstractmethod
    def install(self) -> None: ...

    @abstractmethod
    def start(self) -> None:
        """Seeds the data, and returns once `url` answers."""

    @abstractmethod
    def state(self) -> State:
        """Read from the application's database, API or files, never from its pages."""

    @contextmanager
    def running(self) -> Iterator[Self]:
        self.folder.mkdir(parents=True)
        with self.exits:
            self.start()
            self._check_loopback()
            yield self

    def serve(
        self, *command: str | Path, port: int, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        """Starts a server, and waits for its port. It ends with `running`. `env` adds to this process's variables."""
        log = self.folder / f"{Path(command[0]).name}-{port}.log"
        with log.open("ab") as output:
            process = psutil.Popen(
                [str(word) for word in command],
                cwd=cwd or self.folder,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self._processes.append(process)
        self.exits.callback(stop, process)
        until(lambda: process.poll() is not None or is_listening(port), _START_S)
        if not is_listening(port):
            raise SetupError(f"{self.name} did not start:\n{log.read_text(errors='replace')[-2000:]}")

    def _check_loopback(self) -> None:
        for process in (each for parent in self._processes for each in _family(parent)):
            with suppress(psutil.NoSuchProcess):
                for each in process.net_connections():
                    if (
                        each.status == psutil.CONN_LISTEN
                        and each.laddr
                        and not ip_address(each.laddr.ip).is_loopback
                    ):
                        raise SetupError(f"{self.name} listens on {each.laddr.ip}. Bind it to {HOST}.")


def until(holds: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _family(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def stop(process: psutil.Process) -> None:
    """Ends it and all that it started."""
    family = _family(process)
    for each in family:
        with suppress(psutil.NoSuchProcess):
            each.terminate()
    for each in psutil.wait_procs(family, timeout=5)[1]:
        with suppress(psutil.NoSuchProcess):
            each.kill()
