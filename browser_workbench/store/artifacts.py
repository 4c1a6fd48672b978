"""Pictures and long output: files beside the database, named in events."""

import asyncio
import hashlib
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from ..util.background import logged
from ..util.errors import StoreError
from .database import Database, now_ms
from .tables import artifacts

REPLAY_BUDGET = 200_000_000
"""Bytes of replay pictures, over all sessions."""
_REPLAY = "replay"


def _step_name(seq: int) -> str:
    return f"step-{seq:09}.jpg"


def by_step(names: Iterable[str]) -> dict[int, str]:
    """The step pictures among these artifacts."""
    return {int(found[1]): name for name in names if (found := re.fullmatch(r"step-(\d+)\.jpg", name))}


class Artifacts:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database, self.folder = database, folder

    def path(self, session_id: str, name: str) -> Path:
        return self.folder / session_id / Path(name).name

    async def keep(self, session_id: str, data: bytes, suffix: str, kind: str) -> str:
        """Named by content, so that the same picture is stored once."""
        return await self._write(session_id, hashlib.sha256(data).hexdigest()[:16] + suffix, data, kind)

    async def keep_step_picture(self, session_id: str, seq: int, data: bytes) -> None:
        """The page as it stood after the event `seq`. No event names it, so it can be pruned."""
        await self._write(session_id, _step_name(seq), data, _REPLAY)

    async def step_picture(self, session_id: str, seq: int | None = None) -> tuple[int, bytes] | None:
        """The last picture up to that event, and the event that it was taken after."""
        query = select(func.max(artifacts.c.name)).where(
            artifacts.c.session_id == session_id, artifacts.c.kind == _REPLAY
        )
        if seq is not None:
            query = query.where(artifacts.c.name <= _step_name(seq))
        name = await self._database.read(lambda sql: sql.scalar(query))
        if name is None or not (path := self.path(session_id, name)).exists():
            return None
        return int(path.stem.removeprefix("step-")), path.read_bytes()

    async def step_pictures(self, session_id: str) -> dict[int, str]:
        """Their names, by the event that each was taken after."""
        query = select(artifacts.c.name).where(
            artifacts.c.session_id == session_id, artifacts.c.kind == _REPLAY
        )
        return by_step(await self._database.read(lambda sql: sql.scalars(query).all()))

    async def prune_step_pictures(self, keep_bytes: int = REPLAY_BUDGET) -> tuple[int, int]:
        """Removes the oldest until the rest fit. Gives how many went, and their bytes."""
        newer = func.sum(artifacts.c.size).over(
            order_by=(artifacts.c.created_ms.desc(), artifacts.c.name.desc())
        )
        pictures = select(artifacts, newer.label("total")).where(artifacts.c.kind == _REPLAY).subquery()
        query = select(pictures).where(pictures.c.total > keep_bytes)

        def prune_in(sql: Connection) -> tuple[int, int]:
            rows = sql.execute(query).all()
            for row in rows:
                sql.execute(artifacts.delete().filter_by(session_id=row.session_id, name=row.name))
                self.path(row.session_id, row.name).unlink(missing_ok=True)
            return len(rows), sum(row.size for row in rows)

        return await self._database.write(prune_in)

    async def discard(self, session_ids: Iterable[str]) -> None:
        """The files of deleted sessions."""

        def remove() -> None:
            for session_id in session_ids:
                with logged("Removing a session's files", OSError), suppress(FileNotFoundError):
                    shutil.rmtree(self.folder / session_id)

        await asyncio.to_thread(remove)

    async def _write(self, session_id: str, name: str, data: bytes, kind: str) -> str:
        path = self.path(session_id, name)
        try:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(data)
        except OSError as error:
            raise StoreError(f"Cannot write {path}: {error.strerror}. Free some disk space.") from error
        row = {
            "session_id": session_id,
            "name": name,
            "kind": kind,
            "size": len(data),
            "created_ms": now_ms(),
        }
        await self._database.write(lambda sql: sql.execute(insert(artifacts).on_conflict_do_nothing(), row))
        return name
