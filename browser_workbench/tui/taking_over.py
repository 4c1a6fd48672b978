"""The user takes the browser, for a login or a CAPTCHA, and gives it back."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from ..util.errors import WorkbenchError
from .desktop import open_outside
from .menu import Row

if TYPE_CHECKING:
    from ..session.run import Run
    from .app import Workbench

TAKE_OVER = Row(None, "Use the browser yourself", "for a login or a CAPTCHA")


async def hand_over(app: "Workbench", session_id: str) -> str:
    """Puts the page before the user, and says where it is."""
    said = await app.runtime.browsers.of(session_id).hand_over()
    if (driver := app.runtime.browsers.driver_of(session_id)) and (link := driver.context.browser.live_url):
        with suppress(WorkbenchError):  # with no desktop, the link is on the screen
            open_outside(link)
    return said


async def take_over(app: "Workbench", run: "Run", question: str = "") -> str:
    """Holds the run until the user is done, or it ends. Gives what they typed, if anything."""
    asking = asyncio.create_task(_until_done(app, run, question))
    try:
        await asyncio.wait((asking, run.finished), return_when=asyncio.FIRST_COMPLETED)
        return asking.result() if asking.done() else ""
    finally:
        asking.cancel()


async def _until_done(app: "Workbench", run: "Run", question: str) -> str:
    from ..session.pausing import hold

    await hold(run)
    try:
        title, said = "Paused · the browser is yours", await hand_over(app, run.session_id)
    except WorkbenchError as error:
        title, said = "Paused", str(error)
    text, choices = f"{question}\n\n{said}".strip(), [Row(True, "Go on", "the agent looks at the page again")]
    reply = await app.asker.ask(run.session_id, title, text, choices, "Or say what to do next...")
    return reply if isinstance(reply, str) else ""
