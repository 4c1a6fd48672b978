"""Dates as a crontab line would give them: `yesterday`, `30 days ago`, `end of last month`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

from dateutil.relativedelta import MO, SU, relativedelta

EXAMPLES = "2026-01-31, today, yesterday, 30 days ago, in 2 weeks, last month, start of last month"
_FORMATS = (
    "%Y-%m-%d",
    "%Y-%m",
    "%B %Y",
    "%b %Y",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%d.%m.%Y",
)
_RELATIVE = re.compile(
    r"(?:(start|end) of )?(?:(last|this|next)|(in )?(\d{1,4})) (day|week|month|year)s?( ago)?"
)
_DATED = re.compile(r"(?<![\w#-])(19|20)\d\d(?!\d|[.,]\d\d\b(?!\.))|\b\d\d?[./-]\d\d?[./-]\d\d")
_DAYS = {"yesterday": "last day", "today": "this day", "tomorrow": "next day"}
_UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
_EDGES = {
    ("start", "week"): relativedelta(weekday=MO(-1)),
    ("end", "week"): relativedelta(weekday=SU),
    ("start", "month"): relativedelta(day=1),
    ("end", "month"): relativedelta(day=31),
    ("start", "year"): relativedelta(month=1, day=1),
    ("end", "year"): relativedelta(month=12, day=31),
}


def mentions_a_date(texts: Iterable[str]) -> bool:
    return any(map(_DATED.search, texts))


def format_of(text: str) -> str | None:
    """Only formats that cannot be misread: 01/02/2026 has none."""
    for each in _FORMATS:
        with suppress(ValueError):
            if datetime.strptime(text, each).strftime(each) == text:
                return each
    return None


def format_date(text: str, wanted: str, today: date) -> str | None:
    """`text` in the `strftime` format `wanted`, or None if it is no date."""
    with suppress(ValueError, OverflowError):
        if day := _relative(" ".join(text.lower().split()), today):
            return day.strftime(wanted)
    needs_day = re.search(r"%-?[deajAFxcUVW]", wanted)
    for each in (wanted, *(each for each in _FORMATS if "%d" in each or not needs_day)):
        with suppress(ValueError):
            return datetime.strptime(text.strip(), each).strftime(wanted)
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip()).strftime(wanted)
    return None


def _relative(text: str, today: date) -> date | None:
    match = _RELATIVE.fullmatch(_DAYS.get(text, text))
    if not match:
        return None
    edge, word, ahead, number, unit, ago = match.groups()
    if bool(word) + bool(ahead) + bool(ago) != 1:
        return None
    count = {"last": -1, "this": 0, "next": 1}[word] if word else int(number) * (-1 if ago else 1)
    return today + _UNITS[unit] * count + _EDGES.get((edge, unit), relativedelta())
