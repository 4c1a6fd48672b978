"""The list that `collect` reads, followed through scrolling, frames and new documents."""

import asyncio
import hashlib
import time
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from ..protocol.effects import AnswerLost, Blocked, Effects, HttpError, Mismatch, Popup
from ..protocol.elements import Target
from ..protocol.refusals import Refusal
from ..util.text import one_line, quoted
from ..views.replies import for_model
from .injected.api import Api, LearnedList, ListRow
from .locator import frames_within
from .pagination import NextControl, RowSource, Turn
from .settle import await_navigation
from .tab import DocumentChanged, Tab
from .world import World

QUIET_S = 1.5
"""How long a list that shows no sign of loading may take to grow."""
_LOADING_S = 20.0
_POLL_S = 0.1
_MOST_SCREENS_PAST = 12
_READ_DEADLINE_S = 30.0
_SETTLE_MS = 5000
_ATTEMPTS = 5

T = TypeVar("T")
Row = dict[str, str]
"""Each cell's value under its column's name."""


async def find_list(tab: Tab, ref: str | None, text: str | None) -> tuple[World, LearnedList]:
    """The list around a ref or a text, or else the page's main list, with the document that holds it."""
    top = await World.holding(tab, ref or "")
    async for world in _with_frames(top):
        if learned := await world.within(_READ_DEADLINE_S).learn_list(ref, text):
            return world, learned
        if ref:
            break
    where = f"around {ref}" if ref else f"with {quoted(text)}" if text else "on this page"
    raise Refusal(
        "no_list", f"there are no repeated rows or cards {where}. Give `text` from one row as it is shown."
    )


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
        self.repeats = 0
        self.declared_total = 0
        self.undrawn_columns = learned.undrawn
        """Columns that a grid declares, and draws only when it is scrolled sideways."""
        anchor = learned.anchor
        self.target = Target(
            role="list",
            name=learned.first if anchor is None else anchor,
            hint="row" if anchor is None else "",
            url=world.frame.url,
        )
        """Names the list by words that outlast its rows, unless its hint is `row`."""
        self._frame, self._pattern = world.frame, learned.pattern
        self._click, self._before_reading, self._next_signature = click, before_reading, next_signature
        self._is_present = True
        self._seen = _DigestSet()
        self._columns: dict[str, str] = {}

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
        if not self._is_present:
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
        fresh = await self._take_rows()
        # Equal rows that come together are two records. One that comes again later is a repeat.
        together: Counter[str] = Counter()
        rows = []
        for row in fresh:
            together[row.identity] += 1
            if self._seen.add(f"{together[row.identity]} {row.identity}"):
                rows.append({self._column(key, name): value for key, name, value in row.cells})
        self.repeats += len(fresh) - len(rows)
        return rows if fresh else None

    async def _take_rows(self) -> list[ListRow]:
        rows: list[ListRow] = []
        while True:
            taken = await self._call(lambda api: api.take_rows(self._pattern, self.turns))
            rows += taken.rows
            self._is_present = taken.present
            self.declared_total = max(self.declared_total, taken.total)
            if self._frame is self.tab.main:
                self.tab.title = taken.title
            if not taken.more:
                return rows

    def _column(self, key: str, name: str) -> str:
        """A column keeps the name that it first had, with a number if another has that name."""
        if key not in self._columns:
            taken = set(self._columns.values())
            names = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
            self._columns[key] = next(each for each in names if each not in taken)
        return self._columns[key]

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
                await self.tab.until(lambda: not self._frame.navigating, _READ_DEADLINE_S)
                world = await self._world()
                return await call(world.within(_READ_DEADLINE_S))
        raise DocumentChanged

    async def _world(self) -> World:
        """A new top document has new frames, of which one may hold the list."""
        if self._frame.id not in self.tab.frames:
            async for world in _with_frames(await World.of(self.tab)):
                if await world.api.shows_list(self._pattern):
                    self._frame = world.frame
                    return world
            return await World.of(self.tab)
        return await World.of(self.tab, self._frame)


async def _with_frames(world: World) -> AsyncIterator[World]:
    yield world
    async for inner, _ in frames_within(world):
        yield inner


class _DigestSet:
    """Eight bytes for each row, so that a long list costs next to no memory."""

    def __init__(self) -> None:
        self._digests = array("Q")

    def add(self, identity: str) -> bool:
        """False if it was there already."""
        digest = int.from_bytes(hashlib.blake2b(identity.encode(errors="replace"), digest_size=8).digest())
        index = bisect_left(self._digests, digest)
        is_new = index == len(self._digests) or self._digests[index] != digest
        if is_new:
            self._digests.insert(index, digest)
        return is_new
