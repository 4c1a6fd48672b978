"""`save`: the page, a part of it, or the file on show, into the output folder."""

import io
import mimetypes
import time
from pathlib import PurePosixPath

from ...protocol.actions import SAVED_ENDINGS, Save
from ...protocol.nodes import Passage
from ...protocol.refusals import Refusal
from ...util.redaction import redact
from ..actionability import describe
from ..archives import redacted_archive
from ..locator import frames_within
from ..panels import chosen_panel
from ..pictures import Style
from ..printing import page_name, print_to_pdf, without_folders
from ..screenshots import capture
from ..shown_files import archive_of, file_name, file_of, name_of, resource_of, shows_file
from ..snapshot import article
from ..step import Step
from ..tab import Frame
from ..world import World
from .registry import handles

TALLEST_PICTURE = 16000
_MAIN_FILE_SHARE = 1 / 3
"""A PDF that fills this much of the view is what its page is there to show."""


@handles(Save)
async def save(step: Step, action: Save) -> None:
    if action.ref:
        step.name_target(await describe(step.tab, action.ref))
    name, data = await _original(step, action) or await _made(step, action)
    if action.name:
        wanted, ending = without_folders(action.name), PurePosixPath(name).suffix
        is_fitting = ending and PurePosixPath(wanted).suffix.lower() in _endings_like(ending)
        name = wanted if is_fitting else wanted + ending
    download = await step.page.downloads.keep(name, data)
    if not download.path:
        download.told_at = time.time()
        raise Refusal("not_saved", f"{download.reason}.", "Tell the user.")
    step.did("save", download.path.name)
    step.shown = []


def _endings_like(ending: str) -> set[str]:
    kind = SAVED_ENDINGS.get(ending.lower())
    same_format = (each for each, other in SAVED_ENDINGS.items() if other == kind)
    same_type = mimetypes.guess_all_extensions(mimetypes.guess_type(f"file{ending}")[0] or "")
    return {ending.lower(), *same_format, *same_type}


async def _original(step: Step, action: Save) -> tuple[str, bytes] | None:
    """The file on show, unless another format is asked for."""
    tab, wanted = step.tab, action.chosen_format
    world = await World.holding(tab, action.ref or "")
    if frame := await _frame_meant(world, action.ref):
        name = name_of(tab, frame)
        if wanted in (None, SAVED_ENDINGS.get(PurePosixPath(name).suffix.lower())):
            return name, await file_of(tab, frame)
        if frame.shows_pdf and wanted in ("html", "mhtml") and (action.ref or frame is tab.main):
            raise Refusal("invalid_arguments", f"a PDF cannot be saved as {wanted}. Leave `format` out.")
    elif action.ref and wanted is None and (url := await world.api.picture_address(action.ref)):
        if data := await resource_of(world.frame, url):
            return file_name(url, _picture_type(data)), data
        return await _made(step, action.model_copy(update={"format": "png"}))
    return None


def _picture_type(data: bytes) -> str:
    from PIL import Image, UnidentifiedImageError

    try:
        return Image.open(io.BytesIO(data)).get_format_mimetype() or ""
    except (UnidentifiedImageError, Image.DecompressionBombError):
        return "image/svg+xml" if b"<svg" in data[:2000] else ""


async def _frame_meant(world: World, ref: str | None) -> Frame | None:
    """The one whose file is meant, if any."""
    if not ref and shows_file(world.frame):
        return world.frame
    frame_ref = await (world.api.as_frame(ref) if ref else world.api.main_frame(_MAIN_FILE_SHARE))
    if not (frame_ref and (frame := await world.child(frame_ref))):
        return None
    if frame.shows_pdf or (ref and shows_file(frame)):
        return frame
    return None if shows_file(frame) else await _frame_meant(await World.of(world.tab, frame), None)


async def _made(step: Step, action: Save) -> tuple[str, bytes]:
    tab, ref, wanted = step.tab, action.ref, action.chosen_format or "pdf"
    if ref and wanted in ("html", "mhtml"):
        raise Refusal("invalid_arguments", f"{wanted} holds the whole page. Leave `ref` out, or choose pdf.")
    top = await World.of(tab)
    tab.title = await top.api.page_title()
    stem = PurePosixPath(name_of(tab, tab.main)).stem if shows_file(tab.main) else page_name(tab)
    match wanted:
        case "pdf":
            # As narrow as paper, an application takes its layout for phones, where one panel hides the others.
            async with chosen_panel(tab, None) as panel:
                width = (await top.api.view()).width if panel else None
            data, is_partial = await print_to_pdf(tab, ref, width=width)
            if is_partial:
                step.note("rows_not_printed")
        case "png":
            style = Style(lossless=True, tallest=TALLEST_PICTURE)
            image, framing = await capture(tab, ref=ref, full_page=True, style=style, longest=TALLEST_PICTURE)
            data = image.data
            if framing.cut_at:
                step.note("picture_cut", count=framing.cut_at)
        case "md":
            lines = [item.passage async for item in await article(tab, ref) if isinstance(item, Passage)]
            if not any(lines):
                raise Refusal("not_saved", "there is no text here.", "Choose `format` pdf or png.")
            data = redact("\n".join(lines) + "\n").encode(errors="replace")
        case "html":
            data = redact(await top.api.static_html()).encode()
        case "mhtml":
            worlds = [top, *[world async for world, _ in frames_within(top)]]
            passwords = {value for world in worlds for _, value in await world.api.filled_passwords()}
            data = redacted_archive(await archive_of(tab), passwords)
    return f"{stem}.{wanted}", data
