"""The bytes of a PDF on show, taken from the browser's viewer.

A PDF may answer a form, or come from a blob or a link that works once, so the site is never asked again. The viewer
reads it in a frame of its own, two below the PDF's. Only there are answers kept, which costs other pages nothing.
"""

import asyncio
import base64
import json

from ..cdp import CdpError, CdpSession, CdpTimeout, Disconnected, Json
from ..protocol.refusals import Refusal
from .interception import response_headers
from .streams import MAX_FILE_BYTES, too_large

VIEWER = "chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai/"
PDF_TYPES = ("application/pdf", "text/pdf")
_BUFFERS = {"maxTotalBufferSize": 2 * MAX_FILE_BYTES, "maxResourceBufferSize": MAX_FILE_BYTES}
_READING_S = 60.0
_ASK_VIEWER = """(async (limit) => {
  const viewer = document.querySelector("pdf-viewer");
  while (viewer.loadState_ === "loading") await new Promise((resolve) => setTimeout(resolve, 50));
  const parts = [];
  for (let offset = 0, total = 1; offset < total; offset += parts.at(-1).byteLength) {
    const size = offset && Math.min(total - offset, parts[0].byteLength);
    const block = await viewer.pluginController_.getSaveDataBlock("ORIGINAL", offset, size);
    if ((total = block.totalFileSize) > limit) return null;
    if (!block.dataToSave.byteLength) throw new Error("no data");
    parts.push(block.dataToSave);
  }
  return new Uint8Array(await new Blob(parts).arrayBuffer()).toBase64();
})"""

_READ_BLOB = "(async (url) => (await (await fetch(url)).bytes()).toBase64())"


class KeptPdf:
    """Made before the viewer's frame runs. The browser keeps the bytes for as long as it shows them."""

    def __init__(self, session: CdpSession) -> None:
        self._session, self._request_id = session, ""
        self._error, self._length, self._promised = "", 0, 0
        self.has_ended = False
        session.on("Network.responseReceived", self._answered)
        session.on("Network.dataReceived", self._received)
        session.on("Network.loadingFinished", self._ended)
        session.on("Network.loadingFailed", self._ended)
        session.send("Network.enable", _BUFFERS)

    async def read(self) -> bytes:
        # The viewer hangs up as soon as it has as many bytes as the site promised.
        if self._error not in ("", "net::ERR_ABORTED"):
            raise _cut_off()
        method = "Network.streamResourceContent" if self._error else "Network.getResponseBody"
        if self._length > MAX_FILE_BYTES:
            raise too_large()
        answer = await self._session.send(method, {"requestId": self._request_id}, deadline=_READING_S)
        data = base64.b64decode(answer["bufferedData" if self._error else "body"])
        if len(data) < max(self._length, self._promised):
            raise _cut_off()
        return data

    def _answered(self, event: Json) -> None:
        answer = event["response"]
        if not self._request_id and answer["url"].startswith(VIEWER) and event["type"] == "Other":
            self._request_id = event["requestId"]
            headers = {name.lower(): value for name, value in answer["headers"].items()}
            if headers.get("content-length", "").isdecimal() and "content-encoding" not in headers:
                self._promised = int(headers["content-length"])

    def _received(self, event: Json) -> None:
        self._length += event["dataLength"] * (event["requestId"] == self._request_id)

    def _ended(self, event: Json) -> None:
        if event["requestId"] == self._request_id:
            self.has_ended, self._error = True, event.get("errorText", "")


class PdfAnswers:
    """A tab's PDFs as they came from their sites, for a browser that keeps us out of its viewer."""

    def __init__(self) -> None:
        self.by_frame: dict[str, asyncio.Future[Json] | None] = {}
        """The body of each frame's latest document, if that is a PDF. None for one that is too large."""

    def check(self, session: CdpSession, event: Json) -> bool:
        headers = {name: value.lower() for name, value in response_headers(event).items()}
        is_download = headers.get("content-disposition", "").startswith("attachment")
        if is_download or event.get("responseStatusCode") in (None, 204, 205):
            return False  # the frame keeps its document
        self.by_frame.pop(event["frameId"], None)
        if not headers.get("content-type", "").startswith(PDF_TYPES) or "location" in headers:
            return False
        if (length := headers.get("content-length", "")).isdecimal() and int(length) > MAX_FILE_BYTES:
            self.by_frame[event["frameId"]] = None
            return False
        paused = {"requestId": event["requestId"]}
        body = self.by_frame[event["frameId"]] = session.send(
            "Fetch.getResponseBody", paused, deadline=_READING_S
        )
        body.add_done_callback(lambda _: session.send("Fetch.continueRequest", paused))
        return True

    async def read(self, session: CdpSession, frame_id: str, url: str) -> bytes:
        if url.startswith(("blob:", "data:")):
            call = {"expression": f"{_READ_BLOB}({json.dumps(url)})", "awaitPromise": True}
            if text := (await session.send("Runtime.evaluate", call, deadline=_READING_S))["result"].get(
                "value"
            ):
                return base64.b64decode(text)
        if frame_id not in self.by_frame:
            raise _withheld()
        if (body := self.by_frame[frame_id]) is None:
            raise too_large()
        try:
            return base64.b64decode((await body)["body"])
        except CdpError:
            raise _cut_off() from None


def _withheld() -> Refusal:
    return Refusal(
        "unreadable",
        "this PDF was opened before the task had the tab, and the browser will not hand it over.",
        "`navigate reload` asks the site for it again.",
    )


def _cut_off() -> Refusal:
    return Refusal("unreadable", "this PDF was cut off on its way.", "Open it again.")


async def ask_viewer(viewer: CdpSession) -> bytes:
    """For a PDF that was on show before we attached. This goes by the viewer's own code, which changes."""
    call = {"expression": f"{_ASK_VIEWER}({json.dumps(MAX_FILE_BYTES)})", "awaitPromise": True}
    try:
        answer = await viewer.send("Runtime.evaluate", call, deadline=_READING_S)
    except Disconnected:
        raise
    except CdpTimeout:
        answer = {"exceptionDetails": {}}
    if "exceptionDetails" in answer:
        raise _withheld()
    if answer["result"].get("value") is None:
        raise too_large()
    return base64.b64decode(answer["result"]["value"])
