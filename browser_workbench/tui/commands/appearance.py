"""`/theme` and `/help`."""

from textual.content import Content

from ..app import Workbench
from ..command_table import Command
from ..surfaces import Panel, Picker, Row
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
    await app.runtime.store.settings.set("theme", app.theme)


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


COMMANDS = [
    Command("theme", "Change the colours", theme, rank=80),
    Command("help", "Keys and commands", show_help, "f1", rank=90),
]
