"""The live tasks that this workbench has started or picked up, and the service that they run in."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from ..protocol.activity import HELD_KINDS
from ..protocol.events.session import Ending, SessionDone, SessionFailed
from ..protocol.sessions import SessionRecord
from ..util.errors import UsageError
from ..views.wording import counted
from .interface import Controller
from .restart import is_outdated

_SERVICE_ENDS_WITHIN_S = 10
"""A service that is stopping ends its tasks first, and its connections once their browsers are put away."""


class FollowedTasks:
    def __init__(self, bench: Controller, on_picture: Callable[[str, bytes], None]) -> None:
        self._bench, self._on_picture = bench, on_picture
        self.live: set[str] = set()
        self._interrupted: set[str] = set()
        """Those whose ending the service's own may yet explain."""
        self._service_ended = asyncio.Event()

    async def pick_up(self, session_id: str) -> None:
        """From now on its requests are this workbench's to show, and its end is announced here."""
        client = self._bench.client
        try:
            if not await client.tasks.attach(session_id, self._bench.caller()):
                return
        except UsageError:
            if is_outdated():  # its log can still be read
                return
            raise
        session = await client.history.find(session_id)
        if session.status != "running" or session.kind in HELD_KINDS or await self._is_a_part(session):
            return
        if session_id not in self.live:
            self.live.add(session_id)
            self._bench.attempt(self._follow(session_id))

    async def running(self) -> list[SessionRecord]:
        """A task that has ended may still be putting its browser away."""
        sessions = [await self._bench.client.history.find(each) for each in sorted(self.live)]
        return [each for each in sessions if each.status == "running"]

    def note_service_end(self) -> None:
        """One notice stands for all the tasks that went with it."""
        self._service_ended.set()
        self._service_ended = asyncio.Event()
        self._bench.attempt(self._tell_of_service_end(self.live | self._interrupted))

    async def _is_a_part(self, session: SessionRecord) -> bool:
        """A helper or a row is followed with its task."""
        parent = await self._bench.client.history.find(session.parent_id) if session.parent_id else None
        return parent is not None and parent.kind != "schedule" and parent.status == "running"

    async def _follow(self, session_id: str) -> None:
        client, service_ended = self._bench.client, self._service_ended
        self._bench.attempt(client.browsers.record_pictures(session_id, self._on_picture))
        try:
            ending = await client.tasks.wait(session_id)
        except Exception:  # not a cancellation: a workbench that closes says what it leaves running
            self.live.discard(session_id)
            raise
        self.live.discard(session_id)
        self._bench.redraw()
        if (session := await client.history.find(session_id)).status == "running":  # it went on at once
            await self.pick_up(session_id)
        if _is_interruption(ending):
            self._interrupted.add(session_id)
            with suppress(TimeoutError):
                await asyncio.wait_for(service_ended.wait(), _SERVICE_ENDS_WITHIN_S)
            self._interrupted.discard(session_id)
            if not service_ended.is_set():
                self._bench.announce(session, "Interrupted")
        elif isinstance(ending, SessionDone):
            self._bench.announce(session, "Unverified" if ending.unverified else "Done")
        elif isinstance(ending, SessionFailed):
            self._bench.announce(session, "Failed")

    async def _tell_of_service_end(self, session_ids: set[str]) -> None:
        client = self._bench.client
        await client.history.reap()
        endings = [await client.tasks.wait(each) for each in session_ids]
        lost = sum(map(_is_interruption, endings))
        lines = [f"That interrupted {counted(lost, 'task')}, which you can resume."] if lost else []
        if is_outdated():
            title = "Browser Workbench was updated"
            lines.append("This workbench restarts with your next task.")
        else:
            title = "The background service has ended"
            lines.append("Your next task starts it again.")
        severity = "warning" if lost else "information"
        self._bench.notify(" ".join(lines), title=title, severity=severity, timeout=15)


def _is_interruption(ending: Ending) -> bool:
    return isinstance(ending, SessionFailed) and ending.reason == "interrupted"
