"""What sites have stored in a context, copied to another without a word to the sites."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from ..cdp import CdpError, CdpSession, Json
from ..util.background import gather_logged, logged
from .browser import Browser, evaluate
from .storage_state import go_offline, offline_tab

_TIMEOUT_S = 10


@cache
def _script() -> str:
    return Path(__file__).with_suffix(".js").read_text(encoding="utf-8").rstrip().removesuffix(";")


async def read_cookies(browser: Browser, context_id: str) -> list[Json]:
    """In Chromium's own form, as a storage state has no place for some of their attributes."""
    return list((await browser.root.send("Storage.getCookies", {"browserContextId": context_id}))["cookies"])


async def write_cookies(browser: Browser, context_id: str, cookies: Iterable[Json]) -> None:
    """Each by itself, so that one which Chromium refuses takes no other with it."""
    calls = []
    for cookie in map(dict, cookies):
        if cookie["session"]:
            del cookie["expires"]
        if cookie["secure"]:  # a page on loopback may set one over HTTP, and we may not
            cookie["sourceScheme"] = "Secure"
        calls.append(
            browser.root.send("Storage.setCookies", {"browserContextId": context_id, "cookies": [cookie]})
        )
    await gather_logged("Restoring a cookie", calls)


async def read_storage(browser: Browser, context_id: str, origins: Iterable[str]) -> dict[str, str]:
    """The local storage and IndexedDB of each origin that has any, as JSON."""
    stored = {}
    async with offline_tab(browser, context_id) as tab:
        for origin in origins:
            with logged(f"Reading the storage of {origin}", CdpError):
                await tab.send("Page.navigate", {"url": origin}, deadline=_TIMEOUT_S)
                if found := (await evaluate(tab, f"{_script()}.read()", deadline=_TIMEOUT_S))["value"]:
                    stored[origin] = found
    return stored


async def write_storage(browser: Browser, context_id: str, stored: Mapping[str, str]) -> None:
    if stored:
        async with offline_tab(browser, context_id) as tab:
            for origin, found in stored.items():
                with logged(f"Restoring the storage of {origin}", CdpError):
                    await tab.send("Page.navigate", {"url": origin})
                    await evaluate(tab, f"{_script()}.write({found})")


async def read_session_storage(tab: CdpSession, origin: str, *, deadline: float) -> list[list[str]]:
    storage = {"storageId": {"securityOrigin": origin, "isLocalStorage": False}}
    return list((await tab.send("DOMStorage.getDOMStorageItems", storage, deadline=deadline))["entries"])


async def write_session_storage(
    browser: Browser, target_id: str, origin: str, items: Sequence[Sequence[str]]
) -> None:
    """Into a blank tab, which is left blank."""
    tab = await browser.connection.attach(target_id)
    try:
        await go_offline(tab)
        await tab.send("Page.navigate", {"url": origin})
        await evaluate(tab, f"for (const item of {json.dumps(items)}) sessionStorage.setItem(...item)")
        await tab.send("Page.navigate", {"url": "about:blank"})
        await evaluate(tab, "0")
        await tab.send("Page.resetNavigationHistory")
    finally:
        await browser.root.send("Target.detachFromTarget", {"sessionId": tab.id})
