"""The results file: the input's columns, and what became of each row. The ledger can always rebuild it."""

from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile

from ..protocol.errors import UsageError
from ..protocol.rows import Row, RowOutcome
from ..protocol.text import printable, shortened
from ..store.rows import SUFFIXES, RowWriter
from .tables import column_key

_ADDED = ("status", "result", "error", "files", "steps", "seconds", "tokens", "cost", "session")
_XLSX_CELL_LIMIT = 32_767


def check_new_output(path: Path) -> None:
    if path.suffix.lower() not in (*SUFFIXES, ".xlsx"):
        raise UsageError(f"Cannot tell the format of {path.name}. End its name in .csv, .jsonl or .xlsx.")
    if path.exists():
        raise UsageError(
            f"{path} exists, and results never replace a file. Name another or, to go on with "
            "the batch that wrote it, use `browser batch resume`."
        )
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Make it, or choose another --output.")


class Results:
    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path = path
        taken = {column_key(name) for name in columns}
        prefix = ""
        while any(column_key(prefix + name) in taken for name in _ADDED):
            prefix += "batch_"
        self._added = [prefix + name for name in _ADDED]
        self._columns = [*columns, *self._added]
        self._is_workbook = path.suffix.lower() == ".xlsx"
        self._writer: RowWriter | None = None

    async def begin(self, finished: AsyncIterator[Row]) -> None:
        """Start the file that `add` goes on with. A workbook cannot be added to, and waits for `rewrite`."""
        if self._is_workbook:
            return await self.rewrite(finished)
        self._writer = RowWriter(self.path, self._columns)
        async for row in finished:
            self.add(row, row.outcome)
        return None

    def add(self, row: Row, outcome: RowOutcome | None) -> None:
        if self._writer:
            try:
                self._writer.write([self._record(row, outcome)])
            except OSError as error:
                raise self._unwritable(error) from None

    async def rewrite(self, rows: AsyncIterator[Row]) -> None:
        """The whole file, in one step."""
        draft = self.path.with_name(f".part.{self.path.name}")
        try:
            if self._writer:
                self._writer.close()
            if self._is_workbook:
                await self._write_workbook(draft, rows)
            else:
                with RowWriter(draft, self._columns) as writer:
                    async for row in rows:
                        writer.write([self._record(row, row.outcome)])
            draft.replace(self.path)
        except OSError as error:
            raise self._unwritable(error) from None
        finally:
            draft.unlink(missing_ok=True)

    async def check_untouched(self, rows: AsyncIterator[Row]) -> None:
        """Refuses a file that holds a line which none of `rows` gives, since `begin` would lose it."""
        if not self.path.is_file():
            return
        changed = UsageError(
            f"{self.path} has been changed since the batch wrote it, and would be replaced. "
            "Move it away, or name another file with --output."
        )
        try:
            found = self._lines(self.path)
            self.path.open("ab").close()  # a spreadsheet may have locked it
        except OSError as error:
            raise self._unwritable(error) from None
        except (BadZipFile, KeyError):
            raise changed from None
        with TemporaryDirectory() as folder:
            rebuilt = Results(Path(folder, self.path.name), self._columns[: -len(_ADDED)])
            await rebuilt.rewrite(rows)
            if found - self._lines(rebuilt.path):
                raise changed

    def _lines(self, path: Path) -> set[int]:
        with path.open("rb") as file:
            if not self._is_workbook:
                return set(map(hash, file))
            from openpyxl import load_workbook

            return {hash(row) for sheet in load_workbook(file, read_only=True) for row in sheet.values}

    def _unwritable(self, error: OSError) -> UsageError:
        return UsageError(
            f"Cannot write {self.path}: {error.strerror}. No result is lost: "
            "`browser batch status --output FILE` writes them elsewhere."
        )

    def _record(self, row: Row, outcome: RowOutcome | None) -> dict[str, Any]:
        values: list[Any] = [row.state, *[None] * (len(_ADDED) - 1)]
        if outcome:
            usage = outcome.usage
            values = [outcome.state, outcome.result, outcome.error, "\n".join(outcome.files), outcome.steps]
            values += [outcome.seconds, usage.input_tokens + usage.output_tokens]
            values += [usage.cost and round(usage.cost, 6), outcome.session_id]
        return row.cells | dict(zip(self._added, values, strict=True))

    async def _write_workbook(self, path: Path, rows: AsyncIterator[Row]) -> None:
        from openpyxl import Workbook
        from openpyxl.cell import WriteOnlyCell

        book = Workbook(write_only=True)
        sheet = book.create_sheet("Results")

        def cell(value: Any) -> Any:
            if not isinstance(value, str):
                return value
            text = WriteOnlyCell(sheet, shortened(printable(value), _XLSX_CELL_LIMIT))
            text.data_type = "s"  # never a formula
            return text

        with path.open("wb") as file:
            sheet.append([cell(name) for name in self._columns])
            async for row in rows:
                record = self._record(row, row.outcome)
                sheet.append([cell(record[name]) for name in self._columns])
            book.save(file)
