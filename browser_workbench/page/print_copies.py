"""Printing a page as it was when it called `print()`, from the copy that `injected/printRequests.ts` made."""

import base64
from contextlib import suppress

from ..cdp import CdpError
from ..protocol.refusals import Refusal
from ..util.redaction import redact
from .driver import PageDriver
from .new_tabs import answering_with
from .printing import save_printed
from .settle import settle
from .tab import HANG_S
from .world import World

_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Cache-Control": "no-store",
    # Its scripts and frames have had their effect once already.
    "Content-Security-Policy": "script-src 'none'; frame-src 'none'; object-src 'none'",
}


async def save_printed_copy(page: PageDriver, url: str, html: str) -> None:
    """In a tab of its own, at the page's address so that styles and pictures load. The site is not asked for it."""
    if not html or not url.startswith(("http", "file:")):
        raise Refusal("not_saved", "the page has changed since it asked to print, and no copy could be kept.")

    body = base64.b64encode(redact(html).encode(errors="replace")).decode()
    current = page.current
    tab, page.current = await page.open_tab(), current
    try:
        with answering_with(tab, _HEADERS, body):
            await tab.race(tab.session.send("Page.navigate", {"url": url}))
            await tab.until(lambda: tab.main.documents, HANG_S)
            await settle(tab, 0)
        tab.title = await (await World.of(tab)).api.page_title()
        await save_printed(page.downloads, tab)
    finally:
        with suppress(CdpError, Refusal):
            await page.context.close_tab(tab.target_id)
        await page.detach(tab.target_id)
