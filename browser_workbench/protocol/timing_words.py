"""People's words for when something repeats, such as "every weekday at 8:30am"."""

import re
from dataclasses import dataclass
from datetime import time

from ..util.errors import UsageError
from ..util.text import one_line
from .timing import Timing, every, zone_named

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_UP_TO_TWELVE = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: number for number, word in enumerate(_UP_TO_TWELVE.split(), 1)}
_NUMBERS |= {
    "other": 2,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty-five": 45,
    "sixty": 60,
    "ninety": 90,
}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "1st": 1, "2nd": 2, "3rd": 3, "4th": 4}
_PARTS_OF_DAY = {"morning": 9, "afternoon": 15, "evening": 18, "night": 22}
_USUAL_HOUR = 9
_LONGEST_TASK = 20_000
_SEARCHED = 2000

_DAY = r"(?:mon(?:day)?|tue(?:s(?:day)?)?|wed(?:nesday)?|thu(?:r(?:s(?:day)?)?)?|fri(?:day)?|sat(?:urday)?|sun(?:day)?)"
_KIND_OF_DAY = r"(?:week ?day|work(?:ing)? ?day|business day|weekend(?: day)?)"
_AND = r"(?:\s*,\s*(?:and\s+)?|\s+and\s+|\s*[&/]\s*)"
_TO = r"(?:\s*[-–]\s*|\s+(?:to|through|thru|till|until)\s+)"
_DAY_LIST = rf"(?:{_KIND_OF_DAY}s?|{_DAY}s?(?:{_TO}{_DAY}s?)?)\b(?:{_AND}{_DAY}s?(?:{_TO}{_DAY}s?)?\b)*"
_NUMBER = rf"(?:\d+(?:\.\d+)?|(?:{'|'.join(_NUMBERS)})\b)"
_UNIT = r"(?:s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:(?:ee)?ks?)?)"
_HOUR = rf"(?:\d{{1,2}}(?:[:.h]\d\d)?|(?:{_UP_TO_TWELVE.replace(' ', '|')})\b)"
_HALF = r"\s*[ap]\.?m\b(?:(?<=\.m)\.)?"
_TIME = rf"(?:noon|midday|midnight|{_HOUR}(?:\s*o['’]clock)?(?:{_HALF})?)"
_CLEAR_TIME = rf"(?:noon|midday|midnight|\d{{1,2}}:\d\d(?:{_HALF})?|{_HOUR}{_HALF})"
_PART_OF_DAY = rf"(?:{'|'.join(_PARTS_OF_DAY)})"
_NTH = r"(?:\d{1,2}(?:st|nd|rd|th)|first|second|third|fourth|last)"
_OF_MONTH = rf"(?:{_NTH}\s+(?:{_DAY}|{_KIND_OF_DAY})|{_NTH}(?:{_AND}(?:the\s+)?{_NTH})*(?:\s+day)?)"
_EVERY = r"(?:every|each)\s+"

# A phrase is a run of these pieces, in any order. Those in the first table say that something repeats.
_REPEATING = {
    "month_day": rf"(?:on\s+|{_EVERY})?(?:the\s+)?(?P<it>{_OF_MONTH})\s+(?:of|in)\s+(?:{_EVERY}|the\s+)month",
    "weeks": rf"{_EVERY}other\s+(?P<it>{_DAY})",
    "days": rf"(?:{_EVERY}|(?:on\s+)?(?=(?:{_KIND_OF_DAY}|[a-z]+day)s\b))(?P<it>{_DAY_LIST})",
    "part": rf"{_EVERY}(?P<it>{_PART_OF_DAY})|nightly",
    "month": rf"(?:{_EVERY}|once\s+(?:a|per|every)\s+)month|monthly",
    "interval": (
        rf"(?:once\s+)?{_EVERY}(?P<it>half\s+(?:an\s+)?hour|half-hour|quarter\s+(?:of\s+an\s+)?hour|fortnight"
        rf"|{_NUMBER}\s*{_UNIT}(?:\s*(?:and\s+)?\d+\s*{_UNIT})*|second|minute|hour|day|week)"
    ),
    "adverb": r"(?P<it>hourly|daily|everyday|weekly|fortnightly|once\s+(?:an?|per)\s+(?:minute|hour|day|week))",
    "unclear": (
        rf"(?:twice|thrice|{_NUMBER}\s+times)\s+(?:(?:an?|per|every)\s+(?:hour|day|week|month)|daily|weekly)"
        rf"|{_EVERY}(?:few|couple\s+of|several)\s+(?:{_UNIT}|months)|bi-?(?:weekly|monthly)|yearly|annually|quarterly"
        rf"|{_EVERY}(?:{_NUMBER}\s+)?(?:years?|quarter|months)|{_EVERY}other\s+month"
        rf"|{_EVERY}(?:second|third|2nd|3rd)\s+(?:{_DAY}|day|week|month)"
    ),
}
_QUALIFYING = {
    "times": rf"(?:(?:at|@)\s*|(?={_CLEAR_TIME}))(?P<it>{_TIME}(?:{_AND}(?:at\s+)?{_TIME})*)(?:\s+sharp)?",
    "minute": r"(?:at\s+(?P<it>:\d\d|\d\d?(?=\s+(?:minutes\s+)?past))(?:\s+(?:minutes\s+)?past(?:\s+the\s+hour)?)?|on the hour)",
    "hours": rf"(?:between|from)\s+(?P<it>{_TIME}(?:\s+and\s+|{_TO}){_TIME})",
    "month_day": rf"on\s+the\s+(?P<it>{_OF_MONTH})",
    "days": rf"(?:on\s+|from\s+)?(?P<it>{_DAY_LIST})",
    "part": rf"(?:in\s+the\s+|at\s+)?(?P<it>{_PART_OF_DAY})s?",
    "zone": r"\(?(?:in\s+)?(?P<it>UTC|GMT|(?-i:[A-Z][a-z]+(?:/[A-Z][\w-]+)+|[A-Z][a-z]+(?: [A-Z][a-z]+)?(?= time)))(?: time)?\)?",
}
_END = r"(?![\w'’]|[:.+/-]\w)"
_GAP = re.compile(r"[\s,]*")
_UNREAD = re.compile(
    rf"[\s,]*(?:(?:except|excluding|but\s+not|until|till|starting|beginning|during|around|about|before|after)\b"
    rf"|(?:at|by|from|between)\s+(?:\d+\b(?!-|\.[a-z])|half\b|(?:a\s+)?quarter\b)|for\s+(?:the\s+next\s+)?(?:{_NUMBER}|an?\b)\s*(?:{_UNIT}|months?)\b"
    rf"|(?:in|of)\s+(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b(?!\.\w)|(?-i:[A-Z]{{1,3}}T)\b|(?:UTC|GMT)\s*[+-])",
    re.IGNORECASE,
)
_MAY_REPEAT = re.compile(r"every|each|ly\b|days\b|weekends|once|twice|thrice|times|month", re.IGNORECASE)
_PLEASE = r"(?:please\b[\s,]*)?"
_PUNCTUATION = " \t\n,:;–—-"
_CLAUSE_END = re.compile(r"[\s,]*(?:please)?[.!\s]*$|[.,;]\s|\s+(?:and|then)\s", re.IGNORECASE)
_SUBJECT = re.compile(
    r"(?:(?!\b(?:if|whether|that|what|wh\w+|how)\b)[^,.;:]){0,80}?\b(?:should|must|needs?)\b", re.IGNORECASE
)
_DESCRIBING = re.compile(
    r"\b(?:that|which|who|recur\w*|repeat\w*)\b|\b(?:to|as|for|of|is|are|be|the|an?|from|than|or|and|open|delete|select)\s+$",
    re.IGNORECASE,
)
_EXAMPLES = "Write it like 'every Monday at 9', 'every weekday at 8:30am' or 'every 10 minutes'."


@dataclass(frozen=True, slots=True)
class TimingPhrase:
    words: str
    """As they were written."""
    rest: str
    """The text without them."""
    timing: Timing | None = None
    problem: str = ""
    """If there is no timing, why the words do not settle one, and what to write."""


@dataclass(frozen=True, slots=True)
class _Run:
    start: int
    end: int
    pieces: list[tuple[str, str]]
    repeats: bool


def find_timing(text: str, timezone: str) -> TimingPhrase | None:
    """The phrase that begins a task or ends one of its clauses. None if nothing says that the task repeats."""
    text = text.strip()
    if len(text) > _LONGEST_TASK or not _MAY_REPEAT.search(text):
        return None
    if not (run := _opening_run(text) or _closing_run(text)):
        return None
    words, before, after = text[run.start : run.end], text[: run.start], text[run.end :]
    if re.fullmatch(_PLEASE, before, re.IGNORECASE):
        rest = after.lstrip(_PUNCTUATION + ".")
    else:
        rest = before.rstrip(_PUNCTUATION) + (after if after.strip(".! ") else "")
    try:
        if _UNREAD.match(after):
            raise UsageError(f"What follows {words!r} is not understood. {_EXAMPLES}")
        timing = _timing_of(run.pieces, timezone)
        has_time = timing.seconds or any(kind in ("times", "hours", "minute") for kind, _ in run.pieces)
        if not has_time and (apart := re.search(rf"\bat {_TIME}(?=[.!\s]*$)", after, re.IGNORECASE)):
            raise UsageError(
                f"{apart[0]!r} may say when to run, or be part of the task. "
                f"Give the time beside the day, as in '{words} at 9am'."
            )
        return TimingPhrase(words, rest, timing)
    except UsageError as error:
        return TimingPhrase(words, rest, problem=str(error))


def _opening_run(text: str) -> _Run | None:
    opening = re.match(_PLEASE, text, re.IGNORECASE)
    assert opening
    run = _run_from(text, opening.end())
    words, after = text[run.start : run.end], text[run.end :]
    # "Daily sales report" and "Every Monday entry should go" name things.
    is_adjective = re.fullmatch(r"\w+ly|everyday|\w+ second", words, re.IGNORECASE) or _SUBJECT.match(after)
    names_a_thing = len(run.pieces) == 1 and is_adjective and re.match(r"\s+\w", after)
    return run if run.repeats and not names_a_thing else None


def _closing_run(text: str) -> _Run | None:
    end = 0
    for word in re.compile(r"(?<=\s)\S").finditer(text, max(0, len(text) - _SEARCHED)):
        if word.start() < end or not (run := _run_from(text, word.start())).repeats:
            continue
        before, after, end = text[: run.start], text[run.end :], run.end
        is_quoted = len(re.findall('["“”]', before)) % 2
        # "Which shops open on Sundays" and "a class that meets every Monday" say what, and not when.
        is_bare = len(run.pieces) == 1 and not re.search(
            "every|once|daily|hourly|nightly", text[run.start : end], re.IGNORECASE
        )
        is_described = _DESCRIBING.search(re.split(r"[,.;:!?]\s", before)[-1])
        if (_CLAUSE_END.match(after) or _UNREAD.match(after)) and not (is_quoted or is_bare or is_described):
            return run
    return None


def timing_in_words(written: str, timezone: str) -> Timing:
    """For text that is nothing but the phrase."""
    text = " ".join(written.split()).rstrip(".")
    run = _run_from(text[:_LONGEST_TASK], 0)
    if not run.repeats or text[run.end :].strip(" ,"):
        raise UsageError(f"Cannot tell how {one_line(written, 80)!r} repeats. {_EXAMPLES}")
    return _timing_of(run.pieces, timezone)


def _run_from(text: str, start: int) -> _Run:
    pieces, end, repeats = list[tuple[str, str]](), start, False
    while len(pieces) < 8:
        gap = _GAP.match(text, end)
        assert gap
        matches = [
            (found, kind, table is _REPEATING)
            for table in (_REPEATING, _QUALIFYING)
            for kind, pattern in table.items()
            if (found := re.compile(f"(?:{pattern}){_END}", re.IGNORECASE).match(text, gap.end()))
        ]
        if not matches:
            break
        found, kind, is_repeating = max(matches, key=lambda each: each[0].end())
        pieces.append((kind, found.groupdict().get("it") or found[0]))
        end, repeats = found.end(), repeats or is_repeating
    return _Run(start, end, pieces, repeats)


def _timing_of(pieces: list[tuple[str, str]], timezone: str) -> Timing:
    said: dict[str, str] = {}
    for kind, words in pieces:
        kind, words = _plainly(kind, words if kind == "zone" else " ".join(words.lower().split()))
        if kind == "unclear":
            raise UsageError(
                f"{words!r} does not say when. Name the days and the times, or use a cron expression."
            )
        if said.setdefault(kind, words) != words:
            raise UsageError(
                f"It gives two timings, {said[kind]!r} and {words!r}. Keep one, or add two schedules."
            )
    timezone = zone_named(said.pop("zone")) if "zone" in said else timezone
    if "weeks" in said:
        said |= {"interval": "2 weeks", "days": said.pop("weeks")}
    period = every(said.pop("interval"), timezone) if "interval" in said else None
    if period and not said:
        return period
    if period and period.seconds:
        return Timing(timezone=timezone, cron=(_within_a_day(period.seconds, said),))
    _refuse_others(said, "times", "part", "days", "month", "month_day")
    times = _times_of(said.get("times", ""), said.get("part"))
    weekdays = _weekdays(said["days"]) if "days" in said else []
    if weekdays and said.get("part") == "night" and times[0].hour < 6:
        raise UsageError("After midnight it is the next day. Name that day, as in 'every Saturday at 1am'.")
    if said.keys() & {"month", "month_day"}:
        if period or weekdays or "month_day" not in said:
            raise UsageError("Say which day of the month, as in 'every month on the 1st at 9'.")
        days = _days_of_month(said["month_day"])
    elif not period or period.days == 1 or (period.days == 7 and weekdays):
        days = f"* * {_field(weekdays)}"
    elif period.days % 7 == 0 and not weekdays:
        raise UsageError("Say which day of the week, as in 'every Monday at 9'.")
    elif len(times) > 1 or len(weekdays) > (period.days % 7 == 0):
        raise UsageError(f"Every {period.days} days takes one day and one time. Add a schedule for each.")
    else:
        return period.model_copy(update={"at": times[0], "weekday": next(iter(weekdays), None)})
    hours = {each.minute: ",".join(str(t.hour) for t in times if t.minute == each.minute) for each in times}
    return Timing(timezone=timezone, cron=tuple(f"{minute} {hours[minute]} {days}" for minute in hours))


def _plainly(kind: str, words: str) -> tuple[str, str]:
    """Different ways to say one thing become one."""
    if kind == "adverb":
        adverbs = {
            "hourly": "hour",
            "daily": "day",
            "everyday": "day",
            "weekly": "week",
            "fortnightly": "2 weeks",
        }
        return "interval", adverbs.get(words, words.split()[-1])
    if kind == "interval":
        fixed = {"half": "30 minutes", "quarter": "15 minutes", "fortnight": "2 weeks"}
        return kind, fixed.get(re.split("[ -]", words)[0]) or _in_digits(words)
    return kind, {"month": "month", "part": words.removesuffix("ly")}.get(kind, words)


def _in_digits(words: str) -> str:
    return re.sub(r"[a-z]+(?:-five)?", lambda word: str(_NUMBERS.get(word[0], word[0])), words)


def _refuse_others(said: dict[str, str], *kinds: str) -> None:
    for kind in said.keys() - {*kinds}:
        raise UsageError(f"{said[kind]!r} does not go with the rest of the timing. {_EXAMPLES}")


def _within_a_day(seconds: int, said: dict[str, str]) -> str:
    """Such as every 15 minutes on weekdays, from 9 to 17."""
    _refuse_others(said, "days", "hours", "minute")
    minutes, hours = seconds / 60, seconds / 3600
    is_hours = hours.is_integer() and 24 % hours == 0
    if not is_hours and ("minute" in said or not minutes.is_integer() or 60 % minutes):
        raise UsageError("With days or hours beside it, the interval must divide an hour or a day evenly.")
    minute = int(re.sub(r"\D", "", said.get("minute", "")) or 0)
    if minute > 59:
        raise UsageError(f"An hour has no minute {minute}. {_EXAMPLES}")
    span = "*"
    if "hours" in said:
        first, last = (_time_of(each, None) for each in re.findall(_TIME, said["hours"]))
        if last.hour < first.hour < 12 and not re.search(r"[ap]\.?m|:", said["hours"]):
            last = last.replace(hour=last.hour + 12)
        if first.minute or last.minute or last <= first:
            raise UsageError("Give whole hours within one day, as in 'from 9am to 5pm'.")
        span = f"{first.hour}-{last.hour - (not is_hours or minute > 0)}"
    weekdays = _field(_weekdays(said.get("days", "")))
    if is_hours:
        return f"{minute} {span}{f'/{hours:.0f}' if hours > 1 else ''} * * {weekdays}"
    return f"*{f'/{minutes:.0f}' if minutes > 1 else ''} {span} * * {weekdays}"


def _times_of(words: str, part: str | None) -> list[time]:
    written = re.findall(_TIME, words)
    if not written:
        return [time(_PARTS_OF_DAY.get(part or "", _USUAL_HOUR))]
    times = [_time_of(each, part) for each in written]
    has_24_hours = any(re.match(r"1[3-9]|2\d|0", each) for each in written)
    for each, moment in zip(written, times, strict=True):
        # Few mean the small hours by "at 5". From 7 on, the morning is what most do mean.
        if not (part or has_24_hours or re.search(r"[ap]\.?m", each)) and 1 <= moment.hour <= 6:
            raise UsageError(
                f"'At {each}' may be morning or afternoon. Write {moment.hour}:{moment:%M}am or {moment.hour}:{moment:%M}pm."
            )
    return sorted({*times})


def _time_of(written: str, part: str | None) -> time:
    if written in ("noon", "midday", "midnight"):
        return time(0 if written == "midnight" else 12)
    hour, minute, *_ = map(int, [*re.findall(r"\d+", _in_digits(written)), 0])
    half = re.search(r"([ap])\.?m", written)
    if minute > 59 or hour > 23 or (half and not 1 <= hour <= 12):
        raise UsageError(f"{written!r} is not a time of day. Write it as 9am, 5:30pm or 17:30.")
    if half:
        hour = hour % 12 + 12 * (half[1] == "p")
    elif part == "night" and (hour == 12 or hour < 6):
        hour %= 12
    elif part not in (None, "morning") and hour < 12:
        hour += 12
    return time(hour, minute)


def _weekdays(words: str) -> list[int]:
    days: set[int] = set()
    if kind := re.match(_KIND_OF_DAY, words):
        days, words = {5, 6} if "weekend" in kind[0] else {*range(5)}, words[kind.end() :]
    for first, last in re.findall(rf"\b({_DAY})s?(?:{_TO}({_DAY}))?", words):
        start = _DAYS.index(first[:3])
        days |= {(start + ahead) % 7 for ahead in range((_DAYS.index((last or first)[:3]) - start) % 7 + 1)}
    return sorted(days)


def _field(weekdays: list[int]) -> str:
    if len(weekdays) in (0, 7):
        return "*"
    return "MON-FRI" if weekdays == [*range(5)] else ",".join(_DAYS[day].upper() for day in weekdays)


def _days_of_month(words: str) -> str:
    """The last three fields of a cron expression."""
    nth, _, what = words.partition(" ")
    if re.fullmatch(_DAY, what) and (nth == "last" or nth in _ORDINALS):
        day = (_DAYS.index(what[:3]) + 1) % 7
        return f"* * {day}L" if nth == "last" else f"* * {day}#{_ORDINALS[nth]}"
    if re.fullmatch(f"{_DAY}|{_KIND_OF_DAY}", what):
        if nth == "last" and "weekend" not in what:
            return "LW * *"
        raise UsageError(
            f"The {words} of a month is not supported. Name a date, or a day such as the first Monday."
        )
    days = [
        "L" if each == "last" else str(_ORDINALS.get(each) or int(each[:-2]))
        for each in re.findall(_NTH, words)
    ]
    for each in days:
        if each != "L" and not 1 <= int(each) <= 28:
            raise UsageError(f"Not every month has a day {each}. Write 'on the last day of every month'.")
    return f"{','.join(days)} * *"
