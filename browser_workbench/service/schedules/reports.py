"""The notices that a scheduled run gives."""

from collections.abc import Callable

from ...protocol.events.schedule import SchedulePaused
from ...protocol.notices import Notice
from ...store import Store
from ...store.schedules import StoredSchedule
from .outcomes import Finished


class Reports:
    def __init__(self, store: Store, send: Callable[[Notice], None]) -> None:
        self._store, self._send = store, send

    async def __call__(
        self, stored: StoredSchedule, finished: Finished, paused: SchedulePaused | None
    ) -> None:
        name, ended = stored.name, finished.ended
        session_id = ended.session_id or stored.session_id
        if ended.outcome in ("done", "unverified"):
            await self._report_result(stored, finished, session_id)
        if paused:
            self._send(
                Notice(
                    kind="paused",
                    title=f"{name} has paused itself",
                    text=paused.reason,
                    command=f"browser schedule resume {name}",
                    session_id=session_id,
                    schedule=name,
                )
            )
        elif ended.outcome in ("failed", "interrupted"):
            self._send(
                Notice(
                    kind=ended.outcome,
                    title=f"{name} failed" if ended.outcome == "failed" else f"{name} was interrupted",
                    text=ended.text,
                    command=f"browser schedule show {name}",
                    session_id=session_id,
                    schedule=name,
                )
            )

    async def _report_result(self, stored: StoredSchedule, finished: Finished, session_id: str) -> None:
        watch, is_verified = stored.definition.proposal.watch, finished.ended.outcome == "done"
        if watch.compares:
            from ..watching.watcher import watch_run

            await watch_run(self._store, stored, session_id, self._send)
        elif watch.rule == "always" or not is_verified:
            self._send(
                Notice(
                    kind="done" if is_verified else "unverified",
                    title=f"{stored.name} is done" + ("" if is_verified else ", but not verified"),
                    text=finished.result or "" if is_verified else finished.ended.text,
                    command=f"browser show {session_id}",
                    session_id=session_id,
                    schedule=stored.name,
                )
            )
