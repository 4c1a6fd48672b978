"""One run of one session, from its start to its single ending."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from ..protocol.events.model import ContextNote
from ..protocol.events.session import Ending, SessionCancelled, SessionDone, SessionFailed
from ..tools.dispatcher import Dispatcher
from ..util.background import in_background, logged
from ..util.bundled import prompt
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line
from .downloads import RunDownloads

log = logging.getLogger(__name__)

Work = Callable[["Run"], Awaitable[Ending]]
"""What drives a run: the agent, a routine, or an outside client."""


class Run:
    def __init__(
        self, dispatcher: Dispatcher, work: Work, *, steerable: bool, leader: "Run | None" = None
    ) -> None:
        """The store must already hold this run as begun. A helper waits while its `leader` is paused."""
        self.leader = leader
        self.dispatcher, self.context = dispatcher, dispatcher.context
        self.session_id = self.context.journal.session_id
        self.unpaused = asyncio.Event()
        """Set it to go on after `pause`."""
        self.unpaused.set()
        self._store, self._steerable = self.context.store, steerable
        self._working: asyncio.Future[Ending] | None = None
        self._downloads: RunDownloads | None = None
        self._cancelled = self._was_paused = False
        self.finished = in_background("Ending a run", self._supervise(work))

    def cancel(self) -> None:
        if not self._cancelled and self._working:
            self._working.cancel()
        self._cancelled = True

    def hurry(self) -> None:
        """When its work is over, it gives up the downloads in flight, and says so."""
        if self._downloads:
            self._downloads.hurried = True

    def pause(self) -> None:
        """Holds the work before its next step. Calls that were planned before the pause are never made."""
        self._was_paused = True
        self.unpaused.clear()

    @property
    def held_by(self) -> "Run | None":
        """The paused run that keeps this one from its next turn: itself, or one that it helps."""
        if not self.unpaused.is_set():
            return self
        return self.leader.held_by if self.leader else None

    async def wait(self) -> Ending:
        return await asyncio.shield(self.finished)

    async def before_turn(self) -> None:
        while paused := self.held_by:
            await paused.unpaused.wait()
        if self._was_paused:
            self._was_paused = False
            await self.context.journal.record(ContextNote(text=prompt("handed-back")))
        await self._store.mailbox.deliver(self.session_id)
        self.context.steered.clear()

    def interruption(self) -> str | None:
        if self.context.steered.is_set():
            return "the user has sent a message"
        return "the user paused the run and may have changed the page" if self._was_paused else None

    async def _supervise(self, work: Work) -> Ending:
        watcher = in_background("Watching the mailbox", self._watch_mailbox())
        # Only now is it known in whose tabs the run works.
        downloads = self._downloads = RunDownloads(self.context)
        try:
            while True:
                ending = await self._attempt(partial(self._with_downloads, work, downloads))
                with logged("Listing a run's downloads", WorkbenchError):
                    ending = await downloads.conclude(ending)
                # A steer that raced the end becomes a follow-up.
                if await self._store.runs.end(
                    self.session_id, ending, unless_steered=self._may_go_on(ending)
                ):
                    return ending
        finally:
            watcher.cancel()
            downloads.close()
            while self.context.closers:
                with logged("Cleaning up after a run"):
                    await self.context.closers.pop()()

    def _may_go_on(self, ending: Ending) -> bool:
        gave_up = isinstance(ending, SessionFailed) and ending.reason == "gave_up"
        return self._steerable and (gave_up or isinstance(ending, SessionDone))

    async def _with_downloads(self, work: Work, downloads: RunDownloads) -> Ending:
        """Does the work, and then waits for its downloads. A steer meanwhile takes the work up again."""

        async def is_steered() -> bool:
            if not (self.context.steered.is_set() and self._may_go_on(ending)):
                return False
            return bool(await self._store.mailbox.waiting(self.session_id))

        while True:
            try:
                ending = await work(self)
            except Exception as error:
                if self._cancelled:
                    raise
                ending = failure(error)
            if self._cancelled or await downloads.wait(is_steered):
                return ending

    async def _attempt(self, work: Callable[[], Awaitable[Ending]]) -> Ending:
        if self._cancelled:
            return SessionCancelled()
        self._working = asyncio.ensure_future(work())
        try:
            return await self._working
        except asyncio.CancelledError:
            return SessionCancelled()
        except Exception as error:
            if not self._cancelled:
                return failure(error)
            # Whatever breaks while work is being torn down, the user asked for a stop.
            log.exception("Stopping a run failed")
            return SessionCancelled()

    async def _watch_mailbox(self) -> None:
        while True:
            change = self._store.mailbox.next_letter()
            with logged("Reading the mailbox", WorkbenchError):
                kinds = {letter.kind for letter in await self._store.mailbox.waiting(self.session_id)}
                if "cancel" in kinds:
                    self.cancel()
                elif kinds:
                    self.context.steered.set()
            await change.wait()


def failure(error: Exception) -> SessionFailed:
    if isinstance(error, WorkbenchError):
        return SessionFailed(error=str(error), reason="setup" if isinstance(error, UsageError) else "error")
    log.exception("A run failed")
    return SessionFailed(error=one_line(f"Unexpected {type(error).__name__}: {error}. Resume to go on.", 500))
