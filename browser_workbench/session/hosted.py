"""A session that an outside client drives call by call, and may lend to the agent for a task."""

import asyncio
from collections.abc import Sequence
from typing import Any

from ..models.providers import with_choice
from ..protocol.events.session import Ending, SessionDone
from ..protocol.options.browser import BrowserOptions
from ..protocol.tasks import Caller
from ..tools.dispatcher import Outcome
from ..tools.tool import AnyTool
from ..util.errors import BrowserBusy, WorkbenchError
from .approvals import Asker
from .clients import begin_task
from .run import Run
from .runtime import Given, Runtime


class HostedSession:
    """Calls take turns, and stop with the session."""

    run: Run

    def __init__(self, runtime: Runtime, caller: Caller) -> None:
        self._runtime, self._given = runtime, caller.options
        self._turn = asyncio.Lock()
        self._closing = asyncio.Event()
        self._calls: set[asyncio.Task[Outcome]] = set()
        self._guest: Run | None = None

    @classmethod
    async def start(
        cls, runtime: Runtime, title: str, caller: Caller | Given, *, kind: str
    ) -> "HostedSession":
        caller = runtime.caller_of(caller)  # TRANSITION
        session = cls(runtime, caller)
        session.run = await runtime.start(title, caller, work=session._hold, kind=kind)
        session.run.context.guard.follow_caller()
        runtime.browsers.of(session.run.session_id).idle_timer.is_busy = lambda: session.busy
        return session

    @property
    def busy(self) -> bool:
        return self._guest is not None or self._turn.locked()

    async def connect(self) -> None:
        """The first call would do it too."""
        await self.run.context.pages.driver()

    async def call(self, name: str, arguments: dict[str, Any]) -> Outcome:
        async with self._turn:
            self._check_free()
            call = asyncio.create_task(self.run.dispatcher.call(name, arguments))
            self._calls.add(call)
            try:
                await asyncio.wait([call])
            finally:
                call.cancel()
                self._calls.discard(call)
            if call.cancelled():
                raise WorkbenchError(
                    "This browser session was stopped during the call, which may have taken effect. "
                    "Look at the site before repeating it."
                )
            return call.result()

    async def lend(
        self,
        text: str,
        caller: Caller | Given,
        *,
        going_on: str | None = None,
        tools: Sequence[AnyTool] = (),
        asker: Asker | None = None,
    ) -> Run:
        """Start the agent in these tabs, on the task `text` or with it as a follow-up to `going_on`."""
        async with self._turn:
            self._check_free()
            guest = await begin_task(
                self._runtime,
                text,
                self._for_guest(self._runtime.caller_of(caller)),
                going_on=going_on,
                tools=tools,
            )
            self._guest = guest
            approvals = self._runtime.approvals
            usual_asker, approvals.asker = approvals.asker, asker or approvals.asker
            own = guest.context.pages
            guest.context.pages = self.run.context.pages
            guest.context.guard.file_access.readable.append(
                self.run.context.guard.file_access.output
            )  # for its downloads

        async def take_back() -> None:
            guest.context.pages = own
            approvals.asker, self._guest = usual_asker, None

        guest.context.closers.insert(0, take_back)
        await self._runtime.browsers.release(guest.session_id)
        return guest

    async def close(self) -> None:
        """Its tabs stay until the runtime's browsers release them."""
        self._closing.set()
        await self.run.wait()

    def _check_free(self) -> None:
        if self._closing.is_set() or self.run.finished.done():
            raise WorkbenchError("This browser session has ended. Start another.")
        if self._guest:
            raise BrowserBusy(
                "An agent is working in this browser. Wait for its task to end, stop it, or use another browser."
            )

    def _for_guest(self, caller: Caller) -> Caller:
        """The browser is already chosen."""
        chosen = {name: getattr(self.run.context.options, name) for name in BrowserOptions.model_fields}
        return caller.with_options({**with_choice(self._given, caller.options), **chosen})

    async def _hold(self, run: Run) -> Ending:
        try:
            await self._closing.wait()
            return SessionDone()
        finally:
            self._closing.set()
            for call in self._calls:
                call.cancel()
            if guest := self._guest:
                guest.cancel()
                await asyncio.wait([guest.finished])
