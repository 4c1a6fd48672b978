"""Turns and time since the run began or the user last spoke, as a fold over the log."""

import asyncio
import time
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from ..protocol.events import Event, Payload
from ..protocol.events.base import Journal
from ..protocol.events.model import ModelMessage, ModelUsage
from ..protocol.events.permission import (
    PermissionAnswered,
    PermissionRequested,
    QuestionAnswered,
    QuestionAsked,
    RequestWithdrawn,
    SignInAnswered,
    SignInRequested,
)
from ..protocol.events.session import Ending, SessionFailed, SessionFollowup, SessionStarted
from ..protocol.options import RunOptions

COUNTED: tuple[type[Payload], ...] = (
    SessionStarted,
    SessionFollowup,
    ModelMessage,
    PermissionRequested,
    PermissionAnswered,
    QuestionAsked,
    QuestionAnswered,
    SignInRequested,
    SignInAnswered,
    RequestWithdrawn,
)
_SHORTEST_SLEEP_S = 0.1


class Limits:
    def __init__(self, journal: Journal, options: RunOptions) -> None:
        self._journal, self._options = journal, options
        self._seq = self._turns = self._holds = 0
        self._since_s = time.time()
        self._asked: set[str] = set()
        self._asked_s: float | None = None
        self._held_s: float | None = None
        """The clock stands still since the first open question, or while the run is held."""

    def apply(self, event: Event) -> None:
        if event.seq <= self._seq:
            return
        self._seq, at_s = event.seq, event.ts_ms / 1000
        match event.payload:
            case SessionStarted() | SessionFollowup():
                self._turns, self._since_s = 0, at_s
                self._end_questions(at_s)
            case ModelMessage():
                self._turns += 1
            case PermissionRequested() | QuestionAsked() | SignInRequested() as request:
                self._asked.add(request.request_id)
                self._asked_s = self._asked_s or at_s
            case PermissionAnswered() | QuestionAnswered() | SignInAnswered() | RequestWithdrawn() as closing:
                self._asked.discard(closing.request_id)
                if not self._asked:
                    self._end_questions(at_s)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """For time that is not the agent's: a pause, or a wait for the budget or for another's request."""
        self._holds, self._held_s = self._holds + 1, self._held_s or time.time()
        try:
            yield
        finally:
            self._holds -= 1
            if not self._holds:
                self._excuse(self._held_s, time.time())
                self._held_s = None

    def reached(self) -> SessionFailed | None:
        """Asked between turns, so a question that is still open was given up."""
        self._end_questions(time.time())
        if self._turns >= self._options.max_turns:
            return _stopped_at(f"{self._options.max_turns} turns", "--max-turns")
        return self._out_of_time() if self._seconds_left() <= 0 else None

    async def seconds_left(self) -> float:
        for event in await self._journal.read(self._seq, types=COUNTED):
            self.apply(event)
        return self._seconds_left()

    async def enforce(self, work: Coroutine[Any, Any, Ending]) -> Ending:
        """When time is up, the work is cancelled wherever it waits, as the user's own stop would do."""
        working, watching = asyncio.create_task(work), asyncio.create_task(self._until_time_is_up())
        watching.add_done_callback(lambda _: working.cancel())
        try:
            return await working
        except asyncio.CancelledError:
            if not watching.done() or ((task := asyncio.current_task()) and task.cancelling()):
                raise
            watching.result()
            return self._out_of_time()
        finally:
            watching.cancel()

    async def _until_time_is_up(self) -> None:
        while left := await self.seconds_left():
            await asyncio.sleep(max(left, _SHORTEST_SLEEP_S))

    def _seconds_left(self) -> float:
        now_s = self._asked_s or self._held_s or time.time()
        return max(self._options.max_minutes * 60 - max(now_s - self._since_s, 0), 0)

    def _end_questions(self, at_s: float) -> None:
        self._excuse(self._asked_s or at_s, at_s)
        self._asked, self._asked_s = set(), None

    def _excuse(self, from_s: float, to_s: float) -> None:
        self._since_s += max(to_s - max(from_s, self._since_s), 0)

    def _out_of_time(self) -> SessionFailed:
        return _stopped_at(f"{self._options.max_minutes:g} minutes", "--max-minutes")


def _stopped_at(limit: str, flag: str) -> SessionFailed:
    return SessionFailed(
        error=f"Stopped at the limit of {limit}. Resume to go on, or raise {flag}.", reason="limit"
    )


async def cost_left(journal: Journal, options: RunOptions) -> float:
    """US dollars that this session, its helpers included, may still spend."""
    spent = 0.0
    for event in await journal.read(types=(SessionStarted, SessionFollowup, ModelUsage)):
        spent = spent + (event.payload.usage.cost or 0) if isinstance(event.payload, ModelUsage) else 0
    return max(options.max_cost - spent, 0)
