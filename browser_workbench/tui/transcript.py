"""The transcript. It lays out the blocks near the view, and keeps each drawing until its block changes."""

from dataclasses import dataclass
from pathlib import Path

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from ..views.blocks import Block, Child, Prose, Result, Steps
from .drawing import BLANK, Line, draw
from .marks import VALUE
from .renderer import Renderer

_AHEAD = 60
"""Lines laid out above the view."""


class Transcript(ScrollView, can_focus=False):
    ALLOW_SELECT = True

    @dataclass
    class Opened(Message):
        target: Child | Path

    @dataclass
    class ValueChosen(Message):
        result: Result
        number: int
        """Its place among the result's sources."""

    class ReachedTop(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.following = True
        self._blocks: list[Block] = []
        self._lines: list[Line] = []
        self._first_seq: int | None = None
        """Where the layout begins, while the user reads further up."""
        self._complete = True
        self._drawn: dict[int, tuple[Block, tuple[int, bool, bool], list[Line]]] = {}
        self._renderer: Renderer | None = None
        self._base = Style()
        self._all_unfolded = False
        self._toggled: set[int] = set()

    def reset(self) -> None:
        self.following, self._toggled, self._first_seq = True, set(), None

    def show(self, blocks: list[Block], *, above: bool = False) -> None:
        """`above` says that the new blocks are older ones."""
        self._blocks = blocks
        self._lay_out(_AHEAD if above else 0)

    def toggle_all(self) -> None:
        self._all_unfolded, self._toggled = not self._all_unfolded, set()
        self._lay_out()

    def follow(self) -> None:
        self.following = True
        self._lay_out()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._start_over())

    def on_resize(self) -> None:
        if self._renderer and self._renderer.width == self.size.width - 1:
            self._lay_out()
        else:
            self._start_over()

    def _start_over(self) -> None:
        self._renderer, self._drawn = None, {}
        self._lay_out()

    def _lay_out(self, more: int = 0) -> None:
        """From the end backwards: enough to fill the view, or as far as was read and `more` lines."""
        if not self.size.width:
            return
        self._renderer = self._renderer or Renderer(
            self.app.get_css_variables(), self.size.width - 1, dark=self.app.current_theme.dark
        )
        before, self._drawn = self._drawn, {}
        pieces: list[list[Line]] = [[BLANK]]
        floor = None if self.following else self._first_seq
        wanted, added = (self.size.height + _AHEAD if floor is None else more), 0
        self._complete = True
        for at in reversed(range(len(self._blocks))):
            block = self._blocks[at]
            is_new = floor is None or 0 < block.seq < floor
            if is_new and added >= wanted:
                self._complete = False
                break
            key = (
                block.version,
                self._all_unfolded != (block.seq in self._toggled),
                at == len(self._blocks) - 1,
            )
            kept = before.get(id(block))
            lines = (
                kept[2]
                if kept and kept[1] == key
                else draw(block, self._renderer, unfolded=key[1], last=key[2])
            )
            self._drawn[id(block)] = (block, key, lines)
            joined = (
                at
                and isinstance(block, Steps | Child)
                and isinstance(self._blocks[at - 1], Prose | Steps | Child)
            )
            pieces.append(lines if joined else [BLANK, *lines])
            added += len(pieces[-1]) if is_new else 0
            self._first_seq = block.seq or self._first_seq
        shown, self._lines = self._lines, [line for piece in reversed(pieces) for line in piece]
        following, y = self.following, self.scroll_y + (added if floor is not None else 0)
        # Assigning it would lay the whole screen out again, for every line that a reply gains.
        self.set_reactive(ScrollView.virtual_size, Size(self._renderer.width, len(self._lines)))
        self.vertical_scrollbar.window_virtual_size = len(self._lines)
        self.scroll_to(y=len(self._lines) if following else y, animate=False, immediate=True, force=True)
        self.following = following
        for at in range(self.scroll_offset.y, self.scroll_offset.y + self.size.height):
            if [strip for strip, _ in shown[at : at + 1]] != [strip for strip, _ in self._lines[at : at + 1]]:
                self.refresh_line(at)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.following = new_value >= self.max_scroll_y
        if new_value < min(old_value, 5) and not self.following:
            if self._complete:
                self.post_message(self.ReachedTop())
            else:
                self.call_later(self._lay_out, _AHEAD)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base = self.rich_style  # too slow to work out for each line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        width, base = self.size.width, self._base
        if y >= len(self._lines):
            return Strip.blank(width, base)
        strip = self._lines[y][0].apply_style(base)
        if (selection := self.text_selection) and (span := selection.get_span(y)):
            start, end = (strip.cell_length if at < 0 else cell_len(strip.text[:at]) for at in span)
            chosen = Strip(
                Segment.apply_style(strip.crop(start, end), post_style=Style(reverse=True)),
            )
            strip = Strip.join([strip.crop(0, start), chosen, strip.crop(end)])
        return strip.crop_extend(0, width, base).apply_offsets(0, y)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selection.extract("\n".join(strip.text.rstrip() for strip, _ in self._lines)), "\n"

    def selection_updated(self, selection: Selection | None) -> None:
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        y = event.y + self.scroll_offset.y
        target = self._lines[y][1] if y < len(self._lines) and not self.text_selection else None
        if isinstance(target, Child | Path):
            self.post_message(self.Opened(target))
        elif isinstance(target, Result):
            if (number := event.style.meta.get(VALUE)) is not None:
                self.post_message(self.ValueChosen(target, number))
        elif target:
            self._toggled ^= {target.seq}
            self._lay_out()
