"""A workbook as its sheets show it: no hidden row or column, and each value in its format."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import islice

from openpyxl.utils.cell import get_column_letter

from ...formats.lines import HIDDEN, MAX_COLUMNS, UNCALCULATED, Line, column_key, filled
from ...formats.xlsx import Sheets
from ...protocol.refusals import Refusal
from ...util.text import one_line, quoted
from ...views.wording import counted
from .excerpts import Excerpt, Extent, Listing, safe_lines

_MOST_COUNTED = 10_000
"""Rows after those that are shown. Reading a million only to count them would take a minute."""


def title_of(sheets: Sheets, wanted: str | None) -> str:
    """By default, the first sheet that is not hidden."""
    if wanted is None:
        if not sheets.visible:
            raise Refusal(
                "unreadable",
                "the workbook shows no sheet of cells. Save it again as a plain .xlsx, or as CSV.",
            )
        return sheets.visible[0]
    alike = (
        [wanted]
        if wanted in sheets.titles
        else [t for t in sheets.titles if column_key(t) == column_key(wanted)]
    )
    if len(alike) != 1:
        raise Refusal("invalid_arguments", f"there is no such sheet. Use one of: {_listed(sheets)}.")
    return alike[0]


def only_title(sheets: Sheets) -> str:
    """For code, which would not notice that it got the cover sheet."""
    filled_in = [title for title in sheets.visible if next(shown_lines(sheets, title), None)]
    if len(filled_in) > 1:
        raise Refusal("ambiguous", f"it has several sheets. Choose one as `sheet`: {_listed(sheets)}.")
    return filled_in[0] if filled_in else title_of(sheets, None)


def shown_lines(sheets: Sheets, title: str) -> Iterator[Line]:
    """Hidden rows are among them, and say so."""
    hidden = sheets.hidden_columns(title)
    return filled(
        line._replace(cells=[cell for place, cell in enumerate(line.cells) if place not in hidden])
        for line in sheets.lines(title)
    )


def as_csv(cells: list[str]) -> str:
    """On one line. Each cell is redacted as it stands, before quoting changes its spelling."""
    csv.writer(line := io.StringIO(), lineterminator="").writerow(
        "\\n".join(safe_lines(cell)) for cell in cells
    )
    return line.getvalue()


def excerpt_of(sheets: Sheets, extent: Extent) -> Excerpt:
    """From the chosen sheet on, through those after it."""
    first, listing = title_of(sheets, extent.sheet), Listing(extent)
    later = [each for each in sheets.titles[sheets.titles.index(first) + 1 :] if each in sheets.visible]
    if len(sheets.titles) > 1:
        listing.remark(f"sheets: {_listed(sheets)}")
    for title in (first, *later):
        if title != first and len(listing.text) >= extent.characters:
            listing.way_on = "offset=1"
            listing.remark(f"go on with sheet={_argument(title)}")
        else:
            _list_sheet(listing, sheets, title, extent.offset if title == first else 1)
        if listing.way_on:
            break
    summary = f"spreadsheet, {counted(len(sheets.visible), 'sheet')}"
    return listing.excerpt(summary, is_table=True)


def _list_sheet(listing: Listing, sheets: Sheets, title: str, offset: int) -> None:
    listing.remark(f"sheet {quoted(title)}, as CSV with its row numbers")
    if columns := sorted(sheets.hidden_columns(title)):
        listing.remark(
            f"hidden columns, left out: {one_line(' '.join(get_column_letter(n + 1) for n in columns), 60)}"
        )
    lines, hidden, last = shown_lines(sheets, title), 0, 0
    cautions: dict[str, None] = {}
    for line in lines:
        last = line.number
        if line.number < offset:
            continue
        if line.left_out == HIDDEN:
            hidden += 1
            continue
        if UNCALCULATED in line.cells:
            cautions[f"{UNCALCULATED} is a formula whose value the file does not hold"] = None
        if len(line.cells) + len(columns) > MAX_COLUMNS:
            cautions[f"columns past {MAX_COLUMNS:,} are left out"] = None
        if not listing.add(line.number, as_csv(line.cells)):
            break
    if last < offset:
        listing.remark(f"its last row is {last}" if last else "no cell holds anything")
    if hidden:
        listing.remark(f"left out, as {HIDDEN}: {counted(hidden, 'row')}")
    for caution in cautions:
        listing.remark(caution)
    if listing.way_on:
        rest = [last, *(line.number for line in islice(lines, _MOST_COUNTED))]
        end = f"its last row is {'at least ' * (len(rest) > _MOST_COUNTED)}{rest[-1]}"
        listing.remark(f"{end}; go on with sheet={_argument(title)} {listing.way_on}")


def _argument(title: str) -> str:
    return json.dumps(title, ensure_ascii=False)


def _listed(sheets: Sheets) -> str:
    return one_line(
        ", ".join(quoted(each) + " hidden" * (each not in sheets.visible) for each in sheets.titles), 600
    )
