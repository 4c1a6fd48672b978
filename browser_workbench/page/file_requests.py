"""Requests that may yet become downloads. The browser announces none of them before it has an answer.

A page may load a file into a hidden frame, or fetch it whole and only then offer it as a blob.
"""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ..cdp import Json
from .tab import Tab
from .traffic import Request

_FILE_TYPE = re.compile(
    r"text/csv|application/(pdf|g?zip|x-(zip|g?tar|gzip|7z)|octet-stream|msword|vnd\.(ms-|openxml|oasis))"
)
_FILE_ADDRESS = re.compile(r"export|download|\b(csv|pdf|zip|xlsx?|docx)\b", re.IGNORECASE)


@dataclass(eq=False)
class FileRequest:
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
