"""Judging the files that a run saved."""

import csv
from collections import Counter
from collections.abc import Sequence

from .task import Output


def wrong_file(output: Output, content: bytes) -> str | None:
    found = [path.read_bytes() for path in output.files]
    return None if found == [content] else f"the files hold {found!r:.300}, not {content!r:.300}"


def wrong_rows(output: Output, records: Sequence[Sequence[str]]) -> str | None:
    """The one CSV file must have a row for each record, and each of a record's fields as a whole cell.

    A field must keep to one column. The columns may have any names, and there may be more of them.
    """
    if len(output.files) != 1:
        return f"{len(output.files)} files were saved, not one"
    with output.files[0].open(newline="", encoding="utf-8-sig") as file:
        rows = [*csv.reader(file)][1:]
    if len(rows) != len(records):
        return f"the file has {len(rows)} rows, not {len(records)}"
    columns, chosen = [*zip(*rows, strict=True)], []
    for field in zip(*records, strict=True):
        nearest = max(columns, key=lambda column: (Counter(column) & Counter(field)).total())
        if missing := Counter(field) - Counter(nearest):
            return f"no column holds {[*missing][:3]}. The first row is {rows[0]!r:.400}"
        chosen.append(nearest)
    if Counter(zip(*chosen, strict=True)) != Counter(map(tuple, records)):
        return "the rows mix the fields of different records"
    return None
