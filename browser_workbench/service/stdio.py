"""Standard input and output as the wire, whether they are pipes, files or a terminal."""

import asyncio
import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress

from .rpc import MAX_LINE_BYTES, Peer

_FLUSH_TIMEOUT_S = 2


class Stdio:
    """Daemon threads do the blocking, so a client that neither writes nor reads cannot keep us alive."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._reader = asyncio.StreamReader(MAX_LINE_BYTES)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._open = True
        self.peer = Peer(self._reader, self._outgoing.put)
        # The wire moves to private descriptors, out of reach of a stray print or a child process.
        incoming, outgoing = os.dup(0), os.dup(1)
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._writer = threading.Thread(target=self._write, args=(outgoing,), daemon=True)
        self._writer.start()
        threading.Thread(target=self._read, args=(incoming,), daemon=True).start()

    def hang_up(self) -> None:
        """As if the input had ended."""
        self._open = False
        self._reader.feed_eof()

    def flush(self) -> None:
        self._outgoing.put(None)
        self._writer.join(_FLUSH_TIMEOUT_S)

    def _feed(self, data: bytes) -> None:
        if self._open:
            self._reader.feed_data(data)

    def _read(self, descriptor: int) -> None:
        with suppress(OSError):
            while data := os.read(descriptor, 2**16):
                self._tell(self._feed, data)
        self._tell(self.hang_up)

    def _write(self, descriptor: int) -> None:
        try:
            while data := self._outgoing.get():
                rest = memoryview(data)
                while rest:
                    rest = rest[os.write(descriptor, rest) :]
        except OSError:
            self._tell(self.hang_up)

    def _tell(self, callback: Callable[..., None], *arguments: bytes) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback, *arguments)
