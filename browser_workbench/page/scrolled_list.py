"""A list that draws or loads its rows as it is scrolled."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ..cdp import Json
from ..util.urls import same_site
from .injected.api import Api
from .pagination import Row, RowSource, Survey
from .tab import Tab

QUIET_S = 1.5
"""How long a list that shows no sign of loading may take to grow."""
DUE_S = 6.0
"""How long it may take if it has set a timer, or the page says that there are more rows."""
LOADING_S = 20.0
_POLL_S = 0.1
_MOST_SCREENS_PAST = 12
_MOST_LOADS_UPWARDS = 1000
_SETTLE_MS = 5000

T = TypeVar("T")


class ListScroller(ABC):
    """Moves a list, and waits for what that brings."""

    def __init__(self, which: Json) -> None:
        """`which` names the list to the page."""
        self._which = which
        self._scrolled_at: float | None = None
        self._slowest = 0.0
        self._is_cut_above = False

    @abstractmethod
    async def _call(self, call: Callable[[Api], Awaitable[T]]) -> T:
        """Reaches whichever document holds the list now."""

    async def _at_end(self, look: Callable[[], Awaitable[T | None]], quiet: float) -> T | None:
        """What `look` finds once the list has loaded more at its end."""
        if await self._loading() != "shown":
            for _ in range(_MOST_SCREENS_PAST):  # what triggers the loading may lie well below the last row
                if not await self._move(lambda api: api.scroll_list(self._which, True)):
                    break
                if (found := await look()) is not None:
                    return found
        return await self._wait_for(look, quiet)

    async def _go_to_top(self, most_rows: int | None = None) -> None:
        """A list that opens at its end, as a chat does, loads earlier rows each time that its top is reached."""
        top = await self._call(lambda api: api.list_top(self._which))
        patience = 0.0

        async def moved_on() -> bool | None:
            nonlocal top
            before, top = top, await self._call(lambda api: api.list_top(self._which))
            return top != before or None

        for loads in range(_MOST_LOADS_UPWARDS):
            if not await self._move(lambda api: api.rewind_list(self._which, False)):
                # Rows that came in above a list at its very top leave it there, and it loads only on a move.
                if not loads or not await self._move(lambda api: api.scroll_list(self._which, True)):
                    return
                await self._move(lambda api: api.rewind_list(self._which, False))
            had = top.drawn
            if not (await moved_on() or await self._wait_for(moved_on, patience, at_top=True)):
                return
            patience = QUIET_S if top.drawn > had or loads else 0
            if most_rows and top.drawn > had and max(top.drawn, loads) >= most_rows and loads:
                break
        self._is_cut_above = True

    async def _wait_for(
        self,
        look: Callable[[], Awaitable[T | None]],
        quiet: float,
        most_seconds: float = LOADING_S,
        *,
        at_top: bool = False,
    ) -> T | None:
        """Until the page has shown no sign of loading for `quiet` seconds, or twice as long as it has yet taken."""
        started = busy = time.monotonic()
        quiet = quiet and max(quiet, min(2 * self._slowest, DUE_S))
        while True:
            loading, now = await self._loading(at_top), time.monotonic()
            if loading == "shown" or (loading == "possible" and now < started + DUE_S):
                busy, quiet = now, max(quiet, 3 * _POLL_S)
            if now >= min(busy + quiet, started + most_seconds):
                return None
            await asyncio.sleep(_POLL_S)
            if (found := await look()) is not None:
                self._slowest = max(self._slowest, time.monotonic() - started)
                return found

    async def _loading(self, at_top: bool = False) -> str:
        return await self._call(lambda api: api.list_loading(self._which, at_top))

    async def _move(self, move: Callable[[Api], Awaitable[bool]]) -> bool:
        started = time.monotonic()
        if not await self._call(move):
            return False
        self._scrolled_at = self._scrolled_at or started
        await self._call(lambda api: api.paint(2))
        await self._call(lambda api: api.settle(_SETTLE_MS, False, False))
        return True


class ScrolledList(ListScroller, RowSource[Row]):
    tab: Tab

    def __init__(self, which: Json, next_signature: str | None = None) -> None:
        """`next_signature` stands for the next control, if the caller named one."""
        super().__init__(which)
        self.turns = 0
        """How often a next control has been pressed."""
        self._named = next_signature
        self._proven: str | None = None
        """The signature of the control that turned the last page."""

    @abstractmethod
    async def _read(self) -> list[Row] | None:
        """The rows to give of those that have come into the page since the last reading. None if none came."""

    async def more_rows(self) -> list[Row] | None:
        if await self._move(lambda api: api.scroll_list(self._which, False)):
            return await self._read() or []
        return None

    async def late_rows(self, are_due: bool) -> list[Row] | None:
        return await self._at_end(self._read, DUE_S if are_due else QUIET_S)

    async def survey(self) -> Survey:
        signature = self._named or self._proven
        return await self._call(
            lambda api: api.survey_list(self._which, self.on_page, self.turns + 1, signature, not self._named)
        )

    async def unfinished(self) -> str | None:
        if self._is_cut_above:
            return "the list goes on above the first row that was read"
        if await self._loading() == "shown":
            return f"the page still seemed to be loading rows after {LOADING_S:g} s"
        return self._failed_request(self._scrolled_at) if self._scrolled_at else None

    def _failed_request(self, since: float) -> str | None:
        """The site's own, unless the page has asked again since."""
        own = [
            each
            for each in self.tab.traffic.since(since, "XHR", "Fetch")
            if same_site(each.url, self.tab.main.url)
        ]
        for request in {each.url: each for each in own}.values():
            status = request.status or 0
            if status >= 500 or status in (401, 403, 408, 419, 429) or (request.error and request.broke_off):
                return f"further rows did not come: {request}"
        return None
