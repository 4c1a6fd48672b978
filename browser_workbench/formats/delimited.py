"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TextIO

from ..store.rows import unguarded
from .lines import MAX_LINE_CHARACTERS, Line, TableError, filled, too_long

DELIMITERS = ",;\t|"
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How exports keep a spreadsheet from dropping leading zeros."""
_FENCE = re.compile(r"\s*```\w*\s*")
"""A table copied from a chat comes in a Markdown code block."""
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
"""A first line that tells Excel the delimiter."""
_EXAMINED_LINES = 100


def delimited_lines(file: TextIO, delimiter: str) -> Iterator[Line]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_CHARACTERS))
    number, length = 1, 0

    def source() -> Iterator[str]:
        nonlocal length
        while text := file.readline(MAX_LINE_CHARACTERS + 1):
            is_fence = not length and _FENCE.fullmatch(text)
            if (length := length + len(text)) > MAX_LINE_CHARACTERS:
                raise too_long(number)
            yield "" if is_fence else text.removeprefix("\ufeff")

    # Strict, because a quote left open would otherwise swallow the rows after it.
    reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield Line(number, [_unwrapped(cell) if cell.startswith(("=", "'")) else cell for cell in cells])
            number, length = reader.line_num + 1, 0
    except csv.Error:
        raise TableError(
            f"line {number} has a quote that is not closed, or text after its closing quote. "
            'Put quotes around the whole value, and write a quote inside it as "".'
        ) from None


def _unwrapped(cell: str) -> str:
    return kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else unguarded(cell)


def lines_in(text: str) -> Iterator[Line]:
    """For a table whose columns are not known beforehand. Its delimiter splits the most lines alike."""
    text = re.sub(r"\r\n?", "\n", text)
    if declared := _DECLARED.match(text):
        return filled(delimited_lines(io.StringIO(text[declared.end() - 1 :]), declared[1]))
    start = text[:MAX_LINE_CHARACTERS]

    def fit(delimiter: str) -> tuple[int, bool]:
        widths: Counter[int] = Counter()
        with suppress(TableError):
            lines = filled(delimited_lines(io.StringIO(start), delimiter))
            widths.update(len(line.cells) for line in islice(lines, _EXAMINED_LINES))
        alike = max((count for width, count in widths.items() if width > 1), default=0)
        if alike == 1 and widths[1] > 1:  # one value of a single column holds it
            alike = 0
        # Where two split as well, the commas are in the values, as in `1,50`.
        return alike, bool(alike) != (delimiter == ",")

    return filled(delimited_lines(io.StringIO(text), max(DELIMITERS, key=fit)))
