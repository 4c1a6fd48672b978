"""What systemd or launchd runs: a small process that starts a service whenever its state folder has none.

A service that is replaced still has tasks to finish, and a manager would either wait for it or kill its successor
with it. Both are children of this process, which outlasts them. It imports nothing late, since an update may remove
its files.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..util.errors import WorkbenchError
from ..util.installation import lasting_python
from . import address

if sys.platform != "win32":
    import fcntl

_LOOK_EVERY_S = 0.05
_CLAIM_TRIES = 20
_STABLE_S = 30
_LONGEST_DELAY_S = 300


def command_line(state: Path) -> list[str]:
    return [str(lasting_python()), "-P", "-m", f"{__package__}.supervisor", str(state)]


def running(state: Path) -> int | None:
    """The id of the supervisor's process, if there is one."""
    with suppress(OSError, ValueError), (address.folder_of(state) / "supervisor").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(file.read())
    return None


@contextmanager
def held_off(state: Path) -> Iterator[None]:
    """The supervisor starts no service meanwhile. This does not wait for one that it is starting."""
    with _lock_file(state, "starting") as descriptor:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield


@contextmanager
def _lock_file(state: Path, name: str) -> Iterator[int]:
    descriptor = address.open_lock(state, name)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _wait_until_free(state: Path, name: str) -> None:
    with _lock_file(state, name) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)


class Supervisor:
    def __init__(self, state: Path) -> None:
        self._state = state
        self._services: list[subprocess.Popen[bytes]] = []

    def run(self) -> None:
        """Until a signal, or until the state folder is deleted."""
        with _lock_file(self._state, "supervisor") as claim:
            if not self._claim(claim):
                return
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.default_int_handler)
            try:
                with suppress(KeyboardInterrupt):
                    self._supervise(claim)
            finally:
                self._stop_services()

    def _claim(self, descriptor: int) -> bool:
        """False if another has it. A command that looks for one takes the lock too, for a moment."""
        for _ in range(_CLAIM_TRIES):
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                os.ftruncate(descriptor, 0)
                os.write(descriptor, str(os.getpid()).encode())
                return True
            time.sleep(_LOOK_EVERY_S)
        return False

    def _supervise(self, claim: int) -> None:
        delay_s = 0.0
        _wait_until_free(self._state, "lock")
        while os.fstat(claim).st_nlink:
            _wait_until_free(self._state, "starting")
            began = time.monotonic()
            has_started = self._start_service()
            if os.fstat(claim).st_nlink:
                _wait_until_free(self._state, "lock")
            if has_started and time.monotonic() - began > _STABLE_S:
                delay_s = 0
            time.sleep(delay_s)
            delay_s = min(2 * delay_s + 0.1, 1 if has_started else _LONGEST_DELAY_S)

    def _start_service(self) -> bool:
        """Returns once one listens, ours or another. False if ours exited first."""
        command = address.command_line(self._state, stays=True)
        service = subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd="/")
        self._services = [*(each for each in self._services if each.returncode is None), service]
        threading.Thread(target=service.wait, daemon=True).start()
        while service.returncode is None and not address.answers(address.current_socket(self._state)):
            time.sleep(_LOOK_EVERY_S)
        with suppress(subprocess.TimeoutExpired):  # it listens before it has opened the database
            service.wait(1)
        return not service.returncode or service.returncode < 0

    def _stop_services(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        for service in self._services:
            service.terminate()
        for service in self._services:
            service.wait()


if __name__ == "__main__":
    try:
        Supervisor(Path(sys.argv[1])).run()
    except WorkbenchError as error:
        sys.exit(str(error))
