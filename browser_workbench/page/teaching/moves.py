"""What a person does with the browser itself: the address bar, Back, Reload, and answering a page's dialog."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...cdp import CdpError, CdpSession, Json
from ...protocol.effects import DialogAnswered
from ...util.passwords import asks_for_password
from ...util.text import one_line
from ...util.urls import is_web, origin_of
from ..tab import Tab
from .gestures import Gesture
from .notices import Action, SecretField

_OWN_MOVE_S = 1.0
"""A navigation that starts this soon after a page asked for one is the page's."""
_TRAVERSAL_NEWS_S = 0.2
"""The page's word that it has gone back by itself may come this long after the browser's."""


class Moves:
    def __init__(self, add: Callable[[Gesture], None]) -> None:
        self._add = add
        self._asked: dict[str, tuple[float, str]] = {}
        """By frame, when a page last asked for a navigation, and to where."""
        self._histories: dict[Tab, Json] = {}
        self._loaders: dict[Tab, str] = {}
        self._dialogs: dict[Tab, Json] = {}
        self._traversal: Gesture | None = None
        self._traversed_at = 0.0

    def watch(self, tab: Tab, session: CdpSession) -> list[Callable[[], None]]:
        """Returns the functions that stop listening."""
        listeners: dict[str, Callable[[Json], object]] = {"Page.frameRequestedNavigation": self._requested}
        if session is tab.session:
            listeners |= {
                "Page.frameStartedNavigating": partial(self._started, tab),
                "Page.frameStoppedLoading": lambda _: self._learn_history(tab),
                "Page.navigatedWithinDocument": lambda _: self._learn_history(tab),
                "Page.javascriptDialogOpening": partial(self._dialogs.__setitem__, tab),
                "Page.javascriptDialogClosed": partial(self._answered, tab),
            }
            self._learn_history(tab)
        return [session.on(event, listener) for event, listener in listeners.items()]

    def note_traversing(self) -> None:
        self._traversal, self._traversed_at = None, time.monotonic()

    def flush(self) -> None:
        """A move through the history is the person's, unless the page has owned up to it by now."""
        gesture, self._traversal = self._traversal, None
        if gesture:
            self._add(gesture)

    def _requested(self, event: Json) -> None:
        if event["disposition"] == "currentTab":
            self._asked[event["frameId"]] = (time.monotonic(), event["url"])

    def _started(self, tab: Tab, event: Json) -> None:
        if event["frameId"] != tab.main.id or self._loaders.get(tab) == event["loaderId"]:
            return
        self._loaders[tab], kind, url = event["loaderId"], event["navigationType"], event["url"]
        is_traversal = kind.startswith(("history", "restore"))
        asked_at, asked_for = (
            (self._traversed_at, "") if is_traversal else self._asked.pop(tab.main.id, (0, ""))
        )
        # A busy page, or its question about leaving, may hold its navigation up for long.
        is_pages = time.monotonic() - asked_at < _OWN_MOVE_S or url == asked_for
        if is_pages or not (is_web(url) or url.startswith("file:")):
            return
        self.flush()
        where = "reload" if kind.startswith("reload") else self._direction(tab, url) if is_traversal else url
        gesture = Gesture(Action(tool="navigate", arguments={"url": where}), tab)
        if is_traversal:
            self._traversal = gesture
            asyncio.get_running_loop().call_later(_TRAVERSAL_NEWS_S, self.flush)
        else:
            self._add(gesture)

    def _direction(self, tab: Tab, url: str) -> str:
        """A jump over several entries goes by its address."""
        history = self._histories.get(tab, {"entries": [], "currentIndex": 0})
        urls = {at - history["currentIndex"]: entry["url"] for at, entry in enumerate(history["entries"])}
        return "back" if urls.get(-1) == url else "forward" if urls.get(1) == url else url

    def _learn_history(self, tab: Tab) -> None:
        def learn(answer: "asyncio.Future[Json]") -> None:
            with suppress(CdpError, asyncio.CancelledError):
                self._histories[tab] = answer.result()

        tab.session.send("Page.getNavigationHistory").add_done_callback(learn)

    def _answered(self, tab: Tab, event: Json) -> None:
        if (shown := self._dialogs.pop(tab, None)) is None:
            return
        text = {"text": event["userInput"]} if shown["type"] == "prompt" and event["result"] else {}
        accepted = event["result"] or shown["type"] == "alert"
        answered = DialogAnswered(accepted=accepted, message=one_line(shown["message"], 60))
        is_secret = text and asks_for_password(shown["message"])
        secret = SecretField(kind="password", origin=origin_of(shown["url"])) if is_secret else None
        action = Action(tool="dialog", arguments={"accept": accepted, **text}, secret=secret)
        self._add(Gesture(action, tab, answered=answered))
