"""The file that a tab or a frame shows in place of a page, as the browser already holds it."""

import base64
import email
import email.policy
import mimetypes
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from ..cdp import CdpError, CdpSession
from ..protocol.refusals import Refusal
from ..util.urls import is_web, scheme_of
from .pdf_viewer import ask_viewer
from .streams import read_stream
from .tab import DocumentChanged, Frame, Tab
from .world import World

VIEWER_TIMEOUT_S = 25.0
_PAGE_TYPES = ("", "text/html", "application/xhtml+xml", "multipart/related")
_LOADING_S = 60.0
_SAYS_NOTHING = ("text/plain", "application/octet-stream")


def shows_file(frame: Frame) -> bool:
    return frame.media_type not in _PAGE_TYPES


def name_of(tab: Tab, frame: Frame) -> str:
    """As the site names it, in its answer or else by its address."""
    request = next(
        (
            r
            for r in reversed(tab.traffic.requests.values())
            if r.status and r.kind == "Document" and r.frame_id == frame.id
        ),
        None,
    )
    disposition = request.disposition if request else ""
    headers = email.message_from_string(f"Content-Disposition: {disposition}", policy=email.policy.default)
    return file_name(frame.url, frame.media_type, unquote(headers.get_filename() or ""))


def file_name(url: str, media_type: str, given: str = "") -> str:
    """Its ending goes by its type, so that `bill.php` opens as the PDF that it is."""
    has_path = is_web(url) or scheme_of(url) == "file"
    name = given or (unquote(PurePosixPath(urlsplit(url).path).name) if has_path else "")
    path, endings = PurePosixPath(name.strip("./") or "document"), mimetypes.guess_all_extensions(media_type)
    if not endings or path.suffix.lower() in endings or (path.suffix and media_type in _SAYS_NOTHING):
        return path.name
    stem = path.stem if path.suffix[1:].isalpha() and not given else path.name
    return f"{stem}{mimetypes.guess_extension(media_type)}"


async def pdf_of(tab: Tab, frame: Frame, seconds: float = VIEWER_TIMEOUT_S) -> bytes | None:
    """None if the viewer has not had all of it within that time."""
    if tab.pdf_answers:
        return await tab.pdf_answers.read(frame.session, frame.id, frame.url)
    documents = frame.documents

    def reader() -> tuple[CdpSession, Frame] | None:
        """The viewer's session, and the frame in it that has the PDF.

        They are known by their places. Late news of the viewer's first, blank page may have replaced its address.
        """
        if frame.documents != documents or frame.id not in tab.frames:
            raise DocumentChanged
        for inner in tab.frames.values():
            viewer = tab.frames.get(inner.parent_id or "")
            if viewer and viewer.parent_id == frame.id and inner.attached_by:
                return None if inner.pdf and not inner.pdf.has_ended else (inner.attached_by, inner)
        return None

    if not reader():
        with tab.painting():  # the viewer starts only once it is drawn
            await tab.until(reader, seconds)
    if not (found := reader()):
        return None
    viewer, inner = found
    return await (inner.pdf.read() if inner.pdf else ask_viewer(viewer))


async def whole_pdf(tab: Tab, frame: Frame) -> bytes:
    if (data := await pdf_of(tab, frame)) is None:
        cause = f"this PDF has not arrived in full after {VIEWER_TIMEOUT_S:g} s."
        raise Refusal("timeout", cause, "`wait`, then `observe`.")
    return data


async def file_of(tab: Tab, frame: Frame) -> bytes:
    if frame.shows_pdf:
        return await whole_pdf(tab, frame)
    if frame.media_type.startswith(("video/", "audio/")):
        return await _played(tab, frame)
    if data := await resource_of(frame, frame.url):
        return data
    if text := await (await World.of(tab, frame)).api.file_text():
        return text.encode(errors="replace")
    if frame is tab.main:
        for part in email.message_from_bytes(await archive_of(tab)).walk():
            body = part.get_payload(decode=True)
            if part.get_content_type() == frame.media_type and isinstance(body, bytes):
                return body
    raise Refusal("not_saved", "the browser has not kept this file.", "Save it with `format` png.")


async def resource_of(frame: Frame, url: str) -> bytes | None:
    """From the browser's memory or its cache, if it is there."""
    with suppress(CdpError):
        params = {"frameId": frame.id, "url": url.partition("#")[0]}
        held = await frame.session.send("Page.getResourceContent", params)
        content: str = held["content"]
        return base64.b64decode(content) if held["base64Encoded"] else content.encode(errors="replace")
    return None


async def archive_of(tab: Tab) -> bytes:
    """MHTML: the page with its pictures, styles and frames."""
    archive = await tab.race(tab.session.send("Page.captureSnapshot", deadline=_LOADING_S))
    return str(archive["data"]).encode(errors="replace")


async def _played(tab: Tab, frame: Frame) -> bytes:
    """A player holds only the part that it plays, and asks for the rest by address. So do we."""
    options = {"disableCache": False, "includeCredentials": True}
    params = {"frameId": frame.id, "url": frame.url, "options": options}
    answer = await tab.race(frame.session.send("Network.loadNetworkResource", params, deadline=_LOADING_S))
    resource = answer["resource"]
    headers = {name.lower(): value for name, value in resource.get("headers", {}).items()}
    if not (resource["success"] and headers.get("content-type", "").startswith(frame.media_type)):
        raise Refusal("not_saved", "the site would not send all of this recording.", "Tell the user.")
    return await read_stream(frame.session, resource["stream"])
