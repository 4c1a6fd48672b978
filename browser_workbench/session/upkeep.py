"""What a session's browser side does between actions: open its first tab early, and notice that it is idle."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ..browsers.context import BrowserContext
from ..cdp import CdpError
from ..util.background import in_background


class Prewarm:
    """A session's context and first tab, made while its first request is with the model."""

    def __init__(self, open_context: Callable[[], Awaitable[BrowserContext]]) -> None:
        self._open_context = open_context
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
        context = await self._open_context()
        await context.open_ahead()
        return context


class IdleTimer:
    """Once started, it calls `expire` once, holding `lock`, when so many `seconds` have passed unused."""

    def __init__(
        self,
        seconds: Callable[[], float],
        is_busy: Callable[[], bool],
        lock: asyncio.Lock,
        expire: Callable[[], Awaitable[None]],
    ) -> None:
        self._seconds, self._is_busy, self._lock, self._expire = seconds, is_busy, lock, expire
        self._waiting: asyncio.Task[None] | None = None
        self.touch()

    def touch(self) -> None:
        self._used_at = time.monotonic()

    def start(self) -> None:
        self._waiting = self._waiting or in_background("Letting go of an idle browser", self._wait())

    def stop(self) -> None:
        if self._waiting:
            self._waiting.cancel()
            self._waiting = None

    async def _wait(self) -> None:
        self.touch()
        while (remaining := self._used_at + self._seconds() - time.monotonic()) > 0:
            await asyncio.sleep(remaining)
            if self._is_busy():
                self.touch()
        async with self._lock:
            self._waiting = None  # expiring stops the timer, which must not cancel this
            await self._expire()
