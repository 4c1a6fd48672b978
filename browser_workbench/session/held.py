"""A session that an outside client drives call by call, and may lend to the agent for a task."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..models.providers import with_choice
from ..protocol.events.session import Ending, SessionDone
from ..protocol.refusals import OutcomeUnknown
from ..protocol.tasks import Caller
from ..tools.dispatcher import Outcome
from ..tools.groups.page import name_secrets_in_type
from ..tools.tool import AnyTool
from ..util import scopes
from ..util.errors import BrowserBusy, WorkbenchError
from .options import from_environment
from .runtime import Runtime
from .session import Session, SessionConfig

_MODEL_OPTIONS = ("model", "base_url", "context_window")


class HeldSession:
    """Calls take turns, and stop with the session."""

    session: Session

    def __init__(self, runtime: Runtime, caller: Caller) -> None:
        self._runtime, self._given = runtime, caller.options
        self._turn = asyncio.Lock()
        self._closing = asyncio.Event()
        self._calls: set[asyncio.Task[Outcome]] = set()
        self._borrower: Session | None = None

    @classmethod
    async def start(cls, runtime: Runtime, title: str, caller: Caller, *, kind: str) -> "HeldSession":
        held = cls(runtime, caller)
        held.session = await runtime.start(title, caller, held.config, kind=kind)
        name_secrets_in_type(held.session.dispatcher)
        return held

    @property
    def config(self) -> SessionConfig:
        return SessionConfig(self._hold, scripted=True, is_busy=lambda: self.busy)

    @property
    def busy(self) -> bool:
        return self._is_lent or self._turn.locked()

    async def connect(self) -> None:
        """The first call would do it too."""
        with scopes.within(self.session.scoping):
            await self.session.context.driver(leaving=True)

    async def call(self, name: str, arguments: dict[str, Any]) -> Outcome:
        async with self._turn:
            self._check_free()
            with scopes.within(self.session.scoping):  # whichever connection the call came by
                call = asyncio.create_task(self.session.dispatcher.call(name, arguments))
            self._calls.add(call)
            try:
                await asyncio.wait([call])
            finally:
                call.cancel()
                self._calls.discard(call)
            if call.cancelled():
                raise OutcomeUnknown("this browser session was stopped during the call")
            return call.result()

    async def lend(
        self,
        text: str,
        caller: Caller,
        *,
        going_on: str | None = None,
        tools: Sequence[AnyTool] = (),
    ) -> Session:
        """Start the agent in these tabs, on the task `text` or with it as a follow-up to `going_on`."""
        async with self._turn:
            self._check_free()
            caller = self._for_borrower(caller)
            config = SessionConfig(tools=tools, lender=self.session)
            if going_on is None:
                self._borrower = await self._runtime.start(text, caller, config)
            else:
                self._borrower = await self._runtime.resume(going_on, caller, text.strip() or None, config)
            return self._borrower

    async def close(self) -> None:
        """Its tabs stay until the runtime's browsers release them."""
        self._closing.set()
        await self.session.wait()

    @property
    def _is_lent(self) -> bool:
        return self._borrower is not None and not self._borrower.finished.done()

    def _check_free(self) -> None:
        if self._closing.is_set() or self.session.finished.done():
            raise WorkbenchError("This browser session has ended. Start another.")
        if self._is_lent:
            raise BrowserBusy(
                "An agent is working in this browser. Wait for its task to end, stop it, or use another browser."
            )

    def _for_borrower(self, caller: Caller) -> Caller:
        """Its options lie over ours, and a file that ours name is the one in our caller's folder.

        Our caller's variables count too, but not for the model, whose server must be the one that its key is for.
        """
        context = self.session.context
        ours, overridden = dict(context.options), {*from_environment(caller.environment), *_MODEL_OPTIONS}
        variables = {
            name: ours[name] for name in from_environment(context.caller.environment).keys() - overridden
        }
        files = {name: ours[name] for name in self._given if isinstance(ours.get(name), Path | dict)}
        return caller.with_options(with_choice(variables | self._given | files, caller.options))

    async def _hold(self, session: Session) -> Ending:
        try:
            await self._closing.wait()
            return SessionDone()
        finally:
            self._closing.set()
            for call in self._calls:
                call.cancel()
            if borrower := self._borrower:
                borrower.cancel()
                await asyncio.wait([borrower.finished])
