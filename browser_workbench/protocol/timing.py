"""When a schedule is due. Times are milliseconds since the epoch, and a timing reads them in its own zone."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from ..util.errors import UsageError
from ..util.text import one_line
from .base import Record

DAY_S = 86_400
UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY_S, "week": 7 * DAY_S}
_UNIT_NAMES = {
    name: unit
    for unit, names in {
        "second": "s sec secs second seconds",
        "minute": "m min mins minute minutes",
        "hour": "h hr hrs hour hours",
        "day": "d day days",
        "week": "w wk wks week weeks",
    }.items()
    for name in names.split()
}
_PART = r"(\d{1,12}(?:\.\d{1,6})?|\.\d{1,6})\s*([a-z]+)"
_LONGEST_S = 366 * DAY_S
_MOST_COUNTED = 20_000
_NEVER_MS = 250_000_000_000_000
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_CRON_FORM = "Write five fields, for minute, hour, day, month and weekday, as in '0 9 * * MON-FRI'."


class Timing(Record):
    """One of `seconds`, `days` and `cron` is set."""

    timezone: str
    seconds: int = 0
    """Of elapsed time, whatever the clocks do."""
    days: int = 0
    """Of the calendar, so the time of day stays across daylight saving."""
    at: time | None = None
    """With `days`. None is the time of day of the start."""
    weekday: int | None = None
    """With `days`, that of the first run. Monday is 0."""
    cron: tuple[str, ...] = ()
    """It is due whenever any of them is."""
    start_ms: int = 0
    """What `seconds` and `days` count from."""

    def started(self, now_ms: int) -> Self:
        return self.model_copy(update={"start_ms": now_ms // 1000 * 1000})

    def local(self, ms: int) -> datetime:
        return datetime.fromtimestamp(ms // 1000, ZoneInfo(self.timezone))

    def after(self, ms: int) -> int:
        """The first due time that is later than this."""
        if self.seconds:
            return ms + self.seconds * 1000 - (ms - self.start_ms) % (self.seconds * 1000)
        series = [self._cron_times(each, ms) for each in self.cron] or [self._day_times(ms)]
        return min(next((due for due in each if due > ms), _NEVER_MS) for each in series)

    def upcoming(self, first_ms: int, count: int) -> tuple[int, ...]:
        """So many due times, from one that is."""
        times = [first_ms]
        while len(times) < count:
            times.append(self.after(times[-1]))
        return tuple(times)

    def latest(self, ms: int) -> int:
        """The last due time up to and including this."""
        reach = 1000
        while (due := self.after(ms - reach)) > ms:
            reach *= 2
        while (later := self.after(due)) <= ms:
            due = later
        return due

    def count(self, first_ms: int, last_ms: int) -> int:
        """Of the due times from one to another. Past some thousands it is an estimate, which takes no time."""
        if self.seconds:
            return (last_ms - first_ms) // (self.seconds * 1000) + 1
        due, steps = first_ms, 0
        while due < last_ms and steps < _MOST_COUNTED:
            due, steps = self.after(due), steps + 1
        return 1 + (steps if due >= last_ms else round(steps * (last_ms - first_ms) / (due - first_ms)))

    @property
    def first_day(self) -> datetime:
        """With `days`, the wall-clock time that they count from."""
        start = self.local(self.start_ms).replace(tzinfo=None)
        if self.at is None:
            return start
        first = datetime.combine(start.date(), self.at)
        while first <= start or self.weekday not in (None, first.weekday()):
            first += timedelta(days=1)
        return first

    def _day_times(self, ms: int) -> Iterator[int]:
        first, step = self.first_day, timedelta(days=self.days)
        passed = (self.local(ms).replace(tzinfo=None) - first) // step
        return (self._instant(first + (passed + ahead) * step) for ahead in range(3))

    def _cron_times(self, expression: str, ms: int) -> Iterator[int]:
        from cronsim import CronSim

        now = self.local(ms)
        if len(CronSim(expression, now).hours) < 24:
            return map(self._instant, CronSim(expression, now.replace(tzinfo=None)))
        # What is due in every hour goes by real hours, which the library does for a hour field of `*`.
        minute, _, *rest = expression.split()
        return (int(each.timestamp()) * 1000 for each in CronSim(" ".join([minute, "*", *rest]), now))

    def _instant(self, wall: datetime) -> int:
        """A time that comes twice is the first, and one that the clocks skip is the moment after the gap."""
        zone = ZoneInfo(self.timezone)
        while wall.replace(tzinfo=zone).astimezone(UTC).astimezone(zone).replace(tzinfo=None) != wall:
            wall = wall.replace(second=0) + timedelta(minutes=1)
        return int(wall.replace(tzinfo=zone, fold=0).timestamp()) * 1000


def zone_named(written: str) -> str:
    """The zone's own name. A city is enough."""
    wanted, zones = written.strip().replace(" ", "_").lower(), sorted(available_timezones() - {"localtime"})
    if wanted in ("est", "mst", "hst"):
        raise UsageError(f"{written} has no daylight saving. Name a place, such as America/New_York.")
    found = [zone for zone in zones if zone.lower() == wanted] or [
        zone for zone in zones if zone.lower().endswith(f"/{wanted}") and not zone.startswith("Etc/")
    ]
    if not found:
        raise UsageError(
            f"{one_line(written, 60)!r} is not a time zone. Name a place, such as Europe/Berlin, or UTC."
        )
    return found[0]


def unit_named(written: str) -> str | None:
    return _UNIT_NAMES.get(written.lower())


def every(written: str, timezone: str) -> Timing:
    """From a duration such as `10m` or `1h30m`. Whole days and weeks are those of the calendar."""
    text = re.sub(r"\s+and\s+", " ", written.strip().lower())
    text = f"1 {text}" if len(text) > 2 and unit_named(text) else text
    parts = re.findall(_PART, text) if re.fullmatch(rf"(?:{_PART}\s*)+", text[:200]) else []
    if any(name in ("mo", "mon", "month", "months", "y", "year", "years") for _, name in parts) or (
        re.search(r"\dM\b", written)
    ):
        raise UsageError(
            "Months and years differ in length. Name the day, as in --at 'every month on the 1st at 9'. "
            "For minutes, write 10m."
        )
    units = [unit for _, name in parts if (unit := unit_named(name))]
    if not parts or len(set(units)) < len(parts):
        raise UsageError(
            f"{one_line(written, 60)!r} is not a duration. Write a number and a unit, as in 30s, 10m, 2h, 1d or 1w."
        )
    seconds = round(
        sum(float(amount) * UNITS[unit] for (amount, _), unit in zip(parts, units, strict=True)), 3
    )
    if seconds % 1 or not 1 <= seconds <= _LONGEST_S:
        raise UsageError(
            f"Cannot run every {one_line(written, 60)}. Give whole seconds, from 1 second to 366 days."
        )
    if {*units} <= {"day", "week"} and seconds % DAY_S == 0:
        return Timing(timezone=timezone, days=int(seconds // DAY_S))
    return Timing(timezone=timezone, seconds=int(seconds))


def cron(written: str, timezone: str) -> Timing:
    from cronsim import CronSim, CronSimError

    fields = _NICKNAMES.get(written.strip().lower(), written).upper().split()
    shown, expression = repr(one_line(written, 60)), " ".join(fields)
    if len(fields) != 5 or len(expression) > 500:
        raise UsageError(f"{shown} is not a cron expression. {_CRON_FORM}")
    try:
        next(CronSim(expression, datetime.now()))
    except CronSimError as error:
        raise UsageError(f"{shown} is not a cron expression: {str(error).lower()}. {_CRON_FORM}") from None
    except StopIteration:
        raise UsageError(f"{shown} is never due. Check its day and its month.") from None
    return Timing(timezone=timezone, cron=(expression,))
