"""The one main screen, and what the composer's keys mean on it."""

import asyncio
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Static

from ..views.workbench import Phase
from .asking import AskCard
from .composer import MENTION, Composer, files_for
from .desktop import open_outside
from .interface import Controller
from .menu import Menu, Row, matching
from .page import LivePage
from .rows import ActivityRow, StatusRow, TitleRow, Welcome
from .theme import key_name, literal
from .transcript import Transcript

_PANE_FROM_COLUMNS, _PANE_SHARE = 110, 0.46


class MainScreen(Screen[None]):
    def __init__(self, bench: Controller) -> None:
        super().__init__()
        self.bench = bench
        self.top, self.welcome, self.transcript = TitleRow(bench), Welcome(bench), Transcript()
        self.activity, self.card, self.status = ActivityRow(bench), AskCard(), StatusRow(bench)
        self.suggestions, self.entry = Menu(id="suggestions"), Horizontal(id="entry")
        self.composer = Composer(self._use_key)
        self.pane, self.pane_wanted = LivePage(bench), True
        self.stage = Horizontal(self.welcome, self.transcript, self.pane, id="stage")
        self.suggestions.display = False
        self._suggested_for = ""

    def compose(self) -> ComposeResult:
        yield from (self.top, self.stage, self.activity, self.card, self.suggestions)
        with self.entry:
            yield Static("❯", id="prompt")
            yield self.composer
        yield self.status

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.redraw()

    def on_screen_suspend(self) -> None:
        self.pane.update()

    def redraw(self) -> None:
        bench, session = self.bench, self.bench.session
        ask = bench.ask_of(session.id) if session else None
        self.welcome.display, self.transcript.display = not session, bool(session)
        self.transcript.show(bench.state.blocks)
        self.pane.display = bool(
            self.pane_wanted and bench.state.page and self.app.size.width >= _PANE_FROM_COLUMNS
        )
        self.pane.styles.width = int(self.app.size.width * _PANE_SHARE)
        self.app.set_class(self.pane.display, "paned")
        self.pane.update()
        self.card.show(ask)
        self.activity.update()
        if ask:
            self.composer.placeholder = ask.placeholder
        elif bench.starts_afresh:
            self.composer.placeholder = "Tell the browser what to do..."
        elif bench.state.status == "running" and not bench.is_steerable:
            self.composer.placeholder = "This runs by itself. Type / for commands..."
        else:
            live = bench.state.status == "running"
            self.composer.placeholder = "Type to steer the agent..." if live else "Ask a follow-up..."
        browser = bench.state.browser or (bench.options and f"{bench.options.browser} browser")
        if (label := literal(f"{browser} · F2" if browser else "")).markup != (
            self.entry.border_subtitle or ""
        ):
            self.entry.border_subtitle = label
        for part in (self.top, self.status, self.welcome):
            part.refresh()

    def on_text_area_changed(self) -> None:
        self.suggest()

    def suggest(self, *, again: bool = False) -> None:
        """Commands after a leading `/`, and files after `@`."""
        text = self.composer.text
        if text == self._suggested_for and not again:
            return
        self._suggested_for, rows = text, []
        if text.startswith("/") and len(text.split(" ")) == 1 and "\n" not in text:
            commands = self.bench.available_commands().items()
            listed = [Row(f"/{name}", f"/{name}", c.summary, key_name(c.key or "")) for name, c in commands]
            rows = matching(listed, text[1:])
            if text[1:] in self.bench.commands:
                rows = [row for row in rows if row.label.startswith(text)]
        elif mention := MENTION.search(text):
            rows = files_for(mention[1] or mention[2] or "")
        self.suggestions.fill(rows)
        self.suggestions.display = bool(rows) and not self.composer.recalling

    def _use_key(self, key: str) -> bool:
        self.suggest()
        typed, bench = self.composer.text, self.bench
        menu = (
            self.suggestions
            if self.suggestions.display
            else self.card.menu
            if self.card.ask and not typed
            else None
        )
        if key in ("up", "down") and menu:
            menu.move(1 if key == "down" else -1)
        elif key in ("enter", "tab") and self.suggestions.display:
            self._take_suggestion(run=key == "enter")
        elif key == "enter":
            self._submit()
        elif key == "escape":
            self._escape()
        elif key in ("pageup", "pagedown"):
            long_ask = self.card.ask and self.card.scroller.max_scroll_y
            view = self.card.scroller if long_ask else self.transcript
            view.scroll_relative(
                y=max(1, view.size.height - 2) * (1 if key == "pagedown" else -1), animate=False
            )
        elif key == "tab" and typed:
            pass
        elif key == "tab" or key.startswith("ctrl+") or (key[0] == "f" and key[1:].isdigit()):
            return bench.press_command_key(key)
        else:
            return False
        return True

    def on_menu_clicked(self) -> None:
        self._take_suggestion(run=True)

    def _take_suggestion(self, *, run: bool) -> None:
        if not (row := self.suggestions.chosen):
            return
        if row.value.startswith("/"):
            self.composer.put(row.value if run else f"{row.value} ")
            if run:
                self._submit()
        else:
            self.composer.put(MENTION.sub(lambda _: row.value, self.composer.text))

    def _submit(self) -> None:
        text = self.composer.take()
        word = text.split(maxsplit=1)[0] if text else ""
        if word.startswith("/") and "/" not in word[1:]:
            self.bench.attempt(self.bench.run_command(word[1:], text[len(word) :].strip()))
        elif self.card.ask:
            self.card.answer(text)
        elif text:
            self.transcript.follow()
            self.bench.attempt(self.bench.send(text))
        elif self.bench.phase is Phase.SETUP:
            self.bench.attempt(self.bench.ensure_model())

    def _escape(self) -> None:
        if self.suggestions.display:
            self.suggestions.display = False
            if self.composer.text.startswith("/"):
                self.composer.put("")
        elif self.bench.state.status == "running" and self.bench.pressed_twice(
            "Press Esc again to stop the task"
        ):
            self.bench.attempt(self.bench.run_command("stop"))
        else:
            self.bench.withdraw_offers()
            self.clear_selection()
            self.transcript.follow()

    def on_transcript_opened(self, event: Transcript.Opened) -> None:
        if isinstance(event.target, Path):
            self.bench.attempt(asyncio.to_thread(open_outside, event.target))
        else:
            self.bench.attempt(self.bench.open_session(event.target.session_id))

    async def on_transcript_reached_top(self) -> None:
        if (watch := self.bench.watching) and watch.has_earlier:
            await watch.load_earlier()
            self.transcript.show(self.bench.state.blocks, above=True)
