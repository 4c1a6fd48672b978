"""A list to choose from. It never takes the focus, and draws only the rows in view."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from ..util.text import one_line
from .theme import MUTED, spread, toned


@dataclass(frozen=True, slots=True)
class Row:
    value: Any
    label: str
    detail: str = ""
    note: str = ""
    """Stands at the far right."""
    mark: str = ""
    tone: str = ""
    """Of the mark: primary, success, warning, error or muted."""
    quiet: bool = False
    """Its label is drawn faintly."""
    indent: int = 0


def matching(rows: Sequence[Row], query: str) -> list[Row]:
    """The rows that hold every word, with the closest labels first."""
    wanted = query.casefold().strip()
    found = [row for row in rows if all(w in f"{row.label} {row.detail}".casefold() for w in wanted.split())]

    def distance(row: Row) -> tuple[bool, ...]:
        label = row.label.casefold().lstrip("/")
        return label != wanted, not label.startswith(wanted), wanted not in label

    return sorted(found, key=distance) if wanted else found


class Menu(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Clicked(Message):
        menu: "Menu"

    def __init__(self, *, tallest: int = 8, empty: str = "", margin: int = 0, id: str | None = None) -> None:
        """`margin` rows stay in view on either side of the cursor."""
        super().__init__(id=id)
        self._margin = margin
        self.rows: Sequence[Row] = ()
        self.index = self._top = 0
        self.tallest, self.empty = tallest, empty
        self.styles.height = 1

    @property
    def chosen(self) -> Row | None:
        return self.rows[self.index] if self.rows else None

    def fill(self, rows: Sequence[Row], index: int = 0, *, shrink: bool = True) -> None:
        self.rows, self.index, self._top = rows, max(0, min(index, len(rows) - 1)), 0
        least = 1 if shrink or not self.styles.height else int(self.styles.height.value)
        self.styles.height = min(self.tallest, max(least, len(rows)))
        self.refresh()

    def replace(self, rows: Sequence[Row], index: int, *, shrink: bool = False) -> None:
        """As `fill`, but the view stays where it is."""
        top = self._top
        self.fill(rows, index, shrink=shrink)
        self._top = top

    def move(self, by: int) -> None:
        if self.rows:
            wrapped = (self.index + by) % len(self.rows)
            self.index = wrapped if abs(by) == 1 else max(0, min(self.index + by, len(self.rows) - 1))
            self.refresh()

    def render(self) -> Content:
        if not self.rows:
            return Content.styled(f"   {self.empty}", MUTED)
        width, height = self.size
        last = min(self.index + self._margin, len(self.rows) - 1)
        self._top = max(0, min(self._top, self.index - self._margin), last - height + 1)
        column = min(
            max((cell_len(r.label[:80]) for r in self.rows[:500] if r.detail), default=0), width // 2
        )
        marked = any(row.mark for row in self.rows[:500])
        lines = []
        for at in range(self._top, min(self._top + height, len(self.rows))):
            row, here = self.rows[at], at == self.index
            label = Content.styled(
                " " * row.indent + one_line(row.label), "bold" if here else MUTED * row.quiet
            )
            left = Content.assemble(
                (" ❯ " if here else "   ", "bold $primary"),
                (f"{row.mark:1} " if marked else "", toned(row.tone)),
                label.pad_right(max(0, column - label.cell_length)),
                (f"  {one_line(row.detail)}" if row.detail else "", MUTED),
            )
            more = (
                "↓"
                if at == self._top + height - 1 < len(self.rows) - 1
                else "↑"
                if at == self._top > 0
                else " "
            )
            line = spread(left, Content.styled(f"{one_line(row.note, 40)} {more}", MUTED), width)
            lines.append(line.stylize_before("on $foreground 12%") if here else line)
        return Content("\n").join(lines)

    def on_click(self, event: events.Click) -> None:
        if self._top + event.y < len(self.rows):
            self.index = self._top + event.y
            self.post_message(self.Clicked(self))

    def on_mouse_scroll_down(self) -> None:
        self.move(2)

    def on_mouse_scroll_up(self) -> None:
        self.move(-2)
