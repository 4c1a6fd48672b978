"""Rows, written as they come, to CSV or JSON Lines."""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, Self, TextIO

from ..protocol.errors import UsageError
from ..protocol.text import well_formed

SUFFIXES = (".csv", ".jsonl", ".ndjson")

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NEGATIVE_AMOUNT = re.compile(r"-[$€£¥]?(\d[\d,.]*|\.\d+)?([eE][+-]?\d+)? ?[%$€£¥]?")


def cell_text(value: Any) -> str:
    """A value as a spreadsheet cell. What would be run as a formula gains a leading apostrophe."""
    if value is None:
        return ""
    text = well_formed(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_AMOUNT.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """Undoes `cell_text`, for results that are the next batch's input."""
    return cell[1:] if cell[:1] == "'" and cell_text(cell[1:]) == cell else cell


class RowWriter:
    """The path's suffix chooses the format. An existing file is replaced.

    JSON Lines keeps values exactly. A CSV file's header is `columns`, and grows when a row brings a new one.
    """

    def __init__(self, path: Path, columns: Iterable[str] = ()) -> None:
        if path.suffix.lower() not in SUFFIXES:
            raise UsageError(f"Cannot tell the format of {path.name}. End its name in .csv or .jsonl.")
        self.path = path
        self.columns: list[str] = []
        self.count = 0
        self._is_csv = path.suffix.lower() == ".csv"
        self._file = _opened(path, "w")
        self._add_columns(columns)

    def write(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """The rows have reached the file when this returns."""
        for row in rows:
            self._add_columns(row)
            if self._is_csv:
                csv.writer(self._file).writerow(cell_text(row.get(name)) for name in self.columns)
            else:
                self._file.write(well_formed(json.dumps(dict(row), ensure_ascii=False)) + "\n")
            self.count += 1
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def _add_columns(self, names: Iterable[str]) -> None:
        new = [name for name in names if name not in self.columns]
        self.columns += new
        if new and self._is_csv:
            self._rewrite_wider()

    def _rewrite_wider(self) -> None:
        self._file.close()
        wider = self.path.with_name(f".{self.path.name}.part")
        csv.field_size_limit(2**31 - 1)
        with _opened(self.path, "r") as old, _opened(wider, "w") as new:
            rows, writer = csv.reader(old), csv.writer(new)
            next(rows, None)
            writer.writerow(map(cell_text, self.columns))
            writer.writerows(row + [""] * (len(self.columns) - len(row)) for row in rows)
        wider.replace(self.path)
        self._file = _opened(self.path, "a")


def _opened(path: Path, mode: Literal["r", "w", "a"]) -> TextIO:
    try:
        return path.open(mode, encoding="utf-8", newline="")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
