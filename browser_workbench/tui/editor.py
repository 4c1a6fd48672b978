"""A surface for editing a text of several lines."""

from collections.abc import Awaitable, Callable, Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static, TextArea

from ..util.errors import WorkbenchError
from .surfaces import Surface
from .theme import MUTED, literal


class Editor(Surface[bool]):
    """Answers True once it has saved."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "save")]
    DEFAULT_CSS = """
    Editor TextArea, Editor TextArea:focus { height: 40vh; padding: 0 1; border: none; background: $surface; }
    Editor .state { margin-top: 1; }
    """

    def __init__(
        self, title: str, text: str, *, intro: str, limit: int, save: Callable[[str], Awaitable[object]]
    ) -> None:
        """A WorkbenchError from `save` is shown, and what was typed stays."""
        super().__init__(title, intro)
        self._before, self._limit, self._save = text, limit, save
        self._area, self._state = TextArea(text, highlight_cursor_line=False), Static(classes="state")
        self._area.cursor_blink = False
        self._is_warned = False

    def body(self) -> ComposeResult:
        yield self._area
        yield self._state

    def keys(self) -> Iterable[tuple[str, str]]:
        return [("Ctrl+S", "save")]

    def on_mount(self) -> None:
        self._area.move_cursor(self._area.document.end)
        self.on_text_area_changed()

    def on_text_area_changed(self) -> None:
        self._is_warned, length = False, len(self._area.text.rstrip())
        style = "$error" if length > self._limit else MUTED
        self._state.update(literal(f"{length:,} of {self._limit:,} characters", style))

    async def action_save(self) -> None:
        try:
            await self._save(self._area.text)
        except WorkbenchError as error:
            self._state.update(literal(str(error), "$error"))
        else:
            self.answer(True)

    def action_close(self) -> None:
        if self._is_warned or self._area.text == self._before:
            self.answer(None)
        else:
            self._is_warned = True
            self._state.update(
                literal("Not saved. Ctrl+S saves, and Esc again drops your changes.", "$warning")
            )
