"""From lines of cells to named rows: finding the header, and refusing what could be misread."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ...protocol.text import one_line, quoted

MAX_ROWS = 1_000_000
MAX_COLUMNS = 1000
MAX_ROW_CHARACTERS = 100_000
"""In the cells that are used, so that any row fits in a task and in a Temporal payload."""
HEADER_WITHIN = 50
"""How many lines that are not empty may stand above the header."""
UNCALCULATED = "#UNCALCULATED"

Line = tuple[int, list[str]]
"""A line's number in the file, and its cells."""

_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!)")
_ROUNDED_AWAY = re.compile(r"\d([.,]\d+)?E\+[1-9]\d")
_NUMBER = re.compile(r"[-+]?\d[\d., ]*")
_TOTALS = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)


class TableError(Exception):
    """Its message follows the file's name."""


def column_key(name: str) -> str:
    """`First  Name `, `first_name` and `FIRST-NAME` are one column."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True, slots=True)
class Table:
    columns: tuple[str, ...]
    rows: list[dict[str, str]]
    faults: dict[int, str] = field(default_factory=dict)
    """Why a row must not run, by its number among the rows, from 1."""


@dataclass(frozen=True, slots=True)
class Columns:
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()

    @property
    def keys(self) -> set[str]:
        return {column_key(name) for name in (*self.required, *self.optional)}

    def missing_from(self, cells: Iterable[str]) -> list[str]:
        present = {column_key(cell) for cell in cells}
        return [name for name in self.required if column_key(name) not in present]

    def likeness(self, cells: Sequence[str]) -> tuple[int, int]:
        """How much a line looks like the header. Width tells a header from a title that repeats a name."""
        return len(self.keys & {column_key(cell) for cell in cells}), sum(map(bool, cells))

    def check(self, header: Sequence[str]) -> None:
        if missing := self.missing_from(header):
            found = one_line(", ".join(quoted(cell, 40) for cell in header if cell), 400)
            raise TableError(
                f"there is no column {' or '.join(map(quoted, missing))}. "
                f"The columns seem to be {found}. Rename one, or add it."
            )


def filled(lines: Iterable[Line]) -> Iterable[Line]:
    """The lines that hold anything, without the spaces around their cells."""
    for number, cells in lines:
        if any(stripped := [cell.strip() for cell in cells]):
            yield number, stripped


def find_header(top: Sequence[Line], columns: Columns) -> Line:
    if not top:
        raise TableError("it is empty. It needs a header that names the columns, and a row for each task.")
    return max(top, key=lambda line: columns.likeness(line[1]))


def build_table(header: Line, lines: Iterable[Line], columns: Columns) -> Table:
    columns.check(header[1])
    names = _names(header[1], columns)
    used = [place for place, name in enumerate(names) if column_key(name) in columns.keys]
    rows: list[dict[str, str]] = []
    faults: dict[int, str] = {}
    for number, cells in lines:
        if number <= header[0] or cells == header[1]:  # files that were joined repeat their header
            continue
        if fault := _line_fault(cells, names, used):
            faults[len(rows) + 1] = f"line {number} {fault}"
        rows.append({name: cells[place] if place < len(cells) else "" for place, name in enumerate(names)})
        if len(rows) > MAX_ROWS:
            raise TableError(f"it has over {MAX_ROWS:,} rows. Split it into several batches.")
    if not rows:
        raise TableError("there is no row under the header. Add one for each task.")
    if _gives_units(rows[0], rows[1:HEADER_WITHIN]):
        faults[1] = "the line under the header looks like a line of units. Delete it."
    if len(faults) == len(rows):
        raise TableError(faults[1])
    unnamed = [name for name, written in zip(names, header[1], strict=True) if not written]
    for name in [name for name in unnamed if not any(row[name] for row in rows)]:
        names.remove(name)
        for row in rows:
            del row[name]
    return Table(tuple(names), rows, faults)


def _names(header: Sequence[str], columns: Columns) -> list[str]:
    if any(header[MAX_COLUMNS:]):
        raise TableError(f"it has over {MAX_COLUMNS:,} columns. Remove those that the task does not use.")
    names: dict[str, str] = {}
    for place, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {place}"
        if column_key(name) in names and column_key(name) in columns.keys:
            raise TableError(f"two columns are named {quoted(name)}. Rename one of them.")
        while column_key(name) in names:
            name = f"{name} ({place})"
        names[column_key(name)] = name
    return list(names.values())


def _gives_units(first: dict[str, str], others: Sequence[dict[str, str]]) -> bool:
    """Such as `kg` and `$` over columns of numbers, and nothing over the rest."""
    said = [name for name, cell in first.items() if cell]
    return (
        len(others) > 1
        and 0 < len(said) < len(first)
        and not any(_NUMBER.fullmatch(first[name]) for name in said)
        and all(_NUMBER.fullmatch(row[name]) for name in said for row in others)
    )


def _line_fault(cells: Sequence[str], names: Sequence[str], used: Sequence[int]) -> str | None:
    if any(cells[len(names) :]):
        return (
            f"has more cells than the header's {len(names)}. "
            "Put quotes around a value that holds the separator, or name the extra column."
        )
    first, *others = filter(None, cells)
    if _TOTALS.fullmatch(first) and (not others or any(re.search(r"^[#=]|\d", cell) for cell in others)):
        return "looks like a line of totals. Delete it."
    if used and not any(cells[place] for place in used if place < len(cells)):
        wanted = " or ".join(quoted(names[place]) for place in used)
        return f"has no value for {wanted}. Fill it in or, if it is a note, delete the line."
    for place in used:
        if place >= len(cells):
            return f"ends before {quoted(names[place])}. Add its separators or, if it is a note, delete the line."
        if fault := _cell_fault(cells[place]):
            return f"has {quoted(cells[place], 40)} for {quoted(names[place])}, {fault}"
    if sum(len(cells[place]) for place in used) > MAX_ROW_CHARACTERS:
        return f"has over {MAX_ROW_CHARACTERS:,} characters. Put the long text in a file, and name that."
    return None


def _cell_fault(cell: str) -> str | None:
    if cell == UNCALCULATED:
        return "a formula with no stored value. Open the file in a spreadsheet, and save it."
    if _SPREADSHEET_ERROR.fullmatch(cell):
        return "a spreadsheet's error. Mend the formula, and save the file again."
    if _ROUNDED_AWAY.fullmatch(cell):
        return "a long number that a spreadsheet rounded. Format the column as text, and enter it again."
    return None
