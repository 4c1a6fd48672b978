"""`/page` and `/pane`."""

from textual.app import ComposeResult

from ..app import Workbench
from ..command_table import Command
from ..page import LivePage
from ..surfaces import Surface


class _WholePage(Surface[None]):
    BINDINGS = [("f3", "close")]  # noqa: RUF012

    def __init__(self, bench: Workbench) -> None:
        super().__init__("Page", whole=True)
        self._page = LivePage(bench)

    def body(self) -> ComposeResult:
        yield self._page

    def on_screen_resume(self) -> None:
        self._page.update()


async def page(app: Workbench, argument: str) -> None:
    await app.show(_WholePage(app))


async def pane(app: Workbench, argument: str) -> None:
    app.main.pane_wanted = not app.main.pane_wanted
    await app.runtime.store.settings.set("pane", app.main.pane_wanted)
    app.redraw()


COMMANDS = [
    Command("page", "See the page at full size", page, "f3", lambda app: app.state.page, 25),
    Command("pane", "Hide or show the page beside the transcript", pane, rank=80),
]
