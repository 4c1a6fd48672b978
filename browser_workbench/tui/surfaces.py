"""Temporary surfaces over the main screen. `await app.show(surface)` gives the answer, or None after Esc."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar, get_args

from textual import events
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, Static

from ..util.errors import WorkbenchError
from ..util.text import one_line
from .menu import Menu, Row, matching
from .theme import MUTED, hints, key_name, literal

T = TypeVar("T")


class _Hints(Widget):
    """Wraps between keys, never between a key and what it does."""

    def __init__(self, pairs: list[tuple[str, str]]) -> None:
        super().__init__(classes="hints")
        self._pairs = pairs

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render(self) -> Content:
        return Content("\n").join(hints(*line) for line in self._lines(self.size.width))

    def _lines(self, width: int) -> list[list[tuple[str, str]]]:
        lines: list[list[tuple[str, str]]] = []
        for pair in self._pairs:
            if lines and hints(*lines[-1], pair).cell_length <= width:
                lines[-1].append(pair)
            else:
                lines.append([pair])
        return lines


class Surface(ModalScreen[T | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "close")]

    def __init__(self, title: str, intro: str = "", *, whole: bool = False) -> None:
        super().__init__(classes="whole" if whole else None)
        self.heading, self.intro = title, intro

    def body(self) -> ComposeResult:
        return ()

    def keys(self) -> Iterable[tuple[str, str]]:
        return ()

    def compose(self) -> ComposeResult:
        with Vertical(id="card") as card:
            card.border_title = literal(one_line(self.heading))
            if self.intro:
                yield Static(literal(self.intro), classes="intro")
            yield from self.body()
            yield _Hints([*self.keys(), ("Esc", "close")])

    def answer(self, value: T | None) -> None:
        """A second key may arrive before the surface has gone."""
        if self.is_active:
            self.dismiss(value)

    def action_close(self) -> None:
        self.answer(None)


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    label: str
    value: str = ""
    placeholder: str = ""
    masked: bool = False
    required: bool = True


class Form(Surface[dict[str, str]]):
    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        *,
        intro: str = "",
        check: Callable[[dict[str, str]], Awaitable[object]] | None = None,
        compact: bool = False,
    ) -> None:
        """A WorkbenchError from `check` is shown in the form, which keeps what was typed.

        If it is `compact`, each label stands beside its field.
        """
        super().__init__(title, intro)
        self._check, self._is_compact = check, compact
        self._inputs = {
            field: Input(field.value, field.placeholder, password=field.masked) for field in fields
        }
        self._problem = Static(classes="problem")
        self._problem.display = False

    def body(self) -> ComposeResult:
        for at, (field, entry) in enumerate(self._inputs.items()):
            entry.cursor_blink = False
            if self._is_compact:
                yield Horizontal(
                    Static(literal(field.label), classes="label"), entry, classes="later" if at else ""
                )
            else:
                yield Static(literal(field.label), classes="label later" if at else "label")
                yield entry
        yield self._problem

    def keys(self) -> Iterable[tuple[str, str]]:
        return [("Enter", "go on"), *([("Tab", "next field")] if len(self._inputs) > 1 else [])]

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.input is not list(self._inputs.values())[-1]:
            self.focus_next()
        else:
            self.run_worker(self._submit(), exclusive=True)

    async def _submit(self) -> None:
        # A space at the end of a password may be meant.
        values = {
            f.name: entry.value if f.masked else entry.value.strip() for f, entry in self._inputs.items()
        }
        for field, entry in self._inputs.items():
            if field.required and not values[field.name]:
                entry.focus()
                return self._say(f"Fill in “{field.label}”.")
        if self._check:
            self._say("Checking…", MUTED)
            try:
                await self._check(values)
            except WorkbenchError as error:
                return self._say(str(error))
        return self.answer(values)

    def _say(self, text: str, style: str = "") -> None:
        self._problem.update(literal(text, style))
        self._problem.display = True


class Panel(Surface[None]):
    def __init__(self, title: str, text: str | Content) -> None:
        super().__init__(title)
        self._text = literal(text) if isinstance(text, str) else text

    def body(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(self._text)

    def keys(self) -> Iterable[tuple[str, str]]:
        return [("↑↓", "scroll")] if self._text.plain.count("\n") > 12 else []


Search = Callable[[str], Awaitable[Sequence[Row]]]
_MOVES = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}
_FILTERED_FROM = 8
ActionKey = Literal["ctrl+d", "ctrl+f", "ctrl+k", "ctrl+n", "ctrl+o", "ctrl+r", "f4"]


@dataclass(frozen=True, slots=True)
class Action:
    key: ActionKey
    name: str


@dataclass(frozen=True, slots=True)
class Picked:
    value: Any
    """None if there was no row."""
    action: str = ""
    """The action's name, or empty for Enter."""


class Picker(Surface[Picked]):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"move({by})", priority=True) for key, by in _MOVES.items()),
        *(Binding(key, f"press({key!r})", priority=True) for key in get_args(ActionKey)),
    ]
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

    async def action_press(self, key: str) -> None:
        if not (action := next((each for each in self._actions if each.key == key), None)):
            raise SkipAction  # the filter's own use of the key
        await self.action_pick(action.name)

    async def action_pick(self, action: str) -> None:
        await self.on_input_changed()
        if (row := self.menu.chosen) or action:
            self.answer(Picked(row.value if row else None, action))


class LivePicker(Picker):
    """Its rows follow the log. The cursor stays on the row of the same `identity`, so Enter takes what was meant."""

    def __init__(self, title: str, rows: Search, *, identity: Callable[[Any], object], **more: Any) -> None:
        super().__init__(title, rows, **more)
        self._search, self._identity = rows, identity

    async def on_log_changed(self) -> None:
        query = self.filter.value
        with suppress(WorkbenchError):  # the rows stay as they were
            rows = await self._search(query)
            if query == self.filter.value and rows != self.menu.rows:
                was = self.menu.chosen and self._identity(self.menu.chosen.value)
                at = next((at for at, row in enumerate(rows) if self._identity(row.value) == was), 0)
                self.menu.replace(rows, at)
                await self.highlighted(self.menu.chosen)


class Waiting(Surface[bool | WorkbenchError]):
    """Answers True once the work is done, or with the error that ended it."""

    def __init__(self, title: str, text: str, work: Callable[[], Awaitable[object]]) -> None:
        super().__init__(title)
        self._text, self._work = Static(literal(text)), work

    def body(self) -> ComposeResult:
        yield self._text

    def say(self, text: str) -> None:
        self._text.update(literal(text))

    def on_mount(self) -> None:
        self.run_worker(self._wait())

    async def _wait(self) -> None:
        try:
            await self._work()
        except WorkbenchError as error:
            self.answer(error)
        except Exception as error:
            self.answer(WorkbenchError(one_line(f"Unexpected {type(error).__name__}: {error}", 400)))
        else:
            self.answer(True)
