"""Dates and times of day, as pages and people write them."""

import re
from contextlib import suppress
from datetime import date

Day = tuple[int | None, int, int | None]
"""A year, a month and a day. One of the two ends may be left unsaid."""

# English, German, French, Spanish, Italian, Portuguese and Dutch.
_NAMES = (
    "january jan januar jänner janvier janv enero ene gennaio janeiro januari",
    "february feb februar février févr febrero febbraio fevereiro fev februari",
    "march mar märz mär mrz mars marzo março maart mrt",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet juil julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre déc diciembre dic dicembre dezembro",
)
_MONTHS = {name: number for number, names in enumerate(_NAMES, 1) for name in names.split()}
_MONTH = rf"(?i:{'|'.join(sorted(_MONTHS, key=len, reverse=True))})(?![^\W\d])"
_DAY = r"\d\d?(?:st|nd|rd|th|er)?"
_YEAR = r"(?:1[5-9]|2[01])\d\d"
_END = r"(?!\w|[.,:]\d)"
_LEAP_YEAR = 2000

DATE = rf"""(?:
    {_YEAR}(?:-\d\d?-|/\d\d?/|\.\d\d?\.)\d\d?(?:(?=T\d)|{_END})
  | {_YEAR}\ ?[年년]\ ?\d\d?\ ?[月월](?:\ ?\d\d?\ ?[日일])?
  | \d\d?(?:/\d\d?/|-\d\d?-|\.\ ?\d\d?\.\ ?){_YEAR}(?!\w|[.:]\d)
  | (?:\d\d?/\d\d?/|\d\d\.\d\d\.)\d\d{_END}
  | \d\d?-{_MONTH}-(?:{_YEAR}|\d\d){_END}
  | {_DAY}\.?\ (?:of\ |de\ )?{_MONTH}(?:\.?,?\ (?:de\ )?{_YEAR}{_END})?
  | (?=[^\W\d]{{3,10}}\.?,?\ \d){_MONTH}\.?(?:,?\ {_YEAR}{_END}|\ {_DAY}{_END}(?:,?\ {_YEAR}{_END})?)
)"""
TIME = r"""(?:
    (?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?![\d:])(?:\ ?(?i:[ap]\.m\.|[ap]m\b)|Z\b)?
  | (?:1[0-2]|[1-9])(?:\.[0-5]\d)?\ ?(?i:[ap]\.m\.|[ap]m\b)
)"""


def days_meant(written: str) -> list[Day]:
    """For what `DATE` found. `03/04/2026` has two readings, and `31/02/2026` has none."""
    digits = re.findall(r"\d+", written)
    numbers = [*map(int, digits)]
    names = [word for word in re.findall(r"[^\W\d]+", written) if re.fullmatch(_MONTH, word)]
    readings: list[Day]
    if names:
        # As `DATE` compares them, for which the Turkish `İ` is an `i` too.
        month = next(
            number for name, number in _MONTHS.items() if re.fullmatch(name, names[0], re.IGNORECASE)
        )
        if len(numbers) == 2:
            readings = [(_in_full(numbers[1]), month, numbers[0])]
        elif len(digits[0]) == 4:
            readings = [(numbers[0], month, None)]
        else:
            readings = [] if names[0] in ("may", "march") else [(None, month, numbers[0])]  # verbs
    elif len(digits[0]) == 4:
        readings = [(numbers[0], numbers[1], numbers[2] if len(numbers) > 2 else None)]
    else:
        first, second, year = numbers
        readings = [
            (_in_full(year), second, first),
            *[(_in_full(year), first, second)] * ("." not in written),
        ]
    return [*filter(_exists, dict.fromkeys(readings))]


def time_meant(written: str) -> tuple[tuple[int, ...], int | None]:
    """For what `TIME` found: its numbers as written, and the hour of 24 if it says a.m. or p.m."""
    hour, minute, second = (*map(int, re.findall(r"\d+", written)), 0, 0)[:3]
    half = re.search("[ap]", written.lower())
    return (hour, minute, second), (hour % 12 + 12 * (half[0] == "p") if half else None)


def _in_full(year: int) -> int:
    return year if year > 99 else year + (1900 if year > 68 else 2000)


def _exists(day: Day) -> bool:
    with suppress(ValueError):
        return bool(date(day[0] or _LEAP_YEAR, day[1], 1 if day[2] is None else day[2]))
    return False
