"""What stands before each of a row's calls. Any call counts as acting: even opening a link can."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from ..browsers.browser import Browser
from ..protocol.messages import ToolCall
from ..session.run import Run
from ..util.urls import full_url, host_of, is_web, site_of


@dataclass
class Gate:
    claim: Callable[[str], Awaitable[bool]]
    """Records for good that this session acts for the row. False if it must not."""
    stopping: asyncio.Event
    """Once set, a row that has not acted never will."""
    delay: Callable[[str], Awaitable[float]] | None = None
    """Takes the next turn at a site, and says how many seconds away that is."""
    claimed: bool = False
    _browser: Browser | None = None
    _sites: set[str] = field(default_factory=set)
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def has_lost_browser(self) -> bool:
        return self._browser is not None and not self._browser.connected

    async def admit(self, run: Run, call: ToolCall) -> None:
        async with self._turn:
            driver = run.context.pages.connected
            self._browser = self._browser or (driver.tenancy.browser if driver else None)
            if self.claimed and call.name == "done":
                return
            # A link or a redirect may have led to a site that no call named.
            shown = driver.current.main.url if driver and driver.current else None
            await self._wait_turn(
                call.arguments.get("url", shown) if isinstance(call.arguments, dict) else shown
            )
            # In a new browser the row would begin again, and might repeat what it had done.
            must_stop = self.has_lost_browser
            if not (self.claimed or must_stop or self.stopping.is_set()):
                self.claimed = await self.claim(run.session_id)
            if must_stop or not self.claimed:
                run.cancel()
                raise asyncio.CancelledError

    async def _wait_turn(self, url: object) -> None:
        if self.delay and (site := _site(url)) and site not in self._sites:
            self._sites.add(site)
            seconds = await self.delay(site)
            with suppress(TimeoutError):
                await asyncio.wait_for((asyncio.Event() if self.claimed else self.stopping).wait(), seconds)


def _site(url: object) -> str | None:
    if not isinstance(url, str) or not is_web(url := full_url(url)):
        return None
    return site_of(host_of(url)) or None
