"""The file that `collect` fills, and what its reply says of the rows and columns."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path

from ..page.list_rows import Row, RowReader
from ..protocol.effects import Cell, Effect, Mismatch, Origin, Output
from ..protocol.lists import SavedList
from ..protocol.refusals import Refusal
from ..store.output import OutputFolder
from ..store.rows import RowWriter
from ..util.text import defused, one_line, quoted

_SAMPLE_ROWS = 3
_LONGEST_ROW = 2000
_NAMED = 5
_MAY_LACK = re.compile(r"\(.*(optional|many|icon|image|link|tick)")


class Sheet:
    """The file, if any, made when the first rows come, and a sample of what went into it."""

    def __init__(
        self,
        output: OutputFolder,
        file: str | None,
        picked: Mapping[str, str] | None,
        saved: SavedList | None,
        *,
        keeps_rows: bool = False,
    ) -> None:
        """`picked` keeps and renames columns. The columns of a `saved` list keep their places, filled or not."""
        self.count, self.is_begun = 0, False
        self.rows: list[Row] = []
        """Empty unless it `keeps_rows`."""
        self._writer: RowWriter | None = None
        self._keeps_rows = keeps_rows
        self._output, self._file, self._picked, self._saved = output, file, picked or {}, saved
        self._expected = saved.columns if saved else ()
        self._found: dict[str, None] = {}
        self._sample: list[Row] = []

    @property
    def source_columns(self) -> tuple[str, ...]:
        """The list's own names for the columns in the file."""
        return tuple(self._picked or dict.fromkeys([*self._expected, *self._found]))

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self._picked.values()) or self.source_columns

    @property
    def files(self) -> tuple[Path, ...]:
        return (self._writer.path,) if self._writer else ()

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def keep_none(self, saved: SavedList) -> None:
        """For a list without rows: the file has its columns, and nothing below them."""
        self._saved, self._expected = saved, saved.columns
        self.keep([])

    def keep(self, rows: list[Row]) -> None:
        self._found |= dict.fromkeys(name for row in rows for name in row)
        if not self.is_begun and rows:
            self._check_columns(rows)
        if self._picked:
            rows = [{new: row.get(old, "") for old, new in self._picked.items()} for row in rows]
        elif self._expected:
            rows = [dict.fromkeys(self._expected, "") | row for row in rows]
        columns = self._picked.values() or self._expected
        if self._file:
            self._writer = self._writer or RowWriter(self._output.reserve(self._file), columns)
            self.is_begun = True  # rows that fitted on a full disk are still a result
            self._writer.write(rows)
        self.rows += rows if self._keeps_rows else []
        self.count, self.is_begun = self.count + len(rows), True
        both = self._sample + rows
        self._sample = both[:_SAMPLE_ROWS] + both[_SAMPLE_ROWS:][-1:]

    def _check_columns(self, rows: list[Row]) -> None:
        if unknown := [name for name in self._picked if name not in (*self._found, *self._expected)]:
            found = {name: value for row in reversed(rows) for name, value in row.items()}
            raise Refusal(
                "invalid_arguments", f"the list has no column {quoted(unknown[0])}. It has: {_shown(found)}"
            )
        # A value that every row had is gone, and another has come: it may be the same one, built anew.
        parts = self._saved.parts if self._saved else {}
        plain = [name for name in self._expected if name in parts and f"{name}_url" not in self._expected]
        gone = [name for name in plain if name not in self._found and not _MAY_LACK.search(parts[name])]
        if gone and (come := [name for name in self._added() if not name.endswith("url")]):
            raise Refusal(
                "unexpected",
                f"the list's rows have no {quoted(gone[0])} any more, and have {quoted(come[0])} instead. "
                "If the site has changed, record the step again.",
            )

    def _added(self) -> list[str]:
        known = {*self._expected, *(self._saved.parts if self._saved else ())}
        return [name for name in self._found if name not in known] if self._saved else []

    def report(self, reader: RowReader) -> Iterator[Effect]:
        doubtful = [text for text, is_doubtful in reader.strays.items() if is_doubtful]
        if doubtful:
            yield Mismatch(problem="rows_in_doubt", count=len(doubtful), found=doubtful[0])
        if reader.twins:
            yield Mismatch(problem="twins_kept", count=reader.twins)
        if reader.undrawn_columns:
            yield Mismatch(problem="columns_missing", count=reader.undrawn_columns)
        if reader.cut_rows:
            yield Mismatch(problem="cells_cut", count=reader.cut_rows)
        lines = [f"repeats left out: {reader.repeats:,}"] if reader.repeats else []
        named = {
            "totals and messages left out": [text for text in reader.strays if text not in doubtful],
            "columns that no row has now": [name for name in self._expected if name not in self._found],
            "new columns, after the saved ones": [] if self._picked else self._added(),
        }
        lines += [f"{what}: {_listed(texts)}" for what, texts in named.items() if texts]
        last = len(self._sample) - 1 if len(self._sample) > _SAMPLE_ROWS else None
        sample = [
            f"{'last row' if n == last else f'row {n + 1}'}: {_shown(row)}"
            for n, row in enumerate(self._sample)
        ]
        strays = named["totals and messages left out"][:_NAMED]
        rows = (*map(_cells, self._sample), *((Cell(name="", text=one_line(text, 60)),) for text in strays))
        origin: Origin | None = "page" if rows else None
        if self._keeps_rows:  # an output with a summary is for the log, since code has the rows themselves
            yield Output(text="\n".join(f"note: {line}" for line in lines))
            yield Output(text="\n".join(sample), summary="Read rows", origin=origin, rows=rows)
        else:
            yield Output(text="\n".join([*lines, *sample]), origin=origin, rows=rows)


def _listed(texts: list[str]) -> str:
    more = f" and {len(texts) - _NAMED:,} more" if len(texts) > _NAMED else ""
    return ", ".join(quoted(text, 60) for text in texts[:_NAMED]) + more


def _cells(row: Row) -> tuple[Cell, ...]:
    """Those that begin within what `_shown` has room for."""
    cells = [Cell(name=name, text=text) for name, text in _shortened(row).items()]
    starts = accumulate((len(each.name) + len(each.text) + len('"": "", ') for each in cells), initial=0)
    return tuple(each for each, start in zip(cells, starts, strict=False) if start < _LONGEST_ROW)


def _shortened(row: Row) -> dict[str, str]:
    return {one_line(name, 60): one_line(value, 100) for name, value in row.items()}


def _shown(row: Row) -> str:
    return defused(one_line(json.dumps(_shortened(row), ensure_ascii=False), _LONGEST_ROW))
