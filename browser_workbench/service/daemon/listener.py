"""Being the one service of a state folder: a lock that the system drops with the process, and a private socket."""

import fcntl
import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from ...util.errors import WorkbenchError
from ...util.unix_sockets import bind_private
from .. import address

_CLAIM_TIMEOUT_S = 100
_LOOK_EVERY_S = 0.05


class Listener:
    def __init__(self, state: Path, lock: int, listening: socket.socket, started_ms: int) -> None:
        self.state, self.socket, self.started_ms = state, listening, started_ms
        self._lock: int | None = lock

    @classmethod
    def claim(cls, state: Path) -> "Listener | None":
        """None if another process answers. One that is just starting or leaving is waited for."""
        lock = address.open_lock(state, "lock")
        deadline = time.monotonic() + _CLAIM_TIMEOUT_S
        while not _try_lock(lock):
            if address.answers(address.current_socket(state)):
                return None
            if time.monotonic() > deadline:
                raise WorkbenchError("An earlier service has not finished stopping. Try again in a minute.")
            time.sleep(_LOOK_EVERY_S)
        address.current_socket(state).unlink(missing_ok=True)
        for leftover in address.all_sockets(state):
            if not address.answers(leftover):
                leftover.unlink(missing_ok=True)
        listener = cls(state, lock, bind_private(_own_socket(state)), time.time_ns() // 1_000_000)
        address.current_socket(state).symlink_to(_own_socket(state).name)
        return listener

    @classmethod
    def inherited(cls, state: Path, lock: int, descriptor: int, started_ms: int) -> "Listener":
        for each in (lock, descriptor):
            os.set_inheritable(each, False)
        return cls(state, lock, socket.socket(fileno=descriptor), started_ms)

    def bequest(self) -> list[str]:
        """The arguments of `inherited`, for the program that takes this process's place."""
        assert self._lock is not None
        for each in (self._lock, self.socket.fileno()):
            os.set_inheritable(each, True)
        return [str(each) for each in (self._lock, self.socket.fileno(), self.started_ms)]

    @property
    def is_retired(self) -> bool:
        return self._lock is None

    @property
    def is_reachable(self) -> bool:
        """False once its state folder has been deleted."""
        return _own_socket(self.state).exists()

    def retire(self) -> None:
        """Lets another process be the service. This one can still be reached at its own socket."""
        if self._lock is not None:
            with suppress(OSError):
                if (link := address.current_socket(self.state)).readlink().name == _own_socket(
                    self.state
                ).name:
                    link.unlink()
            os.close(self._lock)
            self._lock = None

    def stop_listening(self) -> None:
        """It keeps the lock, so that the next service waits until this one has closed its browsers."""
        with suppress(OSError):
            _own_socket(self.state).unlink()
        self.socket.close()

    def close(self) -> None:
        self.stop_listening()
        self.retire()


def _own_socket(state: Path) -> Path:
    return address.folder_of(state) / f"{os.getpid()}.sock"


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
