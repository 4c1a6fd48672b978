"""Scrolling to a row that a virtualised or lazy list has not drawn."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from . import scrolled_list
from .injected.api import Api, Query
from .locator import FrameTest, frames_within, locate
from .scrolled_list import ListScroller
from .tab import Tab
from .world import World

_MOST_SECONDS = 120.0

T = TypeVar("T")


async def world_with(tab: Tab, query: Query, in_frame: FrameTest | None) -> World:
    """The document whose list a target stands in. It is the top one for as long as no frame fits."""
    top = await World.of(tab)
    if in_frame is None:
        return top
    worlds = [world async for world, name in frames_within(top) if in_frame(name, world.frame.url)]
    for world in worlds[:-1]:
        if (await world.api.list_top({"target": query})).drawn:
            return world
    return worlds[-1] if worlds else top


class RowSearch(ListScroller):
    def __init__(self, tab: Tab, query: Query, in_frame: FrameTest | None) -> None:
        # Where a target has no row, its own words are what differs from row to row.
        self._kin = query if query.get("row") else Query(role=query.get("role"), css=query.get("css"))
        super().__init__({"target": self._kin})
        self._tab, self._query, self._in_frame = tab, query, in_frame

    async def finds_it(self) -> bool:
        """Goes down the list from its top, and stops where the target is drawn."""
        listing = await self._call(lambda api: api.read_loop_rows(self._kin, 0))
        if listing.room == "none" and not listing.scroll_top:
            return False
        deadline = time.monotonic() + _MOST_SECONDS
        await self._move(lambda api: api.rewind_list(self._which, False))
        for _ in range(2):
            while not await self._is_drawn():
                if time.monotonic() > deadline or not await self._goes_on():
                    break
            else:
                return True
            if not listing.scroll_top or time.monotonic() > deadline:
                break
            await self._go_to_top()  # it opened at its end, and may grow upwards
        return False

    async def _goes_on(self) -> bool:
        if await self._move(lambda api: api.scroll_list(self._which, False)):
            return True
        before = await self._call(lambda api: api.list_top(self._which))

        async def has_grown() -> bool | None:
            return await self._call(lambda api: api.list_top(self._which)) != before or None

        return bool(await self._at_end(has_grown, scrolled_list.QUIET_S))

    async def _is_drawn(self) -> bool:
        return (await locate(self._tab, self._query, self._in_frame)).count > 0

    async def _call(self, call: Callable[[Api], Awaitable[T]]) -> T:
        return await call((await world_with(self._tab, self._kin, self._in_frame)).api)
