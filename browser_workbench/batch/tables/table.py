"""From lines of cells to named rows: finding the header, and refusing what could be misread."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ...formats.lines import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    NO_DATE,
    UNCALCULATED,
    Line,
    TableError,
    column_key,
    says_total,
    text_key,
)
from ...formats.spool import Spool
from ...protocol.rows import Row, RowOutcome
from ...util.text import one_line, quoted

MAX_ROWS = 1_000_000
MAX_ROW_CHARACTERS = 100_000
"""In the cells that are used, so that any row fits in a task and in a Temporal payload."""
MAX_CHARACTERS = 500_000_000
"""In all cells. A small workbook can repeat one long text without end."""

_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!)")
_ROUNDED_AWAY = re.compile(r"\d([.,]\d+)?E\+[1-9]\d")
_NUMBER = re.compile(r"[-+(]?[$€£¥]? ?\d[\d., ]*[%$€£¥]?\)?")


@dataclass(slots=True)
class Numbers:
    """How many rows or lines there are of some kind, and the first few."""

    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, number: int) -> None:
        self.count += 1
        if self.count <= 10:
            self.first.append(number)

    def __str__(self) -> str:
        more = self.count - len(self.first)
        return ", ".join(map(str, self.first)) + (f" and {more:,} more" if more else "")


@dataclass(frozen=True, slots=True)
class Rows:
    """Kept on disk. A row has the cells that are in use and, of the others, those that are not empty."""

    names: Sequence[str]
    stored: Spool[tuple[dict[int, str], str | None]]
    """Each row's cells by their place, and why it must not run."""

    def __len__(self) -> int:
        return len(self.stored)

    def __iter__(self) -> Iterator[Row]:
        for number, (placed, fault) in enumerate(self.stored, 1):
            cells = {self.names[place]: cell for place, cell in placed.items()}
            if fault:
                yield Row(number, cells, "invalid", outcome=RowOutcome(state="invalid", error=fault))
            else:
                yield Row(number, cells)


@dataclass(frozen=True, slots=True)
class Table:
    columns: tuple[str, ...]
    rows: Rows | list[Row]
    notes: tuple[str, ...] = ()
    """What the user should know of how the file was read."""


@dataclass(frozen=True, slots=True)
class Columns:
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    objection: Callable[[dict[str, str]], str | None] | None = None
    """The caller's own reason why a row with these cells must not run."""

    @property
    def keys(self) -> set[str]:
        return {column_key(name) for name in (*self.required, *self.optional)}

    def missing_from(self, cells: Iterable[str]) -> list[str]:
        present = {column_key(cell) for cell in cells}
        return [name for name in self.required if column_key(name) not in present]

    def likeness(self, cells: Sequence[str]) -> tuple[int, int]:
        """How much a line looks like the header. Width tells a header from a title that repeats a name."""
        return len(self.keys & set(map(text_key, cells))), sum(map(bool, cells))

    def check(self, header: Sequence[str]) -> None:
        if missing := self.missing_from(header):
            found = one_line(", ".join(quoted(cell, 40) for cell in header if cell), 400)
            raise TableError(
                f"there is no column {' or '.join(map(quoted, missing))}. "
                f"The columns seem to be {found}. Rename one, or add it."
            )


def find_header(lines: Iterable[Line], columns: Columns) -> Line | None:
    return max(islice(lines, HEADER_WITHIN), key=lambda line: columns.likeness(line.cells), default=None)


def build_table(
    header: Line | None, lines: Iterable[Line], columns: Columns, *, ragged: bool = False
) -> Table:
    """If `ragged`, the format does not write a line's last empty cells, so a short line is no fault."""
    if header is None:
        raise TableError("it is empty. It needs a header that names the columns, and a row for each task.")
    columns.check(header.cells)
    names, keys = _names(header.cells, columns), columns.keys
    used = [place for place, name in enumerate(names) if column_key(name) in keys]
    rows, blank = Rows(names, Spool()), dict.fromkeys(used, "")
    left_out: dict[str, Numbers] = {}
    shown = {place for place, cell in enumerate(header.cells) if cell}
    sound = characters = 0
    for number, cells, kind in lines:
        if number <= header.number or cells == header.cells:  # files that were joined repeat their header
            continue
        if kind:
            left_out.setdefault(kind, Numbers()).add(number)
            continue
        if ragged and used:
            cells += [""] * (used[-1] + 1 - len(cells))
        placed = blank | {place: cell for place, cell in enumerate(cells[: len(names)]) if cell}
        fault = _line_fault(cells, names, used)
        fault = fault and f"line {number} {fault}"
        if not fault and columns.objection:
            fault = columns.objection({names[place]: placed[place] for place in used})
            fault = fault and f"row {len(rows) + 1}: {fault}"
        rows.stored.append((placed, fault))
        shown.update(placed)
        sound += not fault
        characters += sum(map(len, cells))
        if len(rows) > MAX_ROWS or characters > MAX_CHARACTERS:
            limit = f"{MAX_ROWS:,} rows" if len(rows) > MAX_ROWS else f"{MAX_CHARACTERS:,} characters"
            raise TableError(f"it has over {limit}. Split it into several batches.")
    notes = tuple(
        f"Left out {lines.count:,} {'row' if lines.count == 1 else 'rows'} ({kind}): line {lines}."
        for kind, lines in left_out.items()
    )
    if not rows:
        raise TableError(" ".join(["there is no row under the header. Add one for each task.", *notes]))
    first, fault = rows.stored[0]
    if _gives_units(first, (placed for placed, _ in islice(rows.stored, 1, HEADER_WITHIN)), len(names)):
        sound -= not fault
        fault = "the line under the header looks like a line of units. Delete it."
        rows.stored[0] = first, fault
    if not sound:
        raise TableError(f"no row can run; {fault}")
    return Table(tuple(names[place] for place in sorted(shown)), rows, notes)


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


def _gives_units(first: dict[int, str], others: Iterable[dict[int, str]], width: int) -> bool:
    """Such as `kg` and `$` over columns of numbers, and nothing over the rest."""
    said = [place for place, cell in first.items() if cell]
    if not 0 < len(said) < width or any(_NUMBER.fullmatch(first[place]) for place in said):
        return False
    numeric = [all(_NUMBER.fullmatch(row.get(place, "")) for place in said) for row in others]
    return len(numeric) > 1 and all(numeric)


def _line_fault(cells: Sequence[str], names: Sequence[str], used: Sequence[int]) -> str | None:
    if any(cells[len(names) :]):
        return (
            f"has more cells than the header's {len(names)}. "
            "Put quotes around a value that holds the separator, or name the extra column."
        )
    if says_total(cells):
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
    if cell == NO_DATE:
        return "a number that is no date, in a date's format. Correct the number or the format."
    if _SPREADSHEET_ERROR.fullmatch(cell):
        return "a spreadsheet's error. Mend the formula, and save the file again."
    if _ROUNDED_AWAY.fullmatch(cell):
        return "a long number that a spreadsheet rounded. Format the column as text, and enter it again."
    return None
