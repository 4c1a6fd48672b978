"""Results as an xlsx file that every spreadsheet opens."""

import re
from collections.abc import AsyncIterator, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.writer.excel import ExcelWriter

from ..util.text import printable

_CELL_LIMIT = 32_767
"""In UTF-16 units. Excel calls a file with a longer cell damaged."""
_LIKE_AN_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
"""A spreadsheet would show `_x000D_` as the character of that number."""


async def write_workbook(path: Path, rows: AsyncIterator[list[Any]]) -> None:
    book = Workbook(write_only=True)
    sheet: Any = book.create_sheet("Results")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _storable(value))
        text.data_type = "s"  # never a formula
        return text

    try:
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            async for values in rows:
                sheet.append([None if value == "" else cell(value) for value in values])
            ExcelWriter(book, archive).write_data()
    except BaseException:
        with suppress(Exception):  # or else it fails again, aloud, when it is collected
            sheet.close()
        raise


async def holds_only(path: Path, rows: AsyncIterator[list[Any]]) -> bool:
    """Whether each of the file's rows is one of these."""
    with path.open("rb") as file:
        try:
            with closing(load_workbook(file, read_only=True)) as book:
                found = {_fingerprint(row) for sheet in book for row in sheet.values}
        except Exception:  # a damaged workbook raises nearly anything
            return False
    async for values in rows:
        found.discard(
            _fingerprint([_storable(each) if each and isinstance(each, str) else each for each in values])
        )
    return not found


def _fingerprint(values: Iterable[Any]) -> int:
    cells = [(place, each) for place, each in enumerate(values) if each is not None and each != ""]
    return hash(
        tuple((place, f"{each:.12g}" if isinstance(each, int | float) else each) for place, each in cells)
    )


def _storable(value: str) -> str:
    text = _LIKE_AN_ESCAPE.sub("_x005F_", printable(value))
    if len(units := text.encode("utf-16-le")) <= 2 * _CELL_LIMIT:
        return text
    return units[: 2 * (_CELL_LIMIT - 1)].decode("utf-16-le", "ignore") + "…"
