"""Lines of cells, which is what a CSV file and a sheet have in common."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

MAX_COLUMNS = 1000
MAX_LINE_CHARACTERS = 2_000_000
"""In all of a row's cells, since a row is in memory whole."""
HEADER_WITHIN = 50
"""How many lines that are not empty may stand above the header."""
UNCALCULATED = "#UNCALCULATED"
NO_DATE = "#NO-DATE"
HIDDEN = "filtered out or hidden"

_AS_SEEN = str.maketrans("\xa0\u202f", "  ", "\0\u200b\ufeff")
"""Pasted or exported along with a value, these make a site's search miss it."""
_UNSEEN = re.compile(f"[{''.join(map(chr, _AS_SEEN))}]")
_TOTALS = re.compile(r"(grand |sub-?)?totals?:?", re.IGNORECASE)


class TableError(Exception):
    """Its message follows the file's name."""


def too_long(number: int) -> TableError:
    return TableError(
        f"line {number} has over {MAX_LINE_CHARACTERS:,} characters, or a quote that is not closed. "
        "Remove the columns that are not needed, or mend the line."
    )


class Line(NamedTuple):
    number: int
    cells: list[str]
    left_out: str = ""
    """What it is, if it is no row of data: `totals` or `HIDDEN`."""

    @classmethod
    def of_places(cls, number: int, placed: dict[int, str], left_out: str = "") -> "Line":
        cells = [""] * (max(placed, default=-1) + 1)
        for place, cell in placed.items():
            cells[place] = cell
        return cls(number, cells, left_out)


def text_key(text: str) -> str:
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=4 * MAX_COLUMNS)
def column_key(name: str) -> str:
    """`First  Name `, `first_name` and `FIRST-NAME` are one column."""
    return text_key(name)


def says_total(cells: Iterable[str]) -> bool:
    first, *others = filter(None, cells)
    return bool(_TOTALS.fullmatch(first)) and (
        not others or any(re.search(r"^[#=]|\d", cell) for cell in others)
    )


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    """The lines that hold anything, without the spaces around their cells."""
    for line in lines:
        cells = line.cells
        if _UNSEEN.search("".join(cells)):
            cells = [cell.translate(_AS_SEEN) for cell in cells]
        if any(stripped := list(map(str.strip, cells))):
            yield line._replace(cells=stripped)
