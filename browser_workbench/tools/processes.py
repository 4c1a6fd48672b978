"""Child processes whose output is streamed, redacted and bounded, and which end with their whole group."""

import asyncio
import codecs
import os
import signal
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ..protocol import effects as fx
from ..protocol.environment import Environment
from ..protocol.events.base import Journal
from ..protocol.events.tool import ToolOutput
from ..util.attempts import current_attempt
from ..util.redaction import redact, redact_piece
from ..util.task_processes import note_started
from ..util.text import printable

Process = asyncio.subprocess.Process
SHOWN = 9_000
MOST_KEPT = 20_000_000
LONGEST_MESSAGE = 256 * 1024 * 1024
_MOST_STREAMED = 100_000
_STREAM_INTERVAL_S = 0.2
_EXIT_POLL_S = 0.05


async def spawn_shell(command: str, cwd: Path, environment: Environment) -> Process:
    """Its group ends with this process, even if that is killed outright."""
    if sys.platform == "win32":
        return await spawn("cmd", "/c", command, environment=environment, cwd=cwd)
    watched = f'(read _ </dev/fd/{_lifeline()}; kill -s KILL 0) >/dev/null 2>&1 & exec "$0" -c "$1"'
    shell = environment.which("bash") or "/bin/sh"
    return await spawn(
        "/bin/sh", "-c", watched, shell, command, environment=environment, cwd=cwd, inherited=(_lifeline(),)
    )


@cache
def _lifeline() -> int:
    """The reading end of a pipe that nothing writes to, and that closes when this process dies."""
    return os.pipe()[0]


async def spawn(
    *command: str,
    environment: Environment,
    cwd: Path | None = None,
    merged: bool = True,
    inherited: tuple[int, ...] = (),
) -> Process:
    """In a group of its own, and without the caller's keys. `merged` sends its errors to its standard output."""
    starting = asyncio.create_subprocess_exec(
        *command,
        cwd=cwd,
        umask=-1 if sys.platform == "win32" else environment.umask,
        env=environment.child_variables()
        | {"NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat", "PYTHONUNBUFFERED": "1"},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT if merged else asyncio.subprocess.PIPE,
        limit=LONGEST_MESSAGE,
        start_new_session=True,
        pass_fds=inherited,
    )
    started = asyncio.ensure_future(starting)
    try:
        process = await asyncio.shield(started)
    except asyncio.CancelledError:
        # Left to itself, asyncio would kill only the first process, and then wait for its children.
        with suppress(OSError, ValueError):
            kill_group(await started)
        raise
    try:
        note_started(environment.state_folder, process.pid, environment.enclosing_sessions)
    except OSError:
        kill_group(process)
        raise
    return process


def kill_group(process: Process) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


async def exited(process: Process) -> int:
    """`Process.wait` also waits for the pipes, which a background child can hold open for ever."""
    waiting = asyncio.ensure_future(process.wait())
    try:
        while process.returncode is None:
            await asyncio.wait([waiting], timeout=_EXIT_POLL_S)
    finally:
        waiting.cancel()
    return process.returncode


async def bounded(journal: Journal, text: str, origin: fx.Origin, shown: int = SHOWN) -> fx.Output:
    """The text or, if it is long, its two ends and the path of an artifact that holds all of it."""
    text = redact(printable(text)).rstrip()
    if len(text) > shown:
        whole = journal.artifact(await journal.keep(text.encode(), ".txt", kind="output"))
        gap = f"\n({len(text) - shown:,} characters left out; `read_file` shows all of {whole})\n"
        ends = text[: shown * 2 // 3] + gap + text[-(shown // 3) :]
        return fx.Output(text=ends, origin=origin, wording=(gap,))
    return fx.Output(text=text, origin=origin)


class Output:
    """Drains a stream, so that the process never blocks on it."""

    def __init__(self, stream: asyncio.StreamReader | None, journal: Journal) -> None:
        assert stream
        self._journal = journal
        self._chunks: list[str] = []
        self._size, self._tail, self._unstreamed = 0, "", ""
        self._is_mid_line = False
        self.reading = asyncio.create_task(self._read(stream))

    async def stream_until(self, end: "asyncio.Future[Any]", seconds: float) -> None:
        """Record whole lines as they come: a secret is never split between two events."""
        deadline, room = asyncio.get_running_loop().time() + seconds, _MOST_STREAMED
        attempt = current_attempt.get()
        while not end.done() and (left := deadline - asyncio.get_running_loop().time()) > 0:
            await asyncio.wait([end], timeout=min(left, _STREAM_INTERVAL_S))
            if attempt and attempt.open_requests:
                deadline = asyncio.get_running_loop().time() + max(left, _STREAM_INTERVAL_S)
            lines, newline, self._unstreamed = self._unstreamed.rpartition("\n")
            if newline and room > 0 and not end.done():
                text = redact_piece(printable(lines + newline), cut_before=self._is_mid_line)[:room]
                room -= len(text)
                await self._journal.record(ToolOutput(call_id=attempt.call_id if attempt else "", text=text))

    async def finish(self) -> None:
        """A process that left the group may still hold the pipe, so the wait is short."""
        await asyncio.wait([self.reading], timeout=2)
        self.reading.cancel()

    async def take(self) -> fx.Output:
        """What has come since the last time."""
        text = "".join(self._chunks)
        dropped = [f"\n(output past {MOST_KEPT:,} characters was dropped, except its end)\n"] * bool(
            self._tail
        )
        if dropped:
            text += f"…{dropped[0]}…{self._tail}"
        self._chunks, self._size, self._tail, self._unstreamed = [], 0, "", ""
        if text:
            was_mid_line, self._is_mid_line = self._is_mid_line, not text.endswith("\n")
            text = redact_piece(printable(text), cut_before=was_mid_line, cut_after=not self.reading.done())
        output = await bounded(self._journal, text, "computation")
        return output.reworded(output.text, *dropped)

    async def _read(self, stream: asyncio.StreamReader) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while data := await stream.read(1 << 16):
            text = decoder.decode(data)
            if self._size < MOST_KEPT:
                self._chunks.append(text)
            else:
                self._tail = (self._tail + text)[-SHOWN:]
            if self._size < _MOST_STREAMED:
                self._unstreamed += text
            self._size += len(text)
