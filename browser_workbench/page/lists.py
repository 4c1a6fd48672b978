"""The list that `collect` reads, followed through scrolling, frames and new documents."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from ..protocol.effects import AnswerLost, Blocked, Effects, HttpError, Mismatch, Popup
from ..protocol.refusals import Refusal
from ..util.text import one_line
from ..views.replies import for_model
from . import scrolled_list
from .injected.api import Api, LearnedList
from .list_rows import Row, RowReader
from .list_search import READ_DEADLINE_S, with_frames
from .pagination import PagerControl, Turn
from .scrolled_list import ScrolledList
from .settle import await_navigation
from .tab import DocumentChanged
from .world import World

_ATTEMPTS = 5

T = TypeVar("T")


class PageList(ScrolledList[Row]):
    def __init__(
        self,
        world: World,
        learned: LearnedList,
        *,
        click: Callable[[str], Awaitable[Effects]],
        before_reading: Callable[[], Awaitable[None]],
        next_signature: str | None,
        most_rows: int,
    ) -> None:
        """`click` presses a ref under the session's rules, and `before_reading` raises to end the work."""
        super().__init__({"pattern": learned.pattern}, next_signature)
        self.tab = world.tab
        self._frame, self._pattern, self._most_rows = world.frame, learned.pattern, most_rows
        self._click, self._before_reading = click, before_reading
        self.reader = RowReader(learned, self._call)

    @property
    def count(self) -> int:
        return self.reader.taken

    async def first_rows(self) -> list[Row]:
        await self._go_to_top(self._most_rows)
        rows = await self._read() or []
        self.earlier = (await self.survey()).earlier
        return rows

    async def turn(self, control: PagerControl) -> Turn[Row]:
        started = time.monotonic()
        try:
            told = await self._click(control.ref)
        except Refusal as refusal:
            if refusal.code != "stale_ref" or not (redrawn := (await self.survey()).ready):
                raise
            told = await self._click(redrawn.ref)
        self.turns, self.on_page = self.turns + 1, 0
        self.tab.check()
        faults = [
            each for each in told if isinstance(each, HttpError | Popup | Mismatch | Blocked | AnswerLost)
        ]
        await self._move(lambda api: api.rewind_list(self._which, True))
        if (rows := await self._read()) is None:
            if await self._call(Api.sign_in_state) and not self.reader.is_present:
                return Turn("failed", None, "the site asks for a sign-in")
            quiet = scrolled_list.QUIET_S
            rows = await self._wait_for(self._read, quiet, quiet if faults else scrolled_list.LOADING_S)
        if rows:
            self._proven, self._scrolled_at = control.signature, None
            return Turn("advanced", rows)
        if fault := one_line(for_model(faults[:1])) if faults else self._failed_request(started):
            return Turn("failed", rows, fault)
        if not self.reader.is_present:
            return Turn("empty", rows)
        return Turn("unchanged" if rows is None else "repeated", rows)

    async def _read(self) -> list[Row] | None:
        await self._before_reading()
        before = self.reader.taken + self.reader.repeats
        rows = await self.reader.read(self.turns)
        self.on_page += self.reader.taken + self.reader.repeats - before
        if self._frame is self.tab.main:
            self.tab.title = self.reader.title
        return rows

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
