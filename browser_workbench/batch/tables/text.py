"""Tables in text files: delimited, or JSON Lines."""

import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, TextIO

from ...formats.delimited import DELIMITERS, delimited_lines
from ...formats.lines import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    MAX_LINE_CHARACTERS,
    Line,
    TableError,
    column_key,
    filled,
    too_long,
)
from ...util.files import encoding_of
from ...util.text import quoted, well_formed
from .table import Columns, Table, build_table, find_header

_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\[\]\ufeff]+|```\w*)*+")
_NOT_TEXT = (
    "it is not text, or its encoding cannot be told. Save it as CSV UTF-8 or .xlsx, or name its --encoding."
)

Opener = Callable[[], TextIO]
"""Gives the text from its start. It is never in memory whole, where one emoji would make it four times as large."""


def read_text(data: bytes, columns: Columns, encoding: str | None, *, is_json: bool) -> Table:
    try:
        chosen = encoding or encoding_of(data)
        reader = _read_json_lines if is_json else _read_delimited
        table = reader(lambda: io.TextIOWrapper(io.BytesIO(data), chosen), columns)
    except (LookupError, UnicodeError):
        named = f"it cannot be read as {quoted(encoding or '')}. Correct --encoding."
        raise TableError(named if encoding else _NOT_TEXT) from None
    if encoding or chosen.startswith("utf") or not (first := re.search(rb"[\x80-\xff]", data)):
        return table
    # Nothing in such a file says what its code page is, and a few lines can fit several.
    start = data.rfind(b"\n", 0, first.start()) + 1
    words = re.split(r'[\s,;|"]', data[start : first.start() + 5000].decode(chosen, "ignore"))
    sample = ", ".join(quoted(word, 20) for word in [*dict.fromkeys(w for w in words if not w.isascii())][:5])
    note = f"Read as {chosen}, which gives {sample}. If that is wrong, name the file's --encoding."
    return replace(table, notes=(note, *table.notes))


def _read_delimited(opened: Opener, columns: Columns) -> Table:
    def fit(delimiter: str) -> tuple[tuple[int, int], bool]:
        likeness, header_width, width = (0, 0), 0, 0
        with suppress(TableError):
            for line in islice(filled(delimited_lines(opened(), delimiter)), HEADER_WITHIN):
                width = max(width, len(line.cells))
                if (own := columns.likeness(line.cells)) > likeness:
                    likeness, header_width = own, len(line.cells)
        # A file of one column shows no separator in its header, and its values may hold commas.
        return likeness, width <= header_width

    delimiter = max(DELIMITERS, key=fit)
    header = find_header(filled(delimited_lines(opened(), delimiter)), columns)
    return build_table(header, filled(delimited_lines(opened(), delimiter)), columns)


def _read_json_lines(opened: Opener, columns: Columns) -> Table:
    """Objects may also span lines, or stand in one array."""
    names: dict[str, str] = {}
    for _, record in _records(opened()):
        for name in record:
            names.setdefault(column_key(name), name.strip())
        if len(names) > MAX_COLUMNS:
            raise TableError(f"it has over {MAX_COLUMNS:,} keys. Remove those that the task does not use.")
    if not names:
        raise TableError('it is empty. It needs a line such as {"name": "Ada"} for each task.')
    places = {key: place for place, key in enumerate(names)}

    def lines() -> Iterator[Line]:
        for number, record in _records(opened()):
            cells = {places[column_key(name)]: _as_text(value) for name, value in record.items()}
            if len(cells) < len(record):
                raise TableError(f"line {number} has keys that differ only in case or spaces. Rename one.")
            yield Line.of_places(number, cells)

    header = Line(0, [well_formed(name) for name in names.values()])
    return build_table(header, filled(lines()), columns, ragged=True)


def _records(file: TextIO) -> Iterator[tuple[int, dict[str, Any]]]:
    # Fractions keep their spelling: 19.90 is not 19.9 to a form.
    decoder = json.JSONDecoder(parse_float=_Spelled)
    text, start, number = "", 0, 1
    while True:
        if len(text) - start < MAX_LINE_CHARACTERS and (more := file.read(MAX_LINE_CHARACTERS)):
            text, start = text[start:] + more, 0
        if start == len(text):
            return
        if (gap := _BETWEEN_OBJECTS.match(text, start)) and gap[0]:
            end = gap.end()
        else:
            record, end = _record_at(decoder, text, start, number)
            yield number, record
        number, start = number + text.count("\n", start, end), end


def _record_at(decoder: json.JSONDecoder, text: str, start: int, number: int) -> tuple[dict[str, Any], int]:
    try:
        record, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        reached = len(text) if error.msg.startswith("Unterminated") else error.pos
        if reached - start >= MAX_LINE_CHARACTERS:
            raise too_long(number) from None
        number += text.count("\n", start, error.pos)
        raise TableError(f"line {number} is not JSON ({error.msg}). Mend that line.") from None
    except (RecursionError, ValueError):
        raise TableError(f"line {number} is nested too deeply, or has a huge number. Mend it.") from None
    if end - start > MAX_LINE_CHARACTERS:
        raise too_long(number)
    if not isinstance(record, dict):
        raise TableError(f'line {number} is not an object. Write each row like {{"name": "Ada"}}.')
    return record, end


class _Spelled(float):
    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


def _as_text(value: Any) -> str:
    if isinstance(value, _Spelled):
        return value.spelling
    if value is None:
        return ""
    return well_formed(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
