"""Ctrl+C and quitting, neither of which loses work by accident."""

from typing import TYPE_CHECKING

from textual.timer import Timer

from ..views.wording import counted

if TYPE_CHECKING:
    from .app import Workbench

_TWICE_S = 3.0


class Exits:
    def __init__(self, app: "Workbench") -> None:
        self._app = app
        self.warning = ""
        """What a second press would do. It stands in the status row for a moment."""
        self._timer: Timer | None = None
        self._asking = False

    def pressed_twice(self, warning: str) -> bool:
        again = self.warning == warning
        if self._timer:
            self._timer.stop()
        self._warn("" if again else warning)
        self._timer = self._app.set_timer(_TWICE_S, lambda: self._warn(""))
        return again

    def interrupt(self) -> None:
        app, composer = self._app, self._app.main.composer
        if selected := app.screen.get_selected_text() or composer.selected_text:
            app.copy_to_clipboard(selected)
            app.screen.clear_selection()
            composer.move_cursor(composer.cursor_location)
            app.notify("Copied.", timeout=2)
        elif app.screen is not app.main:
            app.screen.dismiss(None)
        elif composer.text:
            composer.take()
        elif app.state.status == "running":
            app.attempt(app.run_command("stop"))
        elif self.pressed_twice("Press Ctrl+C again to quit"):
            app.run_worker(self.leave())

    async def leave(self) -> None:
        """Asks first if tasks are live. Told to leave again meanwhile, it does."""
        # A task that has ended may still be putting its browser away.
        sessions = [
            await self._app.runtime.store.sessions.find(each) for each in list(self._app.attendant.live)
        ]
        if (live := sum(each.status == "running" for each in sessions)) and not self._asking:
            self._asking = True
            text = f"Quitting stops {counted(live, 'live task')}. You can resume from history."
            leaving = await self._app.confirm("Quit?", text, yes="Stop and quit", no="Keep working")
            self._asking = False
            if not leaving:
                return
        self._app.exit()

    def _warn(self, warning: str) -> None:
        self.warning = warning
        self._app.main.status.refresh()
