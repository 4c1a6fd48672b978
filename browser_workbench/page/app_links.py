"""Links to other programs that the page's own code never sees: a server's redirect, and a frame's address."""

import json
from collections.abc import Callable
from functools import partial

from ..cdp import CdpSession, Json
from .browser_prompts import BrowserPrompts, Prompt
from .interception import response_headers
from .notices import OTHER_SCHEME


class AppLinks:
    def __init__(self, prompts: BrowserPrompts, page_url: Callable[[], str]) -> None:
        self._prompts, self._page_url = prompts, page_url

    def watch(self, session: CdpSession) -> None:
        session.on("Page.frameRequestedNavigation", partial(self._requested, session))

    def check_redirect(self, session: CdpSession, event: Json) -> bool:
        """An empty answer takes the redirect's place, so the tab stays where it is."""
        if self._prompts.is_with_person or not 300 <= event.get("responseStatusCode", 0) < 400:
            return False
        if not OTHER_SCHEME.match(link := response_headers(event).get("location", "")):
            return False
        self._prompts.add(Prompt("app_link", event["request"]["url"], link.strip()))
        session.send(
            "Fetch.fulfillRequest", {"requestId": event["requestId"], "responseCode": 204, "body": ""}
        )
        return True

    def _requested(self, session: CdpSession, event: Json) -> None:
        """The early script's policy stops a frame from going there, whoever has the page."""
        if not OTHER_SCHEME.match(link := event["url"]):
            return
        if not self._prompts.is_with_person:
            self._prompts.add(Prompt("app_link", self._page_url(), link))
        elif event["reason"] == "initialFrameNavigation":
            session.send("Runtime.evaluate", {"expression": f"location.href = {json.dumps(link)}"})
