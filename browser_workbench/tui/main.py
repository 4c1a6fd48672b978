"""The one main screen, and what the composer's keys mean on it."""

import asyncio
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Static

from ..views.workbench import Phase
from .ask_card import AskCard
from .composer import MENTION, Composer, files_for
from .desktop import open_outside
from .interface import Controller
from .menu import Menu, Row, matching
from .overview import Overview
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
        self.overview = Overview()
        self.stage = Horizontal(self.welcome, self.overview, self.transcript, self.pane, id="stage")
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
        self.overview.show([] if session else bench.activity.entries, needs_setup=bench.phase is Phase.SETUP)
        if self.overview.display and self.is_active:
            bench.activity.note_shown()
        self.welcome.display, self.transcript.display = not (session or self.overview.display), bool(session)
        self.transcript.show(bench.state.blocks)
        self.pane.display = bool(
            self.pane_wanted and bench.state.page and self.app.size.width >= _PANE_FROM_COLUMNS
        )
        self.pane.styles.width = int(self.app.size.width * _PANE_SHARE)
        self.app.set_class(self.pane.display, "paned")
        self.pane.update()
        self.card.show(ask)
        self.activity.update()
        if ask and ask.placeholder:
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
        menu = self._menu_for(key)
        if key in ("up", "down") and menu:
            (self.overview if menu is self.overview.menu else menu).move(1 if key == "down" else -1)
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

    def _menu_for(self, key: str) -> Menu | None:
        """The one that the arrows move in. From the overview's first row, ↑ still recalls what was typed before."""
        if self.suggestions.display:
            return self.suggestions
        if self.composer.text:
            return None
        if self.card.ask:
            return self.card.menu
        return (
            self.overview.menu
            if self.overview.display and (key == "down" or self.overview.menu.index)
            else None
        )

    def on_menu_clicked(self, event: Menu.Clicked) -> None:
        if event.menu is self.suggestions:
            self._take_suggestion(run=True)
        else:
            self._open_chosen()

    def _open_chosen(self) -> None:
        if self.overview.display and (row := self.overview.menu.chosen) and row.value:
            self.bench.attempt(self.bench.open_entry(row.value.session))
        elif self.bench.phase is Phase.SETUP:
            self.bench.attempt(self.bench.run_command("setup"))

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
        self.enter(self.composer.take())

    def enter(self, text: str) -> None:
        word = text.split(maxsplit=1)[0] if text else ""
        if word.startswith("/") and "/" not in word[1:]:
            self.bench.attempt(self.bench.run_command(word[1:], text[len(word) :].strip()))
        elif self.card.ask:
            if text and not self.card.ask.takes_text:
                del self.composer.past[-1:]
            self.card.answer(text)
        elif text:
            self.transcript.follow()
            self.bench.attempt(self.bench.send(text))
        else:
            self._open_chosen()

    def _escape(self) -> None:
        if self.suggestions.display:
            self.suggestions.display = False
            if self.composer.text.startswith("/"):
                self.composer.put("")
        elif self.bench.state.status == "running" and self.bench.pressed_twice(
            "Press Esc again to stop the task"
        ):
            self.bench.attempt(self.bench.run_command("stop"))
        elif self.overview.display:
            self.bench.attempt(self.bench.activity.forget_shown(self.bench.client.history))
        else:
            self.bench.withdraw_offers()
            self.clear_selection()
            self.transcript.follow()

    def on_transcript_opened(self, event: Transcript.Opened) -> None:
        if isinstance(event.target, Path):
            self.bench.attempt(asyncio.to_thread(open_outside, event.target))
        else:
            self.bench.attempt(self.bench.open_session(event.target.session_id))

    def on_transcript_value_chosen(self, event: Transcript.ValueChosen) -> None:
        self.bench.attempt(self.bench.run_command("sources", f"{event.number + 1} {event.result.seq}"))

    async def on_transcript_reached_top(self) -> None:
        if (watch := self.bench.watching) and watch.has_earlier:
            await watch.load_earlier()
            self.transcript.show(self.bench.state.blocks, above=True)
