"""A session's context and first tab, made while its first request is with the model."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ..browsers.context import BrowserContext
from ..cdp import CdpError
from ..util.background import in_background


class Prewarm:
    def __init__(self, enter: Callable[[], Awaitable[BrowserContext]]) -> None:
        self._enter = enter
        self._making: asyncio.Task[BrowserContext] | None = None

    def start(self) -> None:
        self._making = self._making or in_background("Opening the first tab", self._make())

    async def take(self) -> BrowserContext | None:
        """None if nothing usable was made. A caller that is cancelled leaves it for the next."""
        if making := self._making:
            with suppress(CdpError):
                try:
                    context = await asyncio.shield(making)
                finally:
                    self._making = None if making.done() else making
                if context.browser.connected:
                    return context
        return None

    async def drop(self, *, browser_is_up: bool) -> None:
        """In a browser that is up the work must finish, or its context would be left behind."""
        making, self._making = self._making, None
        if making:
            if not browser_is_up:
                making.cancel()
            await asyncio.wait([making])
            if not (making.cancelled() or making.exception()):
                await making.result().end()

    async def _make(self) -> BrowserContext:
        context = await self._enter()
        await context.open_ahead()
        return context
