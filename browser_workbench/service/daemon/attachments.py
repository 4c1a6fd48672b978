"""Which clients follow which sessions, and how long an ended session keeps its pages when none does."""

import asyncio
import time
from collections.abc import Iterable

from ...session.runtime import Runtime

KEEP_S = 300
"""For a follow-up to a task that ended with no one attached."""


class Attachments:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._clients: dict[str, dict[object, bool]] = {}
        """By session, its clients and whether each has a person to ask."""
        self._needed_at: dict[str, float] = {}
        self._change = asyncio.Event()

    def add(self, session_id: str, client: object, *, can_ask: bool) -> None:
        self._clients.setdefault(session_id, {})[client] = can_ask
        self._needed_at[session_id] = time.monotonic()
        self._announce()

    def of(self, client: object) -> list[str]:
        return [session_id for session_id, clients in self._clients.items() if client in clients]

    def following(self, session_id: str) -> list[object]:
        return [*self._clients.get(session_id, ())]

    def is_attended(self, session_id: str) -> bool:
        """Whether a person would see its requests now. A helper or a row is attended with its task."""
        session = self._runtime.live.get(session_id)
        above = (session.top_leader.session_id, session.root_id) if session else ()
        return any(
            can_ask for each in (session_id, *above) for can_ask in self._clients.get(each, {}).values()
        )

    def next_change(self) -> asyncio.Event:
        """Set when a client attaches or leaves, as at each task's start. Take it before looking."""
        return self._change

    async def remove(self, client: object, session_ids: Iterable[str] | None = None) -> None:
        """The ended sessions that it alone followed give up their pages, as if it had run them itself."""
        left = [each for each in session_ids or self.of(client) if client in self._clients.get(each, ())]
        for session_id in left:
            del self._clients[session_id][client]
        self._announce()
        await self._forget([each for each in left if not self._is_needed(each)])

    async def forget_old(self) -> None:
        now = time.monotonic()
        self._needed_at |= {each: now for each in self._needed_at if self._is_needed(each)}
        await self._forget([each for each, needed_at in self._needed_at.items() if now - needed_at > KEEP_S])

    def __bool__(self) -> bool:
        """Whether any session is live, or keeps its pages."""
        return bool(self._clients)

    def _is_needed(self, session_id: str) -> bool:
        return bool(self._clients[session_id]) or session_id in self._runtime.live

    async def _forget(self, session_ids: list[str]) -> None:
        for session_id in session_ids:
            del self._clients[session_id], self._needed_at[session_id]
        if session_ids:
            await self._runtime.forget(session_ids)

    def _announce(self) -> None:
        self._change.set()
        self._change = asyncio.Event()
