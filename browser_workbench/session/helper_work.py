"""How a helper begins: told what it is, and signed in where its parent is."""

from ..browsers.storage import StorageState
from ..cdp import CdpError
from ..page.driver import PageDriver
from ..protocol.events.model import ContextNote
from ..protocol.events.session import Ending
from ..protocol.refusals import Refusal
from ..util.background import logged
from ..util.bundled import prompt
from ..util.errors import WorkbenchError
from ..util.urls import is_web, origin_of
from .agent_work import AgentWork
from .run import Run


class HelperWork(AgentWork):
    def __init__(self, logins: StorageState | None) -> None:
        super().__init__()
        self._logins, self._has_begun = logins, False

    async def __call__(self, run: Run) -> Ending:
        if not self._has_begun:
            self._has_begun = True
            await run.context.journal.record(ContextNote(text=prompt("helper"), topic="helper"))
            if self._logins:
                # Its first action will meet the fault, and can say so.
                with logged("Signing a helper in", CdpError, Refusal):
                    context = (await run.context.driver(leaving=True)).context
                    await self._logins.load(context.browser, context.context_id)
        return await super().__call__(run)


async def logins_of(driver: PageDriver | None) -> StorageState | None:
    """Cookies, and the local storage of the open sites. Tabs in a shared profile have them already."""
    if driver and driver.context.isolated:
        origins = [origin_of(tab.main.url) for tab in driver.tabs.values() if is_web(tab.main.url)]
        with logged("Reading the logins for a helper", CdpError, WorkbenchError):
            found = await StorageState.capture(driver.context.browser, driver.context.context_id, origins)
            return found if found.cookies or found.origins else None
    return None
