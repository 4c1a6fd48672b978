"""Files as text or as a picture."""

import io
from pathlib import Path

from ...page.screenshots import LONGEST_SIDE
from ...protocol.messages import Image
from ...protocol.refusals import Refusal
from ...util.files import decoded
from ...util.redaction import redact
from ...util.text import one_line, printable
from ..processes import SHOWN

LARGEST_FILE = 50_000_000


def bytes_of(path: Path) -> bytes:
    if not path.is_file():
        what = "a folder; use `list_files`" if path.is_dir() else "not a file. Check the path"
        raise Refusal("no_such_file", f"{one_line(str(path), 400)} is {what}.")
    if path.stat().st_size > LARGEST_FILE:
        raise Refusal(
            "too_large", f"that file is over {LARGEST_FILE // 10**6} MB. Use a command or a script."
        )
    return path.read_bytes()


def text_of(path: Path) -> str:
    data = bytes_of(path)
    if data.startswith(b"%PDF-"):
        return _pdf_text(data)
    try:
        return decoded(data)
    except UnicodeError:
        raise Refusal(
            "not_text", "that file is not text. Use `view_image` for a picture, or a script."
        ) from None


def numbered(text: str, offset: int, limit: int, column: int) -> str:
    """The numbers also keep a file's text from starting a line of the reply."""
    lines = redact(printable(text.replace("\r\n", "\n").replace("\r", "\n"))).removesuffix("\n").split("\n")
    if not text or offset > len(lines):
        return f"(the file has {len(lines) if text else 0} lines)"
    shown: list[str] = []
    room = SHOWN
    for number in range(offset, min(offset + limit, len(lines) + 1)):
        line = lines[number - 1][column if number == offset else 0 :]
        if len(line) > room and not shown:
            return f"{number}\t{line[:room]}\n(the line goes on: offset={number} column={column + room})"
        if len(line) > room:
            break
        shown.append(f"{number}\t{line}")
        room -= len(shown[-1]) + 1
    following = offset + len(shown)
    more = [f"({len(lines)} lines in all; go on with offset={following})"] if following <= len(lines) else []
    return "\n".join([*shown, *more])


def picture_in(data: bytes) -> tuple[Image, tuple[int, int]]:
    """Fit for any model, with its original size."""
    from PIL import Image as Pillow
    from PIL import ImageOps

    try:
        picture = ImageOps.exif_transpose(Pillow.open(io.BytesIO(data))).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError):
        raise Refusal(
            "unreadable", "that is not a picture that can be read. Use PNG, JPEG, GIF or WebP."
        ) from None
    size = picture.size
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    flat = Pillow.alpha_composite(Pillow.new("RGBA", picture.size, "white"), picture).convert("RGB")
    flat.save(output := io.BytesIO(), "JPEG", quality=85)
    return Image(data=output.getvalue()), size


def _pdf_text(data: bytes) -> str:
    from pypdf import PdfReader

    try:
        pages = PdfReader(io.BytesIO(data)).pages
        return "\n".join(f"(page {number})\n{page.extract_text()}" for number, page in enumerate(pages, 1))
    except Exception as error:  # a damaged file can fail in any way inside the library
        raise Refusal("unreadable", "this PDF is damaged or locked. Tell the user.") from error
