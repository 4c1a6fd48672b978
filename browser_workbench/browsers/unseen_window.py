"""A minimised window for headless tasks, in a profile whose window the user is about to close.

A click in a window's front tab would raise it, so tasks get tabs behind one of ours.
"""

import asyncio
from contextlib import suppress

from ..cdp import CdpError
from ..protocol.refusals import Refusal
from .anchors import make_anchor, open_beside
from .cdp_browser import CdpBrowser

COVER_WORDS = (
    "Browser Workbench runs background tasks in this window's other tabs. Closing it interrupts them."
)
_MINIMISED = {"windowState": "minimized"}


class UnseenWindow:
    def __init__(self, browser: CdpBrowser) -> None:
        self._browser, self._anchor, self._turn = browser, "", asyncio.Lock()

    async def new_tab(self) -> str:
        """This raises the window for a moment."""
        browser, send = self._browser, self._browser.root.send
        async with self._turn:
            if not await self._is_open():
                wanted = {"url": "about:blank", "newWindow": True, "background": True, **_MINIMISED}
                self._anchor = (await send("Target.createTarget", wanted))["targetId"]
                browser.own_tabs.add(self._anchor)
                await make_anchor(browser, self._anchor, COVER_WORDS)
            try:
                target_id = await open_beside(browser, self._anchor)
            except TimeoutError:
                raise Refusal("browser_disconnected", "the browser opened no tab. Try again.") from None
            await browser.minimise(target_id)
            return target_id

    async def _is_open(self) -> bool:
        if self._anchor:
            with suppress(CdpError):
                found = await self._browser.root.send("Target.getTargetInfo", {"targetId": self._anchor})
                return bool(found["targetInfo"]["url"] == "about:blank")
        return False
