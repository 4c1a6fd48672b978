"""The browsers of this process, and each session's place in one."""

import asyncio
from contextlib import suppress

from ..browsers.browser import Browser
from ..browsers.executable import find_chromium
from ..browsers.managed import ManagedBrowser
from ..browsers.tenancy import Tenancy
from ..page.driver import PageDriver
from ..protocol.events import Payload
from ..protocol.events.browser import BrowserConnected, BrowserReconnected, BrowserState, BrowserTargetChanged
from ..protocol.journal import Journal
from ..protocol.options import RunOptions
from ..store import Store
from ..store.output import OutputFolder


class BrowserPool:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._browsers: dict[str, asyncio.Task[Browser]] = {}
        self._sessions: dict[str, SessionPages] = {}

    def check(self, options: RunOptions) -> None:
        """Refuses a choice that cannot work, before anything starts."""
        find_chromium(options.chromium)

    def warm(self, options: RunOptions) -> "asyncio.Task[Browser]":
        """Start the browser while other things load."""
        launch = self._browsers.get(options.browser)
        if launch is None or (launch.done() and (launch.exception() or not launch.result().connected)):
            starting = ManagedBrowser.launch(
                find_chromium(options.chromium), headless=options.browser == "headless"
            )
            launch = self._browsers[options.browser] = asyncio.create_task(starting)
        return launch

    def pages(self, journal: Journal, options: RunOptions, output: OutputFolder) -> "SessionPages":
        """A session keeps its tabs between runs, so that a follow-up goes on where it was."""
        pages = self._sessions.setdefault(journal.session_id, SessionPages(self, journal, options, output))
        pages.options = options
        return pages

    def driver_of(self, session_id: str) -> PageDriver | None:
        """For watching. Never connects."""
        pages = self._sessions.get(session_id)
        return pages.connected if pages else None

    async def release(self, session_id: str) -> None:
        if pages := self._sessions.pop(session_id, None):
            await pages.close()

    async def close(self) -> None:
        await asyncio.gather(*map(self.release, list(self._sessions)))
        while self._browsers:
            _, launch = self._browsers.popitem()
            launch.cancel()
            with suppress(Exception, asyncio.CancelledError):
                await (await launch).close()


class SessionPages:
    def __init__(
        self, pool: BrowserPool, journal: Journal, options: RunOptions, output: OutputFolder
    ) -> None:
        self.options = options
        self._pool, self._journal, self._output = pool, journal, output
        self._driver: PageDriver | None = None
        self._connecting = asyncio.Lock()
        self._recorded: dict[type[Payload], Payload] = {}

    @property
    def connected(self) -> PageDriver | None:
        return self._driver if self._driver and self._driver.tenancy.browser.connected else None

    async def driver(self) -> PageDriver:
        async with self._connecting:
            if driver := self.connected:
                return driver
            await self.close()
            browser = await asyncio.shield(self._pool.warm(self.options))
            epoch = len(await self._journal.read(types=(BrowserConnected, BrowserReconnected)))
            await self._journal.record(
                (BrowserReconnected if epoch else BrowserConnected)(browser=browser.label)
            )
            self._driver = PageDriver(await Tenancy.begin(browser), self._output, epoch=epoch)
            return self._driver

    async def record_state(self) -> None:
        if (driver := self.connected) and (tab := driver.current):
            state = BrowserState(url=tab.main.url, title=tab.title, tabs=len(driver.tabs))
            now = (BrowserTargetChanged(target_id=tab.target_id), state)
            if changed := [payload for payload in now if self._recorded.get(type(payload)) != payload]:
                self._recorded |= {type(payload): payload for payload in changed}
                await self._journal.record(*changed)

    async def rest(self) -> None:
        """The run has ended, or a person has taken over. The tabs stay."""
        if driver := self.connected:
            driver.rest()

    async def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            await driver.close()
            await driver.tenancy.end()
