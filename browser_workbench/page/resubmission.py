"""Reloading the answer to a form would send the form again. Like Chrome, we ask first."""

from collections.abc import Callable

from ..cdp import CdpSession, Json
from ..util.urls import host_of
from .traffic import Traffic


class Resubmission:
    """Chrome asks only a person. For us, and for a page that reloads itself, it sends the form unasked."""

    def __init__(self, traffic: Traffic, announce: Callable[[], None]) -> None:
        self._traffic, self._announce = traffic, announce
        self.prompt: Json | None = None
        """In the shape of a page's dialog, with the id of its frame."""
        self.was_told = False
        self.is_guarding = True
        """Not while a person may be using the tab, whom Chrome asks itself."""
        self._reloading: set[str] = set()
        self._accepted: str | None = None

    def watch(self, session: CdpSession) -> None:
        """The tab's, or a cross-site frame's."""
        session.on("Page.frameStartedNavigating", self._started)

    def ask(self, frame_id: str, url: str) -> None:
        message = (
            f"This page answers a form. Loading it again sends the form to {host_of(url)} again, "
            "which can repeat an order, a payment or a message. Send it again?"
        )
        self.prompt = {"type": "confirm", "message": message, "url": url, "frameId": frame_id}
        self.was_told = False
        self._announce()

    def answer(self, *, accept: bool) -> None:
        """Accepting lets the frame's next reload through."""
        self._accepted = self.prompt["frameId"] if accept and self.prompt else None
        self.prompt = None

    def allow(self, frame_id: str) -> None:
        """Lets the frame's next reload through unasked."""
        self._accepted = frame_id

    def check(self, session: CdpSession, event: Json) -> bool:
        """Only the request itself tells its method: a script may have rewritten the history's entry."""
        frame_id, request = event["frameId"], event["request"]
        if frame_id not in self._reloading or request["method"] == "GET":
            return False
        if frame_id == self._accepted:
            self._accepted = None
            self._reloading.discard(frame_id)  # or its redirects would ask again
            return False
        if self.is_guarding:
            self.ask(frame_id, request["url"])
            self._traffic.hold_back(request["url"])
            session.send("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": "Aborted"})
        return self.is_guarding

    def _started(self, event: Json) -> None:
        frame_id = event["frameId"]
        if event["navigationType"].startswith("reload"):
            self._reloading.add(frame_id)
        else:
            self._reloading.discard(frame_id)
            if self.prompt and self.prompt["frameId"] == frame_id:
                self.prompt = None
