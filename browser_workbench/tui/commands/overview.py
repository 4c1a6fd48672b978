"""`/overview`: the list of the opening screen, from anywhere."""

from textual.app import ComposeResult
from textual.widgets import Static

from ...protocol.activity import Activity
from ..app import Command, Workbench
from ..menu import Row, matching
from ..overview import activity_detail, activity_row
from ..surfaces import Action, LivePicker


class OverviewList(LivePicker):
    OTHER_LINES = LivePicker.OTHER_LINES + 3

    def __init__(self, bench: Workbench) -> None:
        super().__init__(
            "Your tasks",
            self._entries,
            identity=lambda entry: entry.session.id,
            empty="Nothing is running or waiting, and nothing is new.",
            enter="open",
            actions=[Action("ctrl+d", "dismiss")],
        )
        self._activity, self._detail = bench.activity, Static(classes="detail")

    def body(self) -> ComposeResult:
        yield from super().body()
        yield self._detail

    async def _entries(self, words: str) -> list[Row]:
        self._activity.note_shown()
        return matching([*map(activity_row, self._activity.entries)], words)

    async def highlighted(self, row: Row | None) -> None:
        self._detail.update(activity_detail(row))


async def overview(app: Workbench, argument: str) -> None:
    history = app.client.history
    while (picked := await app.show(OverviewList(app))) and picked.value:
        entry: Activity = picked.value
        if not picked.action:
            return await app.open_entry(entry.session)
        if entry.is_live:
            app.notify("That task is live. Open it to stop it.")
        else:
            await history.mark_seen([entry.session.id], dismiss=True)
            await app.activity.read(history)
    return app.redraw()


COMMANDS = [
    Command("overview", "What is running, waiting, interrupted or newly finished", overview, "f7", rank=12)
]
