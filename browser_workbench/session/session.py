"""A live session: one run of a stored one, from its start to its single ending. `Runtime` builds it."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from ..agent.budget import Budget
from ..agent.limits import Limits
from ..agent.loop import Agent
from ..agent.metering import Meter
from ..agent.resume import show_page
from ..models.factory import open_model
from ..models.model import Model
from ..protocol.events.model import ContextNote
from ..protocol.events.session import (
    Ending,
    SessionCancelled,
    SessionDone,
    SessionFailed,
    SessionHandedOver,
    SessionPaused,
    SessionUnpaused,
)
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ..protocol.messages import ToolCall
from ..protocol.options import RunOptions
from ..store.mailbox import PAUSE_KINDS, MailboxMessage
from ..tools.dispatcher import Dispatcher
from ..tools.passwords import note_steer
from ..tools.tool import AnyTool, ToolContext, Toolset
from ..util import scopes
from ..util.background import in_background, logged
from ..util.bundled import prompt
from ..util.errors import UsageError, WorkbenchError
from ..util.redaction import redacted
from ..util.text import one_line
from ..views.giving_up import Wait
from ..views.workbench import SessionState
from .browser_session import BrowserSession
from .downloads import RunDownloads
from .screencast import Screencast
from .sign_ins import SignIns

if TYPE_CHECKING:
    from .teaching import Demonstration

log = logging.getLogger(__name__)

Work = Callable[["Session"], Awaitable[Ending]]
"""What drives a run: the agent, a routine, or an outside client."""
_STEPS = (ToolStarted, ToolFinished, ToolFailed, SessionFailed, SessionCancelled)
_RECENT_STEPS = 200
_MOST_TOLD_STEPS = 12
_LAST_PICTURE_S = 5
_CLEANING_UP = "Cleaning up after a run"


@runtime_checkable
class _HoldsResources(Protocol):
    async def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class SessionConfig:
    """What a runner gives a session, beside its task and its caller."""

    work: Work | None = None
    """None is the agent on the chosen model. If it has a `close`, that is awaited when the session ends."""
    scripted: bool = False
    """The calls come from a routine or the user's own program, and not from our agent."""
    tools: Sequence[AnyTool] = ()
    """Beside the built-in ones."""
    gate: Callable[["Session", ToolCall], Awaitable[None]] | None = None
    """Awaited before each call is recorded as started. What it raises is not caught."""
    budget: Budget | None = None
    """One that it shares with other sessions."""
    is_busy: Callable[[], bool] = lambda: True
    """While this is false, the idle timeout runs."""
    lender: "Session | None" = None
    """A live session in whose browser it works, in place of one of its own."""


class Session:
    def __init__(
        self,
        context: ToolContext,
        pages: BrowserSession,
        toolsets: Callable[[Dispatcher], Iterable[Toolset]],
        work: Work,
        *,
        steerable: bool,
        gate: Callable[["Session", ToolCall], Awaitable[None]] | None = None,
        budget: Budget | None = None,
        leader: "Session | None" = None,
        root_id: str | None = None,
    ) -> None:
        """It begins at once, so the store must hold it as begun. A helper waits while its `leader` is paused."""
        self.context, self.pages, self.leader = context, pages, leader
        self.session_id = context.journal.session_id
        self.root_id = root_id or self.session_id
        """The live task that it is a helper or a row of, or else itself."""
        self._sign_ins = context.sign_ins = SignIns(context, pages)
        self.dispatcher = Dispatcher(context, toolsets, self._before_call)
        self.scoping = scopes.current()
        self._gate = gate
        self._demonstration: Demonstration | None = None
        self.unpaused = asyncio.Event()
        self.unpaused.set()
        self._standbys, self.goes_on = 0, asyncio.Event()
        self.goes_on.set()
        self.before_request: Callable[[Wait], Awaitable[None]] | None = None
        """Lets its work record where it stands, as the user is asked."""
        self.limits = Limits(self.context.journal, self.context.options)
        self.meter: Meter = Meter(self.context.options, leader.meter if leader else None, budget)
        """A run with no agent of its own has one too, for its helpers."""
        self._store, self._steerable = context.store, steerable
        self._has_pause_messages = asyncio.Event()
        self._working: asyncio.Future[Ending] | None = None
        self._downloads = RunDownloads(context, pages.downloads, self.limits)
        self.screencast = Screencast(context.store, self.session_id, lambda: pages.view)
        self._cancelled = self._was_paused = False
        self._stopped_as: Ending = SessionCancelled()
        self.finished = in_background("Ending a run", self._supervise(work))

    def cancel(self, ending: Ending | None = None) -> None:
        """With an `ending`, the log says why it was stopped, where the user did not ask for that."""
        if not self._cancelled:
            self._stopped_as = ending or self._stopped_as
            if self._working:
                self._working.cancel()
        self._cancelled = True

    def hurry(self) -> None:
        """When its work is over, it gives up the downloads in flight, and says so."""
        self._downloads.hurried = True

    @property
    def held_by(self) -> "Session | None":
        """The paused run that keeps this one from its next turn: itself, or one that it helps."""
        if not self.unpaused.is_set():
            return self
        return self.leader.held_by if self.leader else None

    @property
    def top_leader(self) -> "Session":
        """The task or the row that it helps, or else itself."""
        return self.leader.top_leader if self.leader else self

    @contextmanager
    def standing_by(self, *, has_asked: bool = False) -> Iterator[None]:
        """While the user is awaited, it spends no turn, no minutes and no billed browser.

        A request of its own stops its clock already.
        """
        self._standbys += 1
        self.goes_on.clear()
        try:
            with self.pages.standing_by(), nullcontext() if has_asked else self.limits.waiting():
                yield
        finally:
            self._standbys -= 1
            if not self._standbys:
                self.goes_on.set()

    async def wait(self) -> Ending:
        return await asyncio.shield(self.finished)

    async def before_turn(self) -> None:
        await self._until_let_go()
        while self._was_paused:  # the user may pause again while the page is read
            self._was_paused = False
            await self.context.journal.record(ContextNote(text=prompt("handed-back")))
            await show_page(self.dispatcher)
            await self._until_let_go()
        for steer in await self._store.mailbox.deliver(self.session_id):
            await note_steer(self._store, steer)
        self.context.steered.clear()

    async def _until_let_go(self) -> None:
        goes_on = self.top_leader.goes_on
        while self.held_by or not goes_on.is_set():
            if paused := self.held_by:
                await paused.unpaused.wait()
            else:
                with self.pages.standing_by():
                    await goes_on.wait()

    def interruption(self) -> str | None:
        if self.context.steered.is_set():
            return "the user has sent a message"
        return "the user paused the run and may have changed the page" if self._was_paused else None

    async def _before_call(self, call: ToolCall) -> None:
        await self._take_page_back()  # or the call's own input would pass for the user's
        if self._gate:
            await self._gate(self, call)

    async def _take_page_back(self) -> None:
        """Ends the recording of what the user does during a pause, and tells the model of it."""
        if shown := self._demonstration:
            await shown.watcher.stop()
        if shown and shown is self._demonstration:
            self._demonstration = None
            earlier = len(shown.steps) - _MOST_TOLD_STEPS
            lines = [f"({earlier} earlier steps)"] * (earlier > 0) + shown.steps[-_MOST_TOLD_STEPS:]
            if lines:
                await self.context.journal.record(
                    ContextNote(text="\n- ".join([prompt("user-steps"), *lines]))
                )

    async def _supervise(self, work: Work) -> Ending:
        watcher = in_background("Watching the mailbox", self._watch_mailbox())
        pauser = in_background("Pausing a run", self._serve_pauses())
        if self.context.options.pictures:
            self.screencast.begin()
        try:
            while True:
                ending = await self._attempt(partial(self._with_downloads, work))
                with logged("Recording the user's steps", WorkbenchError):
                    await self._take_page_back()
                with logged("Listing a run's downloads", WorkbenchError):
                    ending = await self._downloads.conclude(ending)
                # A steer that raced the end becomes a follow-up.
                if await self._store.runs.end(
                    self.session_id, ending, unless_steered=self._may_go_on(ending)
                ):
                    return redacted(ending)
        finally:
            watcher.cancel()
            pauser.cancel()
            await self._close(work)

    async def _close(self, work: Work) -> None:
        """A step that fails keeps none of the others from running."""
        self._downloads.close()
        with logged(_CLEANING_UP):
            await self.dispatcher.close()
        with logged(_CLEANING_UP):
            await close_work(work)
        if recording := self.screencast.recording:
            with logged(_CLEANING_UP):
                await asyncio.wait_for(recording, _LAST_PICTURE_S)
        with logged(_CLEANING_UP):
            await self.pages.end_run(self.context.interceptor)

    def _may_go_on(self, ending: Ending) -> bool:
        gave_up = isinstance(ending, SessionFailed) and ending.reason == "gave_up"
        return self._steerable and (gave_up or isinstance(ending, SessionDone))

    async def _with_downloads(self, work: Work) -> Ending:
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
            if self._cancelled or await self._downloads.wait(is_steered):
                return ending

    async def _attempt(self, work: Callable[[], Awaitable[Ending]]) -> Ending:
        if self._cancelled:
            return self._stopped_as
        self._working = asyncio.ensure_future(work())
        try:
            return await self._working
        except asyncio.CancelledError:
            return self._stopped_as
        except Exception as error:
            if not self._cancelled:
                return failure(error)
            # Whatever breaks while work is being torn down, the user asked for a stop.
            log.exception("Stopping a run failed")
            return self._stopped_as

    async def _watch_mailbox(self) -> None:
        while True:
            change = self._store.mailbox.next_message()
            with logged("Reading the mailbox", WorkbenchError):
                kinds = {message.kind for message in await self._store.mailbox.waiting(self.session_id)}
                if "cancel" in kinds:
                    self.cancel()
                elif "steer" in kinds:
                    self.context.steered.set()
                if not kinds.isdisjoint(PAUSE_KINDS):
                    self._has_pause_messages.set()
            await change.wait()

    async def _serve_pauses(self) -> None:
        """Apart from the mailbox's watcher, since a stop must not wait for a hand-over."""
        while await self._has_pause_messages.wait():
            self._has_pause_messages.clear()
            with logged("Pausing a run", WorkbenchError):
                for message in await self._store.mailbox.waiting(self.session_id):
                    if message.kind in PAUSE_KINDS:
                        await self._serve_pause(message)

    async def _serve_pause(self, message: MailboxMessage) -> None:
        """Calls that were planned before a pause are never made."""
        settle, is_paused = self._store.mailbox.settle, not self.unpaused.is_set()
        if message.kind == "hand_over":
            await settle(message, await self._handed_over(json.loads(message.text or "null")))
        elif message.kind == "show_sign_in":
            await settle(message, await self._sign_in_shown(json.loads(message.text)))
        elif message.kind == "pause" and not is_paused:
            self._was_paused = True
            self.unpaused.clear()
            if self._steerable:  # a routine's wait is a step, which must run its length
                self.context.paused.set()
            if page := self.pages.connected:
                page.leave_prompts_to_user(replay=True)
            await settle(message, SessionPaused())
        elif message.kind == "unpause" and is_paused:
            await self._take_page_back()
            await settle(message, SessionUnpaused())
            self.context.paused.clear()
            self.unpaused.set()
        else:
            await settle(message)

    async def _sign_in_shown(self, screen: Mapping[str, str]) -> SessionHandedOver:
        try:
            return SessionHandedOver(text=await self._sign_ins.show(screen))
        except Exception as error:
            return SessionHandedOver(text=failure(error).error, is_shown=False)

    async def _handed_over(self, screen: Mapping[str, str] | None) -> SessionHandedOver:
        """Waits until no step is at work on the page."""
        while True:
            change = self._store.database.next_change()
            steps = await self._store.events.read(self.session_id, types=_STEPS, last=_RECENT_STEPS)
            if not SessionState(steps).on_page:
                break
            await change.wait()
        try:
            from .teaching import Demonstration  # few runs are paused, and its models take time to build

            said = await self.pages.hand_over(screen)
            if (page := self.pages.connected) and not self._demonstration:
                self._demonstration = await Demonstration.begin(
                    self.dispatcher, self.pages, page, has_bar=False
                )
            return SessionHandedOver(text=said)
        except Exception as error:
            return SessionHandedOver(text=failure(error).error, is_shown=False)


async def close_work(work: Work | None) -> None:
    if isinstance(work, _HoldsResources):
        await work.close()


def failure(error: Exception) -> SessionFailed:
    if isinstance(error, WorkbenchError):
        return SessionFailed(error=str(error), reason="setup" if isinstance(error, UsageError) else "error")
    log.exception("A run failed")
    return SessionFailed(error=one_line(f"Unexpected {type(error).__name__}: {error}. Resume to go on.", 500))


class AgentWork:
    """The agent. It serves one run, which calls it again for a steer that raced the end."""

    def __init__(self, model: Model | None = None) -> None:
        """Without a model, the run's options choose one."""
        self._model = model
        self._agent: Agent | None = None
        self._opened = AsyncExitStack()

    async def __call__(self, session: Session) -> Ending:
        async def opened(options: RunOptions) -> Model:
            if self._model:
                return self._model
            model = await open_model(options, session.context.caller.environment)
            self._opened.push_async_callback(model.close)
            return model

        if self._agent is None:
            self._agent = Agent(
                opened, session.dispatcher, session, session.limits, None if self._model else session.meter
            )
        return await self._agent.run()

    async def close(self) -> None:
        await self._opened.aclose()
