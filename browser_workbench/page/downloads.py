"""Downloads that the task's pages start, moved into the output folder."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from ..browsers.browser import DownloadProgress, DownloadStart
from ..browsers.context import BrowserContext
from ..cdp import CdpError, Json
from ..protocol import effects as fx
from ..store.output import OutputFolder, copy_whole, move_whole, safe_name, write_whole
from ..util.background import in_background
from ..util.errors import WorkbenchError
from ..util.redaction import redact
from ..util.text import one_line, quoted
from .tab import Tab
from .traffic import Request

TIMEOUT_S = 5.0
"""How long a step waits for a download, before a later reply has to tell of it."""
SILENCE_S = 300.0
"""A download that makes no progress for this long is given up."""
_DIALOG_S = 2.0
"""A browser that has had the whole file for this long, and has not saved it, is asking its user."""
_TICK_S = 0.25
_FILE_TYPE = re.compile(
    r"text/csv|application/(pdf|g?zip|x-(zip|g?tar|gzip|7z)|octet-stream|msword|vnd\.(ms-|openxml|oasis))"
)
_FILE_ADDRESS = re.compile(r"export|download|\b(csv|pdf|zip|xlsx?|docx)\b", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Download:
    name: str
    """Empty until the server has answered."""
    row: str
    state: Literal["coming", "asking", "saving", "saved", "lost"] = "coming"
    path: Path | None = None
    size: int = 0
    reason: str = ""
    """Why it was lost."""
    guid: str = ""
    progress: DownloadProgress = field(default_factory=DownloadProgress)
    progressed_at: float = field(default_factory=time.monotonic)
    announced: bool = False
    told_at: float | None = None
    """When its outcome was passed on, by the wall clock."""
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    """The browser is through with it."""
    saving: asyncio.Task[None] = field(init=False)

    @property
    def in_flight(self) -> bool:
        return self.state not in ("saved", "lost")

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self.progressed_at

    def abandon(self, reason: str) -> None:
        """`saving` ends soon after."""
        if self.in_flight and not self.reason:
            self.reason = reason
            # A task that is cancelled before its first step never runs its clean-up.
            self.saving.get_loop().call_soon(self.saving.cancel)


class DownloadList:
    """A session's downloads whose outcome is yet to be told. It outlives a connection."""

    def __init__(self) -> None:
        self._all: list[Download] = []
        self.listeners: set[Callable[[Download], None]] = set()
        """Told when a download begins, and of each later state."""

    @property
    def untold(self) -> list[Download]:
        self._all = [each for each in self._all if each.told_at is None]
        return list(self._all)

    @property
    def in_flight(self) -> bool:
        return any(each.in_flight for each in self._all)

    def changed(self, download: Download) -> None:
        if download not in self._all:
            self._all.append(download)
        for listener in tuple(self.listeners):
            listener(download)


@dataclass(eq=False)
class FileRequest:
    """A request that may yet become a download. The browser announces none before it has an answer.

    A page may load a file into a hidden frame, or fetch it whole and only then offer it as a blob.
    """

    tab: Tab
    request_id: str
    document: int
    progressed_at: float = field(default_factory=time.monotonic)

    @property
    def request(self) -> Request | None:
        """The latest hop of its redirects, for as long as the page that asked is there."""
        is_there = not (self.tab.closed or self.tab.crashed) and self.tab.main.documents == self.document
        return self.tab.traffic.requests.get(self.request_id) if is_there else None

    @property
    def is_open(self) -> bool:
        return (request := self.request) is not None and not request.finished

    @property
    def is_for_a_file(self) -> bool:
        """By its answer or, until that comes, by its address. Nothing else tells it from a long poll."""
        if (request := self.request) is None:
            return False
        if request.status is not None:
            return request.status == 200 and bool(_FILE_TYPE.match(request.media_type))
        address = urlsplit(request.url)
        return bool(_FILE_ADDRESS.search(f"{address.path}?{address.query}"))

    @property
    def may_be_for_a_file(self) -> bool:
        request = self.request
        return self.is_for_a_file or bool(request and request.kind == "Document" and request.status is None)

    def heard(self, event: Json) -> None:
        if event["requestId"] == self.request_id:
            self.progressed_at = time.monotonic()


class FileRequests:
    def __init__(self) -> None:
        self._open: dict[FileRequest, Callable[[], None]] = {}
        """With how to stop listening for its progress."""

    def note(self, tab: Tab, since: float) -> None:
        """What an action left unfinished. A new page's own frames and requests are not the action's."""
        self._forget(lambda each: not each.is_open)
        begun = tab.traffic.since(since, "Document", "XHR", "Fetch")
        if any(each.kind == "Document" and each.frame_id == tab.main.id and not each.error for each in begun):
            return
        for request_id, request in tab.traffic.requests.items():
            if not request.finished and request in begun:
                noted = FileRequest(tab, request_id, tab.main.documents)
                self._open[noted] = tab.session.on("Network.dataReceived", noted.heard)

    @property
    def awaited(self) -> list[FileRequest]:
        return [each for each in self._open if each.is_open and each.may_be_for_a_file]

    def clear(self) -> None:
        self._forget(lambda _: True)

    def _forget(self, is_over: Callable[[FileRequest], bool]) -> None:
        for each in [*filter(is_over, self._open)]:
            self._open.pop(each)()


class Downloads:
    def __init__(
        self,
        context: BrowserContext,
        output: OutputFolder,
        known: DownloadList,
        owns_frame: Callable[[str], bool],
    ) -> None:
        """`owns_frame` is asked about the id of the frame that began a download."""
        self._context, self._browser, self._output, self._owns_frame = (
            context,
            context.browser,
            output,
            owns_frame,
        )
        self.row = ""
        """The first words of the row that is being acted in, which tell apart files of one name."""
        self.known = known
        self.preparing = FileRequests()
        self._stop_listening = [
            self._browser.download_began.listen(self._began),
            self._browser.download_progressed.listen(self._progressed),
        ]

    @property
    def has_new(self) -> bool:
        return any(not download.announced for download in self.known.untold)

    def expect(self) -> Download:
        """A page has asked for a download. The browser announces one only once its server has answered."""
        download = self._add(self._take_from_browser)
        download.announced = True
        return download

    async def keep(self, name: str, data: bytes) -> Download:
        """Saves what we took from a page ourselves. It is named, told of and listed as any download is."""

        async def write(download: Download) -> Path:
            download.state, download.size = "saving", len(data)
            try:
                return await asyncio.to_thread(write_whole, self._output, download.name, data)
            except OSError as error:
                raise WorkbenchError(self._unwritable(error)) from error

        download = self._add(write, safe_name(redact(name)))
        await asyncio.wait([download.saving])
        return download

    async def news(self) -> list[fx.Download]:
        """Those that are still coming, and those that have ended since the last reply."""
        if fresh := [download.saving for download in self.known.untold if not download.announced]:
            await asyncio.wait(fresh, timeout=TIMEOUT_S)
        downloads = self.known.untold
        for download in downloads:
            download.announced, download.told_at = True, None if download.in_flight else time.time()
        return [*map(_effect, downloads)]

    def stop(self) -> None:
        while self._stop_listening:
            self._stop_listening.pop()()
        self.preparing.clear()
        for download in self.known.untold:
            download.abandon("the task let go of its browser")

    def _add(self, bring: Callable[[Download], Awaitable[Path]], name: str = "") -> Download:
        download = Download(name, self.row)
        download.saving = in_background("Saving a download", self._see_through(download, bring))
        self.known.changed(download)
        return download

    def _began(self, start: DownloadStart) -> None:
        is_the_users = self._context.activity != "working" and not self._browser.capabilities.owned
        # A new tab that only starts a download may have closed by now.
        if not is_the_users and (self._owns_frame(start.frame_id) or self._context.has_held(start.frame_id)):
            expected = (each for each in self.known.untold if each.in_flight and not (each.guid or each.name))
            download = next(expected, None) or self._add(self._take_from_browser)
            download.guid, download.name = start.id, start.name
            download.announced, download.progressed_at = False, time.monotonic()

    def _progressed(self, progress: DownloadProgress) -> None:
        for download in self.known.untold:
            if download.guid == progress.id and not download.ended.is_set():
                if progress != download.progress:
                    download.progress, download.progressed_at = progress, time.monotonic()
                if progress.state != "inProgress":
                    download.ended.set()

    async def _see_through(self, download: Download, bring: Callable[[Download], Awaitable[Path]]) -> None:
        try:
            download.path = await bring(download)
        except (OSError, WorkbenchError, CdpError) as error:
            download.reason = str(error).rstrip(".")
        finally:
            download.state = "saved" if download.path else "lost"
            if not download.path:
                self._give_up(download)
            self.known.changed(download)

    async def _take_from_browser(self, download: Download) -> Path:
        await self._receive(download)
        return await self._save(download)

    async def _receive(self, download: Download) -> None:
        while not download.ended.is_set():
            if not self._browser.connected:
                raise WorkbenchError("the connection to the browser was lost")
            if download.silent_s > SILENCE_S:
                raise WorkbenchError(stalled(download, SILENCE_S))
            if download.state == "coming" and self._is_asking(download):
                download.state = "asking"
                self.known.changed(download)
            try:
                async with asyncio.timeout(_TICK_S):
                    await download.ended.wait()
            except TimeoutError:
                continue
        if download.progress.state != "completed":
            was_asking = download.state == "asking"
            raise WorkbenchError(
                "it was cancelled in the browser" if was_asking else "the transfer was cut off"
            )

    def _is_asking(self, download: Download) -> bool:
        """The browser's own dialogs raise no event."""
        is_whole = 0 < download.progress.total <= download.progress.received
        return is_whole and download.silent_s > _DIALOG_S and not self._browser.capabilities.owned

    async def _save(self, download: Download) -> Path:
        # Where the user chose a place for the file, it also stays there.
        bring = copy_whole if download.state == "asking" else move_whole
        download.state = "saving"
        source = await self._browser.downloaded_file(download.progress, download.name)
        download.size, received = source.stat().st_size, download.progress.received
        if download.size != received:
            raise WorkbenchError(f"its copy has {download.size:,} bytes, and the browser got {received:,}")
        try:
            return await bring(self._output, download.name, source, told_apart_by=redact(download.row))
        except OSError as error:
            kept = f"; it is at {source}" if str(source) == download.progress.path else ""
            raise WorkbenchError(
                self._unwritable(error) + ("" if self._browser.capabilities.owned else kept)
            ) from error

    def _unwritable(self, error: OSError) -> str:
        return f"it could not be written to {self._output.path} ({error.strerror})"

    def _give_up(self, download: Download) -> None:
        download.reason = download.reason or "saving it failed"
        if download.guid and not download.ended.is_set():
            if self._browser.capabilities.owned:
                isolated = self._context.context_id if self._context.isolated else None
                self._browser.cancel_download(download.guid, isolated)
            else:
                download.reason += "; the browser may still save it among its own downloads"
        log.warning("The download %s was lost: %s", quoted(download.name), download.reason)


def stalled(download: Download, seconds: float) -> str:
    """Why a download that has been silent for so long is given up."""
    if download.state == "asking":
        return f"the browser's dialog went unanswered for {seconds:g} s"
    return f"nothing came for {seconds:g} s" if download.guid else f"the site did not answer in {seconds:g} s"


def _effect(download: Download) -> fx.Download:
    name = one_line(download.name)
    match download.state:
        case "saved":
            return fx.Download(state="saved", name=name, path=str(download.path), size=download.size)
        case "lost":
            return fx.Download(state="lost", name=name, reason=download.reason)
    return fx.Download(state="asking" if download.state == "asking" else "coming", name=name)
