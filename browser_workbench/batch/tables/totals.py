"""Telling a sheet's own rows of totals by their formulas and its tables."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from openpyxl.utils.cell import column_index_from_string, range_boundaries

from .table import column_key

_CALL = re.compile(r"\b(SUBTOTAL|AGGREGATE|SUM)\(((?:\[[^\]]*\]|[^()])*+)", re.IGNORECASE)
_RANGE = re.compile(r"(?<![\w!:$])\$?([A-Z]{1,3})\$?(\d*):\$?([A-Z]{1,3})\$?(\d*)\b")
_TABLE_COLUMN = re.compile(r"\[([^\[\]]+)\]")
_THIS_ROW = re.compile(r"\[(@|#This Row)", re.IGNORECASE)
_NEXT_NUMBER = re.compile(r"^1\s*\+|\+\s*1$")
"""The largest number above plus one is how a list numbers its visible rows."""


class Totals:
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
