"""A request that no one attends: its task stands by, the user is told once, and in the end it gives up."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import cast
from weakref import WeakSet

from ...protocol.events import Event
from ...protocol.events.inbox import RequestAttended, RequestUnattended, RoutineWaiting
from ...protocol.events.permission import Request
from ...protocol.events.session import SessionFailed
from ...protocol.notices import Notice
from ...session.runtime import Runtime
from ...session.session import Session
from ...store.database import now_ms
from ...store.inbox import entry_of
from ...store.schedules import Schedules
from ...util.background import logged
from ...util.errors import WorkbenchError
from ...views.giving_up import ending_text, notice_of
from .attachments import Attachments

LOOK_AT_CLOCK_S = 10
"""A timer stands still while the machine sleeps, and the wall clock does not."""


class UnattendedRequests:
    def __init__(self, runtime: Runtime, attachments: Attachments, notify: Callable[[Notice], None]) -> None:
        self._runtime, self._attachments, self._notify = runtime, attachments, notify
        self._store = runtime.store
        self._gave_up = WeakSet[Session]()
        """The tasks in which a request has been given up, so that a batch's other rows do not wait in turn."""

    async def supervise(self, asked: Event) -> None:
        """It is cancelled when the request closes."""
        request, session = cast(Request, asked.payload), self._runtime.live[asked.session_id]
        root, has_notified = self._runtime.live.get(session.root_id, session), False
        while True:
            await self._until_unattended(session)
            if root in self._gave_up:
                break
            gives_up_ms = now_ms() + round(root.context.options.max_wait * 60_000)
            with self._standing_by(session):
                with logged("Telling of a request", WorkbenchError):
                    news = RequestUnattended(request_id=request.request_id, gives_up_ms=gives_up_ms)
                    await self._store.requests.record(session.session_id, news)
                    if not has_notified:
                        has_notified = True
                        await self._tell(asked, root)
                if not await self._is_attended_by(gives_up_ms, session):
                    await self._give_up(asked, session, root)
                    return
            with logged("Telling of a request", WorkbenchError):
                news_again = RequestAttended(request_id=request.request_id)
                await self._store.requests.record(session.session_id, news_again)
        await self._give_up(asked, session, root)

    async def _until_unattended(self, session: Session) -> None:
        while self._attachments.is_attended(session.session_id):
            await self._attachments.next_change().wait()

    async def _is_attended_by(self, until_ms: int, session: Session) -> bool:
        while not self._attachments.is_attended(session.session_id):
            if (left_s := (until_ms - now_ms()) / 1000) <= 0:
                return False
            with suppress(TimeoutError):
                await asyncio.wait_for(self._attachments.next_change().wait(), min(left_s, LOOK_AT_CLOCK_S))
        return True

    def _team_of(self, session: Session) -> list[Session]:
        """A task or a row, with all its helpers."""
        return [each for each in self._runtime.live.values() if each.top_leader is session.top_leader]

    def _standing_by(self, asker: Session) -> ExitStack:
        stack = ExitStack()
        for each in self._team_of(asker):
            stack.enter_context(each.standing_by(has_asked=each is asker))
        return stack

    async def _tell(self, asked: Event, root: Session) -> None:
        entry, scheduled = await entry_of(self._store, asked), root.context.caller.scheduled
        stored = await Schedules(self._store).all() if scheduled else []
        schedule = next((s.name for s in stored if scheduled and s.session_id == scheduled.schedule_id), None)
        task = await self._store.sessions.find(root.session_id)
        self._notify(notice_of(entry, task, schedule, root.context.options.max_wait))

    async def _give_up(self, asked: Event, session: Session, root: Session) -> None:
        request, leader = cast(Request, asked.payload), session.top_leader
        replays = await self._store.events.read(session.session_id, types=(RoutineWaiting,), last=1)
        replay = next((each.payload for each in replays if isinstance(each.payload, RoutineWaiting)), None)
        text = ending_text(
            request,
            await self._store.sessions.find(leader.session_id),
            root.context.options.max_wait,
            replay if replay and replay.request_id == request.request_id else None,
            is_row=leader is not root,
        )
        # An answer that has just come wins, since its sender was told that it did.
        if await self._store.requests.withdraw(session.session_id, request):
            self._gave_up.add(root)
            for each in self._team_of(session):
                each.cancel(SessionFailed(error=text, reason="unanswered") if each is leader else None)
