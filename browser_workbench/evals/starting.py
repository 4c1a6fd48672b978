"""From a task set and some models to a batch."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ..batch.batches import start_batch
from ..batch.plan import Plan
from ..batch.planning import Draft
from ..batch.tables import Table
from ..batch.tables.table import MAX_ROWS
from ..models.providers import check_choice
from ..protocol.rows import Row
from ..session.run import Run
from ..session.runtime import Given, Runtime
from ..util.errors import UsageError
from ..util.text import quoted
from .answers import read_tasks
from .miniwob import miniwob_tasks

MINIWOB = "miniwob"


def load_tasks(
    source: str,
    only: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    tell: Callable[[str], None] = lambda _: None,
) -> list[dict[str, str]]:
    """`tell` hears how the file was read."""
    tasks = miniwob_tasks() if source == MINIWOB else read_tasks(Path(source), sheet, encoding, tell)
    for pattern in only:
        if not any(fnmatch(task["task"], pattern) for task in tasks):
            raise UsageError(f"No task matches {quoted(pattern)}. --dry-run without --only lists them.")
    return [task for task in tasks if any(fnmatch(task["task"], each) for each in only or ["*"])]


async def start_evaluation(
    runtime: Runtime,
    source: str,
    tasks: Sequence[dict[str, str]],
    models: Sequence[str],
    repeats: int,
    given: Given,
    **changes: Any,
) -> Run:
    """`changes` are to fields of the plan."""
    plan = Plan(judge="miniwob" if source == MINIWOB else "answers").changed(**changes)
    if plan.cluster and source == MINIWOB:
        raise UsageError("MiniWoB++ is served to this machine alone. Leave out --engine temporal.")
    chosen = [await runtime.options({**given, "model": name}) for name in dict.fromkeys(models) or [None]]
    for options in chosen:
        if not (plan.cluster and options.model):  # workers hold their own keys
            check_choice(options)
    names = [str(options.model) for options in chosen]
    if len(tasks) * len(names) * repeats > MAX_ROWS:
        raise UsageError(f"That is over {MAX_ROWS:,} runs. Lower --repeat.")
    # Models take turns, so that an evaluation cut short has still compared them on the same tasks.
    rows = [
        task | {"repeat": str(repeat), "model": name}
        for repeat in range(1, repeats + 1)
        for task in tasks
        for name in names
    ]
    table = Table(tuple(rows[0]), [Row(number, cells) for number, cells in enumerate(rows, 1)])
    title = f"Evaluate {', '.join(names)} on {Path(source).name}"
    return await start_batch(runtime, Draft(title, plan.changed(columns=table.columns), table), given)
