"""Commands about the workbench itself: `/theme`, `/help`, `/page`, `/pane` and `/update`."""

import asyncio

from textual.app import ComposeResult
from textual.content import Content

from ...util.errors import UsageError, WorkbenchError
from ..app import Command, Workbench
from ..menu import Row
from ..page import LivePage
from ..surfaces import Panel, Picker, Surface, Waiting
from ..theme import DARK, LIGHT, MUTED, key_name

_KEYS = (
    ("Enter", "Start a task, steer a live one, or follow up"),
    ("Ctrl+J", "New line; Shift+Enter too, in some terminals"),
    ("↑ ↓", "Recall what you typed before"),
    ("/  @", "List the commands; name a file"),
    ("PgUp PgDn", "Scroll the transcript"),
    ("Esc", "Close; twice, stop the task"),
    ("Ctrl+C", "Copy, else clear, else stop; twice, quit"),
)


class _ThemePicker(Picker):
    async def highlighted(self, row: Row | None) -> None:
        if row:
            self.app.theme = row.value


async def theme(app: Workbench, argument: str) -> None:
    before, own = app.theme, (DARK.name, LIGHT.name)
    themes = sorted(app.available_themes.values(), key=lambda each: (each.name not in own, each.name))
    rows = [
        Row(each.name, each.name, note="dark" if each.dark else "light") for each in themes if not each.ansi
    ]
    name = next((row.value for row in rows if row.value in (argument, f"workbench-{argument}")), None)
    if name is None and (picked := await app.show(_ThemePicker("Theme", rows, current=before))):
        name = picked.value
    app.theme = name or before
    await app.client.settings.set("theme", app.theme)


async def show_help(app: Workbench, argument: str) -> None:
    lines = [Content.styled("Keys", "bold")]
    lines += [Content.assemble((f"{key:22}", "$primary"), does) for key, does in _KEYS]
    lines += [Content(), Content.styled("Commands", "bold")]
    lines += [
        Content.assemble(
            (f"/{command.name:13}", "$primary"),
            (f"{key_name(command.key or ''):8}", MUTED),
            command.summary,
        )
        for command in app.commands.values()
    ]
    await app.show(Panel("Help", Content("\n").join(lines)))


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
    await app.client.settings.set("pane", app.main.pane_wanted)
    app.redraw()


async def update(app: Workbench, argument: str) -> None:
    from ...setup import updates

    if app.live and not app.uses_service:
        raise UsageError("An update replaces the code that live tasks run on. Let them end, or stop them.")
    # An installer that is cut short leaves a broken copy, so Esc only puts it out of sight.
    working = asyncio.ensure_future(asyncio.to_thread(updates.update))
    outcome = await app.show(
        Waiting("Update", "Looking for a newer version…", lambda: asyncio.shield(working))
    )
    if outcome is None:
        app.notify("The update goes on in the background.")
        app.notify(await working, timeout=15)
    else:
        await app.show(
            Panel("Update", str(outcome) if isinstance(outcome, WorkbenchError) else await working)
        )


COMMANDS = [
    Command("update", "Upgrade Browser Workbench", update, rank=88),
    Command("page", "See the page at full size", page, "f3", lambda app: app.state.page, 25),
    Command("pane", "Hide or show the page beside the transcript", pane, rank=80),
    Command("theme", "Change the colours", theme, rank=80),
    Command("help", "Keys and commands", show_help, "f1", rank=90),
]
