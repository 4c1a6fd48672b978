"""Opening a background tab beside a tab of ours, for a profile or a window that CDP cannot name."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable

from .browser import Browser, TargetInfo, evaluate

_TIMEOUT_S = 30


async def make_anchor(browser: Browser, target_id: str, words: str) -> None:
    """A sandboxed Chrome can read no file of ours, so the page is written into the tab."""
    session = await browser.attach(target_id)
    session.send("Runtime.runIfWaitingForDebugger")
    await session.send("Page.navigate", {"url": "about:blank"})
    await session.send("Page.setDocumentContent", {"frameId": target_id, "html": anchor_page(words)})
    await browser.detach(session)


def anchor_page(words: str) -> str:
    style = "position:fixed;inset:0;padding:3em;font:16px sans-serif"
    return f"<title>Browser Workbench</title><a style='{style}'>{words}</a>"


async def open_beside(browser: Browser, anchor_id: str) -> str:
    """A middle click opens a tab in the clicked page's profile and window and, unlike `window.open`, behind it."""
    anchor, url = await browser.attach(anchor_id), f"about:blank#{secrets.token_hex(8)}"

    async def click() -> None:
        anchor.send("Emulation.setFocusEmulationEnabled", {"enabled": True})
        await evaluate(anchor, f"document.querySelector('a').href = {json.dumps(url)}")
        press = {"x": 5, "y": 5, "button": "middle", "clickCount": 1}
        for kind in ("mousePressed", "mouseReleased"):
            anchor.send("Input.dispatchMouseEvent", press | {"type": kind})

    try:
        return await tab_opened_by(browser, click, url)
    finally:
        browser.detach(anchor)


async def tab_opened_by(browser: Browser, cause: Callable[[], Awaitable[None]], url_end: str) -> str:
    """The browser must be signalling its tabs. Raises `TimeoutError` if none comes."""
    opened: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def seen(tab: TargetInfo) -> None:
        if tab.url.endswith(url_end) and not opened.done():
            opened.set_result(tab.id)

    stops = [browser.tab_opened.listen(seen), browser.tab_changed.listen(seen)]
    try:
        await cause()
        return await asyncio.wait_for(opened, _TIMEOUT_S)
    finally:
        for stop in stops:
            stop()
