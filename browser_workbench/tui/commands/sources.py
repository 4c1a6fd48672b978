"""`/sources`: the values in a result, each with the step and the picture where it was seen."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ...protocol.events.browser import BrowserState
from ...protocol.sources import Source
from ...util.background import in_background
from ...util.errors import UsageError
from ...util.text import one_line
from ...views.blocks import Result
from ...views.sources.wording import verdict
from ..app import Command, Workbench
from ..menu import Menu, Row
from ..page import PageView
from ..surfaces import Surface
from ..theme import MUTED, literal
from .inspection import show_replay

_MOVES = {
    "up": -1,
    "down": 1,
    "left": -1,
    "right": 1,
    "pageup": -10,
    "pagedown": 10,
    "home": -(10**9),
    "end": 10**9,
}


class Sources(Surface[int]):
    """Answers with the value whose whole step is to be shown."""

    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"move({by})", priority=True) for key, by in _MOVES.items()),
        Binding("tab", "next_unsourced", priority=True),
        Binding("enter", "open", priority=True),
    ]

    def __init__(self, session_id: str, sources: Sequence[Source], at: int) -> None:
        super().__init__("Sources", whole=True)
        self._session_id, self._sources, self._first = session_id, sources, at
        self._menu, self._page, self._text = Menu(margin=1), PageView(), Static()

    def body(self) -> ComposeResult:
        yield self._menu
        yield Horizontal(self._page, VerticalScroll(self._text))

    def keys(self) -> Iterable[tuple[str, str]]:
        yield from [("↑↓", "value"), ("Enter", "the whole step")]
        if not all(source.origin for source in self._sources):
            yield "Tab", "next without a source"

    def on_mount(self) -> None:
        self._menu.tallest = max(3, self.app.size.height // 4)
        self._menu.fill([*map(_row, self._sources)], self._first)
        self._show()

    def on_menu_clicked(self) -> None:
        self._show()

    def on_mouse_scroll_down(self) -> None:
        self._show()  # the menu has moved

    def on_mouse_scroll_up(self) -> None:
        self._show()

    def action_move(self, by: int) -> None:
        self._menu.move(by)
        self._show()

    def action_next_unsourced(self) -> None:
        lacking = [at for at, source in enumerate(self._sources) if not source.origin]
        if lacking:
            self._menu.index = next((at for at in lacking if at > self._menu.index), lacking[0])
            self.action_move(0)

    def action_open(self) -> None:
        if self._sources[self._menu.index].call_id:
            self.answer(self._menu.index)
        else:
            self.notify("No step is behind this value.", timeout=3)

    def _show(self) -> None:
        source = self._sources[self._menu.index]
        by_helper = " (by a helper)" if source.session_id not in (None, self._session_id) else ""
        parts = [
            Content("\n").join(
                [
                    literal(one_line(source.value, 400), "bold"),
                    literal(verdict(source), "" if source.origin else "$warning"),
                ]
            )
        ]
        for heading, text in (("Step", source.step and source.step + by_helper), ("Excerpt", source.excerpt)):
            if text:
                parts.append(
                    Content.assemble((f"{heading}\n", "bold $primary"), literal(one_line(text, 600)))
                )
        self._text.update(Content("\n\n").join(parts))
        self._page.display = bool(source.url or source.picture)
        self._page.label(BrowserState(url=source.url, title=source.title))
        is_other = source.picture and source.picture_seq != source.seq
        self._page.say(Content.styled("Picture from another step on this page" if is_other else "", MUTED))
        self.run_worker(
            in_background("Showing a source", self._paint(source)), exclusive=True, exit_on_error=False
        )

    async def _paint(self, source: Source) -> None:
        data = None
        with suppress(OSError):  # it may have been pruned
            data = await asyncio.to_thread(Path(source.picture).read_bytes) if source.picture else None
        if source is self._sources[self._menu.index]:
            self._page.show(data)


def _row(source: Source) -> Row:
    mark, tone = ("✓", "success") if source.origin else ("?", "warning")
    return Row(source, one_line(source.value, 36), verdict(source), mark=mark, tone=tone)


def _results(app: Workbench) -> list[Result]:
    return [block for block in app.state.blocks if isinstance(block, Result) and block.sources]


async def sources(app: Workbench, argument: str) -> None:
    """The argument may number a value, and after that give the event of an earlier result."""
    if not all(word.isdecimal() for word in argument.split()):
        raise UsageError("/sources takes nothing, or the number of a value, such as /sources 3.")
    number, seq, *_ = (*map(int, argument.split()), 0, 0)
    results = _results(app)
    found = next((each for each in results if each.seq == seq), results[-1]).sources or ()
    at: int | None = max(0, min(number, len(found)) - 1)
    while at is not None and (at := await app.show(Sources(app.session_id or "", found, at))) is not None:
        source = found[at]
        session = await app.client.history.find(source.session_id or "")
        await show_replay(app, session, source.call_id or "", source.seq or 0)


COMMANDS = [Command("sources", "Where each value in the result was seen", sources, "f9", _results, 24)]
