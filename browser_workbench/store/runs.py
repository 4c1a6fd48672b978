"""Who is running a session. The proof is a file lock, which the system drops when its process dies."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import AsyncFileLock, BaseAsyncFileLock, Timeout
from sqlalchemy import Connection, select

from ..protocol.events.session import Ending, SessionFailed, SessionStarted
from ..util.errors import UsageError
from .database import Database, now_ms
from .events import append_in
from .mailbox import deliver_in, discard_in, has_steers_in
from .sessions import check_no_overlap_in, create_in, new_session_id
from .tables import runs

INTERRUPTED = SessionFailed(
    error="The process that ran this task died. `browser resume` goes on with it.", reason="interrupted"
)


class SessionBusy(UsageError):
    """Another run holds the session."""


class Runs:
    def __init__(self, database: Database, locks: Path) -> None:
        self._database, self._locks = database, locks
        self._held: dict[str, BaseAsyncFileLock] = {}

    async def begin_new(
        self,
        task: str,
        started: SessionStarted,
        *,
        kind: str = "agent",
        parent_id: str | None = None,
        session_id: str = "",
    ) -> str:
        """Make a session that is already running, and return its id."""
        session_id = session_id or new_session_id()
        await self._begin(session_id, started, lambda sql: create_in(sql, session_id, task, kind, parent_id))
        return session_id

    async def begin(self, session_id: str, started: SessionStarted, followup: str | None = None) -> None:
        def prepare(sql: Connection) -> None:
            _end_in(sql, session_id, INTERRUPTED)
            deliver_in(sql, session_id, followup)

        await self._begin(session_id, started, prepare)

    async def end(self, session_id: str, ending: Ending, *, unless_steered: bool = False) -> bool:
        """Record the run's one ending. With `unless_steered`, a waiting steer keeps the run alive instead."""

        def end_in(sql: Connection) -> bool:
            if unless_steered and has_steers_in(sql, session_id):
                return False
            _end_in(sql, session_id, ending)
            return True

        ended = True
        try:
            ended = await self._database.write(end_in)
        finally:
            if ended and (lock := self._held.pop(session_id, None)):
                await lock.release()
        return ended

    def holds(self, session_id: str) -> bool:
        """Whether it runs in this process."""
        return session_id in self._held

    def discard(self, session_ids: Iterable[str]) -> None:
        """The lock files of deleted sessions."""
        for session_id in session_ids:
            (self._locks / f"{session_id}.lock").unlink(missing_ok=True)

    async def reap(self) -> None:
        """Record the failure of every run whose process has died."""
        query = select(runs.c.session_id).where(runs.c.ended_ms.is_(None))
        for session_id in await self._database.read(lambda sql: sql.scalars(query).all()):
            if session_id not in self._held and (lock := await self._acquire(session_id, timeout=0)):
                self._held[session_id] = lock
                await self.end(session_id, INTERRUPTED)

    async def _begin(
        self, session_id: str, started: SessionStarted, prepare: Callable[[Connection], None]
    ) -> None:
        def begin_in(sql: Connection) -> None:
            prepare(sql)
            check_no_overlap_in(sql, session_id)
            sql.execute(runs.insert(), {"session_id": session_id, "pid": os.getpid(), "started_ms": now_ms()})
            append_in(sql, session_id, [started])

        # A run that has just ended, or a reader checking for dead runs, holds the lock for a moment.
        lock = await self._acquire(session_id, timeout=1)
        if lock is None:
            raise SessionBusy(
                f"The session {session_id} is running. Steer it with `browser followup`, "
                "or stop it with `browser cancel`."
            )
        try:
            await self._database.write(begin_in)
        except BaseException:
            await lock.release()
            raise
        self._held[session_id] = lock

    async def _acquire(self, session_id: str, timeout: float) -> BaseAsyncFileLock | None:
        lock = AsyncFileLock(self._locks / f"{session_id}.lock", run_in_executor=False)
        try:
            await lock.acquire(timeout=timeout)
        except Timeout:
            return None
        return lock


def _end_in(sql: Connection, session_id: str, ending: Ending) -> None:
    is_open = (runs.c.session_id == session_id) & runs.c.ended_ms.is_(None)
    if sql.execute(runs.update().where(is_open).values(ended_ms=now_ms())).rowcount:
        append_in(sql, session_id, [ending])
    discard_in(sql, session_id)
