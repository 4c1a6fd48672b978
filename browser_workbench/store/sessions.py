"""Making, finding and listing sessions."""

import secrets

from sqlalchemy import Connection, and_, case, column, func, literal_column, select, table

from ..protocol.events.model import ModelUsage
from ..protocol.events.session import SessionDone, SessionInput, Status
from ..protocol.messages import Usage
from ..protocol.sessions import SessionRecord
from ..util.errors import UsageError
from ..util.text import one_line, printable, well_formed
from .database import Database, now_ms
from .events import append_in
from .tables import events, sessions

_NEWEST_FIRST = (sessions.c.created_ms.desc(), literal_column("sessions.rowid").desc())  # type: ignore[var-annotated]
_TEXTS = table("search_texts", column("id"), column("session_id"), column("text"))
_INDEX = table("search_index", column("rowid"), column("text"))
_SHORTEST_INDEXED = 3
_LAST_DOUBT = (
    select(func.json_extract(events.c.payload, "$.unverified") != "")
    .where(events.c.session_id == sessions.c.id, events.c.type == SessionDone.type)
    .order_by(events.c.seq.desc())
    .limit(1)
    .scalar_subquery()
)
_RECORDS = select(sessions, case((and_(sessions.c.status == "done", _LAST_DOUBT), True), else_=False))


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

    async def find(self, reference: str) -> SessionRecord:
        """`reference` is an id, a unique prefix of one, or `last`."""
        if reference == "last":
            # The last to be added: an import keeps its old date.
            query = _RECORDS.where(sessions.c.parent_id.is_(None)).order_by(_NEWEST_FIRST[1]).limit(1)
        else:
            prefix = well_formed(reference.strip().lower())
            query = _RECORDS.where(sessions.c.id.between(prefix, prefix + "\uffff")).limit(4)
        found = await self._database.read(lambda sql: [SessionRecord(*row) for row in sql.execute(query)])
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

    async def newest(self, *, parent_id: str | None = None, limit: int | None = None) -> list[SessionRecord]:
        """The sessions that a person started or, given a parent, its children."""
        query = _RECORDS.where(sessions.c.parent_id == parent_id).order_by(*_NEWEST_FIRST).limit(limit)
        return await self._database.read(lambda sql: [SessionRecord(*row) for row in sql.execute(query)])

    async def search(
        self,
        words: str = "",
        *,
        status: Status | None = None,
        parent_id: str | None = None,
        limit: int | None = 100,
    ) -> list[SessionRecord]:
        """Those whose tasks, results and sites hold every word, newest first."""
        query = _RECORDS.where(sessions.c.parent_id == parent_id).limit(limit)
        if status:
            query = query.where(sessions.c.status == status)
        terms = printable(words).split()[:20]
        if terms:
            query = query.join(_TEXTS, _TEXTS.c.session_id == sessions.c.id)
        for term in terms:
            if len(term) < _SHORTEST_INDEXED:
                query = query.where(_TEXTS.c.text.icontains(term, autoescape=True))
        if phrases := [
            '"' + term.replace('"', '""') + '"' for term in terms if len(term) >= _SHORTEST_INDEXED
        ]:
            query = query.join(_INDEX, _INDEX.c.rowid == _TEXTS.c.id).where(
                _INDEX.c.text.match(" ".join(phrases))
            )
            # In the index's own order, the search stops at the limit instead of sorting every match.
            query = query.order_by(_INDEX.c.rowid.desc())
        else:
            query = query.order_by(*_NEWEST_FIRST)
        return await self._database.read(lambda sql: [SessionRecord(*row) for row in sql.execute(query)])

    async def delete(self, session_id: str) -> list[str]:
        """Gives the ids of the session and its descendants, which went with it."""
        family = (
            select(sessions.c.id, sessions.c.status).where(sessions.c.id == session_id).cte(recursive=True)
        )
        family = family.union_all(
            select(sessions.c.id, sessions.c.status).where(sessions.c.parent_id == family.c.id)
        )

        def delete_in(sql: Connection) -> list[str]:
            members = sql.execute(select(family)).all()
            if any(member.status == "running" for member in members):
                raise UsageError(f"The session {session_id} is running. Stop it first.")
            sql.execute(sessions.delete().where(sessions.c.id == session_id))
            return [member.id for member in members]

        return await self._database.write(delete_in)
