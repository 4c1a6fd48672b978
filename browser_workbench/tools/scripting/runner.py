"""The program of a script's process. It imports nothing of ours, so that it starts at once.

It talks JSON lines on what were its standard input and output. What the script prints goes to standard error.
"""

import json
import os
import sys
import threading
from queue import SimpleQueue


class Refused(Exception):
    """A helper was refused. `code` is the refusal's."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


class Channel:
    def __init__(self) -> None:
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._turn = threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

    def receive(self) -> "dict[str, Any]":
        return dict(json.loads(self._lines.get()))

    def helper(self, name: str) -> "Callable[..., object]":
        def call(*args: object, **keywords: object) -> object:
            with self._turn:
                self._outgoing.write(json.dumps([name, args, keywords], default=os.fspath).encode() + b"\n")
                self._outgoing.flush()
                answer = self.receive()
            if "refusal" in answer:
                raise Refused(*answer["refusal"])
            return answer["value"]

        return call

    def _listen(self) -> None:
        for line in self._incoming:
            self._lines.put(line)
        # The workbench has died, and nothing that the script started may outlive it.
        if hasattr(os, "killpg"):
            os.killpg(0, 9)
        os._exit(1)


def main() -> None:
    channel = Channel()
    job = channel.receive()
    os.chdir(job["folder"])  # noqa: TID251 - this process runs one script
    actions = {name: staticmethod(channel.helper(f"page.{name}")) for name in job["actions"]}
    names = {name: channel.helper(name) for name in job["helpers"]}
    given = {"__name__": "__main__", "page": type("Page", (), actions)(), "Refused": Refused, "json": json}
    try:
        exec(compile(job["code"], "script", "exec"), names | given)
    except Exception as error:
        import linecache
        import traceback

        linecache.cache["script"] = (0, None, job["code"].splitlines(keepends=True), "script")
        told = traceback.TracebackException.from_exception(error)
        told.stack[:] = [frame for frame in told.stack if frame.filename != __file__]
        sys.exit("".join(told.format()))


TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

if __name__ == "__main__":
    main()
