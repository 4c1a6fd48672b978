"""Reading CSV, xlsx and JSON Lines files as people save them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...formats.lines import TableError, column_key
from ...util.errors import UsageError
from .table import Columns, Numbers, Table

__all__ = ["Numbers", "Table", "column_key", "read_table"]

MAX_BYTES = 100_000_000
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    folder: Path = Path(),
    sheet: str | None = None,
    encoding: str | None = None,
    objection: Callable[[dict[str, str]], str | None] | None = None,
) -> Table:
    """The columns that the caller will use are how the header is found, and only their cells are checked.

    A relative `path` is in `folder`, and messages show it as it was written.
    """
    columns, suffix = Columns(tuple(required), tuple(optional), objection), path.suffix.lower()
    try:
        with (folder / path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise TableError(f"it is over {MAX_BYTES // 1_000_000} MB. Split it into several batches.")
        if suffix in _OTHER_SPREADSHEETS:
            raise TableError(f"{suffix} files cannot be read. Save it as .xlsx or CSV.")
        if suffix in (".xlsx", ".xlsm"):
            from .workbook import read_workbook

            return read_workbook(data, columns, sheet)
        if sheet:
            raise TableError("only an xlsx file has sheets. Leave out --sheet.")
        from .text import read_text

        return read_text(data, columns, encoding, is_json=suffix in (".jsonl", ".ndjson", ".json"))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except TableError as error:
        raise UsageError(f"{path}: {error}") from None
