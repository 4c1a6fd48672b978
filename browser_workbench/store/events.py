"""Appending to the log, reading it, and following it."""

import json
import sys
from collections.abc import AsyncGenerator, Sequence

from sqlalchemy import Connection

from ..protocol.events import Event, Payload, parse_payload
from ..protocol.events.session import STATUS_AFTER
from ..util.errors import UsageError
from ..util.redaction import redacted
from ..util.text import well_formed
from .database import Database, now_ms
from .tables import sessions

PAGE = 1000

# A trigger moves the session's `last_seq` on.
_APPEND = """INSERT INTO events (session_id, seq, ts_ms, type, payload)
    SELECT sessions.id, last_seq + 1 + key, :now, json_extract(value, '$[0]'), json_extract(value, '$[1]')
    FROM sessions, json_each(:events) WHERE sessions.id = :session RETURNING seq"""
_READ = """SELECT seq, ts_ms, type, payload FROM events {where} session_id = :session
    AND seq > :after AND seq < :before ORDER BY seq {order} LIMIT :limit"""
_OF_TYPES = "INDEXED BY events_by_type WHERE type IN (SELECT value FROM json_each(:types)) AND"


class _Addition:
    """Payloads on their way into the log."""

    def __init__(self, session_id: str, payloads: Sequence[Payload]) -> None:
        self._session_id, self._now = session_id, now_ms()
        self._payloads = [redacted(payload) for payload in payloads]
        written = [(payload.type, as_text(payload.model_dump())) for payload in self._payloads]
        self.values = {"session": session_id, "now": self._now, "events": as_text(written)}

    def numbered(self, rows: Sequence[Sequence[int]]) -> list[Event]:
        if len(rows) != len(self._payloads):
            raise UsageError(
                f"The session {self._session_id} was deleted. `browser history` lists the others."
            )
        return [
            Event(self._session_id, seq, self._now, payload.type, payload)
            for seq, payload in zip(sorted(row[0] for row in rows), self._payloads, strict=True)
        ]


def as_text(value: object) -> str:
    return well_formed(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str))


def row_of(event: Event) -> dict[str, object]:
    """For an event that was numbered in another store."""
    place = {"session_id": event.session_id, "seq": event.seq, "ts_ms": event.ts_ms}
    return {**place, "type": event.type, "payload": as_text(event.payload.model_dump())}


def _status_after(payloads: Sequence[Payload]) -> str | None:
    return next((STATUS_AFTER[p.type] for p in reversed(payloads) if p.type in STATUS_AFTER), None)


def append_in(sql: Connection, session_id: str, payloads: Sequence[Payload]) -> list[Event]:
    """Within the caller's transaction, so that the session's status never disagrees with its log."""
    addition = _Addition(session_id, payloads)
    added = addition.numbered(sql.exec_driver_sql(_APPEND, addition.values).all())
    if status := _status_after(payloads):
        sql.execute(sessions.update().where(sessions.c.id == session_id).values(status=status))
    return added


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def append(self, session_id: str, *payloads: Payload) -> list[Event]:
        if _status_after(payloads):
            return await self._database.write(lambda sql: append_in(sql, session_id, payloads))
        addition = _Addition(session_id, payloads)
        return addition.numbered(await self._database.rows(_APPEND, addition.values, writes=True))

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
        query = _READ.format(where=_OF_TYPES if types else "WHERE", order="DESC" if last else "")
        values = {
            "session": session_id,
            "after": after,
            "before": sys.maxsize if before is None else before,
            "types": json.dumps([kind.type for kind in types]),
            "limit": last or first or -1,
        }
        found = [
            Event(session_id, seq, ts_ms, kind, parse_payload(kind, payload))
            for seq, ts_ms, kind, payload in await self._database.rows(query, values)
        ]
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
