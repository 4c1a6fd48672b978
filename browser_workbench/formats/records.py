"""Lines of cells as records under their headings, for a reader that has not seen the file."""

import re
from collections import Counter
from collections.abc import Sequence

from .lines import HEADER_WITHIN, Line, says_total

_DIGIT_FIRST = re.compile(r"\W*\d")


def records_in(lines: Sequence[Line]) -> tuple[list[dict[str, str]], str]:
    """Also what was left out, in words, since a row of totals would double a sum. The lines have one width."""
    left_out = Counter(line.left_out for line in lines if line.left_out)
    rows = [line.cells for line in lines if not line.left_out]
    if not rows:
        return [], ""
    start = _header_index(rows[:HEADER_WITHIN])
    header, body = rows[start], [row for row in rows[start + 1 :] if row != rows[start]]
    left_out["above the headings"], left_out["the headings again"] = start, len(rows) - start - 1 - len(body)
    if len(body) > 1 and says_total(body[-1]):
        left_out["totals"] += bool(body.pop())
    names: list[str] = []
    for number, heading in enumerate(header, 1):
        name = " ".join(heading.split())
        names.append(name if name and name not in names else f"{name or 'column'} {number}")
    told = ", ".join(f"{count:,} ({kind})" for kind, count in left_out.items() if count)
    return [dict(zip(names, row, strict=True)) for row in body], told


def _header_index(rows: Sequence[list[str]]) -> int:
    """A title ends short of the last column, and so do the lines of facts below it."""
    first_wide = next((index for index, row in enumerate(rows) if row[-1]), 0)
    has_one_cell = all(sum(map(bool, row)) == 1 for row in rows[:first_wide])
    return first_wide if has_one_cell or not any(map(_DIGIT_FIRST.match, rows[first_wide])) else 0
