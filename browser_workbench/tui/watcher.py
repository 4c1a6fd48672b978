"""Keeping one session's state up to date, whichever process runs it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from ..protocol.events import Event
from ..protocol.events.session import STATUS_AFTER, SessionDone, SessionFailed, SessionRedacted
from ..protocol.events.tool import ToolFinished
from ..protocol.sessions import OpenPages, SessionRecord
from ..util.background import in_background
from ..util.errors import WorkbenchError
from ..views.blocks import Child, Result
from ..views.plain import plain_line
from ..views.workbench import STANDING, SessionState

if TYPE_CHECKING:
    from ..service.client import Client

TAIL = 500
"""Events read on opening. Older ones come when the user scrolls to them."""
_CHILDREN, _CHILD_STEPS = 30, 8
_FRAME_S = 0.04


class Watch:
    def __init__(self, client: "Client", session: SessionRecord) -> None:
        self.session, self.state = session, SessionState()
        self.steers: list[str] = []
        """Those that the model has yet to read."""
        self.pages: OpenPages | None = None
        self._history, self._browsers = client.history, client.browsers
        self._after = self._seq = max(0, session.last_seq - TAIL)
        self._seen: dict[str, int] = {}
        """The last event read of each child."""
        self._turn = asyncio.Lock()
        self._may_have_results = asyncio.Event()

    @property
    def has_earlier(self) -> bool:
        return self._after > 0

    async def load(self) -> None:
        async with self._turn:
            standing: list[Event] = []
            for kind in STANDING if self._after else ():
                standing += await self._history.read(
                    self.session.id, before=self._after + 1, types=(kind,), last=1
                )
            events = await self._history.read(self.session.id, self._after)
            state = SessionState([*sorted(standing, key=lambda event: event.seq), *events])
            self.state, self._seen, self._seq = state, {}, events[-1].seq if events else self._after
            await self._look_around()

    async def load_earlier(self) -> None:
        self._after = max(0, self._after - max(TAIL, self._seq - self._after))
        await self.load()
        await self._count_all_usage()
        self._may_have_results.set()

    async def follow(self, changed: Callable[[], Awaitable[None]]) -> None:
        await self._count_all_usage()
        await changed()
        looking = in_background("Looking up sources", self._look_up_sources(changed))
        try:
            async with aclosing(self._history.changes(self.session.id)) as changes:
                async for _ in changes:
                    if await self._catch_up():
                        await changed()
                    self._may_have_results.set()
                    await asyncio.sleep(_FRAME_S)
        finally:
            looking.cancel()

    async def _look_up_sources(self, changed: Callable[[], Awaitable[None]]) -> None:
        """Beside the following, since a long log takes seconds. The newest result comes first."""
        while await self._may_have_results.wait():
            self._may_have_results.clear()
            for block in self.state.blocks[::-1]:
                if isinstance(block, Result) and block.sources is None:
                    block.sources = tuple(await self._history.sources(self.session.id, block.seq))
                    block.version += 1
                    if block.sources:
                        await changed()

    async def _catch_up(self) -> bool:
        """True if there is news."""
        async with self._turn:
            events = await self._history.read(self.session.id, self._seq)
            is_rewritten = any(isinstance(event.payload, SessionRedacted) for event in events)
            for event in events:
                self.state.apply(event)
                self._seq = event.seq
            if is_rewritten or any(event.type in STATUS_AFTER for event in events):
                self.session = await self._history.find(self.session.id)
            is_news = await self._look_around() or bool(events)
        if is_rewritten:
            await self.load()
            await self._count_all_usage()
        return is_news

    async def _count_all_usage(self) -> None:
        if self._after:
            async with self._turn:
                self.state.usage = await self._history.usage(self.session.id, through=self._seq)

    async def _look_around(self) -> bool:
        """The steers, the tabs and the children are not in the session's own log. True if any changed."""
        steers, pages = await self._history.steers(self.session.id), None
        with suppress(
            WorkbenchError
        ):  # the log can be followed with no service, or with one of a newer build
            pages = await self._browsers.pages(self.session.id)
        changed, self.steers, self.pages = (steers, pages) != (self.steers, self.pages), steers, pages
        newest = await self._history.search(parent_id=self.session.id, limit=_CHILDREN)
        blocks = self.state.children
        for gone in self._seen.keys() - {child.id for child in newest}:
            del self._seen[gone]
            if not blocks[gone].name:  # a helper keeps its place, and an old row makes way
                self.state.blocks.remove(blocks.pop(gone))
        for child in reversed(newest):
            if child.id not in blocks:
                self.state.place_child(
                    Child(child.id, child.kind, child.task, child.shown_status, ts_ms=child.created_ms)
                )
            if self._seen.get(child.id) != child.last_seq:
                block, self._seen[child.id] = blocks[child.id], child.last_seq
                news = await self._history.read(
                    child.id, types=(ToolFinished, SessionDone, SessionFailed), last=_CHILD_STEPS
                )
                block.recent = tuple(filter(None, map(plain_line, news)))
                block.status, block.version, changed = child.shown_status, block.version + 1, True
        return changed
