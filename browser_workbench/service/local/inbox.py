"""The part of the local client that lists and answers requests. `client.py` describes its methods."""

import asyncio
import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress

from ...protocol.events.permission import QuestionAnswered, Request, Response
from ...protocol.inbox import InboxEntry
from ...protocol.tasks import Caller
from ...store import Store, inbox
from ...util.background import logged
from ...util.errors import UsageError, WorkbenchError
from ...util.redaction import conceal

_REQUEST_ID = re.compile(r"(?P<session>.+)\.(?P<seq>[0-9]{1,15})")
_REAP_EVERY_S = 2


class LocalInbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def entries(self, session_id: str | None = None) -> list[InboxEntry]:
        await self._store.runs.reap()
        return await inbox.entries(self._store, session_id)

    async def changes(self) -> AsyncGenerator[list[InboxEntry]]:
        last = None
        while True:
            change = self._store.requests.next_change()
            with logged("Looking for requests", WorkbenchError):  # or a later one would never be shown
                if (now := await self.entries()) != last:
                    yield (last := now)
            with suppress(TimeoutError):  # a process that dies writes nothing
                await asyncio.wait_for(change.wait(), _REAP_EVERY_S if last else None)

    async def named(self, reference: str) -> list[InboxEntry]:
        exact = _REQUEST_ID.fullmatch(reference.strip())
        session = await self._store.sessions.find_run(exact["session"] if exact else reference)
        waiting = await self.entries(session.id)
        if not exact:
            if not waiting:
                raise WorkbenchError(
                    f"The session {session.id} is running, and waits for nothing. `browser inbox` lists what waits."
                    if session.status == "running"
                    else f"The session {session.id} has ended, so it waits for nothing. "
                    f"`browser show {session.id}` says how."
                )
            return waiting
        seq = int(exact["seq"])
        if found := [each for each in waiting if (each.session_id, each.seq) == (session.id, seq)]:
            return found
        events = await self._store.events.read(session.id, seq - 1, first=1)
        if not any(event.seq == seq and isinstance(event.payload, Request) for event in events):
            raise UsageError(f"There is no request {session.id}.{seq}. `browser inbox` lists what waits.")
        why = "it was answered or withdrawn" if session.status == "running" else "its session has ended"
        raise WorkbenchError(
            f"The request {session.id}.{seq} no longer waits: {why}. `browser inbox` lists what does."
        )

    async def mark_shown(self, entries: Sequence[InboxEntry], caller: Caller) -> None:
        if caller.environment.is_users:
            await inbox.mark_shown(self._store, entries)

    async def is_meant_by(self, reference: str, entry: InboxEntry) -> bool:
        if _REQUEST_ID.fullmatch(reference.strip()) or await inbox.was_shown(self._store, entry):
            return True
        # `last` may have come to mean another session.
        return reference != "last" and await inbox.is_only_request(
            self._store, (await self._store.sessions.find(reference)).id
        )

    async def answer(self, entry: InboxEntry, reply: Response, caller: Caller) -> bool:
        from ...policy.secrets import Vault

        if reply.answer if isinstance(reply, QuestionAnswered) else reply.reason:
            for key in caller.environment.api_keys():
                conceal(key)
            await Vault(self._store, caller.environment).load()
        return await self._store.requests.answer(entry.session_id, reply, caller.environment)
