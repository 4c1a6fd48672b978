"""Tasks that are live, or that ended unseen, in people's words."""

from collections import Counter
from collections.abc import Iterable

from ..protocol.activity import Activity
from .wording import ago, counted, headline

_STATES = {
    "waiting": "waiting for you",
    "paused": "paused",
    "interrupted": "interrupted",
    "running": "running",
    "finished": "finished",
}


def activity_counts(entries: Iterable[Activity]) -> list[str]:
    counts: Counter[str] = Counter(each.state for each in entries)
    return [f"{counts[state]} {words}" for state, words in _STATES.items() if counts[state]]


def activity_title(entry: Activity) -> str:
    """A schedule goes by its name."""
    task = entry.session.task
    return headline(task.partition(":")[0] if entry.session.kind == "schedule" else task)


def activity_note(entry: Activity, now_ms: int) -> str:
    when = ago(now_ms - entry.at_ms)
    if entry.runs:
        return counted(entry.runs, "run") + f", {entry.failed_runs:,} failed" * bool(entry.failed_runs)
    if entry.is_live:
        return "needs you" if entry.state == "waiting" else entry.state
    return f"{entry.session.shown_status if entry.state == 'finished' else entry.state} {when}"
