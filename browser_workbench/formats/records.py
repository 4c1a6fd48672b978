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
    start = _header_index([line for line in lines if not line.left_out][:HEADER_WITHIN])
    header, body = rows[start], [row for row in rows[start + 1 :] if row != rows[start]]
    left_out["above the headings"], left_out["the headings again"] = start, len(rows) - start - 1 - len(body)
    records = _without_totals(body)
    left_out["totals"] += len(body) - len(records)
    names: list[str] = []
    for number, heading in enumerate(header, 1):
        name = " ".join(heading.split())
        while not name or name in names:
            name = f"{name or 'column'} {number}"
        names.append(name)
    told = ", ".join(f"{count:,} ({kind})" for kind, count in left_out.items() if count)
    return [dict(zip(names, row, strict=True)) for row in records], told


def _without_totals(rows: list[list[str]]) -> list[list[str]]:
    """A bare `Total` among the records may be a name. Below the last record, with only remarks after it, it is none."""
    end = len(rows)
    while end > 1 and (says_total(rows[end - 1]) or sum(map(bool, rows[end - 1])) == 1 < len(rows[0])):
        end -= 1
    return [
        row
        for index, row in enumerate(rows)
        if not (says_total(row) and (index >= end or not next(filter(None, row)).lower().startswith("total")))
    ]


def _header_index(lines: Sequence[Line]) -> int:
    """A title ends short of the last column, and so do the lines of facts below it. So may the headings."""
    rows = [line.cells for line in lines]
    first_wide = next((index for index, row in enumerate(rows) if row[-1]), 0)
    for index, row in enumerate(rows[:first_wide]):
        cells = [*filter(None, row)]
        is_a_fact = any(_DIGIT_FIRST.match(cell) or cell.endswith(":") for cell in cells)
        if 2 * len(cells) > len(row) and not is_a_fact and lines[index + 1].number == lines[index].number + 1:
            return index
    has_one_cell = all(sum(map(bool, row)) == 1 for row in rows[:first_wide])
    return first_wide if has_one_cell or not any(map(_DIGIT_FIRST.match, rows[first_wide])) else 0
