"""`/export`."""

from pathlib import Path

from ...store.output import OutputFolder
from ...util.errors import UsageError
from ..app import Workbench
from ..command_table import Command
from ..surfaces import Picker, Row

_FORMS = [
    Row(".html", "Report", "One HTML file with the steps and pictures"),
    Row(".zip", "Zip", "Everything, for `browser import`"),
    Row("", "Folder", "The same, unpacked"),
]


async def export(app: Workbench, argument: str) -> None:
    from ...exports import export_session

    if (session := app.session) is None:
        raise UsageError("Open a session first: Tab shows the history.")
    if argument.strip():
        target = Path(argument.strip().strip("\"'"))
    elif picked := await app.show(Picker("Export", _FORMS, enter="export")):
        options = await app.runtime.options(app.given, session.id)
        target = OutputFolder.of(session, options.output_dir).reserve(f"session-{session.id}{picked.value}")
        target.unlink()
    else:
        return
    app.notify(f"Exported to {await export_session(app.runtime.store, session.id, target)}")


COMMANDS = [
    Command(
        "export",
        "Write this session to a report, zip or folder",
        export,
        applies=lambda app: app.session,
        rank=40,
    )
]
