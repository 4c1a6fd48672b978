"""The workbench. It paints first, and opens the runtime behind that."""

import asyncio
import importlib
import logging
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from rich.console import RenderableType
from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter, NoColor
from textual.screen import Screen

from ..protocol.options import RunOptions
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line, printable
from ..views.workbench import Phase, SessionState
from .asking import WorkbenchAsker
from .command_table import Command, discover
from .desktop import copy_outside
from .exits import Exits
from .main import MainScreen
from .menu import Row
from .notifier import Notifier
from .page import LivePage
from .sending import Sender
from .theme import DARK, LIGHT

if TYPE_CHECKING:
    from ..session.runtime import Runtime
    from ..store.sessions import SessionRecord
    from .watcher import Watch

log = logging.getLogger(__name__)
T = TypeVar("T")
Opening = Callable[["Workbench"], Awaitable[object]]
_NO_SESSION = SessionState()


class Workbench(App[WorkbenchError]):
    """Exits with the error that kept it from starting, if one did."""

    TITLE = "Browser Workbench"
    CSS_PATH = "workbench.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "interrupt", priority=True)]

    runtime: "Runtime"

    def __init__(
        self,
        state: Path | None = None,
        given: Mapping[str, Any] = {},
        opening: Opening | None = None,
        typed: str = "",
    ) -> None:
        """`opening` is what to do first. Without `state`, the usual state folder is used."""
        super().__init__()
        self.given = dict(given)
        self.options: RunOptions | None = None
        """Those that a new task would get."""
        self.needs_setup = False
        self.commands: dict[str, Command] = {}
        self.watching: Watch | None = None
        self.asker = WorkbenchAsker(self)
        self.attendant, self.exits, self.sender = Notifier(self), Exits(self), Sender(self)
        self.loaded = asyncio.Event()
        self.closers = AsyncExitStack()
        self._state_folder, self._opening, self._typed = state, opening, typed
        for theme in (DARK, LIGHT):
            self.register_theme(theme)
        self.theme = DARK.name

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen(self)
        return self.main

    @property
    def session(self) -> "SessionRecord | None":
        return self.watching.session if self.watching else None

    @property
    def state(self) -> SessionState:
        return self.watching.state if self.watching else _NO_SESSION

    @property
    def phase(self) -> Phase:
        if self.session is None:
            return Phase.SETUP if self.needs_setup else Phase.READY
        ask = self.asker.of(self.session.id)
        return Phase.WAITING if ask and not ask.offer else self.state.phase

    def on_ready(self) -> None:
        if self._typed:
            self.main.composer.put(self._typed + self.main.composer.text)
        self.run_worker(self._load())

    def bell(self) -> None:
        """Textual has no public hook for a crash, but rings the bell while it handles the exception."""
        if self.return_code and sys.exception():
            log.exception("The workbench crashed")
        super().bell()

    def panic(self, *renderables: RenderableType) -> None:
        """Textual calls this instead for an exception that can draw itself."""
        log.error("The workbench crashed", exc_info=sys.exception())
        super().panic(*renderables)

    async def on_unmount(self) -> None:
        await self.closers.aclose()

    async def _load(self) -> None:
        await asyncio.to_thread(importlib.import_module, "..session.runtime", __package__)
        self.commands = await asyncio.to_thread(discover)
        from ..models.factory import preload
        from ..session.runtime import Runtime
        from ..store.folder import default_state_folder

        try:
            opened = Runtime.open(self._state_folder or default_state_folder(), self.asker)
            self.runtime = await self.closers.enter_async_context(opened)
            settings = await self.runtime.store.settings.all()
            if settings.get("theme") in self.available_themes:
                self.theme = settings["theme"]
            self.main.pane_wanted = settings.get("pane", True)
            recent = await self.runtime.store.sessions.newest(limit=100)
            self.main.composer.past[:0] = [each.task for each in reversed(recent) if each.kind == "agent"]
            await self.choose()
            if self._opening:
                await self._opening(self)
        except WorkbenchError as error:
            return self.exit(error)
        self.loaded.set()
        self.main.suggest(again=True)
        await asyncio.to_thread(importlib.import_module, ".markdown", __package__)
        await preload(self.options.model if self.options else None)
        return None

    def redraw(self) -> None:
        if self.is_running and self.main.is_attached:
            self.main.redraw()
            if self.screen is not self.main:
                for page in self.screen.query(LivePage):
                    page.update()

    def attempt(self, work: Awaitable[object]) -> None:
        """Does something in the background. Whatever goes wrong is told, and the workbench stays up."""

        async def guarded() -> None:
            await self.loaded.wait()
            try:
                await work
            except WorkbenchError as error:
                self.notify(str(error), severity="error", timeout=10)
            except Exception as error:
                log.exception("A command failed")
                self.notify(one_line(f"Unexpected {type(error).__name__}: {error}", 400), severity="error")

        self.run_worker(guarded())

    def notify(self, message: str, *, markup: bool = False, **keywords: Any) -> None:
        super().notify(printable(message), markup=False, **keywords)

    def get_line_filters(self) -> Sequence[LineFilter]:
        """Textual takes NO_COLOR to mean greys, which would still paint over the terminal's own colours."""
        return [NoColor()] if self.no_color else super().get_line_filters()

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text := printable(text))
        if not self.is_headless:
            self.attempt(asyncio.to_thread(copy_outside, text))

    async def show(self, surface: Screen[T]) -> T:
        return await self.push_screen_wait(surface)

    async def confirm(self, title: str, text: str, *, yes: str = "Yes", no: str = "Cancel") -> bool:
        from .surfaces import Picker

        picked = await self.show(Picker(title, [Row(True, yes), Row(False, no)], intro=text))
        return bool(picked and picked.value)

    async def choose(self, **options: Any) -> None:
        """Stores the options, and uses them from now on even if the environment says otherwise."""
        from ..models.providers import check_choice

        await self.runtime.options(self.given | options)
        for name, value in options.items():
            settings = self.runtime.store.settings
            await (settings.unset(name) if value is None else settings.set(name, value))
        self.given = {name: value for name, value in (self.given | options).items() if value is not None}
        self.options = await self.runtime.options(self.given)
        try:
            check_choice(self.options)
            self.needs_setup = False
        except UsageError:
            self.needs_setup = True
        self.redraw()

    async def run_command(self, name: str, argument: str = "") -> None:
        if (command := self.commands.get(name.lower())) is None:
            self.main.composer.restore(f"/{name} {argument}".strip())
            raise UsageError(f"There is no command /{name}. Type / to list them.")
        if not command.applies(self):
            raise UsageError(f"/{command.name} does not apply just now.")
        await command.run(self, argument)

    def press_command_key(self, key: str) -> bool:
        async def run() -> None:
            if command := next((c for c in self.commands.values() if c.key == key and c.applies(self)), None):
                await command.run(self, "")

        if not self.loaded.is_set() or any(command.key == key for command in self.commands.values()):
            self.attempt(run())
        return key == "tab" or any(command.key == key for command in self.commands.values())

    async def open_session(self, reference: str) -> None:
        from .watcher import Watch

        session = await self.runtime.store.sessions.find(reference)
        self.attendant.attend(session)
        if not self.session or self.session.id != session.id:
            watch = Watch(self.runtime.store, session)
            await watch.load()
            self.watching = watch
            self.asker.withdraw_offers()
            self.main.transcript.reset()
            self.run_worker(self._follow(watch), group="watch", exclusive=True)
        self.redraw()

    def close_session(self) -> None:
        self.workers.cancel_group(self, "watch")
        self.watching = None
        self.asker.withdraw_offers()
        self.redraw()

    async def _follow(self, watch: "Watch") -> None:
        async def changed() -> None:
            await self.main.composer.keys.gap()
            self.redraw()

        try:
            await watch.follow(changed)
        except Exception as error:
            log.exception("Following a session failed")
            self.notify(f"Cannot follow this session. {one_line(str(error), 400)}", severity="error")
            self.close_session()

    def action_interrupt(self) -> None:
        self.exits.interrupt()

    async def action_quit(self) -> None:
        self.run_worker(self.exits.leave())
