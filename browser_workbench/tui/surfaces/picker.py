"""A list that filters as you type, with keys that act on a row."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from ...util.errors import WorkbenchError
from ..menu import Menu, Row, matching
from ..theme import key_name
from .surface import Surface

Search = Callable[[str], Awaitable[Sequence[Row]]]
_MOVES = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}
_FILTERED_FROM = 8


@dataclass(frozen=True, slots=True)
class Action:
    key: str
    name: str


@dataclass(frozen=True, slots=True)
class Picked:
    value: Any
    """None if there was no row."""
    action: str = ""
    """The action's name, or empty for Enter."""


class Picker(Surface[Picked]):
    OTHER_LINES = 10
    """What the screen needs besides the rows and the intro."""

    def __init__(
        self,
        title: str,
        rows: Sequence[Row] | Search,
        *,
        intro: str = "",
        empty: str = "",
        actions: Sequence[Action] = (),
        enter: str = "choose",
        typed: bool = False,
        current: Any = None,
        placeholder: str = "",
    ) -> None:
        """`rows` may be a search. `typed` offers the typed text as a row. The cursor starts on `current`."""
        super().__init__(title, intro)
        self._rows, self._actions, self._enter = rows, actions, enter
        self._typed, self._current, self._empty = typed, current, empty or "Nothing here yet."
        self.menu = Menu()
        self.filter = Input(placeholder=placeholder or "Type to filter", select_on_focus=False)
        self.filter.cursor_blink = False
        self._listed: str | None = None
        for key, by in _MOVES.items():
            self._bindings._add_binding(Binding(key, f"move({by})", priority=True))
        for action in actions:
            self._bindings._add_binding(Binding(action.key, f"pick({action.name!r})", priority=True))

    def body(self) -> ComposeResult:
        if callable(self._rows) or self._typed or len(self._rows) >= _FILTERED_FROM:
            yield self.filter
        yield self.menu

    def keys(self) -> Iterable[tuple[str, str]]:
        yield from [("Enter", self._enter)] if self._enter and (self._rows or self._typed) else []
        yield from ((key_name(action.key), action.name) for action in self._actions)

    async def on_mount(self) -> None:
        await self.relist()

    def on_resize(self) -> None:
        self._fit()
        self.menu.fill(self.menu.rows, self.menu.index, shrink=False)

    async def relist(self) -> None:
        query = self._listed = self.filter.value
        self.menu.empty = "Nothing matches." if query else self._empty
        try:
            rows = list(await self._rows(query) if callable(self._rows) else matching(self._rows, query))
        except WorkbenchError as error:
            rows, self.menu.empty = [], str(error)
        if self._typed and query.strip() and all(row.value != query.strip() for row in rows):
            rows.append(Row(query.strip(), f"Use “{query.strip()}”"))
        at = next((at for at, row in enumerate(rows) if not query and row.value == self._current), 0)
        self._fit()
        self.menu.fill(rows, at, shrink=False)
        await self.highlighted(self.menu.chosen)

    async def highlighted(self, row: Row | None) -> None:
        """The cursor has come to this row."""

    def _fit(self) -> None:
        width, height = self.app.size
        intro = sum(len(line) // max(20, min(width, 92) - 12) + 1 for line in self.intro.splitlines())
        self.menu.tallest = max(3, min(20, height - self.OTHER_LINES - intro))

    async def on_input_changed(self) -> None:
        if self._listed != self.filter.value:
            await self.relist()

    async def on_input_submitted(self) -> None:
        await self.action_pick("")

    async def on_menu_clicked(self) -> None:
        await self.action_pick("")

    async def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and not self.filter.is_attached:
            await self.action_pick("")
        elif event.key in ("home", "end") and not self.filter.value:  # with text, they move its cursor
            await self.action_move((len(self.menu.rows) + 1) * (1 if event.key == "end" else -1))

    async def action_move(self, by: int) -> None:
        self.menu.move(by)
        await self.highlighted(self.menu.chosen)

    async def action_pick(self, action: str) -> None:
        await self.on_input_changed()
        if (row := self.menu.chosen) or action:
            self.answer(Picked(row.value if row else None, action))
