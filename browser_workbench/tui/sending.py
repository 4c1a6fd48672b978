"""What Enter does with the composer's text, and the set-up that may have to come first."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from ..protocol.events.session import AGENT_KINDS
from ..util.errors import UsageError

if TYPE_CHECKING:
    from ..session.run import Run
    from ..store.sessions import SessionRecord
    from .app import Workbench


class Sender:
    def __init__(self, app: "Workbench") -> None:
        self._app = app
        self.on_next_run: Callable[[Run], Awaitable[None]] | None = None
        self._sending = asyncio.Lock()

    @property
    def starts_afresh(self) -> bool:
        """Whether what is typed becomes a new task. No agent can follow up a demo or a batch."""
        session = self._app.session
        return session is None or (
            session.kind in ("demo", "batch", "worker") and self._app.state.status != "running"
        )

    @property
    def steerable(self) -> bool:
        session = self._app.session
        return bool(self._app.state.model or (session and session.kind in AGENT_KINDS))

    async def send(self, text: str) -> None:
        """Starts, steers or follows up. Text that could not be sent goes back to the composer."""
        app, sent = self._app, False
        try:
            async with self._sending:
                session, live = None if self.starts_afresh else app.session, app.state.status == "running"
                if not live and not (
                    await self.ensure_model(session) and await self._ensure_browser(session)
                ):
                    return
                if session is None:
                    run: Run | None = await app.runtime.start(text, app.given)
                else:
                    run = await app.runtime.followup(session.id, text, app.given)
                sent = True
                if run:
                    pending, self.on_next_run = self.on_next_run, None
                    if pending:
                        await pending(run)
                    await app.open_session(run.session_id)
        finally:
            if not sent and app.is_running:
                app.main.composer.restore(text)

    async def ensure_model(self, session: "SessionRecord | None" = None) -> bool:
        """Whether the agent can take up this session, or a new one. Opens set-up if that is what is missing."""
        from ..models.providers import check_choice

        app = self._app
        if session and session.kind in ("batch", "worker"):
            raise UsageError(f"This is a {session.kind}. `browser batch resume ID` goes on with a batch.")
        try:
            check_choice(await app.runtime.options(app.given, session.id if session else None))
        except UsageError:
            before = app.given.get("model")
            await app.run_command("setup")
            return not app.needs_setup and (session is None or app.given.get("model") != before)
        return True

    async def _ensure_browser(self, session: "SessionRecord | None") -> bool:
        """Opens set-up if the chosen browser lacks its key, address or profile. No other stands in for it."""
        from ..browsers.backend import BrowserError

        app = self._app
        options = await app.runtime.options(app.given, session.id if session else None)
        try:
            app.runtime.browsers.check(options)
        except BrowserError:
            before = app.given
            await app.run_command("browser", options.browser)
            return app.given is not before
        return True
