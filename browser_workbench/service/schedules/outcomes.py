"""What came of a scheduled run, as its own log tells it."""

from dataclasses import dataclass

from ...policy import passwords
from ...protocol.events.schedule import RunOutcome, ScheduleRunBegan, ScheduleRunEnded
from ...protocol.events.session import Ending, SessionFailed, SessionRedacted
from ...protocol.schedules import Definition
from ...store import Store
from ...util.errors import UsageError
from ...util.passwords import as_word, placeholder, replaced
from ...util.redaction import redact
from ...util.text import shortened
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
    typed_passwords: tuple[str, ...] = ()
    """The names of those that were taken out of its log."""

    @property
    def result(self) -> str | None:
        if not self.summary or self.summary.result is None:
            return None
        return shortened(redact(self.summary.result), _LONGEST_RESULT)


async def outcome_of(store: Store, run: ScheduleRunBegan, fault: SessionFailed | None = None) -> Finished:
    """By its first ending, since the user may have resumed it. `fault` is what kept it from having one."""
    events = await store.events.read(run.session_id, types=(*SUMMARISED, SessionRedacted))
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
    typed = (event.payload.secret for event in events if isinstance(event.payload, SessionRedacted))
    return Finished(ended, summary, tuple(typed))


def _cost_of(summary: Summary) -> float:
    usage = summary.usage
    if usage.cost is not None:
        return usage.cost
    return (usage.input_tokens + usage.output_tokens) * UNPRICED_DOLLARS_A_TOKEN


def without_typed_passwords(definition: Definition, finished: Finished) -> tuple[Definition | None, str]:
    """A word of the task may show itself to be a password only when it is typed. Also says why to pause."""
    work, found = definition.proposal.work, ""
    for password in filter(None, map(passwords.named, finished.typed_passwords)):
        mask = password.placeholder
        task = work.task and replaced(work.task, as_word(work.task, password.value), mask)
        values = {name: mask if each == password.value else each for name, each in work.values.items()}
        if (task, values) != (work.task, work.values):
            work, found = work.model_copy(update={"task": task, "values": values}), password.name
    if not found:
        return None, ""
    proposal = definition.proposal.model_copy(update={"work": work})
    return definition.model_copy(update={"proposal": proposal}), (
        f"It held a password, which has been replaced by {placeholder(found)}. "
        f"Store that with `browser secrets set {found} --domain DOMAIN`."
    )
