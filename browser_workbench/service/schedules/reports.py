"""The notices that a scheduled run gives."""

from collections.abc import Callable

from ...protocol.events.schedule import SchedulePaused
from ...protocol.notices import Notice
from ...store.schedules import StoredSchedule
from .outcomes import Finished


class Reports:
    def __init__(self, send: Callable[[Notice], None]) -> None:
        self._send = send

    async def __call__(
        self, stored: StoredSchedule, finished: Finished, paused: SchedulePaused | None
    ) -> None:
        name, ended = stored.name, finished.ended
        session_id = ended.session_id or stored.session_id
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
