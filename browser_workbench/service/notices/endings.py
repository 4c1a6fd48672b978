"""The notice for a task that ended with no one there to see it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from ...protocol.events.session import (
    AGENT_KINDS,
    Ending,
    SessionCancelled,
    SessionDone,
    SessionFailed,
    SessionStarted,
)
from ...protocol.notices import Notice, NoticeKind
from ...protocol.sessions import SessionRecord
from ...session.session import Session, failure
from ...store import Store
from ...util.background import logged
from ...util.errors import UsageError
from ...util.redaction import redacted
from ...views.notices import task_title
from .notifier import Notifier

LEAVING_S = 2
"""`run --detach` leaves within this time, and may do so only after its task has failed."""
_CUT_SHORT = ("interrupted", "unanswered")
_HEADINGS: dict[NoticeKind, str] = {
    "done": "Done",
    "unverified": "Done, but not verified",
    "failed": "Failed",
    "interrupted": "Interrupted",
}


def ending_notice(record: SessionRecord, ending: SessionDone | SessionFailed) -> Notice:
    kind: NoticeKind
    command = f"browser show {record.id}"
    if isinstance(ending, SessionDone):
        kind, text = "unverified" if ending.unverified else "done", f"{ending.unverified}\n{ending.result}"
    else:
        kind, text = "interrupted" if ending.reason in _CUT_SHORT else "failed", ending.error
        if ending.reason in (*_CUT_SHORT, "limit") and record.kind in (*AGENT_KINDS, "batch"):
            command = f"browser {'batch ' * (record.kind == 'batch')}resume {record.id}"
    return Notice(
        kind=kind,
        title=f"{_HEADINGS[kind]}: {task_title(record)}",
        text=text,
        command=command,
        session_id=record.id,
    )


class EndingNotices:
    def __init__(self, store: Store, notifier: Notifier) -> None:
        self._store, self._notifier = store, notifier
        self._owed = store.folder / "notices-owed"
        """A file for each live task that may outlast its client, so that its end is told even after `kill -9`."""

    def follow(self, session: Session, followers: Callable[[], set[object]], leaver: object | None) -> None:
        """`followers` gives the clients that would see it end. `leaver` started it, and may leave it running."""
        started_at, marker = time.monotonic(), self._owed / session.session_id
        if leaver:
            with logged("Noting a task", OSError):
                self._owed.mkdir(mode=0o700, exist_ok=True)
                marker.touch()

        async def tell(ending: Ending, present: set[object]) -> None:
            if present == {leaver}:
                while followers() and time.monotonic() < started_at + LEAVING_S:
                    await asyncio.sleep(0.1)
                    present = followers()
            if not present:
                await self._tell(session.session_id, ending)

        def ended(finished: asyncio.Future[Ending]) -> None:
            marker.unlink(missing_ok=True)
            if not finished.cancelled():
                error = finished.exception()
                ending = failure(error) if isinstance(error, Exception) else finished.result()
                if not isinstance(ending, SessionCancelled):
                    self._notifier.start(tell(redacted(ending), followers()))

        session.finished.add_done_callback(ended)

    async def tell_of_interrupted(self) -> None:
        """Those that died with the last service, unless they have been resumed since."""
        kinds = (SessionStarted, SessionDone, SessionFailed, SessionCancelled)
        for marker in [*self._owed.glob("*")]:
            latest = [
                each.payload for each in await self._store.events.read(marker.name, types=kinds, last=1)
            ]
            match latest:
                case [SessionStarted()]:  # a replaced service still has it
                    continue
                case [SessionFailed(reason="interrupted") as ending]:
                    await self._tell(marker.name, ending)
            marker.unlink(missing_ok=True)

    async def _tell(self, session_id: str, ending: Ending) -> None:
        if not isinstance(ending, SessionCancelled):
            with suppress(UsageError):  # it has been deleted
                self._notifier.send(ending_notice(await self._store.sessions.find(session_id), ending))
