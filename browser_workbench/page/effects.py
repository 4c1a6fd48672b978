"""What a reply tells besides the page: dialogs, popups, downloads and HTTP errors."""

import asyncio
from contextlib import suppress

from ..cdp import CdpError
from ..protocol.refusals import Refusal
from ..util.text import one_line, quoted
from .driver import PageDriver
from .signals import DialogOpened
from .tab import Tab

_POPUP_TIMEOUT_S = 3.0
_PROMISE_TIMEOUT_S = 1.0
_DOWNLOAD_TIMEOUT_S = 8.0
_MOST_HTTP_ERRORS = 3
_IF_A_FORM = ". If a form opened it, that may have taken effect: look before repeating it"


def dialog_notice(tab: Tab) -> str:
    dialog = (tab.blocker or tab).dialog or tab.resubmission.prompt
    if dialog is None:
        return "dialog came and was answered by someone else"
    text = quoted(dialog["message"] or "Leave this page? Changes may not be saved.", 1000)
    return f"dialog: {dialog['type']} {text} is open; answer it with `dialog`"


def http_errors(tab: Tab, since: float) -> list[str]:
    failed = [
        each for each in tab.traffic.since(since, "Document", "XHR", "Fetch") if (each.status or 0) >= 400
    ]
    return [
        f"http error: {each.status} for {one_line(each.method, 12)} {one_line(each.url, 120)}"
        for each in failed[:_MOST_HTTP_ERRORS]
    ]


async def await_download(page: PageDriver, tab: Tab, since: float) -> None:
    """The page knows of a download before the browser announces it."""
    turned = any(
        each.status == 200 and "ABORTED" in each.error for each in tab.traffic.since(since, "Document")
    )
    promised, tab.download_promised, documents = tab.download_promised, False, tab.main.documents
    if promised or turned:
        with suppress(Refusal, DialogOpened, CdpError):
            await tab.until(
                lambda: page.downloads.has_new or page.intercepted_at > since,
                _DOWNLOAD_TIMEOUT_S if promised else _PROMISE_TIMEOUT_S,
            )
    if promised and not (
        page.downloads.has_new or page.intercepted_at > since or tab.main.documents != documents
    ):
        page.downloads.expect()
    page.downloads.preparing.note(tab, since)


def closed_notice(page: PageDriver) -> str:
    """A sign-in window closes when it is done. Naming the way back saves a turn."""
    left = [
        f"{one_line(tab.main.url, 120)} [tab={page.name_of(name)}]"
        for name, tab in page.tabs.items()
        if not tab.closed
    ]
    onward = f"`tabs switch` goes back to {' or '.join(left[-5:])}" if left else "`navigate` opens another"
    return f"the tab closed itself; {onward}"


async def popups(page: PageDriver, tab: Tab) -> list[str]:
    if tab.popups_promised:
        with suppress(Refusal, DialogOpened):
            await tab.until(lambda: page.popups, _PROMISE_TIMEOUT_S)
        tab.popups_promised = 0
    opened, page.popups = page.popups, {}
    return [line for line in await asyncio.gather(*(_popup(page, each) for each in opened.values())) if line]


async def _popup(page: PageDriver, attaching: "asyncio.Task[Tab]") -> str:
    with suppress(Refusal, CdpError):
        await asyncio.wait([attaching], timeout=_POPUP_TIMEOUT_S)
        if not attaching.done():
            return f"popup: a new tab is loading; `tabs list` shows it{_IF_A_FORM}"
        popup = attaching.result()
        with suppress(DialogOpened):
            loaded = lambda: popup.main.has_loaded or popup.main.unreachable or page.downloads.has_new  # noqa: E731
            await popup.until(loaded, _POPUP_TIMEOUT_S if popup.main.navigating else _PROMISE_TIMEOUT_S / 2)
        name = page.name_of(popup.target_id)
        if popup.main.unreachable:
            return f"popup: {one_line(popup.main.url, 300)} [tab={name}] could not be loaded{_IF_A_FORM}"
        if not page.downloads.has_new:
            caution = "" if popup.main.has_loaded else _IF_A_FORM
            return f"popup: {one_line(popup.main.url, 300)} [tab={name}] opened; `tabs switch` goes there{caution}"
    return ""  # it closed again, as one that only starts a download does
