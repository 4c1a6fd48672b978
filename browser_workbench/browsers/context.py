"""One task's place in a browser: its context, and the tabs that it may touch."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..cdp import CdpError, Disconnected, Json
from ..protocol.refusals import Refusal
from ..util.background import logged
from ..util.urls import is_web, origin_of
from .browser import PAGES_ONLY, VIEWPORT, Browser

Owner = Literal["task", "user", "other"]


@dataclass(frozen=True, slots=True)
class TabInfo:
    target_id: str
    url: str
    title: str
    owner: Owner


class BrowserContext:
    """A context that is the task's alone. No one else can reach its tabs, so they need no lease."""

    private = True

    def __init__(self, browser: Browser, context_id: str) -> None:
        self.browser = browser
        self.context_id = context_id
        self.viewport: tuple[int, int] | None = VIEWPORT if browser.headless else None
        """None leaves the window's own size."""
        self.on_popup: Callable[[str], None] = lambda target_id: None
        """Told of each tab that one of the task's pages opens."""
        self.resting = False
        """What happens in the tabs meanwhile is a person's doing."""
        self.origins: dict[str, None] = {}
        """Those that its context's tabs have shown, the latest last."""
        self._root = browser.root
        self._held: set[str] = set()
        self._closed: set[str] = set()
        self._spare: str | None = None
        self._stop_listening = [
            self._root.on("Target.targetCreated", self._created),
            self._root.on("Target.targetInfoChanged", self._moved),
            self._root.on("Target.targetDestroyed", self._destroyed),
        ]

    @staticmethod
    async def begin(browser: Browser) -> "BrowserContext":
        browser.root.send("Target.setDiscoverTargets", PAGES_ONLY)
        made = await browser.root.send("Target.createBrowserContext", {"disposeOnDetach": True})
        context = BrowserContext(browser, made["browserContextId"])
        try:
            await browser.prepare_context(context.context_id, private=True)
        except BaseException:
            await context.end()
            raise
        return context

    def holds(self, target_id: str) -> bool:
        return target_id in self._held

    def has_held(self, target_id: str) -> bool:
        """Also true of a tab that closed while it was the task's."""
        return target_id in self._held or target_id in self._closed

    async def open_ahead(self) -> str:
        """Make the first tab before it is asked for."""
        self._spare = self._spare or await self._new_tab()
        return self._spare

    async def open_tab(self) -> str:
        """A blank tab, by its target id."""
        spare, self._spare = self._spare, None
        target_id = spare or await self._new_tab()
        self._held.add(target_id)
        return target_id

    async def use(self, target_id: str) -> None:
        """Called before each action on a tab. Refuses unless the task holds it."""
        if target_id not in self._held:
            raise Refusal("not_owned", "that tab is not this task's. Open one with `tabs new`.")

    async def claim(self, target_id: str) -> None:
        """Take over a tab, once the user has approved."""
        await self._find(target_id)
        self._held.add(target_id)

    async def release(self, target_id: str) -> None:
        await self.use(target_id)
        self._held.discard(target_id)

    async def close_tab(self, target_id: str) -> None:
        await self.release(target_id)
        if not self.browser.is_ours and len(await self.browser.pages()) == 1:
            await self.browser.create_tab(self.context_id)  # or the browser would exit with its last tab
        await self._root.send("Target.closeTarget", {"targetId": target_id})

    async def survey(self) -> list[TabInfo]:
        return [
            TabInfo(t["targetId"], t["url"], t["title"], "task" if t["targetId"] in self._held else "user")
            for t in await self.browser.pages(self.context_id)
            if t["targetId"] != self._spare
        ]

    async def downloaded_file(self, progress: Json, name: str) -> Path:
        """A local file that the caller may move, given a finished `Browser.downloadProgress` of ours."""
        return await self.browser.downloaded_file(progress, name)

    async def reachable(self, paths: Sequence[str]) -> list[str]:
        """Paths at which the browser can read these files. They are copied if it is on another machine."""
        return await self.browser.reachable(paths)

    async def end(self, *, keep_page: bool = False) -> None:
        self._stop()
        with logged("Closing a context", CdpError), suppress(Disconnected):
            await self._root.send("Target.disposeBrowserContext", {"browserContextId": self.context_id})

    async def _new_tab(self) -> str:
        return await self.browser.create_tab(self.context_id)

    def _destroyed(self, event: Json) -> None:
        if (target_id := event["targetId"]) in self._held:
            self._held.remove(target_id)
            self._closed.add(target_id)

    def _moved(self, event: Json) -> None:
        target = event["targetInfo"]
        if self.private and target.get("browserContextId") == self.context_id and is_web(target["url"]):
            self.origins.pop(origin := origin_of(target["url"]), None)
            self.origins[origin] = None

    def _stop(self) -> None:
        while self._stop_listening:
            self._stop_listening.pop()()

    async def _find(self, target_id: str) -> TabInfo:
        for tab in await self.survey():
            if tab.target_id == target_id:
                return tab
        raise Refusal("tab_closed", "that tab is gone. `tabs list` shows the open ones.")

    def _is_popup(self, target: Json) -> bool:
        # A tab from a Ctrl+click names no opener, and unlike ours it does not start on about:blank.
        return target.get("openerId") in self._held or target["url"] != "about:blank"

    def _created(self, event: Json) -> None:
        target = event["targetInfo"]
        is_here = target["type"] == "page" and target.get("browserContextId") == self.context_id
        if is_here and target["targetId"] not in self._held and self._is_popup(target):
            self._adopt(target)

    def _adopt(self, target: Json) -> None:
        self._held.add(target["targetId"])
        self.on_popup(target["targetId"])
