"""The workbench. It paints first, and opens its client behind that."""

import asyncio
import importlib
import logging
import pkgutil
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.binding import Binding, BindingType
from textual.timer import Timer

from ..protocol.events.session import AGENT_KINDS
from ..protocol.options import RunOptions
from ..protocol.sessions import OwnedTab, SessionRecord
from ..protocol.tasks import Caller, TaskSpec
from ..service.caller import current_caller
from ..util.background import logged
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line
from ..views.workbench import Phase, SessionState
from .activity import ActivityFeed
from .asking import WorkbenchAsker
from .base_app import BaseApp
from .followed import FollowedTasks
from .interface import Ask, CommandLabel, LogChanged
from .leaving import settle_live_tasks
from .main import MainScreen
from .page import LivePage
from .restart import Outdated, Restart, is_outdated
from .sending import Sender
from .watcher import Watch

if TYPE_CHECKING:
    from ..service.client import Client

log = logging.getLogger(__name__)
Opening = Callable[["Workbench"], Awaitable[object]]
_NO_SESSION = SessionState()
_TWICE_S = 3.0
_SEVERITIES = {"Done": "information", "Failed": "error"}


@dataclass(frozen=True, slots=True)
class Command:
    """An entry of the one table that feeds the palette, the help and the keys."""

    name: str
    summary: str
    run: Callable[["Workbench", str], Awaitable[object]]
    """Is given what was typed after the name. A WorkbenchError from it is shown to the user."""
    key: str | None = None
    applies: Callable[["Workbench"], object] = lambda _: True
    """The palette lists only what applies."""
    rank: int = 50
    """Lower comes first."""
    prompt: "Prompt | None" = None
    intercept: Callable[["Workbench", str], Awaitable[bool]] | None = None
    """Sees a task or a follow-up before it is sent. True if it has dealt with it."""
    on_start: Callable[["Workbench"], Awaitable[object]] | None = None
    """Runs once the workbench has loaded."""


@dataclass(frozen=True, slots=True)
class Prompt:
    """What a command offers unasked. It is cancelled when another session is put on show."""

    when: Callable[["Workbench"], object]
    """It runs each time that this comes to hold."""
    run: Callable[["Workbench", SessionRecord], Awaitable[object]]


def discover_commands() -> dict[str, Command]:
    package = importlib.import_module(".commands", __package__)
    names = (f"{package.__name__}.{each.name}" for each in pkgutil.iter_modules(package.__path__))
    found = [command for name in names for command in importlib.import_module(name).COMMANDS]
    return {command.name: command for command in sorted(found, key=lambda each: (each.rank, each.name))}


class Workbench(BaseApp):
    """Exits with the error that kept it from starting, if one did."""

    TITLE = "Browser Workbench"
    CSS_PATH = "workbench.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "interrupt", priority=True)]

    client: "Client"
    main: MainScreen

    def __init__(
        self,
        state: Path | None = None,
        given: Mapping[str, Any] = {},
        opening: Opening | None = None,
        typed: str = "",
        uses_service: bool = False,
    ) -> None:
        """`opening` is what to do first. Without `state`, the usual state folder is used.

        If it `uses_service`, its tasks outlive it. Otherwise they run in this process.
        """
        super().__init__()
        self.given, self.uses_service = dict(given), uses_service
        self.options: RunOptions | None = None
        self.needs_setup = False
        self.commands: dict[str, Command] = {}
        self.watching: Watch | None = None
        self.asker: WorkbenchAsker = WorkbenchAsker(self)
        self.followed, self.activity = FollowedTasks(self, self._show_picture), ActivityFeed()
        self.live = self.followed.live
        self.left_running: list[SessionRecord] = []
        """The tasks that were live when it closed."""
        self.restart: Restart | None = None
        """Set if it has exited only to start afresh."""
        self.paused: set[str] = set()
        self.warning = ""
        self.next_tab: OwnedTab | None = None
        """Where the next task is to start."""
        self.sender = Sender(self)
        self._warning_timer: Timer | None = None
        self._is_asking_to_quit = False
        self.closers = AsyncExitStack()
        self._state_folder, self._opening, self._typed = state, opening, typed

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen(self)
        return self.main

    @property
    def session(self) -> SessionRecord | None:
        return self.watching.session if self.watching else None

    @property
    def session_id(self) -> str | None:
        return self.session.id if self.session else None

    @property
    def state(self) -> SessionState:
        return self.watching.state if self.watching else _NO_SESSION

    @property
    def phase(self) -> Phase:
        if self.session is None:
            return Phase.SETUP if self.needs_setup else Phase.READY
        ask = self.ask_of(self.session.id)
        return Phase.WAITING if ask and not ask.offer else self.state.phase

    @property
    def starts_afresh(self) -> bool:
        """Whether what is typed becomes a new task. No agent can follow up a demo, a recording or a batch."""
        return self.session is None or (
            self.session.kind in ("demo", "recording", "batch", "worker", "schedule")
            and self.state.status != "running"
        )

    @property
    def is_steerable(self) -> bool:
        return bool(self.state.model or (self.session and self.session.kind in AGENT_KINDS))

    @property
    def is_typing(self) -> bool:
        return self.main.composer.keys.typing

    def caller(self, **options: Any) -> Caller:
        """The user of this workbench, with these options over their own."""
        return current_caller(self.given | options, can_ask=True)

    def ask_of(self, session_id: str) -> Ask | None:
        waiting = [
            ask for ask in reversed(self.asker.open) if not ask.reply.done() and session_id in ask.lineage
        ]
        return min(waiting, key=lambda ask: ask.offer, default=None)

    def withdraw_offers(self) -> None:
        for ask in self.asker.open:
            if ask.offer and not ask.reply.done():
                ask.reply.set_result(None)

    def available_commands(self) -> dict[str, CommandLabel]:
        return {c.name: CommandLabel(c.summary, c.key) for c in self.commands.values() if c.applies(self)}

    def on_ready(self) -> None:
        if self._typed:
            self.main.composer.put(self._typed + self.main.composer.text)
        self.run_worker(self._load())

    async def on_unmount(self) -> None:
        if self.loaded.is_set():
            with logged("Noting what was seen", WorkbenchError):
                ended = self.session.id if self.session and self.state.ending else None
                await self.activity.forget_shown(self.client.history, ended)
                self.left_running = await self.followed.running() if self.uses_service else []
        await self.closers.aclose()

    async def _load(self) -> None:
        self.commands = await asyncio.to_thread(discover_commands)
        from ..service.client import open_client
        from ..service.routing import ServiceUse

        use = ServiceUse.ALWAYS if self.uses_service else ServiceUse.NEVER
        try:
            self.client = await self.closers.enter_async_context(
                open_client(
                    self._state_folder, use, preload=True, on_service_end=self.followed.note_service_end
                )
            )
            settings = await self.client.settings.all()
            if settings.get("theme") in self.available_themes:
                self.theme = settings["theme"]
            self.main.pane_wanted = settings.get("pane", True)
            recent = await self.client.history.search(limit=100)
            self.main.composer.stored = [each.task for each in reversed(recent) if each.kind == "agent"]
            await self.activity.read(self.client.history)
            await self.choose()
            if self._opening:
                await self._opening(self)
        except WorkbenchError as error:
            return self.exit(error)
        self.loaded.set()
        self.attempt(self.asker.follow_requests())
        self.attempt(self._follow_activity())
        for command in self.commands.values():
            if command.on_start:
                self.attempt(command.on_start(self))
        self.main.suggest(again=True)
        await asyncio.to_thread(importlib.import_module, ".markdown", __package__)
        with suppress(WorkbenchError):  # the service may have been stopped meanwhile
            await self.client.tasks.preload(self.options.model if self.options else None)
        return None

    async def _follow_activity(self) -> None:
        drawn = self.activity.entries

        async def changed() -> None:
            nonlocal drawn
            await self.sender.forget_passwords()
            if drawn != (drawn := self.activity.entries):
                await self.main.composer.keys.gap()
                self.redraw()
            if self.screen is not self.main:
                self.screen.post_message(LogChanged())

        await self.activity.follow(self.client.history, lambda: self.session_id, changed)

    def redraw(self) -> None:
        if self.is_running and self.main.is_attached:
            self.main.redraw()
            if self.screen is not self.main:
                for page in self.screen.query(LivePage):
                    page.update()

    def announce(self, session: SessionRecord, what: str, *, is_on_show: bool = False) -> None:
        """A notice if the task is out of sight, and the bell if the terminal is."""
        is_on_show = is_on_show or bool(self.session and self.session.id == session.id)
        if not is_on_show or (what == "Needs you" and self.screen is not self.main):
            way = (
                "Esc goes back to it."
                if is_on_show
                else "F8 opens the inbox."
                if what == "Needs you"
                else "F7 lists your tasks."
            )
            severity = _SEVERITIES.get(what, "warning")
            self.notify(f"{one_line(session.task, 80)}\n{way}", title=what, severity=severity, timeout=10)
        if not self.app_focus:
            self.bell()
        self.redraw()

    async def choose(self, **options: Any) -> None:
        """Stores the options, and uses them from now on even if the environment says otherwise."""
        settings = self.client.settings
        await settings.options(self.caller(**options))
        for name, value in options.items():
            await (settings.unset(name) if value is None else settings.set(name, value))
        self.given = {name: value for name, value in (self.given | options).items() if value is not None}
        self.options = await settings.options(self.caller())
        self.needs_setup = not await settings.has_model(self.caller())
        self.redraw()

    async def run_command(self, name: str, argument: str = "") -> None:
        if (command := self.commands.get(name.lower())) is None:
            self.main.composer.restore(f"/{name} {argument}".strip())
            raise UsageError(f"There is no command /{name}. Type / to list them.")
        if not command.applies(self):
            raise UsageError(f"/{command.name} does not apply just now.")
        try:
            await command.run(self, argument)
        except Outdated:
            self.restart_for(f"/{name} {argument}".strip())

    def press_command_key(self, key: str) -> bool:
        async def run() -> None:
            if command := next((c for c in self.commands.values() if c.key == key and c.applies(self)), None):
                await self.run_command(command.name)

        if not self.loaded.is_set() or any(command.key == key for command in self.commands.values()):
            self.attempt(run())
        return key == "tab" or any(command.key == key for command in self.commands.values())

    async def send(self, text: str) -> None:
        """What was entered in the composer."""
        intercepts = [partial(each.intercept, self) for each in self.commands.values() if each.intercept]
        await self.sender.send(text, intercepts)

    async def submit(self, spec: TaskSpec) -> str:
        """Starts a task and shows it. Returns its session's id."""
        self.require_current_build()
        await self.open_session(session_id := await self.client.tasks.submit(spec))
        return session_id

    def require_current_build(self) -> None:
        if self.uses_service and is_outdated():
            raise Outdated

    def restart_for(self, line: str) -> None:
        """The new workbench acts on the `line`, as if it had been entered there."""
        self.restart = Restart(self.given, self.session_id, line, self.main.composer.take())
        self.exit()

    async def open_entry(self, session: SessionRecord) -> None:
        """One that was chosen from a list. A schedule has runs, and no transcript of its own."""
        if session.kind == "schedule":
            await self.client.history.mark_seen([session.id])
            await self.run_command("schedule", f"runs {session.id}")
        else:
            await self.open_session(session.id)
            if session.kind == "recording" and session.status == "done":
                await self.run_command("routine", "save")

    async def open_session(self, reference: str) -> None:
        session = await self.client.history.find(reference)
        await self.followed.pick_up(session.id)
        if not self.session or self.session.id != session.id:
            watch = Watch(self.client, session)
            await watch.load()
            self.watching = watch
            self.withdraw_offers()
            self.main.transcript.reset()
            self.run_worker(self._follow(watch), group="watch", exclusive=True)
            await self.activity.read(self.client.history, session.id)
        self.redraw()

    def close_session(self) -> None:
        self.workers.cancel_group(self, "watch")
        self.watching = None
        self.withdraw_offers()
        self.redraw()

    async def _follow(self, watch: Watch) -> None:
        started_ms, prompted = watch.state.started_ms, set[str]()

        async def changed() -> None:
            nonlocal started_ms, prompted
            if started_ms != (started_ms := watch.state.started_ms):  # perhaps from another terminal
                self.attempt(self.followed.pick_up(watch.session.id))
            due = {c.name: c.prompt for c in self.commands.values() if c.prompt and c.prompt.when(self)}
            for name in due.keys() - prompted:
                self.attempt(due[name].run(self, watch.session), group="watch")
            prompted = set(due)
            await self.main.composer.keys.gap()
            self.redraw()

        try:
            await watch.follow(changed)
        except Exception as error:
            log.exception("Following a session failed")
            self.notify(f"Cannot follow this session. {one_line(str(error), 400)}", severity="error")
            self.close_session()

    def _show_picture(self, session_id: str, data: bytes) -> None:
        for page in self.screen.query(LivePage):
            page.offer(session_id, data)

    def pressed_twice(self, warning: str) -> bool:
        again = self.warning == warning
        if self._warning_timer:
            self._warning_timer.stop()
        self._warn("" if again else warning)
        self._warning_timer = self.set_timer(_TWICE_S, lambda: self._warn(""))
        return again

    def _warn(self, warning: str) -> None:
        self.warning = warning
        self.main.status.refresh()

    def action_interrupt(self) -> None:
        composer = self.main.composer
        if selected := self.screen.get_selected_text() or composer.selected_text:
            self.copy_to_clipboard(selected)
            self.screen.clear_selection()
            composer.move_cursor(composer.cursor_location)
            self.notify("Copied.", timeout=2)
        elif self.screen is not self.main:
            self.call_next(self.screen.run_action, "close")  # an editor first warns of what is not saved
        elif composer.text:
            composer.take()
        elif self.state.status == "running":
            self.attempt(self.run_command("stop"))
        elif self.pressed_twice("Press Ctrl+C again to quit"):
            self.run_worker(self.leave())

    async def action_quit(self) -> None:
        self.run_worker(self.leave())

    async def leave(self) -> None:
        """Asks first if tasks are live. Told to leave again meanwhile, it does."""
        live = await self.followed.running() if self.live else []
        if live and not self._is_asking_to_quit:
            self._is_asking_to_quit = True
            try:
                if not await settle_live_tasks(self, live, can_leave=self.uses_service):
                    return
            finally:
                self._is_asking_to_quit = False
        self.exit()
