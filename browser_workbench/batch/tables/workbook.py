"""Tables in xlsx files."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from typing import Any

from openpyxl import load_workbook

from ...protocol.text import one_line, quoted
from .table import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    UNCALCULATED,
    Columns,
    Line,
    Table,
    TableError,
    build_table,
    column_key,
    filled,
    find_header,
)

MAX_UNPACKED_BYTES = 1_000_000_000
_PADDED = re.compile(r"0[0\\\- ]*0")
"""A format such as 00000 or 000-00-0000, which shows zeros that the stored number lacks."""


def read_workbook(data: bytes, columns: Columns, sheet: str | None) -> Table:
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            raise TableError("it unpacks to over 1 GB. Split it into several batches.")
        with warnings.catch_warnings(action="ignore"):  # about features that only writing would lose
            return _read(data, columns, sheet)
    except TableError:
        raise
    except Exception as error:  # a damaged workbook raises nearly anything
        raise TableError(
            f"it is not a readable xlsx file ({one_line(str(error), 80)}). "
            "Save it again as .xlsx with no password, or as CSV."
        ) from None


def _read(data: bytes, columns: Columns, wanted: str | None) -> Table:
    values, formulas = (
        load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (True, False)
    )

    def lines(title: str) -> Iterator[Line]:
        yield from filled(_lines(values[title], formulas[title]))

    titles = [sheet.title for sheet in values.worksheets if wanted or sheet.sheet_state == "visible"]
    chosen = [title for title in titles if not wanted or column_key(title) == column_key(wanted)]
    if not chosen:
        raise TableError(f"there is no such sheet. --sheet takes one of {', '.join(map(quoted, titles))}.")
    tops = {title: top for title in chosen if (top := list(islice(lines(title), HEADER_WITHIN)))}
    headers = {title: find_header(tops.get(title, []), columns) for title in tops or chosen}
    fitting = [title for title, (_, cells) in headers.items() if not columns.missing_from(cells)]
    if len(fitting) > 1:
        raise TableError(f"the sheets {', '.join(map(quoted, fitting))} all fit. Choose one with --sheet.")
    title = fitting[0] if fitting else max(headers, key=lambda each: columns.likeness(headers[each][1]))
    return build_table(headers[title], lines(title), columns)


def _lines(values: Any, formulas: Any) -> Iterator[Line]:
    """Every line is as wide as the widest so far, so that none ends before the header does."""
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state a wrong size
    width = 0
    for number, (cells, sources) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        pairs = islice(zip(cells, sources, strict=True), MAX_COLUMNS + 1)
        texts = [_shown(cell, is_formula=source.data_type == "f") for cell, source in pairs]
        width = max(width, len(texts))
        yield number, texts + [""] * (width - len(texts))


def _shown(cell: Any, *, is_formula: bool) -> str:
    match cell.value:
        case None:
            return UNCALCULATED if is_formula and cell.data_type == "n" else ""
        case bool(value):
            return str(value).upper()
        case int(value) | float(value):
            return _number(value, cell.number_format or "")
        case datetime() as moment:
            return moment.date().isoformat() if moment.time() == time() else moment.isoformat(" ", "seconds")
        case value:
            return str(value)


def _number(value: float, style: str) -> str:
    number = Decimal(f"{value:.15g}")  # a spreadsheet's own precision, which hides 0.1 + 0.2's last digits
    if abs(number) >= 10**15:
        return f"{number:.5E}"  # its last digits are gone, and this spelling is refused
    if style.endswith("%"):
        return f"{(number * 100).normalize():f}%"
    style = style.replace('"', "")  # `"0"0000` is a literal zero, then four digits
    if _PADDED.fullmatch(style) and number == int(number) >= 0:
        digits = str(int(number)).zfill(style.count("0"))
        each = iter(digits)
        fits = len(digits) == style.count("0")
        return re.sub("0", lambda _: next(each), style.replace("\\", "")) if fits else digits
    places = re.search(r"0\.(0+)(?![0#E])", style)
    # Zeros are added as the cell shows them, but no digit is rounded away.
    padded = f"{number:.{len(places[1])}f}" if places else ""
    return padded if padded and Decimal(padded) == number else f"{number:f}"
