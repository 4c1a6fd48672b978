"""Keeping up with every task of the state folder, and with which endings the user has seen."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING

from ..protocol.activity import Activity
from ..util.background import logged
from ..util.errors import WorkbenchError

if TYPE_CHECKING:
    from ..service.client import History

_APART_S = 0.3
"""A task that streams its answer changes the log many times a second."""


class ActivityFeed:
    def __init__(self) -> None:
        self.entries: list[Activity] = []
        self._read_ms = self._looked_ms = 0

    async def read(self, history: "History", on_show: str | None = None) -> None:
        """An ending that the user has before them is no longer news."""
        read_ms, entries = time.time_ns() // 1_000_000, await history.activity()
        if seen := [each for each in entries if each.state == "finished" and each.session.id == on_show]:
            await history.mark_seen([each.session.id for each in seen])
        self.entries, self._read_ms = [each for each in entries if each not in seen], read_ms

    async def follow(
        self, history: "History", on_show: Callable[[], str | None], changed: Callable[[], Awaitable[None]]
    ) -> None:
        async with aclosing(history.changes(None)) as changes:
            async for _ in changes:
                with logged("Reading what tasks are doing", WorkbenchError):
                    await self.read(history, on_show())
                    await changed()
                await asyncio.sleep(_APART_S)

    def note_shown(self) -> None:
        """The entries are before the user. They stay listed until `forget_shown`."""
        self._looked_ms = self._read_ms

    async def forget_shown(self, history: "History", on_show: str | None = None) -> None:
        if self._looked_ms or on_show:
            await history.mark_seen([on_show] if on_show else [], until_ms=self._looked_ms)
