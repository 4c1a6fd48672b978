"""A tab's recent requests."""

import time
from dataclasses import dataclass, field

from ..cdp import Json, Session
from ..protocol.text import one_line

REMEMBERED = 300


@dataclass(slots=True)
class Request:
    method: str
    url: str
    kind: str
    frame_id: str
    started: float = field(default_factory=time.monotonic)
    status: int | None = None
    media_type: str = ""
    error: str = ""
    finished: bool = False

    def __str__(self) -> str:
        # An error page that nobody reads counts as aborted, which says less than its status.
        outcome = self.status if (self.status or 0) >= 400 else self.error or self.status or "pending"
        return f"{outcome} {one_line(self.method, 12)} {one_line(self.url, 200)}"


class Traffic:
    def __init__(self) -> None:
        self.requests: dict[str, Request] = {}

    def watch(self, session: Session) -> None:
        session.on("Network.requestWillBeSent", self._sent)
        session.on("Network.responseReceived", self._answered)
        session.on("Network.loadingFinished", self._ended)
        session.on("Network.loadingFailed", self._ended)

    def since(self, moment: float, *kinds: str) -> list[Request]:
        return [each for each in self.requests.values() if each.started >= moment and each.kind in kinds]

    def document(self, frame_id: str) -> Request | None:
        """The frame's latest request for a document."""
        documents = (r for r in reversed(self.requests.values()) if r.kind == "Document")
        return next((request for request in documents if request.frame_id == frame_id), None)

    def _sent(self, event: Json) -> None:
        sent = event["request"]
        request = Request(sent["method"], sent["url"][:2000], event.get("type", ""), event.get("frameId", ""))
        self.requests[event["requestId"]] = request
        if len(self.requests) > REMEMBERED:
            oldest = next((key for key, each in self.requests.items() if each.kind != "Document"), None)
            recent = oldest == event["requestId"]
            del self.requests[oldest if oldest and not recent else next(iter(self.requests))]

    def _answered(self, event: Json) -> None:
        if request := self.requests.get(event["requestId"]):
            request.status, request.media_type = event["response"]["status"], event["response"]["mimeType"]

    def _ended(self, event: Json) -> None:
        if request := self.requests.get(event["requestId"]):
            request.finished, request.error = True, event.get("errorText", request.error)
