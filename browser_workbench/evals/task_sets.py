"""Task sets: reading one, starting it as a batch, and judging its answers."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from ..batch.batches import start_batch
from ..batch.jobs import Job, Jobs
from ..batch.plan import Plan
from ..batch.planning import Draft
from ..batch.tables import Table, column_key, read_table
from ..batch.tables.table import MAX_ROWS
from ..models.keys import check_choice
from ..protocol.rows import Row, RowOutcome
from ..protocol.tasks import Caller, EvaluationTask
from ..session.runtime import Runtime
from ..session.session import Session
from ..util.errors import UsageError
from ..util.text import quoted
from .miniwob import MiniWobJobs, miniwob_tasks

MATCHES = ("contains", "exact", "regex")
_COLUMNS = ("task", "expected", "match", "url")
_IN_A_WORD = r"[^\W_\u0590-\u06ff\u0e00-\u0eff\u2e80-\ud7af]"
"""Hebrew, Arabic, Thai, Chinese, Japanese and Korean join words to their neighbours."""
_NO_CENTS = re.compile(r"(?<=\d)\.00(?!\.?\d)")
MINIWOB = "miniwob"


def read_tasks(
    file: Path, folder: Path, sheet: str | None, encoding: str | None, tell: Callable[[str], None]
) -> list[dict[str, str]]:
    """Any faulty row is refused: leaving it out would change the score."""
    table = read_table(file, _COLUMNS[:2], _COLUMNS[2:], folder=folder, sheet=sheet, encoding=encoding)
    for note in table.notes:
        tell(note)
    tasks = []
    for row in table.rows:
        by_key = {column_key(name): value for name, value in row.cells.items()}
        task = {name: by_key.get(name, "") for name in _COLUMNS}
        task["match"] = column_key(task["match"]).rstrip(".") or MATCHES[0]
        if fault := row.outcome.error if row.outcome else _fault(row.number, task):
            raise UsageError(f"{file}: {fault}")
        tasks.append(task)
    return tasks


def _fault(number: int, task: dict[str, str]) -> str | None:
    if not (task["task"] and task["expected"]):
        return f"row {number} needs both a task and its expected answer. Fill them in."
    if task["match"] not in MATCHES:
        return f"row {number} has the match {quoted(task['match'])}. Use one of {', '.join(MATCHES)}."
    try:
        re.compile(task["expected"] if task["match"] == "regex" else "")
    except re.error as error:
        return f"row {number} is not a regular expression ({error}). Mend it, or change its match."
    return None


def is_right(answer: str, expected: str, match: str) -> bool:
    if match == "regex":
        return re.search(expected, answer) is not None
    answer, expected = _plain(answer), _plain(expected)
    if match == "exact":
        return answer.rstrip(".") == expected.rstrip(".")
    # 42 is not in 142, -42, 4.42 or 42.5, and `no` is not in `not`.
    before = rf"(?<!{_IN_A_WORD})(?<!\d[.,])" if re.match(f"-?{_IN_A_WORD}", expected) else ""
    before += r"(?<!(?<![\w%€])-)(?<!(?<!\w)-[$€£])" if expected[0].isdigit() else ""
    after = rf"(?!{_IN_A_WORD}|[.,]\d)" if re.search(f"{_IN_A_WORD}$", expected) else ""
    return re.search(before + re.escape(expected) + after, answer) is not None


def _plain(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).replace("\u2212", "-").casefold().split())
    return _NO_CENTS.sub("", text)


class AnswerJobs(Jobs):
    def job(self, row: Row) -> Job:
        start = f"Start at {row.cells['url']}\n\n" if row.cells["url"] else ""
        return Job(task=start + row.cells["task"], options={"model": row.cells["model"]})

    def judged(self, row: Row, outcome: RowOutcome) -> RowOutcome:
        if outcome.state != "done" or is_right(outcome.result, row.cells["expected"], row.cells["match"]):
            return outcome
        return outcome.model_copy(update={"state": "failed", "error": "Not the expected answer."})


def load_tasks(
    source: str,
    only: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    tell: Callable[[str], None] = lambda _: None,
    folder: Path = Path(),
) -> list[dict[str, str]]:
    """`tell` hears how the file was read."""
    tasks = miniwob_tasks() if source == MINIWOB else read_tasks(Path(source), folder, sheet, encoding, tell)
    for pattern in only:
        if not any(fnmatch(task["task"], pattern) for task in tasks):
            raise UsageError(f"No task matches {quoted(pattern)}. --dry-run without --only lists them.")
    return [task for task in tasks if any(fnmatch(task["task"], each) for each in only or ["*"])]


def tasks_of(spec: EvaluationTask, tell: Callable[[str], None]) -> list[dict[str, str]]:
    return load_tasks(spec.source, spec.only, spec.sheet, spec.encoding, tell, spec.caller.environment.folder)


def jobs_for(plan: Plan) -> Jobs:
    return {"miniwob": MiniWobJobs, "answers": AnswerJobs, None: Jobs}[plan.judge](plan)


async def run_evaluation(runtime: Runtime, spec: EvaluationTask, tell: Callable[[str], None]) -> Session:
    changes = dict(spec.settings, cluster=spec.cluster)
    return await start_evaluation(
        runtime, spec.source, tasks_of(spec, tell), spec.models, spec.repeat, spec.caller, **changes
    )


async def start_evaluation(
    runtime: Runtime,
    source: str,
    tasks: Sequence[dict[str, str]],
    models: Sequence[str],
    repeats: int,
    caller: Caller,
    **changes: Any,
) -> Session:
    """`changes` are to fields of the plan."""
    plan = Plan(judge="miniwob" if source == MINIWOB else "answers").changed(**changes)
    if plan.cluster and source == MINIWOB:
        raise UsageError("MiniWoB++ is served to this machine alone. Leave out --engine temporal.")
    chosen = [
        await runtime.options(caller.with_options(caller.options | {"model": name}))
        for name in dict.fromkeys(models) or [None]
    ]
    for options in chosen:
        if not (plan.cluster and options.model):  # workers hold their own keys
            check_choice(options, caller.environment)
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
    return await start_batch(
        runtime, Draft(title, plan.changed(columns=table.columns), table), caller, jobs_for
    )
