"""Steps that were recorded row by row, as one `for_each`."""

import re
from itertools import pairwise

from ...util.errors import UsageError
from ..templates import ANY, ROW, names_in
from .codegen import Data

_PAGER = re.compile(r"next( page)?\W*|[›»>→]|(load|show) more", re.IGNORECASE)
_BY_HAND = "Save it without --for-each, and write the loop in the file."


def rounds(steps: list[Data]) -> list[int]:
    """Where the same step begins on each row. One that comes for several rows is preferred."""
    in_rows = [at for at, step in enumerate(steps) if _row(step) and not names_in(str(_row(step)))]
    alike = [[at for at in in_rows if _kind(steps[at]) == _kind(steps[first])] for first in in_rows]
    several = (each for each in alike if len({str(_row(steps[at])) for at in each}) == len(each) > 1)
    return next(several, in_rows[:1])


def folded(steps: list[Data], words: str) -> list[Data]:
    """`words` is a text that the wanted rows have, or `*` for every row."""
    if not (starts := rounds(steps)):
        raise UsageError(f"No step of that session acted in a row. {_BY_HAND}")
    before, row = steps[: starts[0]], {*_row(steps[starts[0]])}
    # A "Next" anywhere but between two rows may belong to a form.
    pagers = [steps[start - 1]["click"] for start in starts[1:] if _turns_the_page(steps[start - 1])]
    rest = [step for step in steps[starts[0] :] if step.get("click") not in pagers]
    while before and before[-1].get("click") in pagers:
        before.pop()
    starts = [at for at, step in enumerate(rest) if any(step is steps[start] for start in starts)]
    if len(starts) > 1:
        body = rest[: starts[1]]
    else:
        end = 1 + max(at for at, step in enumerate(rest) if row & {*_row(step)})
        body = rest[: end + ("dialog" in rest[end] if end < len(rest) else 0)]
    kinds, last = [*map(_kind, body)], rest[starts[-1] :]
    if any([*map(_kind, rest[start:end])] != kinds for start, end in pairwise(starts)):
        raise UsageError(f"The session did not take the same steps in each row. {_BY_HAND}")
    # After its last row, a session has no need to go back to the list.
    same = next(
        (at for at, step in enumerate(last) if at == len(kinds) or _kind(step) != kinds[at]), len(last)
    )
    rows = {key: each for key, each in _subject(body[0]).items() if key not in ("row", "nth", "text")}
    loop: Data = {"for_each": rows | ({} if words == "*" else {"row": [words]})}
    loop |= {"next": pagers[0]} if pagers else {}
    loop["do"] = [_in_each_row(step) if row & {*_row(step)} else step for step in body]
    return [*before, loop, *last[same:]]


def _subject(step: Data) -> Data:
    subject = next(iter(step.values()))
    return subject if isinstance(subject, dict) else {}


def _row(step: Data) -> list[str]:
    return [] if "if" in step else [*_subject(step).get("row", ())]


def _kind(step: Data) -> object:
    subject = _subject(step)
    return next(iter(step)), subject.get("role"), subject.get("name"), subject.get("column")


def _turns_the_page(step: Data) -> bool:
    return "click" in step and bool(_PAGER.fullmatch(step["click"].get("name", "")))


def _in_each_row(step: Data) -> Data:
    step = step | {next(iter(step)): _subject(step) | {"row": [ROW]}}
    # What the page then says is about that one row.
    expect = step.pop("expect", {})
    general = {"dialog": ANY} if "dialog" in expect else {"changed": True} if "text" in expect else expect
    return step | ({"expect": general} if general else {})
