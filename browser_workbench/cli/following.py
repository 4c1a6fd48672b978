"""Watching a run from the command line until it ends."""

import asyncio
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, aclosing, suppress

import typer

from ..protocol.events.session import Ending, SessionCancelled, SessionFailed, SessionStarted
from ..session.run import Run
from ..session.runtime import Runtime
from ..store.folder import default_state_folder
from ..util.text import printable
from ..views.progress import SAID, Progress
from ..views.summary import SUMMARISED, summarise
from .asking import TerminalAsker, has_a_person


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
