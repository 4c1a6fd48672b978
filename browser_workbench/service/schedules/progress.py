"""How a schedule's progress moves on. Each function is pure, and is applied in one transaction."""

from typing import Any

from ...protocol.events import Payload
from ...protocol.events.schedule import (
    ScheduleClockSetBack,
    SchedulePaused,
    ScheduleRemoved,
    ScheduleResumed,
    ScheduleRunBegan,
    ScheduleRunEnded,
    ScheduleSkipped,
    SkipReason,
)
from ...protocol.schedules import Progress
from ...protocol.timing import Timing
from ...store.schedules import Change, StoredSchedule
from ...store.sessions import new_session_id
from ...util.text import one_line
from ...views.wording import counted, dollars

ON_TIME_MS = 60_000
_HOUR_MS = 3_600_000
_SMALL_GAP_MS = 3 * _HOUR_MS
"""As for cron, a clock that goes back by less repeats nothing, not even a time that was only missed."""
_MOST_STRETCHES = 20


def spent_today(progress: Progress, now: int) -> float:
    return sum(_recent_spending(progress, now).values())


def _recent_spending(progress: Progress, now: int) -> dict[int, float]:
    return {hour: cost for hour, cost in progress.spending.items() if abs(now // _HOUR_MS - hour) < 24}


class Draft:
    """A schedule's next progress, and the events that lead to it."""

    def __init__(self, stored: StoredSchedule, now: int) -> None:
        self.stored, self.progress, self.now = stored, stored.progress, now
        self.timing: Timing = stored.definition.proposal.timing
        self.events: list[Payload] = []

    def change(self) -> Change | None:
        return (
            Change(self.progress, self.events)
            if self.events or self.progress != self.stored.progress
            else None
        )

    def look(self, *, is_busy: bool) -> "Draft":
        """Claims the latest due time for a run, unless one is under way."""
        if self.progress.paused:
            return self
        if not (first := self._first_open()):
            upcoming = self._upcoming()
            if upcoming < self.progress.next_due_ms:
                self.record(ScheduleClockSetBack(next_due_ms=upcoming))
            self.set(next_due_ms=upcoming)
            return self
        last, is_late = self.timing.latest(self.now), self.now - first > ON_TIME_MS
        if is_busy and is_late:  # the machine slept during the run, and these are made up when it has ended
            return self
        if is_busy:
            self._skip("overlap", first, last)
        else:
            if first < last:
                self._skip("missed", first, self.timing.latest(last - 1))
            self.begin(last, is_made_up=is_late or first < last)
        self._serve(last, follows_on=first == last)
        self.set(next_due_ms=self._upcoming())
        return self

    def begin(self, due_ms: int | None, *, is_made_up: bool = False) -> "Draft":
        number = self.progress.runs + 1
        run = ScheduleRunBegan(
            number=number, session_id=new_session_id(), due_ms=due_ms, is_made_up=is_made_up
        )
        self.record(run)
        self.set(runs=number, running=run)
        return self

    def end(self, ended: ScheduleRunEnded, result: str | None, *, pause_because: str = "") -> "Draft":
        """An interrupted or a cancelled run says nothing of whether the work can succeed."""
        if not self.progress.running or self.progress.running.number != ended.number:
            return self
        self.record(ended)
        self._count(ended.outcome, 1)
        failures = {"failed": self.progress.failures + 1, "done": 0, "unverified": 0}
        spending, hour = _recent_spending(self.progress, self.now), self.now // _HOUR_MS
        if ended.cost:
            spending[hour] = spending.get(hour, 0) + ended.cost
        self.set(
            running=None,
            last_outcome=ended.outcome,
            last_result=self.progress.last_result if result is None else result,
            failures=failures.get(ended.outcome, self.progress.failures),
            spending=spending,
        )
        if reason := pause_because or self._reason_to_pause(ended):
            self.pause(reason)
        return self

    def pause(self, reason: str = "") -> "Draft":
        if not self.progress.paused:
            self.catch_up()
            self.record(paused := SchedulePaused(reason=reason))
            self.set(paused=paused)
        return self

    def resume(self) -> "Draft":
        """Nothing is made up. The user has seen why it paused, so failures and spending start afresh."""
        if self.progress.paused:
            self.catch_up()
            self.record(ScheduleResumed())
            self.set(paused=None, failures=0, spending={})
        return self

    def remove(self) -> "Draft":
        self.catch_up()
        self.record(ScheduleRemoved())
        return self

    def catch_up(self) -> "Draft":
        """Accounts for the due times that have passed, without running any."""
        if first := self._first_open():
            last = self.timing.latest(self.now)
            self._skip("paused" if self.progress.paused else "missed", first, last)
            self._serve(last, follows_on=False)
        self.set(next_due_ms=self._upcoming())
        return self

    def record(self, payload: Payload) -> None:
        self.events += [self.progress.overlap, payload] if self.progress.overlap else [payload]
        self.set(overlap=None)

    def set(self, **changes: Any) -> None:
        self.progress = self.progress.model_copy(update=changes)

    def _reason_to_pause(self, ended: ScheduleRunEnded) -> str:
        definition, spent = self.stored.definition, spent_today(self.progress, self.now)
        if spent >= definition.max_daily_cost:
            return (
                f"It spent {dollars(spent)} within 24 hours, and its limit (--max-daily-cost) "
                f"is {dollars(definition.max_daily_cost)}."
            )
        if ended.outcome == "failed" and self.progress.failures >= definition.proposal.pause_after:
            return f"{counted(self.progress.failures, 'run')} in a row failed. The last: {one_line(ended.text, 500)}"
        return ""

    def _first_open(self) -> int | None:
        """The first due time that has come and has not had its turn."""
        passed = max((end for start, end in self.progress.served if start <= self.now), default=None)
        first = max(self.progress.next_due_ms, self.timing.after(passed) if passed is not None else 0)
        return first if first <= self.now else None

    def _upcoming(self) -> int:
        due = self.timing.after(self.now)
        for start, end in self.progress.served:
            if start <= due <= end:
                due = self.timing.after(end)
        return due

    def _serve(self, due: int, *, follows_on: bool) -> None:
        """Missed times stay open: if the clock was ahead by mistake, they are still to come."""
        stretches = sorted([*self.progress.served, (due, due)])
        place = stretches.index((due, due))
        if place:
            start, end = stretches[place - 1]
            if due - end <= _SMALL_GAP_MS or (follows_on and self.timing.after(end) == due):
                stretches[place - 1 : place + 1] = [(start, max(end, due))]
        if len(stretches) > _MOST_STRETCHES:
            place = min(
                range(1, len(stretches)), key=lambda each: stretches[each][0] - stretches[each - 1][1]
            )
            stretches[place - 1 : place + 1] = [(stretches[place - 1][0], stretches[place][1])]
        self.set(served=tuple(stretches))

    def _skip(self, reason: SkipReason, first: int, last: int) -> None:
        skipped = ScheduleSkipped(
            reason=reason, first_ms=first, last_ms=last, count=self.timing.count(first, last)
        )
        self._count(reason, skipped.count)
        if reason != "overlap":
            self.record(skipped)
        elif earlier := self.progress.overlap:
            self.set(
                overlap=earlier.model_copy(update={"last_ms": last, "count": earlier.count + skipped.count})
            )
        else:
            self.set(overlap=skipped)

    def _count(self, outcome: str, count: int) -> None:
        self.set(totals=self.progress.totals | {outcome: self.progress.totals.get(outcome, 0) + count})
