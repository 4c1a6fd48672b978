"""The results file: the input's columns, and what became of each row. The ledger can always rebuild it."""

import errno
import io
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..protocol.rows import Row, RowOutcome
from ..store.rows import SUFFIXES, RowWriter, csv_line, json_line
from ..util.errors import UsageError
from ..util.files import replacing
from .tables import column_key

_ADDED = ("status", "result", "error", "files", "steps", "seconds", "tokens", "cost", "session")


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
        self._blank = dict.fromkeys(self._columns, "")
        self._is_workbook = path.suffix.lower() == ".xlsx"
        self._writer: RowWriter | None = None

    async def begin(self, finished: AsyncIterator[Row]) -> None:
        """Start the file that `add` goes on with. A workbook cannot be added to, and waits for `rewrite`."""
        if self._is_workbook:
            return await self.rewrite(finished)
        with self._explained():
            self._writer = RowWriter(self.path, self._columns)
        try:
            async for row in finished:
                self.add(row, row.outcome)
        except BaseException:
            self._writer.close()
            raise
        return None

    def add(self, row: Row, outcome: RowOutcome | None) -> None:
        if self._writer:
            with self._explained():
                self._writer.write([self._record(row, outcome)])

    async def rewrite(self, rows: AsyncIterator[Row]) -> None:
        """The whole file, in one step."""
        if self._writer:
            with self._explained():
                self._writer.close()
        with self._explained(), replacing(self.path) as draft:
            if self._is_workbook:
                from .results_xlsx import write_workbook

                await write_workbook(draft, self._values(rows))
            else:
                with RowWriter(draft, self._columns) as writer:
                    async for row in rows:
                        writer.write([self._record(row, row.outcome)])

    async def check_untouched(self, rows: AsyncIterator[Row]) -> None:
        """Refuses a file that holds a line which none of `rows` gives, since `begin` would lose it.

        It writes nothing, since the disk may be full.
        """
        if not self.path.is_file():
            return
        with self._explained():
            self.path.open("ab").close()  # a spreadsheet may have locked it
            if self._is_workbook:
                from .results_xlsx import holds_only

                is_ours = await holds_only(self.path, self._values(rows))
            else:
                is_ours = await self._holds_only(rows)
        if not is_ours:
            raise UsageError(
                f"{self.path} has been changed since the batch wrote it, and would be replaced. "
                "Move it away, or name another file with --output."
            )

    def discard(self) -> None:
        """After `check_untouched`, and before the ledger changes: from then on the file would look edited."""
        with self._explained():
            self.path.unlink(missing_ok=True)

    async def _holds_only(self, rows: AsyncIterator[Row]) -> bool:
        found, torn = set(), b""
        with self.path.open("rb") as file:
            for line in file:
                if line.endswith(b"\n"):
                    found.add(hash(line))
                else:
                    torn = line  # by a killed process or a power cut
        async for written in self._lines(rows):
            for line in io.BytesIO(written):
                found.discard(hash(line))
                torn = b"" if line.startswith(torn) else torn
        return not (found or torn)

    async def _lines(self, rows: AsyncIterator[Row]) -> AsyncIterator[bytes]:
        if self.path.suffix.lower() == ".csv":
            async for values in self._values(rows):
                yield csv_line(values)
        else:
            async for row in rows:
                yield json_line(self._record(row, row.outcome))

    async def _values(self, rows: AsyncIterator[Row]) -> AsyncIterator[list[Any]]:
        """The header, then each row."""
        yield self._columns
        async for row in rows:
            yield [*map(self._record(row, row.outcome).get, self._columns)]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, UsageError) as raised:
            if not isinstance(error := raised.__cause__ or raised, OSError):
                raise
            where = " there and in the temporary folder" if self._is_workbook else ""
            hint = f"Free some space{where}" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Mend that"
            raise UsageError(
                f"Cannot write {self.path}: {error.strerror}. No result is lost. {hint}, and `browser batch "
                "resume` goes on; with `--output FILE` it writes all the results elsewhere."
            ) from None

    def _record(self, row: Row, outcome: RowOutcome | None) -> dict[str, Any]:
        values: list[Any] = [row.state, *[None] * (len(_ADDED) - 1)]
        if outcome:
            usage = outcome.usage
            values = [outcome.state, outcome.result, outcome.error, "\n".join(outcome.files), outcome.steps]
            values += [outcome.seconds, usage.input_tokens + usage.output_tokens]
            values += [usage.cost and round(usage.cost, 6), outcome.session_id]
        return self._blank | row.cells | dict(zip(self._added, values, strict=True))
