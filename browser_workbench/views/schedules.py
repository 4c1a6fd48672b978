"""Schedules, their timing and their due times, in plain words."""

from collections.abc import Iterable, Iterator

from ..protocol.events import Event, Payload
from ..protocol.events.schedule import (
    ScheduleAdded,
    ScheduleClockSetBack,
    SchedulePaused,
    ScheduleRemoved,
    ScheduleResumed,
    ScheduleRunBegan,
    ScheduleRunEnded,
    ScheduleSkipped,
)
from ..protocol.options import RunOptions
from ..protocol.schedules import DueTime, Schedule, Work
from ..protocol.timing import UNITS, Timing
from ..util.text import one_line
from .wording import counted, dollars

SKIPPED = {
    "missed": "missed while the service was stopped or the machine slept",
    "overlap": "skipped, since a run was under way",
    "paused": "skipped while paused",
}


def timing_words(timing: Timing) -> str:
    """Such as `at 09:00 on Monday (Europe/Berlin)`."""
    if timing.seconds:
        return _every(timing.seconds, ("hour", "minute", "second"))
    if timing.days:
        first = timing.first_day if timing.start_ms else None
        day = f" on {first:%A}" if first and timing.days % 7 == 0 else ""
        at = f" at {moment:%H:%M}" if (moment := timing.at or first) is not None else ""
        unit = "week" if timing.days % 7 == 0 else "day"
        return f"{_every(timing.days * UNITS['day'], (unit,))}{day}{at} ({timing.timezone})"
    from cronsim.explain import explain

    each = (words[0].lower() + words[1:] for words in map(explain, timing.cron))
    return f"{', and '.join(each)} ({timing.timezone})"


def _every(seconds: int, units: tuple[str, ...]) -> str:
    parts = []
    for unit in units:
        count, seconds = divmod(seconds, UNITS[unit])
        parts += [counted(count, unit)] if count else []
    return f"every {' '.join(parts).removeprefix('1 ') if len(parts) == 1 else ' '.join(parts)}"


def time_words(timing: Timing, ms: int) -> str:
    """In the schedule's zone, with seconds where they matter."""
    return timing.local(ms).strftime("%a %Y-%m-%d %H:%M" + (":%S" if timing.seconds % 60 else ""))


def work_words(work: Work) -> str:
    values = [f"{name}={one_line(value)}" for name, value in work.values.items()]
    what = ", ".join([f"Routine {work.routine}", *values]) if work.routine else work.task or ""
    return f"{work.rows.name}: {what}" if work.rows else what


def entry_title(name: str, work: Work) -> str:
    return f"Schedule {name}: {work_words(work)}"


def schedule_facts(schedule: Schedule) -> list[tuple[str, str]]:
    """Labels, each with its text."""
    timing, options, work = schedule.timing, schedule.options, schedule.work
    profile = f", profile {options['profile']}" if options.get("profile") else ""
    run_limit = min(options.get("max_cost", RunOptions().max_cost), schedule.max_daily_cost)
    cost = (
        f"at most {dollars(run_limit)} a {'row' if work.rows else 'run'} and {dollars(schedule.max_daily_cost)} "
        f"in 24 hours, of which {dollars(schedule.spent_today)} is spent"
    )
    uses_model = work.task or work.heal
    facts = {
        "Paused": schedule.paused_because,
        "Does": work_words(work),
        "When": timing_words(timing),
        "Next": ", ".join(time_words(timing, each) for each in schedule.next_due_ms)
        + (f" ({timing.timezone})" if timing.seconds and schedule.next_due_ms else ""),
        "Browser": f"{options['browser']}{profile}",
        "Model": options.get("model") if uses_model else "",
        "Cost": cost if uses_model else "",
        "Granted": ", ".join(each.words for each in schedule.grants) or "nothing",
        "Notify": str(schedule.watch) + ", which holds now" * schedule.watch_status.holds,
        "Problem": schedule.watch_status.problem,
        "Pauses": f"after {counted(schedule.pause_after, 'failure')} in a row",
        "History": f"{schedule.session_id}, with the last {counted(schedule.keep, 'run')}",
        "So far": ", ".join(f"{count:,} {outcome}" for outcome, count in schedule.totals.items()),
    }
    return [(label, text) for label, text in facts.items() if text]


def difference_lines(schedule: Schedule) -> list[str]:
    """The latest change that its watch saw, under a heading."""
    status = schedule.watch_status
    if status.difference_ms is None:
        return []
    lines = (f"  {one_line(line, 400)}" for line in status.difference.splitlines())
    return [f"Last change, {time_words(schedule.timing, status.difference_ms)}:", *lines]


def due_times(events: Iterable[Event]) -> list[DueTime]:
    found: list[DueTime] = []
    places: dict[int, int] = {}
    for event in events:
        match event.payload:
            case ScheduleSkipped(reason=reason, first_ms=first, last_ms=last, count=count):
                found.append(DueTime(outcome=reason, due_ms=first, last_due_ms=last, count=count))
            case ScheduleRunBegan() as run:
                places[run.number] = len(found)
                found.append(
                    DueTime(outcome="running", last_due_ms=run.due_ms, began_ms=event.ts_ms, **dict(run))
                )
            case ScheduleRunEnded() as ended if ended.number in places:
                found[places[ended.number]] = found[places[ended.number]].model_copy(update=dict(ended))
    return found


def due_time_lines(timing: Timing, entries: Iterable[DueTime]) -> Iterator[str]:
    for each in entries:
        when = time_words(timing, each.due_ms or each.began_ms or 0)
        if each.outcome in SKIPPED:
            yield f"{when}  {counted(each.count, 'due time')} {SKIPPED[each.outcome]}"
        else:
            how = "(made up) " if each.is_made_up else "(by hand) " if each.due_ms is None else ""
            yield f"{when}  {each.outcome:11} {each.session_id or '':12}  {how}{one_line(each.text, 160)}".rstrip()


def schedule_line(payload: Payload) -> str | None:
    """For an event of a schedule's entry."""
    match payload:
        case ScheduleAdded(timing=timing, grants=grants):
            return one_line(
                f"Runs {timing}" + (f", and is granted {', '.join(grants)}" if grants else ""), 1000
            )
        case ScheduleRunBegan(is_made_up=True, number=number):
            return f"Run {number} makes up for a missed time"
        case ScheduleRunEnded(number=number, session_id=session_id, outcome=outcome, text=text):
            said = f": {one_line(text, 300)}" if text else ""
            return f"Run {number} {outcome}" + (f" ({one_line(session_id)})" if session_id else "") + said
        case ScheduleSkipped(reason=reason, count=count):
            return f"{counted(count, 'due time')} {SKIPPED[reason]}"
        case ScheduleClockSetBack():
            return "The clock was set back"
        case SchedulePaused(reason=reason):
            return f"Paused itself. {one_line(reason, 1000)}" if reason else "Paused"
        case ScheduleResumed():
            return "Resumed"
        case ScheduleRemoved():
            return "Removed"
    return None
