"""Tables in xlsx files."""

from ...formats.lines import TableError, column_key, filled
from ...formats.xlsx import Sheets, opened
from ...util.text import quoted
from .table import Columns, Table, build_table, find_header


def read_workbook(data: bytes, columns: Columns, sheet: str | None) -> Table:
    with opened(data) as sheets:
        return _read(sheets, columns, sheet)


def _read(sheets: Sheets, columns: Columns, wanted: str | None) -> Table:
    titles = sheets.titles if wanted else sheets.visible
    chosen = [title for title in titles if not wanted or column_key(title) == column_key(wanted)]
    if not titles:
        raise TableError("it shows no sheet that can be read. Save it again as a plain .xlsx, or as CSV.")
    if not chosen:
        raise TableError(f"there is no such sheet. --sheet takes one of {', '.join(map(quoted, titles))}.")
    headers = {
        title: header for title in chosen if (header := find_header(filled(sheets.lines(title)), columns))
    }
    fitting = [title for title, header in headers.items() if not columns.missing_from(header.cells)]
    if len(fitting) > 1:
        raise TableError(f"the sheets {', '.join(map(quoted, fitting))} all fit. Choose one with --sheet.")
    likeliest = max(headers, key=lambda each: columns.likeness(headers[each].cells), default=chosen[0])
    title = fitting[0] if fitting else likeliest
    lines = filled(sheets.lines(title))
    return build_table(headers.get(title), lines, columns, ragged=True)
