"""Whether a run is worth a notice. It is a pure function of the watch, its state and the run's findings."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...batch.tables import column_key
from ...protocol.base import Record
from ...protocol.notices import NoticeKind
from ...protocol.watches import Watch, WatchStatus
from ...util.numbers import Number, numbers_in
from ...util.text import one_line
from ...views.notices import without_secrets
from .difference import MOST_SHOWN, Difference, difference, listed
from .items import Findings, Item, tidy

_SPACED_LETTER = r"[^\W\u0e00-\u0eff\u2e80-\ud7ff]"
"""Of a script that puts spaces between its words."""


class WatchState(Record):
    items: tuple[Item, ...] | None = None
    """What the watch looked at in the last run that could be judged. None before the first."""
    status: WatchStatus = WatchStatus()


class Verdict(NamedTuple):
    kind: NoticeKind
    headline: str
    text: str


class _Unreadable(Exception):
    """The message says why, and what to do."""


def judge(watch: Watch, state: WatchState, found: Findings, now_ms: int) -> tuple[WatchState, Verdict | None]:
    before = state.status
    try:
        items = _watched(watch, found)
        matches, doubt = _check(watch, items)
    except _Unreadable as error:
        status = before.model_copy(update={"problem": _safe(error)})
        return WatchState(items=state.items, status=status), _broken(before, status, found.items)
    changes = (
        Difference() if state.items is None else difference(state.items, items, is_worded=found.is_worded)
    )
    if watch.name:  # a row's other columns only tell which row it is
        changes.changed[:] = [
            (old, new) for old, new in changes.changed if _values(old, watch) != _values(new, watch)
        ]
    status = WatchStatus(
        holds=matches is not None or (before.holds and bool(doubt)),
        problem=_safe(doubt),
        difference=_safe(changes) if changes else before.difference,
        difference_ms=now_ms if changes else before.difference_ms,
    )
    verdict = _broken(before, status, items)
    fresh = _newly_met(watch, changes) if before.holds else matches
    if fresh or (matches is not None and not before.holds):
        is_told_by_change = changes and (len(items) == 1 or watch.rule == "lacks")
        shown = str(changes) if is_told_by_change else _shown(fresh or ())
        verdict = Verdict("condition", _headline(watch), f"{shown}\n{status.problem}".strip())
    elif watch.rule == "change" and changes:
        verdict = Verdict("changed", f"{watch.name or 'the result'} has changed", str(changes))
    elif watch.rule == "new" and changes.new:
        verdict = Verdict("changed", f"{len(changes.new):,} new", str(changes))
    return WatchState(items=tuple(items), status=status), verdict


def _safe(words: object) -> str:
    return without_secrets(str(words))


def _broken(before: WatchStatus, now: WatchStatus, items: Sequence[Item]) -> Verdict | None:
    """Once for each problem. One that quotes a number is another when the number is."""
    if not now.problem or now.problem == before.problem:
        return None
    return Verdict("watch_broken", "the watch needs a look", f"{now.problem}\n{_shown(items)}")


def _shown(items: Sequence[Item]) -> str:
    return listed([*map(str, items[:MOST_SHOWN])], len(items))


def _headline(watch: Watch) -> str:
    subject = watch.name or "the result"
    if watch.limit is not None:
        return f"{subject} is {watch.rule} {watch.limit:f}"
    return f"{subject} {'says' if watch.rule == 'contains' else 'does not say'} “{watch.text}”"


def _watched(watch: Watch, found: Findings) -> Sequence[Item]:
    if found.problem:
        raise _Unreadable(found.problem)
    is_gap = (found.has_table and not found.items) or (found.has_gaps and watch.limit is None)
    if not (found.items or is_gap):
        raise _Unreadable("The run gave no value, row or file to watch. Have the routine read one.")
    if not watch.name:
        return found.items
    is_lone = len(found.items) == 1  # then it needs no label
    items = [each for each in found.items if (each.label or is_lone) and _values(each, watch)]
    if items or is_gap:
        return items
    names = dict.fromkeys(name or item.subject for item in found.items for name in item.cells)
    known = one_line(", ".join(filter(None, names)), 300)
    raise _Unreadable(
        f"The result has no value or column called {watch.name}." + f" It has: {known}." * bool(known)
    )


def _values(item: Item, watch: Watch) -> list[str]:
    """Those of its cells that the watch looks at."""
    if not watch.name:
        return [cell for name, cell in item.cells.items() if not (item.file or name.endswith("_url"))]
    if "" in item.cells:
        is_named = _says(item.subject.replace("_", " "), watch.name.replace("_", " "))
        return [item.cells[""]] if is_named or not item.subject else []
    return [cell for name, cell in item.cells.items() if column_key(name) == column_key(watch.name)]


def _says(text: str, words: str) -> bool:
    """In whole words, so that `unavailable` does not say `available`."""
    words = tidy(words).casefold()
    before = rf"(?<!{_SPACED_LETTER})" * bool(re.match(_SPACED_LETTER, words[:1]))
    after = rf"(?!{_SPACED_LETTER})" * bool(re.match(_SPACED_LETTER, words[-1:]))
    return bool(re.search(before + re.escape(words) + after, text.casefold()))


def _check(watch: Watch, items: Sequence[Item]) -> tuple[Sequence[Item] | None, str]:
    """What meets the condition, or None if it does not hold. With any doubt of that."""
    if watch.text:
        saying = [item for item in items if _has_text(item, watch)]
        return (saying or None) if watch.rule == "contains" else None if saying else items, ""
    if watch.limit is None or not items:
        return None, ""
    # With a name, each row is judged by itself. Without one, the whole result must hold one number.
    rows = (
        [([item], _numbers([item], watch)) for item in items]
        if watch.name
        else [([*items], _numbers(items, watch))]
    )
    if not any(numbers for _, numbers in rows):
        raise _Unreadable(f"There is no number in {watch.name or 'the result'}.")
    matches, doubt = [], ""
    for row, numbers in rows:
        verdicts = _verdicts(watch, numbers)
        if verdicts == {True}:
            matches += row
        elif len(verdicts) > 1 or (len(numbers) > 1 and not watch.name):
            doubt = doubt or _doubt(watch, numbers)
    return matches or None, doubt


def _newly_met(watch: Watch, changes: Difference) -> list[Item]:
    """While the condition holds, a further row that comes to meet it is news too. A line of text is no row."""

    def verdicts(item: Item) -> set[bool]:
        if watch.rule == "contains":
            return {_has_text(item, watch)}
        return _verdicts(watch, _numbers([item], watch)) if watch.name and watch.limit is not None else set()

    turned = [new for old, new in changes.changed if True not in verdicts(old)]
    rows = (item for item in (*changes.added, *turned) if watch.name or "" not in item.cells)
    return [item for item in rows if verdicts(item) == {True}]


def _has_text(item: Item, watch: Watch) -> bool:
    label = [] if watch.name else [item.subject]
    return _says(": ".join(filter(None, (*label, *_values(item, watch)))), watch.text)


def _numbers(items: Sequence[Item], watch: Watch) -> list[Number]:
    """An amount of money beats a bare number beside it."""
    texts = (text for item in items for text in _values(item, watch))
    numbers = [number for text in texts for number in numbers_in(text, watch.decimal_mark)]
    return [*{each.values: each for each in [each for each in numbers if each.is_money] or numbers}.values()]


def _verdicts(watch: Watch, numbers: Sequence[Number]) -> set[bool]:
    """Both, if it depends on which number is meant, or on how one is read."""
    assert watch.limit is not None
    values = (value for number in numbers for value in number.values)
    return {value < watch.limit if watch.rule == "below" else value > watch.limit for value in values}


def _doubt(watch: Watch, numbers: Sequence[Number]) -> str:
    if len(numbers) == 1:
        whole, fraction = numbers[0].values
        return (
            f"{numbers[0].written} could be {whole:f} or {fraction:f}. "
            f"Say which: --notify '{watch} with decimal point', or 'with decimal comma'."
        )
    way_out = (
        "Have it read only one." if watch.name else f"Name the one to watch, as in --notify 'price {watch}'."
    )
    several = one_line("; ".join(each.written for each in numbers[:10]))
    return f"There are several numbers in {watch.name or 'the result'} ({several}). {way_out}"
