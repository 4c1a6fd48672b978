"""What a session's log says of its browser: each connection, the page that it is on, and notices."""

from ..browsers.browser import Browser
from ..page.tab import Tab
from ..protocol.events import Payload
from ..protocol.events.base import Journal
from ..protocol.events.browser import (
    BrowserConnected,
    BrowserLiveUrl,
    BrowserNotice,
    BrowserReconnected,
    BrowserState,
    BrowserTargetChanged,
    Condition,
)
from ..protocol.events.session import SessionImported
from ..store.events import Events
from ..util.background import logged
from ..util.errors import WorkbenchError
from ..util.passwords import without_logins
from ..util.urls import is_web, origin_of


class StateRecorder:
    def __init__(self, journal: Journal, events: Events) -> None:
        self._journal, self._events = journal, events
        self._recorded: dict[type[Payload], Payload] = {}

    async def connections(self) -> int:
        return len(await self._journal.read(types=(BrowserConnected, BrowserReconnected)))

    async def connected(self, browser: Browser, *, again: bool) -> None:
        self._recorded.clear()
        await self._journal.record(
            (BrowserReconnected if again else BrowserConnected)(browser=browser.label),
            *([BrowserLiveUrl(live_url=browser.live_url)] if browser.live_url else []),
        )
        if remark := browser.remark:
            browser.remark = ""
            await self.tell("connected", remark)

    async def at(self, tab: Tab, tabs: int) -> None:
        """Records only what has changed."""
        now = (
            BrowserTargetChanged(target_id=tab.target_id),
            BrowserState(url=tab.main.url, title=tab.title, tabs=tabs),
        )
        if changed := [payload for payload in now if self._recorded.get(type(payload)) != payload]:
            self._recorded |= {type(payload): payload for payload in changed}
            await self._journal.record(*changed)

    async def last_url(self) -> str:
        """An imported log's last page is not ours to open."""
        types = (BrowserState, SessionImported)
        events = await self._events.read(self._journal.session_id, types=types, last=1)
        return without_logins(
            next((e.payload.url for e in events if isinstance(e.payload, BrowserState)), "")
        )

    async def origins(self, current_url: str) -> list[str]:
        """Those of the current page, and of all that the session has been on."""
        visits = [event.payload for event in await self._journal.read(types=(BrowserState,))]
        urls = [current_url, *(visit.url for visit in visits if isinstance(visit, BrowserState))]
        return [origin_of(url) for url in urls if is_web(url)]

    async def tell(self, state: Condition, text: str) -> None:
        with logged("Recording news of the browser", WorkbenchError):  # the session may have been deleted
            await self._journal.record(BrowserNotice(state=state, text=text))
