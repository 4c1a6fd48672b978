"""Task files with expected answers."""

import re
import unicodedata
from pathlib import Path

from ...protocol.errors import UsageError
from ...protocol.rows import Row, RowOutcome
from ...protocol.text import quoted
from ..jobs import Job, Jobs
from ..tables import column_key, read_table

MATCHES = ("contains", "exact", "regex")
_COLUMNS = ("task", "expected", "match", "url")


def read_tasks(file: Path, sheet: str | None = None, encoding: str | None = None) -> list[dict[str, str]]:
    """Any faulty row is refused: leaving it out would change the score."""
    table = read_table(file, _COLUMNS[:2], _COLUMNS[2:], sheet=sheet, encoding=encoding)
    tasks = []
    for number, cells in enumerate(table.rows, 1):
        by_key = {column_key(name): value for name, value in cells.items()}
        task = {name: by_key.get(name, "") for name in _COLUMNS}
        task["match"] = column_key(task["match"]).rstrip(".") or MATCHES[0]
        if fault := table.faults.get(number) or _fault(number, task):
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
    # 42 is not in 142, 4.42 or 42.5, and `no` is not in `not`. Scripts without spaces have no word edges.
    before = r"(?<![a-z0-9])(?<!\d[.,])" if re.match(r"[a-z0-9]", expected) else ""
    after = r"(?![a-z0-9]|[.,]\d)" if re.search(r"[a-z0-9]$", expected) else ""
    return re.search(before + re.escape(expected) + after, answer) is not None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


class AnswerJobs(Jobs):
    def job(self, row: Row) -> Job:
        start = f"Start at {row.cells['url']}\n\n" if row.cells["url"] else ""
        return Job(task=start + row.cells["task"], options={"model": row.cells["model"]})

    def judged(self, row: Row, outcome: RowOutcome) -> RowOutcome:
        if outcome.state != "done" or is_right(outcome.result, row.cells["expected"], row.cells["match"]):
            return outcome
        return outcome.model_copy(update={"state": "failed", "error": "Not the expected answer."})
