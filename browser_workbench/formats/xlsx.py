"""What the sheets of an xlsx file show.

openpyxl finds the parts. The cells are read here, because its streaming reader tells no hidden row, gives
either formulas or their values, and holds every text of the workbook in memory.
"""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import IO, Any
from xml.etree.ElementTree import Element, XMLPullParser, fromstring, iterparse

from openpyxl.packaging.relationship import get_dependents
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS

from ..util.errors import WorkbenchError
from ..util.text import one_line
from .lines import (
    HIDDEN,
    MAX_COLUMNS,
    MAX_LINE_CHARACTERS,
    UNCALCULATED,
    Line,
    TableError,
    column_key,
    too_long,
)
from .number_formats import NumberFormat, number_format
from .spool import Spool

_CALL = re.compile(r"\b(SUBTOTAL|AGGREGATE|SUM)\(((?:\[[^\]]*\]|[^()])*+)", re.IGNORECASE)
_RANGE = re.compile(r"(?<![\w!:$])\$?([A-Z]{1,3})\$?(\d*):\$?([A-Z]{1,3})\$?(\d*)\b")
_TABLE_COLUMN = re.compile(r"\[([^\[\]]+)\]")
_THIS_ROW = re.compile(r"\[(@|#This Row)", re.IGNORECASE)
_NEXT_NUMBER = re.compile(r"^1\s*\+|\+\s*1$")
"""The largest number above plus one is how a list numbers its visible rows."""
MAX_UNPACKED_BYTES = 1_000_000_000
_MAX_ELEMENT_BYTES = 8 * MAX_LINE_CHARACTERS
_CHUNK_BYTES = 16_384
_VALUE, _FORMULA, _INLINE, _TEXT, _RUN = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("v", "f", "is", "t", "r"))
_BUILT_IN = {
    **BUILTIN_FORMATS,
    44: '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)',  # openpyxl's lacks the semicolons
    # East Asian and Thai spreadsheets write only the number of these.
    **dict.fromkeys((*range(27, 32), *range(34, 37), *range(50, 59), *range(71, 75), 81), "yyyy-mm-dd"),
    **dict.fromkeys((32, 75), "h:mm"),
    **dict.fromkeys((33, 76), "h:mm:ss"),
    77: "yyyy-mm-dd h:mm",
}


class Totals:
    """Tells a sheet's own rows of totals by their formulas and its tables."""

    def __init__(self, tables: Iterable[Element]) -> None:
        self._rows: set[int] = set()
        self._columns: set[tuple[int, str]] = set()
        self._shared: set[str] = set()
        for table in tables:
            left, _, _, bottom = range_boundaries(table.attrib["ref"])
            if bottom and table.get("totalsRowCount", "0") != "0":
                self._rows.add(bottom)
            for place, column in enumerate(table.iterfind("{*}tableColumns/*"), (left or 1) - 1):
                self._columns.add((place, column_key(column.get("name", ""))))

    def is_total(self, number: int, cells: dict[int, str], formulas: dict[int, Element]) -> bool:
        """Rows must come in order, since a formula can stand for later cells too."""
        found = number in self._rows
        for place, formula in formulas.items():
            if formula.text and self._sums_other_rows(formula.text, number, place, cells):
                self._shared.add(formula.get("si", ""))
                found = True
            elif formula.get("t") == "shared" and formula.get("si") in self._shared:
                found = True
        return found

    def _sums_other_rows(self, formula: str, number: int, place: int, cells: dict[int, str]) -> bool:
        """A running total, a share of the total and a figure beside the data are all in rows of data."""
        if _NEXT_NUMBER.search(formula):
            return False
        for function, arguments in _CALL.findall(formula):
            is_subtotal = function.upper() != "SUM"
            for left, top, right, bottom in _RANGE.findall(arguments):
                if not (top and bottom) or int(top) <= number <= int(bottom):
                    continue
                summed = range(column_index_from_string(left) - 1, column_index_from_string(right))
                stands_aside = is_subtotal and formula.upper().startswith(function.upper())
                if place in summed or (stands_aside and not any(each in summed for each in cells)):
                    return True
            named = () if _THIS_ROW.search(arguments) else _TABLE_COLUMN.findall(arguments)
            if any((place, column_key(name)) in self._columns for name in named):
                return True
        return False


class Sheets:
    def __init__(self, data: bytes) -> None:
        reader: Any = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
        self._archive = reader.archive
        if sum(part.file_size for part in self._archive.infolist()) > MAX_UNPACKED_BYTES:
            raise TableError("it unpacks to over 1 GB. Split it into several files.")
        reader.read_manifest()
        reader.read_workbook()
        self._epoch = reader.wb.epoch
        found = [each for each in reader.parser.find_sheets() if each[1].Type.endswith("/worksheet")]
        self._parts: dict[str, str] = {sheet.name: link.target for sheet, link in found}
        self.titles = list(self._parts)
        self.visible: list[str] = [sheet.name for sheet, _ in found if sheet.state in ("visible", None)]
        self._formats = self._read_formats()
        texts: Spool[str] = Spool()
        if part := reader.package.find(SHARED_STRINGS):
            for item in _children(self._archive.open(part.PartName[1:]), "sst"):
                if item.tag.endswith("}si"):
                    texts.append(_text_in(item))
        self._shared_text = lru_cache(maxsize=256)(texts.__getitem__)

    def lines(self, title: str) -> Iterator[Line]:
        totals, number = Totals(self._tables(self._parts[title])), 0
        for row in _children(self._archive.open(self._parts[title]), "sheetData"):
            number = int(float(row.get("r", number + 1)))
            cells, formulas = self._cells(row, number)
            left_out = "totals" if totals.is_total(number, cells, formulas) else ""
            if _is_hidden(row, "ht"):
                left_out = HIDDEN
            yield Line.of_places(number, cells, left_out)

    def hidden_columns(self, title: str) -> set[int]:
        """Their places."""
        hidden: set[int] = set()
        with self._archive.open(self._parts[title]) as file:
            for _, each in iterparse(file, ("start",)):
                if each.tag.endswith("}sheetData"):
                    break
                if each.tag.endswith("}col") and _is_hidden(each, "width"):
                    hidden.update(
                        range(int(each.attrib["min"]) - 1, min(int(each.attrib["max"]), MAX_COLUMNS + 1))
                    )
        return hidden

    def _cells(self, row: Element, number: int) -> tuple[dict[int, str], dict[int, Element]]:
        """Those that show anything, and those with a formula, by their place."""
        cells, formulas, place, length = {}, {}, -1, 0
        for cell in row:
            letters = cell.get("r", "").rstrip("0123456789")
            place = column_index_from_string(letters) - 1 if letters else place + 1
            if place > MAX_COLUMNS or not len(cell):
                continue
            if (formula := cell.find(_FORMULA)) is not None:
                formulas[place] = formula
            if shown := self._shown(cell, is_formula=formula is not None):
                cells[place] = shown
                if (length := length + len(shown)) > MAX_LINE_CHARACTERS:
                    raise too_long(number)
        return cells, formulas

    def _shown(self, cell: Element, *, is_formula: bool) -> str:
        kind, stored = cell.get("t", "n"), cell.findtext(_VALUE)
        style = self._formats.get(int(cell.get("s") or 0)) or number_format("")
        if (inline := cell.find(_INLINE)) is not None:
            return style.text(_text_in(inline))
        if not stored:
            return UNCALCULATED if is_formula and kind == "n" else ""
        match kind:
            case "n":
                return style.number(float(stored), self._epoch)
            case "s":
                return style.text(self._shared_text(int(stored)))
            case "b":
                return "TRUE" if stored in ("1", "true") else "FALSE"
            case "d" if stored[4:5] == "-" and "d" in style.units:
                moment = datetime.fromisoformat(stored).replace(tzinfo=None)
                return style.moment(moment)
            case "str":
                return style.text(_unescaped(stored))
        return stored

    def _read_formats(self) -> dict[int, NumberFormat]:
        """By the number of a cell's style."""
        if ARC_STYLE not in self._archive.namelist():
            return {}
        styles = fromstring(self._archive.read(ARC_STYLE))
        own = {
            int(each.attrib["numFmtId"]): each.get("formatCode", "")
            for each in styles.iterfind("{*}numFmts/*")
        }
        codes = _BUILT_IN | own
        return {
            index: number_format(codes.get(int(style.get("numFmtId", 0)), ""))
            for index, style in enumerate(styles.iterfind("{*}cellXfs/*"))
        }

    def _tables(self, part: str) -> Iterator[Element]:
        folder, _, name = part.rpartition("/")
        if (links := f"{folder}/_rels/{name}.rels") in self._archive.namelist():
            for link in get_dependents(self._archive, links):
                if link.Type.endswith("/table"):
                    yield fromstring(self._archive.read(link.target))


@contextmanager
def opened(data: bytes) -> Iterator[Sheets]:
    """Sheets are read as they are asked for, so damage may show anywhere in the block."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about features that only writing would lose
            sheets = Sheets(data)
        yield sheets
    except (TableError, WorkbenchError):
        raise
    except Exception as error:  # a damaged workbook raises nearly anything
        raise TableError(
            f"it is not a readable xlsx file ({one_line(str(error), 80)}). "
            "Save it again as .xlsx with no password, or as CSV."
        ) from None


def _is_hidden(row_or_column: Element, size: str) -> bool:
    return row_or_column.get("hidden") in ("1", "true") or float(row_or_column.get(size, 1)) == 0


def _children(file: IO[bytes], parent_name: str) -> Iterator[Element]:
    """One at a time, each dropped before the next."""
    parser: Any = XMLPullParser(("start", "end"))
    parent: Element | None = None
    held = 0
    with file:
        while chunk := file.read(_CHUNK_BYTES):
            parser.feed(chunk)
            for _, element in parser.read_events():
                if parent is not None and element is parent:
                    yield from parent
                    return
                if parent is None and element.tag.endswith(f"}}{parent_name}"):
                    parent = element
            held += len(chunk)
            if parent is not None and len(parent) > 1:  # only the last may be unfinished
                yield from parent[:-1]
                del parent[:-1]
                held = 0
            if held > _MAX_ELEMENT_BYTES:
                raise TableError(f"a row has over {MAX_LINE_CHARACTERS:,} characters. Shorten it.")
        parser.close()


def _text_in(item: Element) -> str:
    """Without the phonetic guides of Japanese text."""
    runs = (run.findtext(_TEXT, "") for run in item.findall(_RUN))
    return _unescaped("".join([item.findtext(_TEXT, ""), *runs]))


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    return unescape(text).replace("\r\n", "\n").encode("utf-16", "surrogatepass").decode("utf-16", "replace")
