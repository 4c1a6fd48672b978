"""What is kept of a finished task once its pages are closed: enough to come back, signed in, to the last one.

It stays in memory, so that a task without a profile leaves no login on the disk.
"""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..browsers.context import BrowserContext
from ..browsers.storage import read_session_storage, read_storage, write_session_storage, write_storage
from ..cdp import CdpError, Json
from ..page.driver import PageDriver
from ..page.tab import Tab
from ..util.background import logged
from ..util.urls import is_web, origin_of

_TIMEOUT_S = 3
_MOST_ORIGINS = 50
_COPY_NOTICE = (
    '<p id="browser-workbench-copy">This is a saved copy of the answer to a form, without its scripts and '
    "pictures. The form was not sent again.</p>"
)
_COPY_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Cache-Control": "no-store",
    # Its scripts, frames and counting pixels have had their effect once already.
    "Content-Security-Policy": "default-src 'none'; style-src * 'unsafe-inline'; font-src * data:; img-src data:",
}


@dataclass(frozen=True, slots=True)
class ParkedPage:
    url: str = ""
    session_storage: list[list[str]] = field(default_factory=list, repr=False)
    html: str | None = field(default=None, repr=False)
    """Kept for the answer to a form, which no request could safely bring back."""


@dataclass(frozen=True, slots=True)
class Parked:
    page: ParkedPage
    cookies: list[Json] = field(default_factory=list, repr=False)
    """Empty in a profile, which keeps its cookies and storage itself."""
    storage: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    async def of(cls, driver: PageDriver, earlier: ParkedPage) -> "Parked":
        context, tab = driver.context, driver.current
        if tab is None:
            parked = cls(earlier if driver.left_at == earlier.url else ParkedPage(driver.left_at or ""))
        else:
            parked = cls(await _page_in(tab, earlier) if is_web(tab.main.url) else ParkedPage())
        if not context.isolated:
            return parked
        with logged("Reading a finished task's storage", CdpError):
            origins = dict.fromkeys([*context.origins, *_framed_origins(driver)])
            latest = list(origins)[-_MOST_ORIGINS:]
            parked = replace(parked, storage=await read_storage(context.browser, context.context_id, latest))
        # Last, as a live page may renew them.
        return replace(parked, cookies=await context.browser.read_cookies(context.context_id))

    async def restore(self, context: BrowserContext, is_reopening: Callable[[], bool]) -> None:
        """Sends nothing. The first action opens the page, under its run's rules."""
        browser, page = context.browser, self.page
        await browser.write_cookies(context.context_id, self.cookies)
        await write_storage(browser, context.context_id, self.storage)
        context.origins |= dict.fromkeys(self.storage)
        if page.session_storage:
            with logged("Restoring a tab's storage", CdpError):
                target_id = await context.open_ahead()
                await write_session_storage(browser, target_id, origin_of(page.url), page.session_storage)
        if page.html is not None:
            await _answer_with_copy(context, page.url, page.html, is_reopening)


def _framed_origins(driver: PageDriver) -> list[str]:
    """A frame in another process is of another site, whose storage there is partitioned."""
    return [
        origin_of(frame.url)
        for tab in driver.tabs.values()
        for frame in tab.frames.values()
        if frame.session is tab.session and is_web(frame.url)
    ]


async def _page_in(tab: Tab, earlier: ParkedPage) -> ParkedPage:
    url = tab.main.url
    # An aborted request, such as a download's, brought no page. A script may since have changed the address.
    requests = tab.traffic.since(0, "Document")
    loads = [each for each in requests if each.frame_id == tab.main.id and "ABORTED" not in each.error]
    was_posted = bool(loads) and loads[-1].method != "GET" and _is_same(loads[-1].url, url)
    page = ParkedPage(url, html=_COPY_NOTICE if was_posted else None)
    if tab.closed or tab.crashed or tab.blocker:
        return page
    with logged("Reading a finished task's page", CdpError):
        if was_posted or (earlier.html and earlier.url == url):
            root = (await tab.session.send("DOM.getDocument", {"depth": 0}, deadline=_TIMEOUT_S))["root"]
            asked = tab.session.send("DOM.getOuterHTML", {"nodeId": root["nodeId"]}, deadline=_TIMEOUT_S)
            html = (await asked)["outerHTML"]
            if was_posted or _COPY_NOTICE in html:
                page = replace(page, html=_as_copy(html))
        if not tab.main.unreachable:
            items = await read_session_storage(tab.session, origin_of(url), deadline=_TIMEOUT_S)
            page = replace(page, session_storage=items)
    return page


def _is_same(url: str, other: str) -> bool:
    return url.partition("#")[0] == other.partition("#")[0]


def _as_copy(html: str) -> str:
    """The browser wrote `html`, so its attributes have one spelling."""
    html = re.sub(r' http-equiv="refresh"', "", html.replace(_COPY_NOTICE, ""), flags=re.IGNORECASE)
    return re.sub(r"<body\b[^>]*>|\Z", lambda found: found[0] + _COPY_NOTICE, html, count=1)


async def _answer_with_copy(
    context: BrowserContext, url: str, html: str, is_reopening: Callable[[], bool]
) -> None:
    """Answers the first tab's first request, if that is the way back to the page."""
    tab = await context.browser.attach(await context.open_ahead())

    def paused(event: Json) -> None:
        request = {"requestId": event["requestId"]}
        if is_reopening() and _is_same(event["request"]["url"], url):
            answer = {
                "responseCode": 200,
                "responseHeaders": [{"name": name, "value": value} for name, value in _COPY_HEADERS.items()],
                "body": base64.b64encode(html.encode(errors="replace")).decode(),
            }
            answered = tab.send("Fetch.fulfillRequest", request | answer)
        else:
            answered = tab.send("Fetch.continueRequest", request)
        answered.add_done_callback(lambda _: context.browser.detach(tab))

    tab.on("Fetch.requestPaused", paused)
    tab.send("Network.enable")
    tab.send("Network.setBypassServiceWorker", {"bypass": True})
    await tab.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
