"""One way to a browser. However many tasks ask at once, it connects once."""

import asyncio
from collections.abc import Awaitable, Callable

from ..protocol.events.browser import BrowserNotice
from ..util.background import in_background, logged
from .browser import Browser

Tell = Callable[[BrowserNotice], Awaitable[object]]
_QUIET_S = 0.4


class Source:
    billed = False
    """It is stopped as soon as no task uses it."""

    def __init__(self) -> None:
        self.users: set[str] = set()
        self.waiting: BrowserNotice | None = None
        """What a slow connection is waiting for."""
        self._opening: asyncio.Task[Browser] | None = None

    @property
    def current(self) -> Browser | None:
        """The last browser that it opened, which may have gone since."""
        opening = self._opening
        has_opened = opening and opening.done() and not opening.cancelled() and not opening.exception()
        return opening.result() if opening and has_opened else None

    @property
    def is_opening(self) -> bool:
        return self._opening is not None and not self._opening.done()

    def start(self) -> "asyncio.Task[Browser]":
        earlier = self.current
        if self._opening is None or not (self.is_opening or (earlier and earlier.connected)):
            self._opening = in_background("Connecting to a browser", self._replace(earlier))
        return self._opening

    async def browser(self, tell: Tell | None = None) -> Browser:
        """A caller that gives up leaves the attempt pending, so that Chrome never prompts twice."""
        opening, told = self.start(), None
        while not opening.done():
            await asyncio.wait([opening], timeout=_QUIET_S)
            if tell and not opening.done() and self.waiting and self.waiting is not told:
                await tell(told := self.waiting)
        return opening.result()

    async def probe(self) -> None:
        """Raises if connecting would fail, as far as can be told without connecting."""

    async def close(self) -> None:
        if self._opening:
            self._opening.cancel()
            await asyncio.wait([self._opening])
        if browser := self.current:
            await browser.close()

    async def _replace(self, earlier: Browser | None) -> Browser:
        if earlier:
            with logged("Closing a lost browser", OSError):
                await earlier.close()
        try:
            return await self._open()
        finally:
            self.waiting = None

    async def _open(self) -> Browser:
        raise NotImplementedError
