"""Making, finding and listing sessions."""

import secrets

from sqlalchemy import Connection, and_, case, column, func, literal_column, select, table

from ..protocol.events.model import ModelUsage
from ..protocol.events.schedule import SCHEDULE_KIND
from ..protocol.events.session import SessionDone, SessionInput, Status
from ..protocol.messages import Usage
from ..protocol.sessions import SessionRecord
from ..util.errors import UsageError
from ..util.text import one_line, printable, well_formed
from .database import Database, now_ms
from .events import append_in
from .tables import events, schedules, sessions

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


def running_child_in(sql: Connection, parent_id: str) -> str | None:
    running: str | None = sql.scalar(select(sessions.c.id).filter_by(parent_id=parent_id, status="running"))
    return running


def check_no_overlap_in(sql: Connection, session_id: str) -> None:
    """Before a session begins to run. A schedule's runs never overlap, not even one that the user resumes."""
    parent_id = select(sessions.c.parent_id).filter_by(id=session_id).correlate(None).scalar_subquery()
    schedule_id = sql.scalar(select(sessions.c.id).filter_by(id=parent_id, kind=SCHEDULE_KIND))
    if schedule_id and (other := running_child_in(sql, schedule_id)):
        raise UsageError(
            f"Another run of that schedule is under way, and its runs never overlap. Wait for {other}, "
            "or pause the schedule and try again."
        )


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

    async def find_run(self, reference: str) -> SessionRecord:
        """As `find`, but a schedule's entry stands for its latest run."""
        found = await self.find(reference)
        if found.kind != SCHEDULE_KIND:
            return found
        query = _RECORDS.where(sessions.c.parent_id == found.id).order_by(_NEWEST_FIRST[1])
        if row := await self._database.read(lambda sql: sql.execute(query.limit(1)).first()):
            return SessionRecord(*row)
        raise UsageError(
            f"{found.id} is a schedule that has no run yet. `browser schedule run NAME` begins one."
        )

    async def lineage(self, session_id: str, *, with_schedule: bool = False) -> list[SessionRecord]:
        """The session, then those above it. A schedule's runs share nothing, so its entry is usually left out."""
        lineage = [await self.find(session_id)]
        while (parent_id := lineage[-1].parent_id) and all(each.id != parent_id for each in lineage):
            lineage.append(await self.find(parent_id))
        return [lineage[0], *(each for each in lineage[1:] if with_schedule or each.kind != SCHEDULE_KIND)]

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
            if name := sql.scalar(select(schedules.c.name).filter_by(session_id=session_id)):
                raise UsageError(
                    f"That is a schedule. First remove it, with `browser schedule remove {name}`."
                )
            sql.execute(sessions.delete().where(sessions.c.id == session_id))
            return [member.id for member in members]

        return await self._database.write(delete_in)
