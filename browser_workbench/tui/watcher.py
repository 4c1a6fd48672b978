"""Keeping one session's state up to date, whichever process runs it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ..protocol.events import Event
from ..protocol.events.session import STATUS_AFTER, SessionDone, SessionFailed, SessionRedacted
from ..protocol.events.tool import ToolFinished
from ..store import Store
from ..store.sessions import SessionRecord
from ..views.blocks import Child
from ..views.plain import plain_line
from ..views.workbench import STANDING, SessionState

TAIL = 500
"""Events read on opening. Older ones come when the user scrolls to them."""
_CHILDREN, _CHILD_STEPS = 30, 8
_FRAME_S = 0.04
_REAP_S = 2


class Watch:
    def __init__(self, store: Store, session: SessionRecord) -> None:
        self.session, self.state = session, SessionState()
        self.steers: list[str] = []
        """Those that the model has yet to read."""
        self._store = store
        self._after = self._seq = max(0, session.last_seq - TAIL)
        self._seen: dict[str, int] = {}
        """The last event read of each child."""
        self._turn = asyncio.Lock()

    @property
    def has_earlier(self) -> bool:
        return self._after > 0

    async def load(self) -> None:
        async with self._turn:
            standing: list[Event] = []
            for kind in STANDING if self._after else ():
                standing += await self._store.events.read(
                    self.session.id, before=self._after + 1, types=(kind,), last=1
                )
            events = await self._store.events.read(self.session.id, self._after)
            state = SessionState([*sorted(standing, key=lambda event: event.seq), *events])
            self.state, self._seen, self._seq = state, {}, events[-1].seq if events else self._after
            await self._look_around()

    async def load_earlier(self) -> None:
        self._after = max(0, self._after - max(TAIL, self._seq - self._after))
        await self.load()
        await self._count_all_usage()

    async def follow(self, changed: Callable[[], Awaitable[None]]) -> None:
        await self._count_all_usage()
        await changed()
        while True:
            change = self._store.database.next_change()
            async with self._turn:
                events = await self._store.events.read(self.session.id, self._seq)
                is_rewritten = any(isinstance(event.payload, SessionRedacted) for event in events)
                for event in events:
                    self.state.apply(event)
                    self._seq = event.seq
                if is_rewritten or any(event.type in STATUS_AFTER for event in events):
                    self.session = await self._store.sessions.find(self.session.id)
                is_news = await self._look_around() or events
            if is_rewritten:
                await self.load()
                await self._count_all_usage()
            if is_news:
                await changed()
            await asyncio.sleep(_FRAME_S)
            # A process that dies writes nothing, so a silent run is checked on.
            with suppress(TimeoutError):
                async with asyncio.timeout(_REAP_S if self.state.status == "running" else None):
                    await change.wait()
                continue
            await self._store.runs.reap()

    async def _count_all_usage(self) -> None:
        if self._after:
            async with self._turn:
                self.state.usage = await self._store.sessions.usage(self.session.id, through=self._seq)

    async def _look_around(self) -> bool:
        """The mailbox and the children are not in the session's own log. True if either changed."""
        letters = await self._store.mailbox.waiting(self.session.id)
        steers = [letter.text for letter in letters if letter.kind == "steer"]
        changed, self.steers = steers != self.steers, steers
        newest = await self._store.sessions.newest(parent_id=self.session.id, limit=_CHILDREN)
        blocks = self.state.children
        for gone in self._seen.keys() - {child.id for child in newest}:
            del self._seen[gone]
            if not blocks[gone].name:  # a helper keeps its place, and an old row makes way
                self.state.blocks.remove(blocks.pop(gone))
        for child in reversed(newest):
            if child.id not in blocks:
                self.state.place_child(
                    Child(child.id, child.kind, child.task, child.status, ts_ms=child.created_ms)
                )
            if self._seen.get(child.id) != child.last_seq:
                block, self._seen[child.id] = blocks[child.id], child.last_seq
                news = await self._store.events.read(
                    child.id, types=(ToolFinished, SessionDone, SessionFailed), last=_CHILD_STEPS
                )
                block.recent = tuple(filter(None, map(plain_line, news)))
                block.status, block.version, changed = child.status, block.version + 1, True
        return changed
