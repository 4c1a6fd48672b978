"""Reading a user's file, whatever its format: in part for a model, or whole for code.

Every path given here has passed the guard. A file's content says what it is, since names often mislead.
"""

import asyncio
import io
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from ...formats.delimited import lines_in
from ...formats.lines import HIDDEN, Line, TableError
from ...page.screenshots import LONGEST_SIDE
from ...protocol.environment import Environment
from ...protocol.messages import Image
from ...protocol.refusals import Refusal
from ...util.files import decoded
from ...util.redaction import redact, redacted
from ...util.text import one_line
from ...views.wording import counted
from . import pdfs
from .excerpts import Excerpt, Extent, Listing, safe_lines

if TYPE_CHECKING:
    from ...formats.xlsx import Sheets

T = TypeVar("T")
LARGEST_FILE = 50_000_000
_MOST_CHARACTERS = 50_000_000
"""Of a whole sheet, in which an empty cell counts as one. A small workbook can repeat a long text without end."""
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_PACKAGES = {
    "word/document.xml": "a Word document. Save it as a PDF or as text",
    "ppt/presentation.xml": "a PowerPoint presentation. Save it as a PDF",
    "xl/workbook.bin": "a binary workbook. Save it as .xlsx or CSV",
    "content.xml": "an OpenDocument file. Save it as .xlsx, CSV or a PDF",
    "Index/Document.iwa": "a Numbers, Pages or Keynote file. Export it as .xlsx, CSV or a PDF",
}
"""By a part that it holds, what a zip file really is."""
_PICTURES = "JPEG, PNG, GIF, WebP, BMP, TIFF or AVIF"
_NO_PICTURE = ("unreadable", f"that is not a picture that can be read. Use {_PICTURES}.")


def bytes_of(path: Path) -> bytes:
    try:
        if not path.is_file():
            what = "a folder; use `list_files`" if path.is_dir() else "not a file. Check the path"
            raise Refusal("no_such_file", f"{one_line(str(path), 400)} is {what}.")
        if path.stat().st_size > LARGEST_FILE:
            raise Refusal(
                "too_large", f"that file is over {LARGEST_FILE // 10**6} MB. Split it, or use a command."
            )
        return path.read_bytes()
    except OSError as error:
        raise Refusal(
            "file_error", f"{one_line(str(path), 400)} cannot be read: {error.strerror}."
        ) from error


def is_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".xlsx")


async def excerpt_of(path: Path, extent: Extent, environment: Environment) -> Excerpt:
    data, kind = await asyncio.to_thread(_opened, path)
    if extent.sheet is not None and kind != "xlsx":
        raise Refusal("invalid_arguments", "only an xlsx file has sheets. Leave out `sheet`.")
    if kind == "pdf":
        return await _pdf_excerpt(data, extent, environment)
    if kind == "other" and (picture := await asyncio.to_thread(_picture_excerpt, data, extent)):
        return picture
    if (extent.page or 1) > 1:
        raise Refusal("invalid_arguments", "this file has no pages. Use `offset` in place of `page`.")
    if kind == "xlsx":
        from . import sheets

        return await asyncio.to_thread(_in_workbook, data, lambda book: sheets.excerpt_of(book, extent))
    return await asyncio.to_thread(_text_excerpt, data, extent, is_table(path))


async def picture_of(path: Path, page: int, environment: Environment) -> Excerpt:
    """A picture file, or a page of a PDF as it is drawn."""
    data, kind = await asyncio.to_thread(_opened, path)
    if kind == "pdf":
        return Excerpt(f"page {page} as a picture", "PDF", await pdfs.pictures_of(data, [page], environment))
    if picture := await asyncio.to_thread(_picture_excerpt, data, Extent(page=page)):
        return picture
    raise Refusal(*_NO_PICTURE)


def picture_in(data: bytes) -> tuple[Image, tuple[int, int]]:
    """For a picture that is in no file. Gives its original size too."""
    from ...formats.pictures import fitted_picture

    if not (picture := fitted_picture(data, LONGEST_SIDE)):
        raise Refusal(*_NO_PICTURE)
    return Image(data=picture.jpeg), picture.size


async def text_of(path: Path, environment: Environment) -> str:
    """All of a text file, a PDF or a workbook, redacted. A PDF's pages and a workbook's sheets are headed."""
    data, kind = await asyncio.to_thread(_opened, path)
    if kind == "xlsx":
        return await asyncio.to_thread(_in_workbook, data, _workbook_text)
    if kind == "other":
        return await asyncio.to_thread(lambda: redact(_decoded(data)))
    pages = await pdfs.pages_of(data, environment)
    if not any(page.text for page in pages):
        raise Refusal("not_text", "this PDF holds no text. `read_file` shows a scan's pages as pictures.")
    lines = await asyncio.to_thread(_pdf_lines, pages, "a picture, which `read_file` shows")
    return "\n".join(line for _, line in lines)


async def rows_of(path: Path, sheet: str | None = None) -> list[Line]:
    """The rows of a CSV file or of a sheet that hold anything, the header included. Redacted, and of one width."""
    data, kind = await asyncio.to_thread(_opened, path)
    if kind == "xlsx":
        from .sheets import only_title, shown_lines, title_of

        def rows_in(book: "Sheets") -> list[Line]:
            return _rows(shown_lines(book, only_title(book) if sheet is None else title_of(book, sheet)))

        return await asyncio.to_thread(_in_workbook, data, rows_in)
    if kind == "pdf" or sheet is not None:
        raise Refusal("invalid_arguments", "only CSV and xlsx files have rows, and only xlsx has sheets.")
    try:
        return await asyncio.to_thread(lambda: _rows(lines_in(_decoded(data))))
    except TableError as error:
        raise Refusal("unreadable", str(error)) from None


def _opened(path: Path) -> tuple[bytes, Literal["pdf", "xlsx", "other"]]:
    """Refuses the formats that are known not to be read, by name."""
    data = bytes_of(path)
    # Servers put stray output before a PDF, and readers allow for it.
    if data.startswith(b"%PDF-") or (path.suffix.lower() == ".pdf" and b"%PDF-" in data[:1024]):
        return data, "pdf"
    if data.startswith(_OLD_OFFICE):
        what = "an old Office file, or one with a password. Save it as .xlsx, CSV or a PDF, with no password"
    elif data.startswith((b"PK\3\4", b"PK\5\6")):
        try:
            parts = zipfile.ZipFile(io.BytesIO(data)).namelist()
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise Refusal("unreadable", "this file is damaged or cut short. Get it again.") from None
        if any(part.startswith("xl/workbook") and part.endswith(".xml") for part in parts):
            return data, "xlsx"
        what = next((what for part, what in _PACKAGES.items() if part in parts), "a zip archive. Unpack it")
    elif data[4:11] == b"ftyphei":
        what = "a HEIC photo. Save it as JPEG"
    else:
        return data, "other"
    raise Refusal("not_text", f"this is {what}.")


def _decoded(data: bytes) -> str:
    with suppress(UnicodeError):
        return decoded(data) if data else ""
    raise Refusal(
        "not_text", f"this file is not text. Besides text, `read_file` reads PDF, xlsx, {_PICTURES}."
    )


def _in_workbook(data: bytes, read: Callable[["Sheets"], T]) -> T:
    from ...formats.xlsx import opened

    try:
        with opened(data) as book:
            return read(book)
    except TableError as error:
        raise Refusal("unreadable", str(error)) from None


def _workbook_text(book: "Sheets") -> str:
    from .sheets import as_csv, shown_lines

    lines, room = [], _MOST_CHARACTERS
    for title in book.visible:
        rows = [line.cells for line in _rows(shown_lines(book, title), room) if line.left_out != HIDDEN]
        lines += [f"(sheet {redact(title)})", *map(as_csv, rows)]
        room -= sum(len(cell) + 1 for row in rows for cell in row)
    return "\n".join(lines)


def _rows(lines: Iterable[Line], room: int = _MOST_CHARACTERS) -> list[Line]:
    """A hidden one comes without its cells."""
    rows, width = [], 0
    for line in lines:
        rows.append(line := line._replace(cells=[]) if line.left_out == HIDDEN else line)
        width, room = max(width, len(line.cells)), room - sum(map(len, line.cells))
        if width * len(rows) > room:
            raise Refusal("too_large", f"its cells have over {_MOST_CHARACTERS:,} characters. Split it.")
    used = {place for row in rows for place, cell in enumerate(row.cells) if cell}
    columns = slice(min(used, default=0), max(used, default=0) + 1)  # without the empty ones at either side
    cells = redacted([(row.cells + [""] * (width - len(row.cells)))[columns] for row in rows])
    return [row._replace(cells=each) for row, each in zip(rows, cells, strict=True)]


def _text_excerpt(data: bytes, extent: Extent, is_csv: bool) -> Excerpt:
    lines, listing = safe_lines(_decoded(data)), Listing(extent)
    if extent.offset > len(lines):
        listing.remark(f"the file has {counted(len(lines), 'line')}")
    elif not all(listing.add(number, lines[number - 1]) for number in range(extent.offset, len(lines) + 1)):
        listing.remark(f"{counted(len(lines), 'line')} in all; go on with {listing.way_on}")
    return listing.excerpt(counted(len(lines), "line"), is_table=is_csv)


def _picture_excerpt(data: bytes, extent: Extent) -> Excerpt | None:
    from ...formats.pictures import fitted_picture

    page = extent.page or 1
    if not (picture := fitted_picture(data, LONGEST_SIDE, page)):
        return None
    summary = "picture of {} by {} pixels".format(*picture.size)
    if not extent.pictures:
        text = f"{summary}\n(there is no room to show it here; read it by itself)"
        return Excerpt(text, summary, is_cut=True, wording=(text,))
    text, is_cut = summary + ", the first frame of an animation" * picture.is_animated, page < picture.pages
    if picture.pages > 1:
        text += f"\n(page {page} of {picture.pages}{f'; go on with page={page + 1}' * is_cut})"
    return Excerpt(text, summary, (Image(data=picture.jpeg),), is_cut, (text,))


def _pdf_lines(pages: list[pdfs.Page], pictured: str) -> list[tuple[int, str]]:
    """Each with its page's number. A page's first line is its heading."""
    lines = []
    for number, page in enumerate(pages, 1):
        state = pictured if page.needs_picture else _state_of(page)
        heading = f"(page {number}: {state})" if state else f"(page {number})"
        lines += [(number, line) for line in (heading, *safe_lines(page.text))]
    return lines


def _state_of(page: pdfs.Page) -> str:
    if not page.text:
        return "damaged" if page.is_damaged else "blank"
    return "it also has a figure, which `view_image` shows" * page.has_figure


async def _pdf_excerpt(data: bytes, extent: Extent, environment: Environment) -> Excerpt:
    pages = await pdfs.pages_of(data, environment)
    if (extent.page or 1) > len(pages):
        raise Refusal("invalid_arguments", f"its last page is {len(pages)}.")
    lines = await asyncio.to_thread(_pdf_lines, pages, "shown as a picture")
    listing, drawn = Listing(extent), list[int]()
    size = f"{counted(len(pages), 'page')} and {counted(len(lines), 'line')}"
    for number, (page, line) in enumerate(lines, 1):
        if number < extent.offset or page < (extent.page or 1):
            continue
        is_drawn = pages[page - 1].needs_picture and (number == 1 or lines[number - 2][0] < page)
        if is_drawn and len(drawn) == extent.pictures:
            listing.way_on = f"offset={number}"
        elif listing.add(number, line):
            drawn += [page] * is_drawn
            continue
        listing.remark(f"{size} in all; go on with {listing.way_on}, on page {page}")
        break
    if extent.offset > len(lines):
        listing.remark(f"the file has {size}")
    summary = f"PDF, {counted(len(pages), 'page')}"
    if scanned := sum(page.needs_picture for page in pages):
        summary += f", {scanned:,} read as {'a picture' if scanned == 1 else 'pictures'}"
    return listing.excerpt(summary, await pdfs.pictures_of(data, drawn, environment))
