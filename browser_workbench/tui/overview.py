"""What is running, waiting, interrupted or newly finished. It stands where a transcript would, and takes no focus."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from ..protocol.activity import Activity
from ..util.text import one_line
from ..views.activity import activity_counts, activity_note, activity_title
from .menu import Menu, Row
from .rows import now_ms
from .theme import MUTED, STATUS_MARKS, hints, literal

CHOOSE_MODEL = Row(None, "Choose a model", "/record and /demo need none", mark="○", tone="muted")
_OTHER_LINES = 7
_TICK_S = 30


def activity_row(entry: Activity) -> Row:
    status = "failed" if entry.failed_runs else "done" if entry.runs else entry.session.shown_status
    mark, tone = STATUS_MARKS[status if entry.state == "finished" else entry.state]
    return Row(entry, activity_title(entry), note=activity_note(entry, now_ms()), mark=mark, tone=tone)


def activity_detail(row: Row | None) -> Content:
    """What the marked task asks, or how it ended."""
    return literal(one_line(row.value.detail.replace("**", ""), 300) if row and row.value else "")


class Overview(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.menu, self._heading, self._hints = Menu(), Static(classes="heading"), Static(classes="hints")
        self._detail = Static(classes="detail")
        self.display = False
        self._entries: Sequence[Activity] = ()
        self._needs_setup = False

    def compose(self) -> ComposeResult:
        with Vertical():
            yield from (self._heading, self.menu, self._detail, self._hints)

    def on_mount(self) -> None:
        self.set_interval(_TICK_S, self.on_resize)

    def show(self, entries: Sequence[Activity], *, needs_setup: bool) -> None:
        if (entries, needs_setup) != (self._entries, self._needs_setup):
            self._entries, self._needs_setup, self.display = entries, needs_setup, bool(entries)
            self.on_resize()

    def move(self, by: int) -> None:
        self.menu.move(by)
        self._detail.update(activity_detail(self.menu.chosen))

    def on_resize(self) -> None:
        """The cursor stays on its task as the rows move, unless it was never moved."""
        if not self.display:
            return self.menu.fill([])
        rows = [CHOOSE_MODEL] * self._needs_setup + [*map(activity_row, self._entries)]
        was = self.menu.index and self.menu.chosen and self.menu.chosen.value.session.id
        at = next((at for at, row in enumerate(rows) if row.value and row.value.session.id == was), 0)
        self.menu.tallest = max(1, min(14, self.size.height - _OTHER_LINES))
        self.menu.replace(rows, at, shrink=True)
        self.move(0)
        counts = " · ".join(activity_counts(self._entries))
        self._heading.update(Content.assemble(("Your tasks", "bold"), (f"   {counts}", MUTED)))
        has_news = any(each.state == "finished" for each in self._entries)
        keys = [("↓ ↑", "choose")] * (len(rows) > 1) + [("Enter", "open")]
        keys += [("Esc", "clear the finished")] * has_news + [("", "or type a new task")]
        return self._hints.update(hints(*keys))
