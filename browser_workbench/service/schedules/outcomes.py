"""What came of a scheduled run, as its own log tells it."""

from dataclasses import dataclass

from ...protocol.events.schedule import RunOutcome, ScheduleRunBegan, ScheduleRunEnded
from ...protocol.events.session import Ending, SessionFailed
from ...protocol.schedules import Definition
from ...store import Store
from ...store.schedules import StoredSchedule
from ...util.errors import UsageError
from ...util.passwords import PLACEHOLDER, placeholder
from ...util.redaction import redact
from ...util.text import shortened
from ...views.schedules import entry_title
from ...views.summary import SUMMARISED, Summary, summarise

UNPRICED_DOLLARS_A_TOKEN = 1 / 1_000_000
"""So that a model with no price cannot run without end either."""
_LONGEST_TEXT = 500
_LONGEST_RESULT = 20_000
_NEVER_BEGAN = SessionFailed(error="The service died before this run began.", reason="interrupted")


class NeedsTheUser(UsageError):
    """No later run could begin either, so the schedule pauses at once."""


@dataclass(frozen=True, slots=True)
class Finished:
    ended: ScheduleRunEnded
    summary: Summary | None = None
    """None if no session began."""

    @property
    def result(self) -> str | None:
        if not self.summary or self.summary.result is None:
            return None
        return shortened(redact(self.summary.result), _LONGEST_RESULT)


async def outcome_of(store: Store, run: ScheduleRunBegan, fault: SessionFailed | None = None) -> Finished:
    """By its first ending, since the user may have resumed it. `fault` is what kept it from having one."""
    events = await store.events.read(run.session_id, types=SUMMARISED)
    end = next((n for n, event in enumerate(events) if isinstance(event.payload, Ending)), None)
    summary = summarise(run.session_id, events if end is None else events[: end + 1]) if events else None
    ending = fault or _NEVER_BEGAN if end is None else events[end].payload
    outcome: RunOutcome
    if isinstance(ending, SessionFailed):
        outcome, text = "interrupted" if ending.reason == "interrupted" else "failed", ending.error
    else:
        assert summary and summary.status in ("done", "unverified", "cancelled")
        outcome, text = summary.status, summary.error or summary.result or ""
    ended = ScheduleRunEnded(
        number=run.number,
        session_id=run.session_id if summary else None,
        outcome=outcome,
        text=shortened(redact(text), _LONGEST_TEXT),
        cost=_cost_of(summary) if summary else 0,
    )
    return Finished(ended, summary)


def _cost_of(summary: Summary) -> float:
    usage = summary.usage
    if usage.cost is not None:
        return usage.cost
    return (usage.input_tokens + usage.output_tokens) * UNPRICED_DOLLARS_A_TOKEN


def without_typed_passwords(stored: StoredSchedule) -> tuple[Definition | None, str]:
    """A word may show itself to be a password only when a run types it. Also says why to pause.

    The log has been rewritten by then, so the entry's title says what the work should now be, in any process.
    """
    proposal = stored.definition.proposal
    work, title = proposal.work, entry_title(proposal.name, proposal.work)
    names = [name for name in PLACEHOLDER.findall(stored.title) if placeholder(name) not in title]
    if not names:
        return None, ""
    if work.task:
        before_task = entry_title(proposal.name, work.model_copy(update={"task": ""}))
        work = work.model_copy(update={"task": stored.title.split(": ", before_task.count(": "))[-1]})
    masked = {
        key: mask
        for key in work.values
        for mask in map(placeholder, names)
        if f", {key}={mask}" in stored.title
    }
    work = work.model_copy(update={"values": work.values | masked})
    if work == proposal.work:
        return None, ""
    cleaned = stored.definition.model_copy(update={"proposal": proposal.model_copy(update={"work": work})})
    return cleaned, (
        f"It held a password, which has been replaced by {placeholder(names[0])}. "
        f"Store that with `browser secrets set {names[0]} --domain DOMAIN`."
    )
