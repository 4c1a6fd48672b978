"""Appending to the log, reading it, and following it."""

import json
from collections.abc import AsyncGenerator, Sequence

from sqlalchemy import Connection, bindparam, func, select

from ..protocol.errors import UsageError
from ..protocol.events import Event, Payload, parse_payload
from ..protocol.events.session import STATUS_AFTER
from ..protocol.redaction import redacted
from ..protocol.text import well_formed
from .database import Database, now_ms
from .tables import events, sessions

PAGE = 1000

_ADVANCE = (
    sessions.update()
    .where(sessions.c.id == bindparam("session"))
    .values(
        last_seq=sessions.c.last_seq + bindparam("count"),
        updated_ms=bindparam("now"),
        status=func.coalesce(bindparam("new_status"), sessions.c.status),
    )
    .returning(sessions.c.last_seq)
)
_INSERT = events.insert()


def append_in(sql: Connection, session_id: str, payloads: Sequence[Payload]) -> list[Event]:
    """Within the caller's transaction, so that the session's status never disagrees with its log."""
    now = now_ms()
    status = next((STATUS_AFTER[p.type] for p in reversed(payloads) if p.type in STATUS_AFTER), None)
    advance = {"session": session_id, "count": len(payloads), "now": now, "new_status": status}
    last = sql.execute(_ADVANCE, advance).scalar()
    if last is None:
        raise UsageError(f"The session {session_id} was deleted. `browser history` lists the others.")
    added = [
        Event(session_id, seq, now, p.type, redacted(p))
        for seq, p in enumerate(payloads, last - len(payloads) + 1)
    ]
    sql.execute(_INSERT, [row_of(event) for event in added])
    return added


def row_of(event: Event) -> dict[str, str | int]:
    payload = json.dumps(event.payload.model_dump(), ensure_ascii=False, separators=(",", ":"), default=str)
    return {
        "session_id": event.session_id,
        "seq": event.seq,
        "ts_ms": event.ts_ms,
        "type": event.type,
        "payload": well_formed(payload),
    }


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def append(self, session_id: str, *payloads: Payload) -> list[Event]:
        return await self._database.write(lambda sql: append_in(sql, session_id, payloads))

    async def read(
        self,
        session_id: str,
        after: int = 0,
        *,
        before: int | None = None,
        types: tuple[type[Payload], ...] = (),
        first: int | None = None,
        last: int | None = None,
    ) -> list[Event]:
        """Events between two sequence numbers, oldest first: all, the `first` few or the `last` few."""
        query = select(events).where(events.c.session_id == session_id, events.c.seq > after)
        if before is not None:
            query = query.where(events.c.seq < before)
        if types:
            query = query.where(events.c.type.in_([kind.type for kind in types]))
        query = query.order_by(events.c.seq.desc() if last else events.c.seq).limit(last or first)
        rows = await self._database.read(lambda sql: sql.execute(query).all())
        found = [Event(session_id, r.seq, r.ts_ms, r.type, parse_payload(r.type, r.payload)) for r in rows]
        return found[::-1] if last else found

    async def subscribe(self, session_id: str, after: int = 0) -> AsyncGenerator[list[Event]]:
        """Batches of the events after `after`, past and future, whichever process writes them."""
        while True:
            change = self._database.next_change()
            batch = await self.read(session_id, after, first=PAGE)
            if batch:
                after = batch[-1].seq
                yield batch
            if len(batch) < PAGE:
                await change.wait()
