"""`/update`."""

import asyncio

from ...util.errors import UsageError, WorkbenchError
from ..app import Workbench
from ..command_table import Command
from ..surfaces import Panel
from ..surfaces.waiting import Waiting


async def update(app: Workbench, argument: str) -> None:
    from ...setup import updates

    if app.attendant.live:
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


COMMANDS = [Command("update", "Upgrade Browser Workbench", update, rank=88)]
