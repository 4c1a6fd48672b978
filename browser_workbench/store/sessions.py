"""Making, finding and listing sessions."""

import secrets
from dataclasses import dataclass

from sqlalchemy import Connection, func, literal_column, select

from ..protocol.errors import UsageError
from ..protocol.events.model import ModelUsage
from ..protocol.events.session import SessionInput, Status
from ..protocol.messages import Usage
from ..protocol.text import one_line, well_formed
from .database import Database, now_ms
from .events import append_in
from .tables import events, sessions

_NEWEST_FIRST = (sessions.c.created_ms.desc(), literal_column("rowid").desc())  # type: ignore[var-annotated]


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    parent_id: str | None
    kind: str
    """What drives it: `agent`, or another kind of work such as a routine or an outside client."""
    task: str
    status: Status
    last_seq: int
    created_ms: int
    updated_ms: int


def new_session_id() -> str:
    return secrets.token_hex(6)


def create_in(sql: Connection, session_id: str, task: str, kind: str, parent_id: str | None) -> None:
    now = now_ms()
    row = {"id": session_id, "parent_id": parent_id, "kind": kind, "task": well_formed(task)}
    sql.execute(
        sessions.insert(), row | {"status": "created", "last_seq": 0, "created_ms": now, "updated_ms": now}
    )
    append_in(sql, session_id, [SessionInput(text=task)])


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def find(self, reference: str) -> Session:
        """`reference` is an id, a unique prefix of one, or `last`."""
        if reference == "last":
            found = await self.newest(limit=1)
        else:
            prefix = well_formed(reference.strip().lower())
            query = select(sessions).where(sessions.c.id.between(prefix, prefix + "\uffff")).limit(4)
            found = await self._database.read(lambda sql: [Session(*row) for row in sql.execute(query)])
        if not found or not reference.strip():
            raise UsageError(f"No session matches {one_line(reference)!r}. `browser history` lists them.")
        if len(found) > 1:
            ids = ", ".join(session.id for session in found)
            raise UsageError(f"{reference!r} matches several sessions ({ids}). Give more of the id.")
        return found[0]

    async def usage(self, session_id: str, *, through: int) -> Usage:
        """The sum of a session's usage up to an event, without reading the events out."""
        names = list(Usage.model_fields)
        sums = (func.sum(func.json_extract(events.c.payload, f"$.usage.{name}")) for name in names)
        query = select(*sums).where(
            events.c.session_id == session_id, events.c.type == ModelUsage.type, events.c.seq <= through
        )
        row = await self._database.read(lambda sql: sql.execute(query).one())
        return Usage(**{name: total for name, total in zip(names, row, strict=True) if total is not None})

    async def newest(self, *, parent_id: str | None = None, limit: int | None = None) -> list[Session]:
        """The sessions that a person started or, given a parent, its children."""
        query = (
            select(sessions).where(sessions.c.parent_id == parent_id).order_by(*_NEWEST_FIRST).limit(limit)
        )
        return await self._database.read(lambda sql: [Session(*row) for row in sql.execute(query)])
