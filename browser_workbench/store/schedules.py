"""Schedules. Their progress changes in one transaction with the events that say why."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import Connection, literal_column, select

from ..protocol.events import Event, Payload
from ..protocol.events.schedule import SCHEDULE_KIND, ScheduleRemoved, ScheduleRunEnded
from ..protocol.schedules import KEPT_EVENTS, Definition, Progress
from ..util.errors import UsageError
from ..util.text import one_line, well_formed
from ..util.yaml_files import did_you_mean
from .events import append_in, as_text
from .sessions import create_in, new_session_id, running_child_in
from .store import Store
from .tables import events, schedules, sessions

_ROWS = select(schedules, sessions.c.task, sessions.c.last_seq).join(
    sessions, sessions.c.id == schedules.c.session_id
)
_STATUS_AFTER = {"unverified": "done", "interrupted": "failed"}


@dataclass(frozen=True, slots=True)
class StoredSchedule:
    name: str
    session_id: str
    definition: Definition
    progress: Progress
    title: str
    """Its entry's, from which a password is taken out as from any session's."""


@dataclass(frozen=True, slots=True)
class Change:
    progress: Progress
    events: Sequence[Payload] = ()
    definition: Definition | None = None
    title: str | None = None
    """What history calls it from now on."""


Decide = Callable[[StoredSchedule, bool], Change | None]
"""Is given the schedule as it stands, and whether a session below its entry is running."""


def _stored(row: Any) -> StoredSchedule:
    definition, progress = (
        Definition.model_validate_json(row.definition),
        Progress.model_validate_json(row.progress),
    )
    return StoredSchedule(row.name, row.session_id, definition, progress, row.task)


def name_taken(name: str) -> UsageError:
    return UsageError(f"The schedule {name} exists. Choose another name, or pass --replace.")


class Schedules:
    def __init__(self, store: Store) -> None:
        self._store, self._database = store, store.database

    async def all(self) -> list[StoredSchedule]:
        query = _ROWS.order_by(schedules.c.name)
        return [*map(_stored, await self._database.read(lambda sql: sql.execute(query).all()))]

    async def named(self, name: str) -> StoredSchedule | None:
        query = _ROWS.where(schedules.c.name == well_formed(name.strip()))
        row = await self._database.read(lambda sql: sql.execute(query).first())
        return _stored(row) if row else None

    async def find(self, name: str) -> StoredSchedule:
        if found := await self.named(name):
            return found
        hint = did_you_mean(name[:100], [each.name for each in await self.all()])
        raise UsageError(
            f"There is no schedule {one_line(name, 80)!r}.{hint or ' `browser schedule list` shows them.'}"
        )

    async def with_log(self, name: str) -> tuple[StoredSchedule, list[Event]]:
        """Both as they were at one moment."""
        query = _ROWS.where(schedules.c.session_id == (await self.find(name)).session_id)
        if not (row := await self._database.read(lambda sql: sql.execute(query).first())):
            return await self.with_log(name)  # it has just been removed
        return _stored(row), await self._store.events.read(row.session_id, before=row.last_seq + 1)

    async def add(self, change: Change) -> None:
        assert change.definition and change.title
        name, title, session_id = change.definition.proposal.name, change.title, new_session_id()

        def add_in(sql: Connection) -> None:
            if sql.scalar(select(schedules.c.name).where(schedules.c.name == name)):
                raise name_taken(name)
            create_in(sql, session_id, title, SCHEDULE_KIND, None)
            sql.execute(
                schedules.insert().values(name=name, session_id=session_id, definition="", progress="")
            )
            _apply_in(sql, session_id, change)

        await self._database.write(add_in)

    async def change(self, session_id: str, decide: Decide) -> tuple[StoredSchedule, list[Event]] | None:
        """The schedule afterwards, with its new events. None if it has been removed."""

        def change_in(sql: Connection) -> tuple[StoredSchedule, list[Event]] | None:
            if not (row := sql.execute(_ROWS.where(schedules.c.session_id == session_id)).first()):
                return None
            stored = _stored(row)
            if not (change := decide(stored, bool(running_child_in(sql, session_id)))):
                return stored, []
            added = _apply_in(sql, session_id, change)
            if any(isinstance(each, ScheduleRemoved) for each in change.events):
                sql.execute(schedules.delete().filter_by(session_id=session_id))
            return replace(
                stored, progress=change.progress, definition=change.definition or stored.definition
            ), added

        return await self._database.write(change_in)

    async def sync(self) -> None:
        """Puts what is committed on the disk, so that not even a power cut takes a claim back."""
        await self._database.rows("PRAGMA wal_checkpoint(PASSIVE)", {})

    async def end_after_removal(self, session_id: str, ended: ScheduleRunEnded) -> None:
        await self._database.write(lambda sql: _record_in(sql, session_id, [ended]))

    async def prune(self, session_id: str, keep: int) -> None:
        """Deletes all but the newest runs, and the oldest events of the entry. Output files stay."""
        newest_first = literal_column("rowid").desc()  # type: ignore[var-annotated]
        runs = select(sessions).where(sessions.c.parent_id == session_id).order_by(newest_first).offset(keep)
        last_seq = select(sessions.c.last_seq).where(sessions.c.id == session_id).scalar_subquery()
        old = events.c.seq.between(2, last_seq - max(KEPT_EVENTS, 3 * keep))
        for run in await self._database.read(lambda sql: sql.execute(runs).all()):
            if run.status != "running":
                await self._store.delete(run.id)
        await self._database.write(
            lambda sql: sql.execute(events.delete().filter_by(session_id=session_id).where(old))
        )

    def is_locked(self, name: str) -> bool:
        try:
            with self.lock(name):
                return False
        except Timeout:
            return True

    def lock(self, name: str) -> FileLock:
        """Held by the process that has a run under way. It goes by the name, which outlasts a removal."""
        digest = hashlib.sha256(name.lower().encode()).hexdigest()[:16]
        return FileLock(self._store.folder / "locks" / f"schedule-{digest}.lock", blocking=False)


def _apply_in(sql: Connection, session_id: str, change: Change) -> list[Event]:
    values = {"progress": as_text(change.progress.model_dump())}
    if change.definition:
        values["definition"] = as_text(change.definition.model_dump())
    sql.execute(schedules.update().filter_by(session_id=session_id).values(values))
    if change.title:
        sql.execute(sessions.update().filter_by(id=session_id).values(task=well_formed(change.title)))
    return _record_in(sql, session_id, change.events)


def _record_in(sql: Connection, session_id: str, payloads: Sequence[Payload]) -> list[Event]:
    """The entry has the status of its last run to have ended."""
    for each in payloads:
        if isinstance(each, ScheduleRunEnded):
            status = _STATUS_AFTER.get(each.outcome, each.outcome)
            sql.execute(sessions.update().filter_by(id=session_id).values(status=status))
    return append_in(sql, session_id, payloads) if payloads else []
