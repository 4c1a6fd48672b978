"""Where a request or an offer waits: above the composer. It never takes a key that was meant for that."""

import time

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ..util.text import one_line
from .interface import Ask
from .menu import Menu
from .theme import literal

ARMED_AFTER_S = 0.4


class AskCard(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.ask: Ask | None = None
        self.menu, self.scroller, self._text = Menu(), VerticalScroll(can_focus=False), Static()
        self.display = False
        self._shown_at = 0.0

    def compose(self) -> ComposeResult:
        with self.scroller:
            yield self._text
        yield self.menu

    def show(self, ask: Ask | None) -> None:
        if ask is self.ask:
            return
        self.ask, self.display = ask, ask is not None
        if ask:
            self.border_title = literal(one_line(ask.title))
            self._text.update(literal(ask.text))
            self.set_class(ask.offer, "offer")
            self.scroller.display = bool(ask.text)
            self._shown_at = time.monotonic()
            self.menu.fill(ask.choices)
            self.menu.display = bool(ask.choices)
            self.scroller.scroll_home(animate=False)
            self.call_after_refresh(self.on_resize)

    def on_resize(self) -> None:
        self.border_subtitle = Content("more: PgDn") if self.scroller.max_scroll_y else ""

    @property
    def armed(self) -> bool:
        """An Enter that was already on its way must not approve what has only just appeared."""
        return time.monotonic() - self._shown_at > ARMED_AFTER_S

    def answer(self, typed: str = "") -> None:
        if self.ask and not self.ask.reply.done() and (reply := typed or (self.armed and self.menu.chosen)):
            self.ask.reply.set_result(reply)
            self.show(None)

    def on_menu_clicked(self, event: Menu.Clicked) -> None:
        event.stop()
        self.answer()
