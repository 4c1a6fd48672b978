"""Ending a task's place in a browser, with its pages under their rules to the last."""

import asyncio
from contextlib import suppress

from ..cdp import CdpError
from ..page.driver import PageDriver

_TIMEOUT_S = 1.0


async def close_pages(driver: PageDriver, *, keep_page: bool = False) -> None:
    """The driver lets go last, as its rules go with it. In a browser of ours no page gets a last word."""
    context, tabs = driver.context, list(driver.tabs.values())
    silences = context.browser.capabilities.owned and (context.isolated or not keep_page)
    driver.downloads.stop()
    try:
        if silences:
            # Closing a tab or its context runs `pagehide`, which may send a beacon or sign the user out.
            calls = [
                session.send("Emulation.setScriptExecutionDisabled", {"value": True}, deadline=_TIMEOUT_S)
                for tab in tabs
                for session in tab.sessions
            ]
            await asyncio.gather(*calls, return_exceptions=True)  # a page that hangs runs no handler either
        await context.end(keep_page=keep_page)
        if silences and not context.isolated:
            # A tab closes a little after it is asked to, and detaching would give it back its scripts.
            with suppress(TimeoutError):
                async with asyncio.timeout(_TIMEOUT_S):
                    while context.browser.connected and not all(tab.closed for tab in tabs):
                        await asyncio.sleep(0.01)
            with suppress(CdpError):
                await context.browser.stop_orphaned_workers(context.context_id)
    finally:
        await driver.close()
