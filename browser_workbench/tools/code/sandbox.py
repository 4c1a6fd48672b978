"""A Monty interpreter in a process of its own. It has no files, sockets or variables but those that we answer for."""

import asyncio
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from zoneinfo import ZoneInfo

import psutil
import pydantic_monty as monty

from ...protocol.target_words import ROLES
from ...util.scopes import local_time

MOST_MEMORY = 256 * 1024 * 1024
MOST_COMPUTING_S = 30
"""In one call, apart from the time that its steps take."""
_PRELUDE = Path(__file__).with_name("prelude.py")
_IMPORTS = "import collections, csv, datetime, decimal, json, math, re, statistics"
_OUR_SOURCE = "<python-input-0>"
_TOO_LONG = "TimeoutError: feed"

Paused = monty.AsyncFunctionSnapshot


class Host(Protocol):
    """What one piece of code can reach."""

    def print(self, text: str) -> None: ...

    async def call(self, name: str, args: Sequence[Any], keywords: dict[str, Any]) -> Any:
        """May raise `Raised`."""

    async def system_call(self, paused: Paused) -> Awaitable[monty.AsyncSnapshot]:
        """Decides how the code goes on after a call on files, the clock or the environment. May raise `Raised`."""


class Raised(Exception):
    """Carries an error that the code is to get."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


@dataclass(frozen=True, slots=True)
class Failure:
    error: str
    """As Python says it, such as `KeyError: 'Total'`."""
    place: str = ""
    """The line's number and its text."""
    is_fatal: bool = False
    """The interpreter can run nothing more."""


class Sandbox:
    def __init__(self) -> None:
        self._opened = AsyncExitStack()
        self._session: monty.AsyncMontySession
        self._process: psutil.Process | None = None

    async def start(self, methods: Sequence[str], saved: bytes | None = None) -> None:
        """`methods` are those of `page`. `saved` is from `dump`."""
        now = local_time()
        offset = monty.TimeZone(
            offset_seconds=int(offset.total_seconds()) if (offset := now.utcoffset()) else 0
        )
        pool = await self._opened.enter_async_context(monty.AsyncMonty(min_processes=0, max_processes=1))
        self._session = await self._opened.enter_async_context(
            pool.checkout(
                limits={
                    "max_memory": MOST_MEMORY,
                    "max_feed_duration_secs": MOST_COMPUTING_S,
                    "max_suspensions": 2**31,
                },
                os_policy={
                    "sleep": "call_host",
                    "timezone": now.tzinfo.key if isinstance(now.tzinfo, ZoneInfo) else offset,
                },
            )
        )
        if saved:
            await self._session.load_session(saved)
        else:
            await self._session.feed_run(
                f"{_PRELUDE.read_text()}\n{_IMPORTS}\n_page = _page_with({[*methods]!r})\n_roles += {sorted(ROLES)!r}"
            )
        self._process = psutil.Process(self._session.worker_pid or 0)

    async def run(self, code: str, host: Host, folder: Path, mount: monty.MountDir | None) -> Failure | None:
        try:
            await self._session.feed_run("page = _page")  # a common name for a loop's variable
            state = await self._session.feed_start(
                code, print_callback=lambda _, text: host.print(text), mount=mount, cwd=folder.as_posix()
            )
            while not isinstance(state, monty.MontyComplete):
                state = await (
                    await _answer(state, host) if isinstance(state, Paused) else state.resume_auto()
                )
        except (monty.MontySyntaxError, monty.MontyRuntimeError) as error:
            # The limits strike in the middle of an operation, after which the heap cannot be trusted.
            text = error.display("type-msg")
            limit = next((why for start, why in _limits().items() if text.startswith(start)), None)
            return Failure(limit or text, _place_of(error.traceback()), is_fatal=limit is not None)
        except monty.MontyCrashedError as error:
            return Failure(_limits()[_TOO_LONG] if error.timed_out else str(error), is_fatal=True)
        except monty.MontyError as error:
            return Failure(str(error), is_fatal=True)
        return None

    async def dump(self) -> bytes | None:
        """None if the interpreter has died."""
        with suppress(monty.MontyError):
            return await self._session.dump()
        return None

    async def close(self) -> None:
        """Code that is still computing ends at once."""
        if self._process:
            with suppress(psutil.Error):
                self._process.kill()
        await self._opened.aclose()
        if self._process:
            with suppress(psutil.Error):  # the library leaves a worker that was killed as a zombie
                await asyncio.to_thread(self._process.wait, 1)


def _limits() -> dict[str, str]:
    """By how the interpreter's own error begins."""
    return {
        _TOO_LONG: f"the code computed for over {MOST_COMPUTING_S} s. Look for an endless loop.",
        "MemoryError": f"the code needed over {MOST_MEMORY >> 20} MB. Work on less at a time.",
    }


async def _answer(paused: Paused, host: Host) -> Awaitable[monty.AsyncSnapshot]:
    try:
        if paused.is_os_function:
            return await host.system_call(paused)
        match paused.function_name, paused.args:
            case "_call", (str(name), tuple(args), dict(keywords)):
                return paused.resume({"return_value": await host.call(name, args, keywords)})
        raise Raised(NameError(f"name {paused.function_name!r} is not defined"))
    except Raised as raised:
        return paused.resume({"exception": raised.error})


def _place_of(frames: list[monty.Frame]) -> str:
    frame = next((each for each in reversed(frames) if each.filename != _OUR_SOURCE), None)
    return (
        f"line {frame.line}, `{(frame.source_line or '').strip().partition(chr(10))[0][:160]}`"
        if frame
        else ""
    )
