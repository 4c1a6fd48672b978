"""A tab's recent requests."""

import time
from collections import deque
from dataclasses import dataclass, field

from ..cdp import CdpSession, Json
from ..util.text import one_line
from .purposes import Purpose, judge

REMEMBERED = 300
_ACTIONS_REMEMBERED = 20
_NEVER_LEFT = (
    *("BLOCKED_BY", "NAME_NOT_RESOLVED", "CONNECTION_REFUSED", "CONNECTION_TIMED_OUT", "ADDRESS_", "CERT_"),
    *("SSL_", "PROXY_", "TUNNEL_", "UNSAFE_PORT", "CACHE_MISS", "UNKNOWN_URL_SCHEME", "Preflight"),
)
GATEWAY_LOST_THE_ANSWER = (502, 504)
_SUPERSEDED_WITHIN_S = 1.0
"""A page drops a search's request as the next key comes. One that it drops later was too slow."""


@dataclass(slots=True)
class Request:
    method: str
    url: str
    kind: str
    frame_id: str
    started: float = field(default_factory=time.monotonic)
    status: int | None = None
    media_type: str = ""
    disposition: str = ""
    """A document's `Content-Disposition`, which may name it."""
    referrer_policy: str = ""
    error: str = ""
    ended: float | None = None
    redirected_from: "Request | None" = None
    was_held_back: bool = False
    """It was stopped before it left."""
    through_worker: bool = False
    """A service worker answered it."""
    purpose: Purpose = "read"
    shape: str = ""
    is_caused: bool = False
    """An action is known to have set it off."""

    def __str__(self) -> str:
        # An error page that nobody reads counts as aborted, which says less than its status.
        outcome = self.status if (self.status or 0) >= 400 else self.error or self.status or "pending"
        return f"{outcome} {one_line(self.method, 12)} {one_line(self.url, 200)}"

    @property
    def finished(self) -> bool:
        return self.ended is not None

    @property
    def is_unanswered(self) -> bool:
        return self.status is None and self.ended is None

    @property
    def writes(self) -> bool:
        return self.method not in ("GET", "HEAD", "OPTIONS") and not self.was_held_back

    @property
    def first_hop(self) -> "Request":
        return self.redirected_from.first_hop if self.redirected_from else self

    @property
    def follows_a_write(self) -> bool:
        """An earlier hop of its redirects wrote."""
        earlier = self.redirected_from
        return earlier is not None and (earlier.writes or earlier.follows_a_write)

    @property
    def lost_its_answer(self) -> bool:
        """It may have reached the site, and nothing will say what came of it."""
        if self.status is not None or self.ended is None:
            return self.status in GATEWAY_LOST_THE_ANSWER
        if "ERR_ABORTED" in self.error:
            return self.ended - self.started > _SUPERSEDED_WITHIN_S
        return not any(mark in self.error for mark in _NEVER_LEFT)

    @property
    def broke_off(self) -> bool:
        """The connection did, and neither the page nor a check of the browser's ended it."""
        return self.status is None and not self.error.startswith(("net::ERR_ABORTED", "net::ERR_FAILED"))


class Traffic:
    def __init__(self) -> None:
        self.requests: dict[str, Request] = {}
        self.acted_at: deque[float] = deque(maxlen=_ACTIONS_REMEMBERED)
        """When the latest actions began that could change the site."""
        self.socket_written_at = 0.0
        self._held_back: set[str] = set()

    def watch(self, session: CdpSession) -> None:
        session.on("Network.requestWillBeSent", self._sent)
        session.on("Network.responseReceived", self._answered)
        session.on("Network.loadingFinished", self._ended)
        session.on("Network.loadingFailed", self._ended)
        session.on("Network.webSocketFrameSent", self._socket_written)

    def since(self, moment: float, *kinds: str) -> list[Request]:
        return [each for each in self.requests.values() if each.started >= moment and each.kind in kinds]

    def writes_since(self, moment: float) -> list[Request]:
        """Those whose answer the page waits for, which a beacon's is not."""
        return [each for each in self.since(moment, "Document", "XHR", "Fetch") if each.writes]

    def has_written(self, since: float) -> bool:
        """Whether anything that could change a site has left."""
        return self.socket_written_at >= since or any(
            each.writes or each.follows_a_write for each in self.requests.values() if each.started >= since
        )

    def hold_back(self, url: str) -> None:
        """The request for this document is being stopped before it leaves."""
        self._held_back.add(url[:2000])

    def end_with_document(self) -> None:
        """The browser does not always tell of the requests that end with their page."""
        for request in self.requests.values():
            if request.is_unanswered and request.kind in ("XHR", "Fetch"):
                request.ended, request.error = time.monotonic(), "net::ERR_ABORTED"

    def document(self, frame_id: str) -> Request | None:
        """The frame's latest request for a document."""
        documents = (r for r in reversed(self.requests.values()) if r.kind == "Document")
        return next((request for request in documents if request.frame_id == frame_id), None)

    def _sent(self, event: Json) -> None:
        sent = event["request"]
        kind = event.get("type", "")
        if kind == "Script" and not event.get("loaderId"):
            kind = "Worker"  # only the worker's own session hears how the request for its script ends
        request = Request(sent["method"], sent["url"][:2000], kind, event.get("frameId", ""))
        if request.writes and kind in ("Document", "XHR", "Fetch"):
            request.purpose, request.shape = judge(request.method, request.url, sent.get("postData", ""))
        if "redirectResponse" in event and (earlier := self.requests.get(event["requestId"])):
            earlier.status, request.redirected_from = event["redirectResponse"]["status"], earlier
        self.requests[event["requestId"]] = request
        if len(self.requests) > REMEMBERED:
            spare = (
                key for key, each in self.requests.items() if each.kind != "Document" and not each.writes
            )
            oldest = next(spare, None)
            recent = oldest == event["requestId"]
            del self.requests[oldest if oldest and not recent else next(iter(self.requests))]

    def _answered(self, event: Json) -> None:
        if request := self.requests.get(event["requestId"]):
            answer = event["response"]
            request.status, request.media_type = answer["status"], answer["mimeType"]
            if request.kind == "Document":
                headers = {name.lower(): value for name, value in answer["headers"].items()}
                request.disposition = one_line(headers.get("content-disposition", ""), 2000)
                request.referrer_policy = one_line(headers.get("referrer-policy", "").replace("\n", ","))
            request.through_worker = answer.get("fromServiceWorker", False)

    def _ended(self, event: Json) -> None:
        if request := self.requests.get(event["requestId"]):
            request.ended, request.error = time.monotonic(), event.get("errorText", request.error)
            if check := event.get("corsErrorStatus", {}).get("corsError"):
                request.error += f" {check}"
            is_ours = request.url in self._held_back and request.status is None
            request.was_held_back = is_ours or event.get("blockedReason") in ("csp", "mixed-content")
            self._held_back.discard(request.url)

    def _socket_written(self, _: Json) -> None:
        self.socket_written_at = time.monotonic()
