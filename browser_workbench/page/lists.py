"""One list in a tab, followed through scrolling, frames and new documents."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..cdp import CdpTimeout, Json
from ..protocol.actions import Target
from ..protocol.refusals import Refusal
from ..util.text import quoted
from .settle import await_navigation
from .signals import DocumentChanged
from .snapshot import FRAME_DEADLINE_S
from .tab import Tab
from .world import World

_READ_DEADLINE_S = 30.0
_SETTLE_MS = 5000
_ATTEMPTS = 5


@dataclass(frozen=True, slots=True)
class Pager:
    ref: str
    called: str
    state: str
    """`ready`, `disabled`, or `unsure` for a control that may do something other than turn the page."""


class PageList:
    def __init__(self, world: World, learned: Json) -> None:
        self.tab = world.tab
        self.turns = 0
        """How often a paging control has been clicked."""
        self.present = True
        self.declared_total = 0
        self.undrawn_columns: int = learned["undrawn"]
        """Columns that a grid declares, and draws only when it is scrolled sideways."""
        self._frame = world.frame
        self._pattern = learned["pattern"]
        anchor = learned["anchor"]
        self.target = Target(
            role="list",
            name=learned["first"] if anchor is None else anchor,
            hint="row" if anchor is None else "",
            url=world.frame.url,
        )
        """Names the list by words that outlast its rows, unless its hint is `row`."""

    @classmethod
    async def find(cls, tab: Tab, ref: str | None, text: str | None) -> "PageList":
        top = await World.holding(tab, ref or "")
        async for world in _with_frames(top):
            if learned := await world.call("learnList", ref, text, deadline=_READ_DEADLINE_S):
                return cls(world, learned)
            if ref:
                break
        where = f"around {ref}" if ref else f"with {quoted(text)}" if text else "on this page"
        raise Refusal(
            "no_list",
            f"there are no repeated rows or cards {where}. Give `text` from one row as it is shown.",
        )

    async def fresh_rows(self) -> list[Json]:
        """The rows that have come into the page since the last call."""
        rows: list[Json] = []
        while True:
            taken = await self._call("takeRows", self._pattern, self.turns)
            rows += taken["rows"]
            self.present = taken["present"]
            self.declared_total = max(self.declared_total, taken["total"] or 0)
            if self._frame is self.tab.main:
                self.tab.title = taken["title"]
            if not taken["more"]:
                return rows

    async def rewind(self) -> None:
        await self._move("rewindList", self._pattern)

    async def scroll(self, *, past: bool = False) -> bool:
        return await self._move("scrollList", past)

    async def is_loading(self) -> bool:
        return bool(await self._call("listIsLoading"))

    async def pager(self, signature: str | None) -> Pager | None:
        found = await self._call("listPager", signature)
        return Pager(**found) if found else None

    async def _move(self, name: str, argument: object) -> bool:
        await self._call("begin")
        moved = bool(await self._call(name, argument))
        if moved:
            await self._call("paint", 2)
            await self._call("settle", _SETTLE_MS, False)
        return moved

    async def _call(self, name: str, *arguments: object) -> Any:
        for _ in range(_ATTEMPTS):
            with suppress(DocumentChanged):
                await await_navigation(self.tab)
                await self.tab.until(lambda: not self._frame.navigating, _READ_DEADLINE_S)
                world = await self._world()
                return await world.call(name, *arguments, deadline=_READ_DEADLINE_S)
        raise DocumentChanged

    async def _world(self) -> World:
        """A new top document has new frames, of which one may hold the list."""
        if self._frame.id not in self.tab.frames:
            async for world in _with_frames(await World.of(self.tab)):
                if await world.call("showsList", self._pattern):
                    self._frame = world.frame
                    return world
            return await World.of(self.tab)
        return await World.of(self.tab, self._frame)


async def _with_frames(world: World) -> AsyncIterator[World]:
    yield world
    for ref in await world.call("frameRefs"):
        with suppress(DocumentChanged, CdpTimeout):
            if frame := await world.child(ref):
                async for inner in _with_frames(await World.of(world.tab, frame, deadline=FRAME_DEADLINE_S)):
                    yield inner
