"""Following a task from the command line until it ends, and answering what it asks."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, aclosing, suppress
from typing import cast

import typer

from ..protocol.events.permission import Answer, PermissionRequested, QuestionAsked
from ..protocol.events.session import Ending, SessionCancelled, SessionFailed, SessionStarted
from ..protocol.options.rules import KINDS, extent_of
from ..service.held import run_held
from ..session.approvals import Decision
from ..session.run import Run
from ..session.runtime import Given, Runtime
from ..store.folder import default_state_folder
from ..util.text import printable
from ..views.plain import SAID, Progress
from ..views.summary import SUMMARISED, summarise

_ANSWERS: dict[str, Answer] = {
    **dict.fromkeys(("y", "yes", "once"), "once"),
    **dict.fromkeys(("s", "session"), "session"),
    **dict.fromkeys(("a", "always"), "always"),
    **dict.fromkeys(("", "n", "no"), "no"),
}


def has_a_person() -> bool:
    """A job in the background would be stopped by reading its terminal."""
    try:
        return sys.platform != "win32" and sys.stderr.isatty() and os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


class TerminalAsker:
    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        """Held while a question is on the screen, so that progress does not write over it."""

    async def permission(self, session_id: str, request: PermissionRequested) -> Decision:
        wish = KINDS.get(request.kind, f"use the server {request.kind.removeprefix('mcp:')}")
        covered = extent_of(request.kind, request.subject)
        detail = "\n".join(f"  │ {line}" for line in request.detail.split("\n"))
        typed = await self._ask(
            f"\nThe agent asks to {wish}:\n{detail}\n"
            f"y: once   s: {covered} in this session   a: always   n, or a reason: no\nAllow? [y/s/a/N] "
        )
        answer = _ANSWERS.get(typed.lower())
        return Decision(answer) if answer else Decision("no", typed)

    async def question(self, session_id: str, question: QuestionAsked) -> str | None:
        choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
        listed = "".join(f"  {number}. {choice}\n" for number, choice in choices.items())
        typed = await self._ask(f"\nThe agent asks: {question.question}\n{listed}> ")
        return choices.get(typed, typed) or None

    async def _ask(self, text: str) -> str:
        import termios

        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        async with self.turn:
            termios.tcflush(0, termios.TCIFLUSH)  # keys typed ahead must not answer what was not yet seen
            print(printable(text), end="", file=sys.stderr, flush=True)
            loop.add_reader(0, ready.set)
            try:
                await ready.wait()
                return os.read(0, 4096).decode(errors="replace").strip()
            finally:
                loop.remove_reader(0)
                print(file=sys.stderr)


async def follow_held(runtime: Runtime, reference: str, task: str, given: Given, *, as_json: bool) -> None:
    async with run_held(runtime, reference, task, given) as run:
        await follow(runtime, cast(Run, run), as_json=as_json)


def open_runtime(*, asking: bool = True) -> AbstractAsyncContextManager[Runtime]:
    """On a terminal, the person at it is asked for approvals."""
    return Runtime.open(default_state_folder(), TerminalAsker() if asking and has_a_person() else None)


def on_interrupt(stop: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
        with suppress(NotImplementedError):  # Windows has only the handler above
            loop.add_signal_handler(number, stop)


def exit_status(ending: Ending) -> int:
    if isinstance(ending, SessionFailed):
        return 2 if ending.reason == "setup" else 1
    return 130 if isinstance(ending, SessionCancelled) else 0


async def follow(runtime: Runtime, run: Run, *, as_json: bool) -> None:
    """Progress goes to standard error and the result to standard output. Exits with the run's status."""
    on_interrupt(run.cancel)
    progress = asyncio.create_task(_print_progress(runtime, run.session_id))
    try:
        ending = await run.wait()
        await progress
    finally:
        progress.cancel()
    summary = summarise(run.session_id, await runtime.store.events.read(run.session_id, types=SUMMARISED))
    if as_json:
        print(summary.model_dump_json())
    elif summary.result:
        print(printable(summary.result))
    if summary.error:
        print(f"browser: {printable(summary.error)}", file=sys.stderr)
    elif isinstance(ending, SessionCancelled):
        print(f"Stopped. `browser resume {run.session_id}` goes on.", file=sys.stderr)
    sys.stdout.flush()
    raise typer.Exit(exit_status(ending))


async def _print_progress(runtime: Runtime, session_id: str) -> None:
    (start,) = await runtime.store.events.read(session_id, types=(SessionStarted,), last=1)
    progress = Progress(await runtime.store.events.read(session_id, before=start.seq, types=SAID))
    asker = runtime.approvals.asker
    screen = asker.turn if isinstance(asker, TerminalAsker) else asyncio.Lock()
    async with aclosing(runtime.store.events.subscribe(session_id, start.seq)) as batches:
        async for batch in batches:
            for event in batch:
                if isinstance(event.payload, Ending):
                    return
                if line := progress.line(event):
                    async with screen:
                        print(line, file=sys.stderr, flush=True)
