"""Dates in ISO form, for the date fields that a page draws itself."""

import re
from contextlib import suppress
from datetime import datetime

from ..protocol.refusals import Refusal
from . import keyboard
from .injected.api import TextField
from .step import Step
from .world import World

MOST_TURNS = 1500
"""Of a calendar's months, where there is no other way."""
FEW_TURNS = 36
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?")
_PART = r"(d{1,2}|m{1,4}|y{4}|y{2}|tt|jjjj|jj|aaaa|gg)"
_PATTERN = re.compile(rf"(?<![a-z]){_PART}([^a-z\d]{{1,3}}){_PART}([^a-z\d]{{1,3}}){_PART}(?![a-z])", re.I)
# French, German, Italian and Spanish forms have their own letters.
_LETTERS = {"tt": "dd", "jj": "dd", "gg": "dd", "jjjj": "yyyy", "aaaa": "yyyy"}
_WRITTEN = {
    "d": "{0.day}", "dd": "{0:%d}", "m": "{0.month}", "mm": "{0:%m}", "mmm": "{0:%b}", "mmmm": "{0:%B}",
    "yy": "{0:%y}", "yyyy": "{0.year:04}",
}  # fmt: skip
_USUAL = (
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y",
    "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y",
)  # fmt: skip


def iso_date(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text) if _ISO.fullmatch(text) else None
    return None


def as_the_field_writes(text: str, when: datetime, field: TextField) -> str | None:
    """By the pattern that the field shows, or else by the date that it holds, if that can be read only one way."""
    for hint in field.format_hints:
        if match := _PATTERN.search(hint):
            pieces = [_LETTERS.get(piece.lower(), piece.lower()) for piece in match.groups()]
            if sorted(part[0] for part in pieces[::2]) == ["d", "m", "y"]:
                day = "".join(_WRITTEN[each].format(when) if each in _WRITTEN else each for each in pieces)
                return text if day == text[:10] else day + _time(when, text, hint[match.end() :])
    for example in (field.value, *field.format_hints):
        forms = {f"{when:{form}}" for form in _USUAL if _is_written(example, form)}
        if len(forms) == 1 and len(text) == 10:
            return forms.pop()
    return None


def _time(when: datetime, text: str, pattern: str) -> str:
    if len(text) == 10:
        return ""
    return f" {when:%I:%M %p}" if re.search(r"(?i):mm +(aa?|am|tt)\b", pattern) else f" {text[11:]}"


def _is_written(example: str, form: str) -> bool:
    with suppress(ValueError):
        return bool(datetime.strptime(example.strip(), form))
    return False


async def key_into_segments(
    step: Step, world: World, ref: str, text: str, when: datetime, *, leaves: bool
) -> None:
    """For a field with a spin button for each part of the date."""
    parts = [segment.part for segment in await world.api.date_segments()]
    wanted = {"year": f"{when.year:04}", "month": f"{when:%m}", "day": f"{when:%d}"}
    if len(text) > 10:
        hour = f"{when:%I}" if "period" in parts else f"{when:%H}"
        wanted |= {"hour": hour, "minute": f"{when:%M}", "second": f"{when:%S}", "period": f"{when:%p}"[0]}
    # The year and the month come first, since they limit the day.
    for part in (part for part in wanted if part in parts):
        await world.api.focus_segment(parts.index(part))
        await keyboard.key_slowly(world, wanted[part])
    if await has_calendar(world, ref) and leaves:
        await keyboard.press(step.tab, "Escape")
    if leaves:
        await world.api.leave_field()
    await step.settle()
    segments = await world.api.date_segments()
    if not all(_shows(each.text, wanted[each.part], when) for each in segments if each.part in wanted):
        step.note("text_differs", found=", ".join(f"{each.part} {each.text}" for each in segments))


def _shows(text: str, wanted: str, when: datetime) -> bool:
    if text.isdecimal() and wanted.isdecimal():
        return int(text) == int(wanted)
    return text.upper().startswith(wanted) or text in (f"{when:%b}", f"{when:%B}")


async def has_calendar(world: World, ref: str) -> bool:
    return await world.api.calendar_step(ref, 1, 1, 1) is not None


async def pick_in_calendar(step: Step, world: World, ref: str, when: datetime, most_turns: int) -> bool:
    """In the one that the field has opened. False if there is none, or the day cannot be reached."""
    distance = most_turns + 1
    while (way := await world.api.calendar_step(ref, when.year, when.month, when.day)) and way.press:
        if abs(way.months_away) >= distance:
            break
        distance = abs(way.months_away)
        if distance:
            with step.preparing():
                await step.click(way.press)
            await step.settle()
            continue
        await step.click(way.press)
        await step.settle()
        await note_other_date(step, world, ref, when)
        return True
    return False


async def leave(step: Step, world: World, ref: str, when: datetime) -> None:
    """A date field may take its text only as the focus leaves, and then writes it in its own way."""
    await step.begin()
    await world.api.leave_field()
    await step.settle()
    await note_other_date(step, world, ref, when)


async def note_other_date(step: Step, world: World, ref: str, when: datetime) -> None:
    with suppress(Refusal):  # the field may have made way for what it set
        if not _may_mean(shown := await world.api.shown_date(ref), when):
            step.note("text_differs", found=shown)


def _may_mean(text: str, when: datetime) -> bool:
    from dateutil import parser

    for day_first in (False, True):
        with suppress(ValueError, OverflowError):
            if parser.parse(text, dayfirst=day_first, fuzzy=True, ignoretz=True).date() == when.date():
                return not text.isdecimal()
    # A month's name in another language
    return bool(re.search(r"[^\W\d]", text)) and {when.day, when.year} <= {
        *map(int, re.findall(r"\d+", text))
    }
