"""A tab's paused requests. A CDP session has one set of patterns, so all who stop or answer a request meet here."""

from collections.abc import Callable
from functools import partial

from ..cdp import CdpSession, Json

Check = Callable[[CdpSession, Json], bool]
"""Takes a `Fetch.requestPaused` event. True if it has ended the pause itself."""

# The browser tells of a sign-in challenge only for a request that was paused, and a picture can bring one too.
_MAY_PROMPT = ("Document", "XHR", "Fetch", "Script", "Stylesheet", "Image", "Media", "Font")
"""A page's icon and its beacons never do."""
_PATTERNS = [
    *({"resourceType": kind} for kind in _MAY_PROMPT),
    {"resourceType": "Document", "requestStage": "Response"},
]


def response_headers(event: Json) -> dict[str, str]:
    """Of a paused response, by their names in lower case."""
    return {each["name"].lower(): each["value"] for each in event.get("responseHeaders", ())}


class Interception:
    def __init__(self) -> None:
        self.document_requests: list[Check] = []
        self.document_responses: list[Check] = []

    def watch(self, session: CdpSession) -> None:
        """The tab's, or a cross-site frame's. Whoever calls this must also answer `Fetch.authRequired`."""
        session.on("Fetch.requestPaused", partial(self._paused, session))
        session.send("Fetch.enable", {"patterns": _PATTERNS, "handleAuthRequests": True})

    def _paused(self, session: CdpSession, event: Json) -> None:
        is_answered = "responseStatusCode" in event or "responseErrorReason" in event
        checks = self.document_responses if is_answered else self.document_requests
        if not (event["resourceType"] == "Document" and any(check(session, event) for check in checks)):
            session.send("Fetch.continueRequest", {"requestId": event["requestId"]})
