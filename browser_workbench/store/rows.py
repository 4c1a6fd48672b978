"""Rows, written as they come, to CSV or JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from ..util.errors import UsageError
from ..util.files import replacing
from ..util.text import well_formed

SUFFIXES = (".csv", ".jsonl", ".ndjson")

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
"""JSON allows these in a string, but many readers of lines end one there."""
_NEGATIVE_AMOUNT = re.compile(r"-[$€£¥]?(\d[\d,.]*|\.\d+)?([eE][+-]?\d+)? ?[%$€£¥]?")


def cell_text(value: Any) -> str:
    """A value as a spreadsheet cell. What would be run as a formula gains a leading apostrophe."""
    if value is None:
        return ""
    text = well_formed(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    text = text.replace("\0", "")  # readers of CSV stop at it, or take the file for binary
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_AMOUNT.fullmatch(text) else text


def unguarded(cell: str) -> str:
    """Undoes `cell_text`, for results that are the next batch's input."""
    return cell[1:] if cell[:1] == "'" and cell_text(cell[1:]) == cell else cell


def csv_line(values: Iterable[Any]) -> bytes:
    csv.writer(line := io.StringIO()).writerow(map(cell_text, values))
    return line.getvalue().encode()


def json_line(row: Mapping[str, Any]) -> bytes:
    line = well_formed(json.dumps(dict(row), ensure_ascii=False))
    return (_LINE_BREAK.sub(lambda found: json.dumps(found[0])[1:-1], line) + "\n").encode()


class RowWriter:
    """The path's suffix chooses the format. An existing file is replaced.

    JSON Lines keeps values exactly. A CSV file's header is `columns`, and grows when a row brings a new one.
    On a full disk, the file keeps the rows that fitted whole.
    """

    def __init__(self, path: Path, columns: Iterable[str] = ()) -> None:
        if path.suffix.lower() not in SUFFIXES:
            raise UsageError(f"Cannot tell the format of {path.name}. End its name in .csv or .jsonl.")
        self.path = path
        self.count = 0
        self._columns: dict[str, None] = {}
        self._is_csv = path.suffix.lower() == ".csv"
        try:
            self._file = path.open("wb", buffering=0)
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
        try:
            self._add_columns(columns)
        except OSError:
            self.close()
            raise

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def write(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """The rows have reached the file when this returns."""
        for row in rows:
            self._add_columns(row)
            self._append(csv_line(map(row.get, self._columns)) if self._is_csv else json_line(row))
            self.count += 1

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def _append(self, line: bytes) -> None:
        end = self._file.tell()
        try:
            while line:
                line = line[self._file.write(line) :]
        except OSError:
            with suppress(OSError):
                self._file.truncate(self._file.seek(end))
            raise

    def _add_columns(self, names: Iterable[str]) -> None:
        if not (new := [name for name in names if name not in self._columns]):
            return
        columns = self._columns | dict.fromkeys(new)
        if self._is_csv and self._columns:
            self._rewrite_wider(list(columns))
        elif self._is_csv:
            self._append(csv_line(columns))
        self._columns = columns

    def _rewrite_wider(self, columns: list[str]) -> None:
        csv.field_size_limit(2**31 - 1)
        self._file.close()
        try:
            with (
                replacing(self.path) as wider,
                self.path.open(encoding="utf-8", newline="") as old,
                wider.open("w", encoding="utf-8", newline="") as new,
            ):
                rows, writer = csv.reader(old), csv.writer(new)
                next(rows, None)
                writer.writerow(map(cell_text, columns))
                writer.writerows(row + [""] * (len(columns) - len(row)) for row in rows)
        finally:
            self._file = self.path.open("ab", buffering=0)
