"""What all surfaces share: a titled card, a row of keys, and Esc."""

from collections.abc import Iterable
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from ...util.text import one_line
from ..theme import hints, literal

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
