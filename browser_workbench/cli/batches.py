"""Showing a batch on the command line: before it runs, while it does, and after."""

import asyncio
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import cast

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from ..protocol.events.fanout import BatchPlanned, BatchProgress
from ..protocol.events.model import ModelWarning
from ..protocol.events.session import SessionCancelled, SessionFailed, SessionStarted
from ..protocol.rows import BatchStatus, Score
from ..service.client import Client, answering
from ..util.background import in_background
from ..util.errors import StoreError, WorkbenchError
from ..util.text import one_line, printable
from ..views.plain import plain_line
from .following import TerminalAsker, cancel_on_interrupt, exit_status, follow, on_interrupt
from .options import has_terminal

_LOOK_EVERY_S = 0.5
_LINE_EVERY_S = 10


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def on_two_interrupts(client: Client, session_id: str) -> None:
    """The first lets what has begun finish, since a row that is cut off has an unknown outcome."""

    def first() -> None:
        say("Stopping once the rows that have begun are finished. Interrupt again to stop at once.")
        cancel_on_interrupt(client, session_id)
        in_background("Winding a batch down", client.tasks.wind_down(session_id))

    on_interrupt(first)


async def follow_batch(client: Client, batch_id: str, *, as_json: bool, detach: bool = False) -> None:
    """Follows a batch that this command started, and that interrupts stop. With `detach`, only says its id."""
    if detach:
        await follow(client, batch_id, as_json=as_json, detach=True)
    on_two_interrupts(client, batch_id)
    await report_batch(client, batch_id, as_json=as_json)


async def report_batch(
    client: Client, batch_id: str, *, as_json: bool, asker: TerminalAsker | None = None
) -> None:
    """Exits with the batch's status."""
    say(f"Batch {batch_id}")
    console = Console(stderr=True)
    columns = (BarColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        screen = asker.turn if asker else asyncio.Lock()
        showing = in_background("Showing progress", _show_progress(client, batch_id, bar, screen))
        if asker:
            asker.make_room = partial(_put_away, bar, showing)
        try:
            with answering(client, batch_id, asker if has_terminal() else None):
                ending = await client.tasks.wait(batch_id)
        except StoreError as error:  # so not even the ending was recorded
            again = f"Once that folder has room, `browser batch resume {batch_id}` goes on."
            raise StoreError(f"{error} {again}") from None
        finally:
            showing.cancel()
    if isinstance(ending, SessionFailed) and not await client.history.read(batch_id, types=(BatchPlanned,)):
        raise WorkbenchError(f"{ending.error} No row has run.")
    print_status(await client.batches.status(batch_id), as_json=as_json)
    if isinstance(ending, SessionCancelled):
        say(f"Stopped. `browser batch resume {batch_id}` goes on.")
    raise typer.Exit(exit_status(ending))


@contextmanager
def _put_away(bar: Progress, showing: "asyncio.Task[None]") -> Iterator[None]:
    bar.stop()
    try:
        yield
    finally:
        if not showing.cancelling():
            bar.start()


def time_left(first: BatchProgress, now: BatchProgress, seconds: float) -> str:
    if (finished := now.finished - first.finished) <= 0:
        return ""
    return f", {timedelta(seconds=round(seconds / finished * (now.total - now.finished)))} left"


async def _show_progress(client: Client, batch_id: str, bar: Progress, screen: asyncio.Lock) -> None:
    (start,) = await client.history.read(batch_id, types=(SessionStarted,), last=1)
    task, began, first = bar.add_task("", total=None), time.monotonic(), None
    said_at, warned = began, start.seq
    while True:
        for event in await client.history.read(batch_id, warned, types=(ModelWarning,)):
            warned = event.seq
            async with screen:
                say(plain_line(event) or "")
        for event in await client.history.read(batch_id, start.seq, types=(BatchProgress,), last=1):
            now = cast(BatchProgress, event.payload)
            first = first or now
            words = now.words + time_left(first, now, time.monotonic() - began)
            bar.update(task, total=now.total, completed=now.finished, description=words)
            if bar.disable and time.monotonic() - said_at > _LINE_EVERY_S:
                say(words)
                said_at = time.monotonic()
        await asyncio.sleep(_LOOK_EVERY_S)


def print_status(status: BatchStatus, *, as_json: bool) -> None:
    if as_json:
        print(status.model_dump_json())
    else:
        if status.scores:
            _print_scores(status.scores)
        print(f"{status.status.capitalize()}: {status.rows.words}.")
        for problem in status.problems:
            if problem.status == "unknown" or not status.scores:
                session = f" (session {problem.session_id})" if problem.session_id else ""
                print(f"  Row {problem.row} {problem.status}{session}: {one_line(problem.error)}")
        print(f"Results: {printable(status.output)}")
    sys.stdout.flush()
    if status.error:
        told = "" if as_json else f"{status.rows.words}. "
        say(f"browser: {status.error.removeprefix(told)}")


def _print_scores(scores: Sequence[Score]) -> None:
    table = Table(
        "Model", "Passed", "95% range", "Steps", "Seconds", "Tokens", "Cost", box=None, pad_edge=False
    )
    table.columns[0].overflow = "fold"
    for each in scores:
        table.add_row(
            Text(printable(each.model)),
            f"{each.passed}/{each.tasks} {each.success:.0%}",
            "{:.0%}-{:.0%}".format(*each.success_range),
            f"{each.steps:.1f}",
            f"{each.seconds:.1f}",
            f"{each.tokens:,.0f}",
            "unknown" if each.cost is None else f"${each.cost:.4f}",
        )
    Console().print(table)
