"""A profile's logins, lent to a task that needs a window while other tasks keep the profile open without one."""

from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager

from ..browsers.browser import Browser
from ..browsers.context import BrowserContext
from ..browsers.logins import add_logins, changes, read_logins
from ..cdp import CdpError
from ..protocol.logins import Logins
from ..util.background import logged
from ..util.errors import WorkbenchError

OpenProfile = Callable[[], AbstractAsyncContextManager[tuple[Browser, str]]]


class ProfileCopy:
    def __init__(self, open_profile: OpenProfile, origins: Iterable[str]) -> None:
        self._open_profile, self._origins = open_profile, list(origins)
        self._saved = Logins()

    async def fill(self, context: BrowserContext) -> None:
        async with self._open_profile() as (browser, context_id):
            logins = await read_logins(browser, context_id, self._origins)
        await add_logins(context.browser, context.context_id, logins)
        self._saved = await read_logins(context.browser, context.context_id, logins.storage)

    async def save(self, context: BrowserContext) -> None:
        """Only what has changed goes back, so that what other tasks did meanwhile stays."""
        with logged("Saving logins to a profile", CdpError, WorkbenchError):
            now = await read_logins(context.browser, context.context_id, context.origins)
            if changed := changes(self._saved, now, with_removals=True):
                async with self._open_profile() as (browser, context_id):
                    await add_logins(browser, context_id, changed)
            self._saved = now
