"""Two backends that the product does not have, each a class and an entry for the registry."""

import asyncio

import httpx

from browser_workbench.browsers.backend import Backend
from browser_workbench.browsers.browser import Browser, TargetInfo
from browser_workbench.browsers.managed import ManagedBackend
from browser_workbench.cdp import Connection
from browser_workbench.cdp.transports import WebSocketTransport
from browser_workbench.protocol.browsers import BACKENDS, BackendInfo, Capabilities


class KioskBackend(ManagedBackend):
    async def _open(self):
        browser = await super()._open()
        browser.label = "the kiosk"
        return browser


KIOSK = BackendInfo(
    "kiosk",
    "Kiosk",
    "the one in the lobby",
    f"{__name__}:KioskBackend",
    BACKENDS["headless"].capabilities,
    options=("profile",),
)


class TabsOnlyBrowser(Browser):
    """It has a socket for each tab and none for the browser, whose tabs it manages over HTTP."""

    def __init__(self, address):
        super().__init__("tabs only", product="Chromium", user_agent="Headless")
        self._http = httpx.AsyncClient(base_url=f"{address}/json/", trust_env=False, timeout=60)
        self._sockets = {}
        self._closed = asyncio.Event()

    @property
    def connected(self):
        return not self._closed.is_set()

    async def wait_closed(self):
        await self._closed.wait()

    async def close(self):
        self._closed.set()
        await asyncio.gather(self._http.aclose(), *(each.close() for each in self._sockets.values()))

    async def profile_context(self, profile):
        return "the only one"

    async def prepare_context(self, context_id, *, isolated):
        assert not isolated

    async def pages(self, context_id=None):
        listed = (await self._http.get("list")).json()
        return [TargetInfo(t["id"], "page", t["url"], t["title"]) for t in listed if t["type"] == "page"]

    async def create_tab(self, context_id):
        return (await self._http.put("new?about:blank")).json()["id"]

    async def close_tab(self, target_id):
        await self._http.get(f"close/{target_id}")

    async def attach(self, target_id):
        url = self._http.base_url.copy_with(scheme="ws", path=f"/devtools/page/{target_id}")
        connection = Connection(await WebSocketTransport.connect(str(url)))
        self._sockets[connection.browser] = connection
        return connection.browser

    def detach(self, session):
        return asyncio.ensure_future(self._sockets.pop(session).close())

    def _unused(self, *_):
        raise NotImplementedError

    ping = open_for_user = detached_session = bring_to_front = stop_orphaned_workers = _unused
    read_cookies = write_cookies = cancel_download = downloaded_file = reachable = _unused


class TabsOnlyBackend(Backend):
    address = ""

    async def _open(self):
        return TabsOnlyBrowser(self.address)


TABS_ONLY = BackendInfo(
    "tabs",
    "Tabs only",
    "with no session of its own",
    f"{__name__}:TabsOnlyBackend",
    Capabilities(shares_profile=True),
)
