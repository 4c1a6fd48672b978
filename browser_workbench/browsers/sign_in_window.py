"""A window for a person to sign in, on a copy of some logins. The browser that they came from works on meanwhile."""

import asyncio
from contextlib import suppress

from ..cdp import CdpError, CdpSession
from ..protocol.logins import Logins
from ..util.urls import is_web, origin_of
from .browser import Browser
from .context import BrowserContext, isolated_context
from .logins import add_logins, changes, read_logins
from .storage import read_session_storage

_LOOK_EVERY_S = 0.3
_TIMEOUT_S = 2


class SignInWindow:
    def __init__(self, context: BrowserContext, target_id: str, tab: CdpSession, copied: Logins) -> None:
        self._context, self._target_id, self._tab, self._copied = context, target_id, tab, copied
        self._cookies = copied.cookies
        """As last seen, since they would go with a browser that the person quits."""
        self.session_storage: tuple[str, list[list[str]]] = ("", [])
        """The origin that its first tab was last on, and what that kept there."""

    @classmethod
    async def open(cls, browser: Browser, logins: Logins, url: str) -> "SignInWindow":
        context = await isolated_context(browser)
        try:
            target_id = await context.open_tab()
            await add_logins(browser, context.context_id, logins)
            copied = await read_logins(browser, context.context_id, logins.storage)
            tab = await browser.attach(target_id)
            await tab.send("Page.bringToFront")  # or what they type would go into the address bar
            tab.send("Page.navigate", {"url": url})
        except BaseException:
            await context.end()
            raise
        return cls(context, target_id, tab, copied)

    @property
    def origins(self) -> list[str]:
        """Those that it has shown."""
        return list(self._context.origins)

    async def wait_closed(self) -> None:
        with suppress(CdpError):
            while await self._look():
                await asyncio.sleep(_LOOK_EVERY_S)

    async def close(self) -> Logins:
        """Returns what the person has changed."""
        context, now = self._context, Logins(self._cookies)
        try:
            with suppress(CdpError):
                await self._look()
                now = await read_logins(context.browser, context.context_id, context.origins)
        finally:
            await context.end()
        return changes(self._copied, now, with_removals=True)

    async def _look(self) -> bool:
        """False once it has no tab."""
        browser, context_id = self._context.browser, self._context.context_id
        pages = await browser.pages(context_id)
        self._cookies = await browser.read_cookies(context_id)
        for origin in (
            origin_of(each.url) for each in pages if each.id == self._target_id and is_web(each.url)
        ):
            with suppress(CdpError):  # it is between two pages
                items = await read_session_storage(self._tab, origin, deadline=_TIMEOUT_S)
                self.session_storage = origin, items
        return bool(pages)
