"""Tables in text files: delimited, or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from bs4 import UnicodeDammit

from ...protocol.text import quoted, well_formed
from ...store.rows import unguarded
from .table import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    Columns,
    Line,
    Table,
    TableError,
    build_table,
    column_key,
    filled,
    find_header,
)

_DELIMITERS = ",;\t|"
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How exports keep a spreadsheet from dropping leading zeros."""
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff]*")
_FENCED = re.compile(r"\A(\s*)```\w*(?=\r?\n)|(?<=\n)```\s*\Z")


def unfenced(text: str) -> str:
    """A table copied from a chat comes in a Markdown code block. Lines keep their numbers."""
    return _FENCED.sub(r"\1", text) if text.lstrip().startswith("```") else text


def decoded(data: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise TableError(f"it cannot be read as {quoted(encoding)}. Correct --encoding.") from None
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise TableError("it is not text. Save it as CSV UTF-8 or .xlsx, or name its --encoding.")
    return text


def read_delimited(text: str, columns: Columns) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))

    def fit(delimiter: str) -> tuple[tuple[int, int], bool]:
        top: list[Line] = []
        with suppress(TableError):
            top.extend(islice(_lines(text, delimiter), HEADER_WITHIN))
        header = find_header(top, columns)[1] if top else []
        # A file of one column shows no separator in its header, and its values may hold commas.
        return columns.likeness(header), all(len(cells) <= len(header) for _, cells in top)

    delimiter = max(_DELIMITERS, key=fit)
    header = find_header(list(islice(_lines(text, delimiter), HEADER_WITHIN)), columns)
    return build_table(header, _lines(text, delimiter), columns)


def _lines(text: str, delimiter: str) -> Iterator[Line]:
    # Strict, because a quote left open would otherwise swallow the rows after it.
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = 1
    try:
        for cells in reader:
            yield from filled([(number, [_unwrapped(cell) for cell in cells])])
            number = reader.line_num + 1
    except csv.Error:
        raise TableError(
            f"line {number} has a quote that is not closed, or text after its closing quote. "
            'Put quotes around the whole value, and write a quote inside it as "".'
        ) from None


def _unwrapped(cell: str) -> str:
    return kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else unguarded(cell)


def read_json_lines(text: str, columns: Columns) -> Table:
    """Objects may also span lines, or stand in one array."""
    names: dict[str, str] = {}
    for _, record in _records(text):
        for name in record:
            names.setdefault(column_key(name), name.strip())
        if len(names) > MAX_COLUMNS:
            raise TableError(f"it has over {MAX_COLUMNS:,} keys. Remove those that the task does not use.")
    if not names:
        raise TableError('it is empty. It needs a line such as {"name": "Ada"} for each task.')

    def lines() -> Iterator[Line]:
        for number, record in _records(text):
            cells = {column_key(name): _as_text(value) for name, value in record.items()}
            if len(cells) < len(record):
                raise TableError(f"line {number} has keys that differ only in case or spaces. Rename one.")
            yield number, [cells.get(key, "") for key in names]

    return build_table((0, [well_formed(name) for name in names.values()]), filled(lines()), columns)


def _records(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    # Fractions keep their spelling: 19.90 is not 19.9 to a form.
    decoder = json.JSONDecoder(parse_float=_Spelled)
    start, end, number = 0, 0, 1
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        number += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            record, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise TableError(f"line {error.lineno} is not JSON ({error.msg}). Mend that line.") from None
        except (RecursionError, ValueError):
            raise TableError(f"line {number} is nested too deeply, or has a huge number. Mend it.") from None
        if not isinstance(record, dict):
            raise TableError(f'line {number} is not an object. Write each row like {{"name": "Ada"}}.')
        yield number, record


class _Spelled(float):
    def __init__(self, spelling: str) -> None:
        self.spelling = spelling


def _as_text(value: Any) -> str:
    if isinstance(value, _Spelled):
        return value.spelling
    if value is None:
        return ""
    return well_formed(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
