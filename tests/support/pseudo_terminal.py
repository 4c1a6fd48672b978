"""A command in a pseudo-terminal of 120x40, which answers the questions that a terminal would."""

import asyncio
import fcntl
import os
import pty
import struct
import subprocess
import termios
import time
from contextlib import asynccontextmanager


class PseudoTerminal:
    def __init__(self, fd, process, answers):
        self.fd, self.process, self.output = fd, process, b""
        self._answers = answers | {b"\x1b[c": answers.get(b"\x1b[c", b"\x1b[?62c")}
        self._news, self._since = asyncio.Event(), time.perf_counter()

    def read(self):
        data = os.read(self.fd, 1 << 16)
        for question, answer in self._answers.items():
            if question in data:
                os.write(self.fd, answer)
        self.output += data
        self._news.set()

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition():
                self._news.clear()
                await self._news.wait()

    async def shows(self, text, keys=""):
        """Seconds from the keys, or from the start, until the text is painted."""
        if keys:
            self.output, self._since = b"", time.perf_counter()
            os.write(self.fd, keys.encode())
        await self.until(lambda: text.encode() in self.output)
        return time.perf_counter() - self._since


@asynccontextmanager
async def pseudo_terminal(state, *command, answers={}):  # noqa: B006
    fd, inner = pty.openpty()
    fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 1200, 800))
    environment = {name: value for name, value in os.environ.items() if name not in ("TMUX", "STY")} | {
        "BROWSER_WORKBENCH_MODEL": "compatible:none",
        "BROWSER_WORKBENCH_BASE_URL": "http://model.invalid",
        "BROWSER_WORKBENCH_STATE_DIR": str(state),
        "TERM": "xterm-256color",
    }
    process = subprocess.Popen(command, stdin=inner, stdout=inner, stderr=inner, env=environment)
    opened = PseudoTerminal(fd, process, answers)
    asyncio.get_running_loop().add_reader(fd, opened.read)
    try:
        yield opened
    finally:
        asyncio.get_running_loop().remove_reader(fd)
        process.kill()
        process.wait()
        os.close(fd)
        os.close(inner)
