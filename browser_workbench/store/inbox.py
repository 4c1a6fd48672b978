"""The open requests of every task, and which of them a listing has shown to the user."""

from collections.abc import Sequence
from typing import cast

from sqlalchemy import Connection, select

from ..protocol.events import Event
from ..protocol.events.inbox import RequestAttended, RequestUnattended
from ..protocol.events.permission import RESPONSE_TO, Request
from ..protocol.inbox import InboxEntry
from .mailbox import post_in
from .store import Store
from .tables import events, mailbox, sessions


async def entries(store: Store, session_id: str | None = None) -> list[InboxEntry]:
    """Those of a session and its descendants, or of every session. Oldest first."""
    return [await entry_of(store, event) for event in await store.requests.pending(session_id)]


async def entry_of(store: Store, event: Event) -> InboxEntry:
    request, lineage = cast(Request, event.payload), await store.sessions.lineage(event.session_id)
    asker, task = lineage[0], lineage[-1]
    gives_up_ms = None
    for later in await store.events.read(asker.id, event.seq, types=(RequestUnattended, RequestAttended)):
        match later.payload:
            case RequestUnattended(request_id=request.request_id) as unattended:
                gives_up_ms = unattended.gives_up_ms
            case RequestAttended(request_id=request.request_id):
                gives_up_ms = None
    return InboxEntry(
        session_id=asker.id,
        seq=event.seq,
        task_id=task.id,
        task=task.task,
        part="" if task is asker else asker.task,
        request=request,
        asked_ms=event.ts_ms,
        gives_up_ms=gives_up_ms,
    )


async def mark_shown(store: Store, shown: Sequence[InboxEntry]) -> None:
    """The marks are in the mailbox, so they go when the run ends."""

    def mark_in(sql: Connection) -> None:
        for entry in unmarked:
            post_in(sql, entry.session_id, "shown", str(entry.seq))

    if unmarked := [entry for entry in shown if not await was_shown(store, entry)]:
        await store.database.write(mark_in)


async def was_shown(store: Store, entry: InboxEntry) -> bool:
    marks = select(mailbox.c.id).where(
        mailbox.c.session_id == entry.session_id, mailbox.c.kind == "shown", mailbox.c.text == str(entry.seq)
    )
    return await store.database.read(lambda sql: sql.scalar(marks) is not None)


async def is_only_request(store: Store, session_id: str) -> bool:
    """Whether a session and its descendants have made just one, in all their runs."""
    family = select(sessions.c.id).where(sessions.c.id == session_id).cte(recursive=True)
    family = family.union(select(sessions.c.id).where(sessions.c.parent_id == family.c.id))
    asked = select(events.c.seq).where(
        events.c.session_id.in_(select(family.c.id)), events.c.type.in_(RESPONSE_TO)
    )
    return await store.database.read(lambda sql: len(sql.execute(asked.limit(2)).all()) == 1)
