"""Reloading the answer to a form would send the form again. Like Chrome, we ask first."""

from collections.abc import Callable

from ..cdp import Json, Session
from ..protocol.hosts import host_of
from .traffic import Traffic


class Resubmission:
    """Chrome asks only a person. For us, and for a page that reloads itself, it sends the form unasked."""

    def __init__(
        self, session: Session, frame_id: str, traffic: Traffic, announce: Callable[[], None]
    ) -> None:
        self._session, self._frame_id, self._traffic, self._announce = session, frame_id, traffic, announce
        self.prompt: Json | None = None
        """In the shape of a page's dialog."""
        self.was_told = False
        self.is_guarding = True
        """Not while a person may be using the tab, whom Chrome asks itself."""
        self._is_watching = self._is_reloading = self._is_accepted = False
        session.on("Network.requestWillBeSent", self._requested)
        session.on("Page.frameStartedNavigating", self._started)
        session.on("Fetch.requestPaused", self._paused)

    def watch(self) -> None:
        """Only the request itself tells its method: a script may have rewritten the history's entry."""
        if not self._is_watching:
            self._is_watching = True
            self._session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})

    def ask(self, url: str) -> None:
        message = (
            f"This page answers a form. Loading it again sends the form to {host_of(url)} again, "
            "which can repeat an order, a payment or a message. Send it again?"
        )
        self.prompt, self.was_told = {"type": "confirm", "message": message, "url": url}, False
        self._announce()

    def answer(self, *, accept: bool) -> None:
        """Accepting lets the next reload through."""
        self.prompt, self._is_accepted = None, accept

    def _requested(self, event: Json) -> None:
        if event.get("type") == "Document" and event["request"]["method"] != "GET":
            self.watch()

    def _started(self, event: Json) -> None:
        if event["frameId"] == self._frame_id:
            self._is_reloading = event["navigationType"].startswith("reload") and not self._is_accepted
            self._is_reloading &= self.is_guarding
            self.answer(accept=False)

    def _paused(self, event: Json) -> None:
        paused = {"requestId": event["requestId"]}
        if self._is_reloading and event["frameId"] == self._frame_id and event["request"]["method"] != "GET":
            self.ask(event["request"]["url"])
            self._traffic.hold_back(event["request"]["url"])
            self._session.send("Fetch.failRequest", paused | {"errorReason": "Aborted"})
        else:
            self._session.send("Fetch.continueRequest", paused)
