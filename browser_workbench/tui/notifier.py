"""Looking after the live tasks, in sight or not."""

from typing import TYPE_CHECKING

from ..protocol.events.session import SessionCancelled, SessionDone
from ..util.text import one_line
from .page import LivePage

if TYPE_CHECKING:
    from ..session.run import Run
    from ..store.sessions import SessionRecord
    from .app import Workbench

_SEVERITIES = {"Done": "information", "Needs you": "warning", "Failed": "error"}


class Notifier:
    def __init__(self, app: "Workbench") -> None:
        self._app = app
        self.live: dict[str, Run] = {}
        """The tasks that were started here, by session id."""

    def attend(self, session: "SessionRecord") -> None:
        """If this process runs the session: films it for replay, and tells when it ends."""
        from ..session.screencast import film

        run = self._app.runtime.live.get(session.id)
        if run and not session.parent_id and self.live.get(session.id) is not run:
            self.live[session.id] = run
            self._app.attempt(film(self._app.runtime, session.id, self._show_picture))
            self._app.attempt(self._await_end(session, run))

    def call(self, session: "SessionRecord", what: str) -> None:
        """A notice if the task is out of sight, and the bell if the terminal is."""
        app = self._app
        if not app.session or app.session.id != session.id:
            app.notify(
                f"{one_line(session.task, 80)}\nTab opens history.",
                title=what,
                severity=_SEVERITIES[what],
                timeout=10,
            )
        if not app.app_focus:
            app.bell()
        app.redraw()

    async def _await_end(self, session: "SessionRecord", run: "Run") -> None:
        try:
            ending = await run.wait()
        finally:
            if self.live.get(session.id) is run:
                del self.live[session.id]
        if not isinstance(ending, SessionCancelled):
            self.call(session, "Done" if isinstance(ending, SessionDone) else "Failed")
        self._app.redraw()

    def _show_picture(self, session_id: str, data: bytes) -> None:
        for page in self._app.screen.query(LivePage):
            page.offer(session_id, data)
