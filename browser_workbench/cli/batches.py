"""Showing a batch on the command line: before it runs, while it does, and after."""

import asyncio
import json
import sys
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from itertools import islice
from typing import cast

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from ..batch.jobs import Jobs
from ..batch.planning import Draft
from ..batch.status import MAX_PROBLEMS, BatchStatus, batch_status
from ..evals.scores import Score
from ..protocol.events.fanout import BatchPlanned, BatchProgress, BatchStopping
from ..protocol.events.model import ModelWarning
from ..protocol.events.session import SessionCancelled, SessionFailed, SessionStarted
from ..session.run import Run
from ..session.runtime import Runtime
from ..store import Store
from ..store.database import StoreError
from ..util.background import in_background
from ..util.errors import WorkbenchError
from ..util.text import one_line, printable, quoted
from ..views.plain import plain_line
from .following import exit_status, on_interrupt, open_runtime

_LOOK_EVERY_S = 0.5
_LINE_EVERY_S = 10


@asynccontextmanager
async def runtime_for_rows() -> AsyncIterator[Runtime]:
    """Nobody is asked for approvals, since one question would hold up a run that is left alone."""
    async with open_runtime(asking=False) as runtime:
        runtime.browsers.thrifty = True
        yield runtime


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def warn_of_faults(draft: Draft) -> None:
    for note in draft.table.notes:
        say(note)
    faults = (row.outcome.error for row in draft.rows() if row.outcome)
    for fault in islice(faults, MAX_PROBLEMS):
        say(f"Will not run: {fault}")
    if more := sum(1 for _ in faults):
        say(f"Will not run: {more:,} more rows.")
    for name in draft.defaulted:
        say(f"No column is named {quoted(name)}, so every row will run with its default.")
    for name, numbers in draft.gaps().items():
        say(f"Will run with an empty {quoted(name)}: row {numbers}.")


def print_jobs(draft: Draft) -> None:
    jobs = Jobs(draft.plan)
    for row in draft.rows():
        if row.state == "pending":
            job = jobs.job(row)
            values = " ".join(
                f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in job.values.items()
            )
            print(f"{row.number}: {printable(job.task or values)}".replace("\n", "\n   "))


def on_two_interrupts(wind_down: Callable[[], object], run: Run) -> None:
    """The first lets what has begun finish, since a row that is cut off has an unknown outcome."""

    def first() -> None:
        say("Stopping once the rows that have begun are finished. Interrupt again to stop at once.")
        on_interrupt(run.cancel)
        wind_down()

    on_interrupt(first)


async def follow_batch(run: Run, *, as_json: bool) -> None:
    """Exits with the batch's status."""
    store, journal = run.context.store, run.context.journal
    on_two_interrupts(lambda: asyncio.ensure_future(journal.record(BatchStopping())), run)
    say(f"Batch {run.session_id}")
    console = Console(stderr=True)
    columns = (BarColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        showing = in_background("Showing progress", _show_progress(store, run.session_id, bar))
        try:
            ending = await run.wait()
        except StoreError as error:  # so not even the ending was recorded
            again = f"Once that folder has room, `browser batch resume {run.session_id}` goes on."
            raise StoreError(f"{error} {again}") from None
        finally:
            showing.cancel()
    if isinstance(ending, SessionFailed) and not await journal.read(types=(BatchPlanned,)):
        raise WorkbenchError(f"{ending.error} No row has run.")
    print_status(await batch_status(store, run.session_id), as_json=as_json)
    if isinstance(ending, SessionCancelled):
        say(f"Stopped. `browser batch resume {run.session_id}` goes on.")
    raise typer.Exit(exit_status(ending))


def time_left(first: BatchProgress, now: BatchProgress, seconds: float) -> str:
    if (finished := now.finished - first.finished) <= 0:
        return ""
    return f", {timedelta(seconds=round(seconds / finished * (now.total - now.finished)))} left"


async def _show_progress(store: Store, batch_id: str, bar: Progress) -> None:
    (start,) = await store.events.read(batch_id, types=(SessionStarted,), last=1)
    task, began, first = bar.add_task("", total=None), time.monotonic(), None
    said_at, warned = began, start.seq
    while True:
        for event in await store.events.read(batch_id, warned, types=(ModelWarning,)):
            warned = event.seq
            say(plain_line(event) or "")
        for event in await store.events.read(batch_id, start.seq, types=(BatchProgress,), last=1):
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
