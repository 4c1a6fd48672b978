"""One task's place in a browser: its context, and the tabs that it may touch."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..cdp import CdpError, Json
from ..protocol.refusals import Refusal
from .browser import Browser

VIEWPORT = (1280, 720)


@dataclass(frozen=True, slots=True)
class TabInfo:
    target_id: str
    url: str
    title: str
    owner: Literal["task", "user", "other"]


class Tenancy:
    def __init__(self, browser: Browser, context_id: str) -> None:
        self.browser = browser
        self.context_id = context_id
        self.viewport: tuple[int, int] | None = VIEWPORT
        """None leaves the window's own size."""
        self.on_popup: Callable[[str], None] = lambda target_id: None
        """Told of each tab that one of the task's pages opens."""
        self._root = browser.connection.browser
        self._held: set[str] = set()
        self._stop_listening = [
            self._root.on("Target.targetCreated", self._created),
            self._root.on("Target.targetDestroyed", lambda event: self._held.discard(event["targetId"])),
        ]

    @classmethod
    async def begin(cls, browser: Browser) -> "Tenancy":
        root = browser.connection.browser
        context = await root.send("Target.createBrowserContext", {"disposeOnDetach": True})
        downloads = {
            "behavior": "allowAndName",
            "downloadPath": str(browser.downloads),
            "eventsEnabled": True,
        }
        root.send("Target.setDiscoverTargets", {"discover": True, "filter": [{"type": "page"}]})
        await root.send("Browser.setDownloadBehavior", context | downloads)
        return cls(browser, context["browserContextId"])

    async def open_tab(self) -> str:
        """A blank tab, by its target id."""
        params = {"url": "about:blank", "browserContextId": self.context_id}
        target_id: str = (await self._root.send("Target.createTarget", params))["targetId"]
        self._held.add(target_id)
        return target_id

    async def use(self, target_id: str) -> None:
        """Called before each action on a tab. Refuses unless the task holds it."""
        if target_id not in self._held:
            raise Refusal("not_owned", "that tab is not this task's. Open one with `tabs new`.")

    async def claim(self, target_id: str) -> None:
        """Take over a tab, once the user has approved."""
        if target_id not in {tab.target_id for tab in await self.survey()}:
            raise Refusal("tab_closed", "that tab is gone. `tabs list` shows the open ones.")
        self._held.add(target_id)

    async def release(self, target_id: str) -> None:
        await self.use(target_id)
        self._held.discard(target_id)

    async def close_tab(self, target_id: str) -> None:
        await self.release(target_id)
        await self._root.send("Target.closeTarget", {"targetId": target_id})

    async def survey(self) -> list[TabInfo]:
        targets = (await self._root.send("Target.getTargets"))["targetInfos"]
        return [
            TabInfo(t["targetId"], t["url"], t["title"], "task" if t["targetId"] in self._held else "user")
            for t in targets
            if self._is_in_context(t)
        ]

    async def downloaded_file(self, progress: Json, name: str) -> Path:
        """A local file that the caller may move, given a finished `Browser.downloadProgress` of ours."""
        return self.browser.downloads / str(progress["guid"])

    async def end(self) -> None:
        while self._stop_listening:
            self._stop_listening.pop()()
        with suppress(CdpError):
            await self._root.send("Target.disposeBrowserContext", {"browserContextId": self.context_id})

    def _is_in_context(self, target: Json) -> bool:
        return bool(target["type"] == "page" and target.get("browserContextId") == self.context_id)

    def _created(self, event: Json) -> None:
        target = event["targetInfo"]
        # A tab from a Ctrl+click names no opener, and unlike ours it does not start on about:blank.
        from_a_page = target.get("openerId") in self._held or target["url"] != "about:blank"
        if self._is_in_context(target) and from_a_page and target["targetId"] not in self._held:
            self._held.add(target["targetId"])
            self.on_popup(target["targetId"])
