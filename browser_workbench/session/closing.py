"""Ending a task's place in a browser, with its pages under their rules to the last."""

import asyncio
from contextlib import suppress

from ..browsers.context import BrowserContext
from ..cdp import CdpError
from ..page.driver import PageDriver
from ..util.urls import is_web, origin_of

_TIMEOUT_S = 1.0
_SHOWN, _WORKERS = ("page", "iframe"), ("service_worker", "shared_worker")


async def close_pages(driver: PageDriver, *, keep_page: bool = False) -> None:
    """The driver lets go last, as its rules go with it. In a browser of ours no page gets a last word."""
    context, tabs = driver.context, list(driver.tabs.values())
    silences = context.browser.is_ours and (context.private or not keep_page)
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
        if silences and not context.private:
            # A tab closes a little after it is asked to, and detaching would give it back its scripts.
            with suppress(TimeoutError):
                async with asyncio.timeout(_TIMEOUT_S):
                    while context.browser.connected and not all(tab.closed for tab in tabs):
                        await asyncio.sleep(0.01)
            with suppress(CdpError):
                await _stop_orphaned_workers(context)
    finally:
        await driver.close()


async def _stop_orphaned_workers(context: BrowserContext) -> None:
    """In a profile, a service worker would run on after its pages, and under no task's rules."""
    root = context.browser.root
    found = await root.send("Target.getTargets", {"filter": [{"type": kind} for kind in _SHOWN + _WORKERS]})
    targets = [each for each in found["targetInfos"] if each.get("browserContextId") == context.context_id]
    shown = {origin_of(each["url"]) for each in targets if each["type"] in _SHOWN}
    for each in targets:
        if each["type"] in _WORKERS and is_web(each["url"]) and origin_of(each["url"]) not in shown:
            await root.send("Target.closeTarget", {"targetId": each["targetId"]})
