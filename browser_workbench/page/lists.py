"""The list that `collect` reads, followed through scrolling, frames and new documents."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from ..protocol.effects import AnswerLost, Blocked, Effects, HttpError, Mismatch, Popup
from ..protocol.refusals import Refusal
from ..util.text import one_line
from ..views.replies import for_model
from .injected.api import Api, LearnedList
from .list_rows import Row, RowReader
from .list_search import READ_DEADLINE_S, with_frames
from .pagination import NextControl, RowSource, Turn
from .settle import await_navigation
from .tab import DocumentChanged
from .world import World

QUIET_S = 1.5
"""How long a list that shows no sign of loading may take to grow."""
_LOADING_S = 20.0
_POLL_S = 0.1
_MOST_SCREENS_PAST = 12
_SETTLE_MS = 5000
_ATTEMPTS = 5

T = TypeVar("T")


class PageList(RowSource[Row]):
    loads_lazily = True

    def __init__(
        self,
        world: World,
        learned: LearnedList,
        *,
        click: Callable[[str], Awaitable[Effects]],
        before_reading: Callable[[], Awaitable[None]],
        next_signature: str | None,
    ) -> None:
        """`click` presses a ref under the session's rules, and `before_reading` raises to end the work.

        `next_signature` stands for the next control, if the caller named one.
        """
        self.tab = world.tab
        self.turns = 0
        """How often a next control has been pressed."""
        self._frame, self._pattern = world.frame, learned.pattern
        self._click, self._before_reading, self._next_signature = click, before_reading, next_signature
        self.reader = RowReader(learned, self._call)

    async def first_rows(self) -> list[Row]:
        await self._move(lambda api: api.rewind_list(self._pattern))
        return await self._read() or []

    async def more_rows(self) -> list[Row] | None:
        return await self._read() if await self._move(lambda api: api.scroll_list(False)) else None

    async def late_rows(self) -> list[Row] | None:
        if not await self._call(Api.list_is_loading):
            for _ in range(_MOST_SCREENS_PAST):  # what triggers the loading may lie well below the last row
                if not await self._move(lambda api: api.scroll_list(True)):
                    break
                if (rows := await self._read()) is not None:
                    return rows
        return await self._wait_for_rows(_LOADING_S)

    async def still_loading(self) -> str | None:
        if await self._call(Api.list_is_loading):
            return f"the page still seemed to be loading rows after {_LOADING_S:g} s"
        return None

    async def next_control(self) -> NextControl | None:
        return await self._call(lambda api: api.next_control(self._next_signature))

    async def turn(self, control: NextControl) -> Turn[Row]:
        self.turns += 1
        try:
            told = await self._click(control.ref)
        except Refusal as refusal:
            if refusal.code != "stale_ref" or not (redrawn := await self.next_control()):
                raise
            told = await self._click(redrawn.ref)
        self.tab.check()
        faults = [
            each for each in told if isinstance(each, HttpError | Popup | Mismatch | Blocked | AnswerLost)
        ]
        await self._move(lambda api: api.rewind_list(self._pattern))
        if (rows := await self._read()) is None:
            rows = await self._wait_for_rows(QUIET_S if faults else _LOADING_S)
        if rows:
            return Turn("advanced", rows)
        if faults:
            return Turn("failed", rows, one_line(for_model(faults[:1])))
        if not self.reader.is_present:
            return Turn("empty", rows)
        return Turn("unchanged" if rows is None else "repeated", rows)

    async def _wait_for_rows(self, most_seconds: float) -> list[Row] | None:
        started = busy = time.monotonic()
        while time.monotonic() < min(busy + QUIET_S, started + most_seconds):
            await asyncio.sleep(_POLL_S)
            if (rows := await self._read()) is not None:
                return rows
            if await self._call(Api.list_is_loading):
                busy = time.monotonic()
        return None

    async def _read(self) -> list[Row] | None:
        """The rows that have come into the page since the last reading, less repeats. None if none came."""
        await self._before_reading()
        rows = await self.reader.read(self.turns)
        if self._frame is self.tab.main:
            self.tab.title = self.reader.title
        return rows

    async def _move(self, move: Callable[[Api], Awaitable[bool]]) -> bool:
        await self._call(Api.begin_action)
        moved = await self._call(move)
        if moved:
            await self._call(lambda api: api.paint(2))
            await self._call(lambda api: api.settle(_SETTLE_MS, False, False))
        return moved

    async def _call(self, call: Callable[[Api], Awaitable[T]]) -> T:
        for _ in range(_ATTEMPTS):
            with suppress(DocumentChanged):
                await await_navigation(self.tab)
                await self.tab.until(lambda: not self._frame.navigating, READ_DEADLINE_S)
                world = await self._world()
                return await call(world.within(READ_DEADLINE_S))
        raise DocumentChanged

    async def _world(self) -> World:
        """A new top document has new frames, of which one may hold the list."""
        if self._frame.id not in self.tab.frames:
            async for world in with_frames(await World.of(self.tab)):
                if await world.api.shows_list(self._pattern):
                    self._frame = world.frame
                    return world
            return await World.of(self.tab)
        return await World.of(self.tab, self._frame)
