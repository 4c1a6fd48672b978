"""What becomes of the text that the user enters: a task, a steer or a follow-up."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from ..protocol.sessions import OwnedTab, SessionRecord
from ..protocol.tasks import AgentTask
from ..util.errors import UsageError, WorkbenchError
from .interface import Controller
from .restart import Outdated

if TYPE_CHECKING:
    from .main import MainScreen


class _Bench(Controller, Protocol):
    main: "MainScreen"
    given: dict[str, Any]
    needs_setup: bool
    next_tab: OwnedTab | None

    @property
    def is_running(self) -> bool: ...

    def require_current_build(self) -> None: ...
    def restart_for(self, line: str) -> None: ...


class Sender:
    def __init__(self, bench: _Bench) -> None:
        self._bench, self._turn = bench, asyncio.Lock()

    async def send(self, text: str, intercepts: Sequence[Callable[[str], Awaitable[bool]]] = ()) -> None:
        """Text that could not be sent goes back to the composer."""
        bench, sent = self._bench, False
        try:
            async with self._turn:
                session = None if bench.starts_afresh else bench.session
                if bench.state.status != "running":
                    bench.require_current_build()
                    for intercept in intercepts:
                        if sent := await intercept(text):
                            return
                    if not (await self.ensure_model(session) and await self.ensure_browser(session)):
                        return
                tasks = bench.client.tasks
                if session is None:
                    started: str | None = await tasks.submit(AgentTask(caller=bench.caller(), text=text))
                else:
                    started = session.id if await tasks.follow_up(session.id, text, bench.caller()) else None
                sent = True
                if started:
                    tab, bench.next_tab = bench.next_tab, None
                    if tab:
                        await bench.client.browsers.give_tab(started, tab)
                    await bench.open_session(started)
        except Outdated:
            sent = True
            bench.restart_for(text)
        finally:
            if not sent and bench.is_running:
                bench.main.composer.restore(text)

    async def forget_passwords(self) -> None:
        """Takes out of the composer's memory those that a task has typed since."""
        composer = self._bench.main.composer
        if typed := list(composer.past):
            with suppress(WorkbenchError):  # a service of a newer build has typed none of them
                composer.rewrite_past(
                    dict(zip(typed, await self._bench.client.tasks.redact(typed), strict=True))
                )

    async def ensure_model(self, session: SessionRecord | None = None) -> bool:
        """Whether the agent can take up this session, or a new one. Opens set-up if that is what is missing."""
        bench = self._bench
        if session and session.kind in ("batch", "worker"):
            raise UsageError(f"This is a {session.kind}. `browser batch resume ID` goes on with a batch.")
        if await bench.client.settings.has_model(bench.caller(), session.id if session else None):
            return True
        before = bench.given.get("model")
        await bench.run_command("setup")
        return not bench.needs_setup and (session is None or bench.given.get("model") != before)

    async def ensure_browser(self, session: SessionRecord | None = None) -> bool:
        """Opens set-up if the chosen browser lacks its key, address or profile. No other stands in for it."""
        bench, session_id = self._bench, session.id if session else None
        options = await bench.client.settings.options(bench.caller(), session_id)
        if not await bench.client.browsers.problem(bench.caller(), session_id):
            return True
        before = bench.given
        await bench.run_command("browser", options.browser)
        return bench.given is not before
