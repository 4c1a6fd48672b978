"""Text to read, scroll and select."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ..theme import literal
from .surface import Surface


class Panel(Surface[None]):
    def __init__(self, title: str, text: str | Content) -> None:
        super().__init__(title)
        self._text = literal(text) if isinstance(text, str) else text

    def body(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(self._text)

    def keys(self) -> Iterable[tuple[str, str]]:
        return [("↑↓", "scroll")] if self._text.plain.count("\n") > 12 else []
