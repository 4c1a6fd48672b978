"""Whole sessions, copied out of a store and into one."""

import asyncio
import functools
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from sqlalchemy import Connection, select

from ..protocol.sessions import SessionRecord
from ..util.errors import StoreError
from .store import Store
from .tables import artifacts, events, sessions

Opener = Callable[[], IO[bytes]]


def opener_of(path: Path) -> Opener:
    return lambda: path.open("rb")


class Entry(NamedTuple):
    """An event as it is stored, so that fields which this version does not know are copied too."""

    ts_ms: int
    type: str
    payload: str


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    kind: str
    open: Opener


@dataclass(slots=True)
class SessionCopy:
    session: SessionRecord
    entries: list[Entry]
    artifacts: list[Attachment] = field(default_factory=list)


async def copy_out(store: Store, session_id: str) -> list[SessionCopy]:
    """The session and all below it, parents first."""
    family = [await store.sessions.find(session_id)]
    for parent in family:
        family += reversed(await store.sessions.newest(parent_id=parent.id))
    return [await store.database.read(functools.partial(_copy_of, store, each)) for each in family]


def _copy_of(store: Store, session: SessionRecord, sql: Connection) -> SessionCopy:
    so_far = (events.c.session_id == session.id) & (events.c.seq <= session.last_seq)
    log = select(events.c.ts_ms, events.c.type, events.c.payload).where(so_far).order_by(events.c.seq)
    copy = SessionCopy(session, [Entry(*row) for row in sql.execute(log)])
    for row in sql.execute(select(artifacts).where(artifacts.c.session_id == session.id)):
        if (path := store.artifacts.path(session.id, row.name)).is_file():
            copy.artifacts.append(Attachment(row.name, row.kind, opener_of(path)))
    return copy


async def unused_ids(store: Store, wanted: Sequence[str]) -> set[str]:
    return set(wanted) - await store.database.read(lambda sql: set(sql.scalars(select(sessions.c.id))))


async def copy_in(store: Store, copies: Sequence[SessionCopy]) -> None:
    """All or nothing. The ids must be unused, and parents must come first."""
    made: list[str] = []

    def write_files() -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for copy in filter(lambda copy: copy.artifacts, copies):
            owner = copy.session
            (store.artifacts.folder / owner.id).mkdir(exist_ok=True)
            made.append(owner.id)
            for each in copy.artifacts:
                with each.open() as source, store.artifacts.path(owner.id, each.name).open("wb") as target:
                    shutil.copyfileobj(source, target)
                    about = {"name": each.name, "kind": each.kind, "size": target.tell()}
                rows.append({"session_id": owner.id, "created_ms": owner.created_ms, **about})
        return rows

    def insert(sql: Connection) -> None:
        for copy in copies:
            sql.execute(sessions.insert(), asdict(replace(copy.session, last_seq=len(copy.entries))))
            numbered = enumerate(copy.entries, 1)
            rows = [{"session_id": copy.session.id, "seq": seq, **each._asdict()} for seq, each in numbered]
            sql.execute(events.insert(), rows)
        if files:
            sql.execute(artifacts.insert(), files)

    try:
        files = await asyncio.to_thread(write_files)
        await store.database.write(insert)
    except Exception as error:
        for session_id in made:
            shutil.rmtree(store.artifacts.folder / session_id, ignore_errors=True)
        if isinstance(error, OSError):
            raise StoreError(
                f"Cannot copy the session's files: {error}. Check the disk's free space."
            ) from error
        raise
