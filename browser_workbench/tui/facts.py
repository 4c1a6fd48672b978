"""A choice under labelled facts, which scroll if the terminal is too small for them."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from .ask_card import ARMED_AFTER_S
from .menu import Row
from .surfaces import Picker
from .theme import MUTED, literal

_CARD_LINES = 7
"""The border, the padding, the gaps and the hints."""
_MOST_ROWS = 5


class FactsPicker(Picker):
    def __init__(
        self, title: str, facts: Sequence[tuple[str, str]], rows: Sequence[Row], **more: Any
    ) -> None:
        super().__init__(title, rows, **more)
        self._facts, self._scroller = facts, VerticalScroll(classes="facts", can_focus=False)
        self._shown_at = time.monotonic()

    def body(self) -> ComposeResult:
        with self._scroller:
            yield from self._lines()
        yield self.menu

    async def restate(self, facts: Sequence[tuple[str, str]]) -> None:
        if facts != self._facts:
            self._facts = facts
            async with self._scroller.batch():
                await self._scroller.remove_children()
                await self._scroller.mount_all(self._lines())

    def _lines(self) -> Iterable[Horizontal]:
        for label, text in self._facts:
            yield Horizontal(
                Static(literal(label, MUTED), classes="name"), Static(literal(text), classes="text")
            )

    def _fit(self) -> None:
        height = self.app.size.height
        self.menu.tallest = max(_MOST_ROWS, min(14, height // 4))
        self._scroller.styles.max_height = max(
            3, height - _CARD_LINES - min(self.menu.tallest, len(self.menu.rows) or _MOST_ROWS)
        )
        self.call_after_refresh(self._tell_of_more)

    def _tell_of_more(self) -> None:
        self.query_one("#card").border_subtitle = Content("more: PgDn") if self._scroller.max_scroll_y else ""

    async def action_move(self, by: int) -> None:
        if abs(by) == 10 and self._scroller.max_scroll_y:
            self._scroller.scroll_relative(y=(self._scroller.size.height - 1) * by // 10, animate=False)
        else:
            await super().action_move(by)

    async def action_pick(self, action: str) -> None:
        """An Enter that was already on its way must not confirm what has only just appeared."""
        if self.is_armed:
            await super().action_pick(action)

    @property
    def is_armed(self) -> bool:
        return time.monotonic() - self._shown_at > ARMED_AFTER_S
