"""A run's downloads: telling the user of them, and waiting for them before the run ends."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from ..agent.limits import Limits
from ..page.downloads import Download, DownloadList, FileRequest, stalled
from ..protocol.events import Payload
from ..protocol.events.browser import BrowserDownload
from ..protocol.events.model import ContextNote, ModelMessage
from ..protocol.events.session import AGENT_KINDS, Ending, SessionCancelled, SessionDone, SessionFailed
from ..tools.tool import ToolContext
from ..util.background import in_background
from ..util.text import one_line, quoted, shortened

STALL_S = 60.0
"""Once its work is over, a run waits this long for a download's next byte."""
_ANNOUNCING_S = 1.0
"""The browser announces a download a little after the request for it has ended."""
_TICK_S = 0.05
_MOST_NAMED = 10
_MODEL_DRIVEN = (*AGENT_KINDS, "row")
_SELF_DRIVEN = (*_MODEL_DRIVEN, "routine", "case")
"""The kinds of session in which no outside client reads the replies."""


class RunDownloads:
    """Those that begin during one run."""

    def __init__(self, context: ToolContext, known: DownloadList, limits: Limits) -> None:
        self._context, self._journal, self._limits = context, context.journal, limits
        self._list = known
        self._begun: list[Download] = []
        self._recording: set[asyncio.Task[object]] = set()
        self._list.listeners.add(self._changed)
        self.hurried = False
        """Set it to give up those in flight, and not wait."""

    def close(self) -> None:
        self._list.listeners.discard(self._changed)

    async def wait(self, is_steered: Callable[[], Awaitable[bool]]) -> bool:
        """Until none is in flight, or each has been given up. False if a steer came first."""
        if self.hurried or not (self._in_flight or self._has_blank_popup or self._requests):
            return True
        options, started = self._context.options, time.monotonic()
        # Where the limit does not end the work, as in a client's session, it bounds the wait alone.
        is_timed = await self._kind() in (_SELF_DRIVEN if options.has_own_max_minutes else _MODEL_DRIVEN)
        deadline = started + (await self._limits.seconds_left() if is_timed else options.max_minutes * 60)
        told: set[Download] = set()
        expecting_until = 0.0
        while not self.hurried:
            if self._has_blank_popup:
                expecting_until = min(time.monotonic() + _ANNOUNCING_S, started + STALL_S, deadline)
            if any(time.monotonic() < min(each.progressed_at + STALL_S, deadline) for each in self._requests):
                if not expecting_until:
                    self._record(BrowserDownload(name="", state="waiting"))
                expecting_until = time.monotonic() + _ANNOUNCING_S
            if not self._in_flight and time.monotonic() > expecting_until:
                break
            if await is_steered():
                return False
            for download in self._in_flight:
                if time.monotonic() > deadline:
                    download.abandon(f"the run reached its limit of {options.max_minutes:g} minutes")
                elif download.state == "coming" and download.silent_s > STALL_S:
                    download.abandon(stalled(download, STALL_S))
                elif download not in told:
                    told.add(download)
                    self._record(BrowserDownload(name=download.name, state="waiting"))
            await asyncio.sleep(_TICK_S)
        return True

    async def conclude(self, ending: Ending) -> Ending:
        """Gives up what is still in flight, and lists what was saved. A loss that no one read fails the run."""
        self._give_up_requests()
        if not self._begun:
            return ending
        for download in (unfinished := self._in_flight):
            download.abandon("the run was stopped")
        if unfinished:
            await asyncio.wait([download.saving for download in unfinished])
        lost = await self._unread_losses()
        if untold := [download for download in self._begun if download.told_at is None]:
            saved = [
                BrowserDownload(name=each.name, state="saved", files=(str(each.path),))
                for each in untold
                if each.path
            ]
            outcomes = (f"{_name(each)}: {each.path or f'lost, as {each.reason}'}" for each in untold)
            self._record(*saved, ContextNote(text=f"Downloads since your last step. {'. '.join(outcomes)}"))
        for download in untold:
            download.told_at = time.time()
        self._begun = []
        if self._recording:
            await asyncio.wait(self._recording)
        return _failed(ending, lost) if lost else ending

    @property
    def _in_flight(self) -> list[Download]:
        return [download for download in self._begun if download.in_flight]

    @property
    def _has_blank_popup(self) -> bool:
        """A new tab whose first request is unanswered may turn out to be a download."""
        driver = self._context.pages.connected
        return driver is not None and any(
            tab.attached_late and tab.main.loader and not tab.main.documents and not tab.closed
            for tab in driver.tabs.values()
        )

    @property
    def _requests(self) -> list[FileRequest]:
        driver = self._context.pages.connected
        return driver.downloads.preparing.awaited if driver else []

    def _give_up_requests(self) -> None:
        """A frame that stays unanswered is no loss, unless its address says that it was for a file."""
        if driver := self._context.pages.connected:
            for request in (each.request for each in self._requests if each.is_for_a_file):
                driver.downloads.expect().abandon(f"the run ended before it had come: {request}")
            driver.downloads.preparing.clear()

    async def _kind(self) -> str:
        return (await self._context.store.sessions.find(self._journal.session_id)).kind

    async def _unread_losses(self) -> list[Download]:
        """Those that no second try made good, and of which neither a model nor a client has been told."""
        lost = [
            download
            for at, download in enumerate(self._begun)
            if download.state == "lost"
            and not any(
                later.path and (later.name, later.row) == (download.name, download.row)
                for later in self._begun[at:]
            )
        ]
        read_until = time.time()
        if lost and await self._kind() in _SELF_DRIVEN:
            events = self._context.store.events
            answers = await events.read(self._journal.session_id, types=(ModelMessage,), last=1)
            read_until = answers[0].ts_ms / 1000 if answers else 0
        return [download for download in lost if download.told_at is None or download.told_at > read_until]

    def _changed(self, download: Download) -> None:
        if download.state == "coming":
            self._begun.append(download)
        elif download.state == "asking":
            self._record(BrowserDownload(name=download.name, state="asking"))
        elif download.state == "lost":
            self._record(BrowserDownload(name=download.name, state="lost", reason=download.reason))

    def _record(self, *payloads: Payload) -> None:
        recording = in_background("Recording a download", self._journal.record(*payloads))
        self._recording.add(recording)
        recording.add_done_callback(self._recording.discard)


def _name(download: Download) -> str:
    return quoted(download.name, 100) if download.name else "a file that the page asked for"


def _failed(ending: Ending, lost: list[Download]) -> Ending:
    if isinstance(ending, SessionCancelled):
        return ending
    named = [f"{_name(each)} ({one_line(each.reason, 400)})" for each in lost[:_MOST_NAMED]]
    more = f", and {len(lost) - len(named)} more" if len(lost) > len(named) else ""
    said = f"Not downloaded: {', '.join(named)}{more}. Download {'them' if lost[1:] else 'it'} again."
    if isinstance(ending, SessionDone):
        result = shortened(" ".join(filter(None, (ending.result, ending.result_file))), 4000)
        if ending.unverified:
            return SessionFailed(error=f"{said} {ending.unverified}", reason="outcome_unknown")
        return SessionFailed(error=f"{said} The rest was done: {result}" if result else said)
    return ending.model_copy(update={"error": f"{ending.error} {said}"})
