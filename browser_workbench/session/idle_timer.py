"""When a session has stopped using its browser."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from ..page.downloads import DownloadList
from ..util.background import in_background


class IdleTimer:
    def __init__(
        self,
        seconds: Callable[[], float],
        turn: asyncio.Lock,
        let_go: Callable[[], Awaitable[None]],
        downloads: DownloadList,
    ) -> None:
        """While watched, `let_go` is called once, holding `turn`, after so many idle `seconds`."""
        self._seconds, self._turn, self._let_go = seconds, turn, let_go
        self._downloads = downloads
        self.is_busy: Callable[[], bool] = lambda: False
        """True also while a run waits for the model or the user."""
        self._watching: asyncio.Task[None] | None = None
        self.touch()

    def touch(self) -> None:
        self._used_at = time.monotonic()

    def watch(self) -> None:
        self._watching = self._watching or in_background("Letting go of an idle browser", self._expire())

    def stop_watching(self) -> None:
        if self._watching:
            self._watching.cancel()
            self._watching = None

    async def _expire(self) -> None:
        self.touch()
        while (remaining := self._used_at + self._seconds() - time.monotonic()) > 0:
            await asyncio.sleep(remaining)
            if self.is_busy() or self._downloads.in_flight:
                self.touch()
        async with self._turn:
            self._watching = None  # letting go stops the watch, which must not cancel this
            await self._let_go()
