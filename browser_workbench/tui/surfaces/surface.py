"""What all surfaces share: a titled card, a row of keys, and Esc."""

from collections.abc import Iterable
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Static

from ...protocol.text import one_line
from ..look import hints, literal

T = TypeVar("T")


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
            yield Static(hints(*self.keys(), ("Esc", "close")), classes="hints")

    def answer(self, value: T | None) -> None:
        """A second key may arrive before the surface has gone."""
        if self.is_active:
            self.dismiss(value)

    def action_close(self) -> None:
        self.answer(None)
