"""What a reply tells besides the page: dialogs, popups, downloads and HTTP errors."""

import asyncio
from contextlib import suppress

from ..cdp import CdpError
from ..protocol import effects as fx
from ..protocol.refusals import Refusal
from ..util.redaction import MASK, redact
from ..util.text import one_line, printable
from .browser_prompts import Prompt
from .clipboard import judge_copy
from .driver import PageDriver
from .tab import DialogOpened, Tab

_POPUP_TIMEOUT_S = 3.0
_PROMISE_TIMEOUT_S = 1.0
_DOWNLOAD_TIMEOUT_S = 8.0
_MOST_HTTP_ERRORS = 3
_MOST_COPIED = 2000


def location(tab: Tab, *, moved: bool = False) -> fx.Location | fx.Navigated:
    return (fx.Navigated if moved else fx.Location)(
        url=one_line(tab.main.url, 300), title=one_line(tab.title, 120)
    )


def dialog(tab: Tab) -> list[fx.DialogShown]:
    """The open one, if any."""
    if (shown := tab.open_dialog) is None:
        return []
    message = one_line(shown["message"] or "Leave this page? Changes may not be saved.", 1000)
    return [fx.DialogShown(type=shown["type"], message=message)]


async def news(page: PageDriver, tab: Tab, since: float) -> list[fx.Effect]:
    """What the caller has yet to be told. It counts as told from now on."""
    found: list[fx.Effect] = [*_http_errors(tab, since), *await _popups(page, tab)]
    await _await_download(page, tab, since)
    downloads = await page.downloads.news()
    if shown := dialog(tab):
        found += shown
        tab.resubmission.was_told = not tab.blocker
        if prompt := tab.open_prompt:
            prompt.was_told = True
    if page.answers.has_untold_copy:
        await judge_copy(tab)
        page.answers.has_untold_copy, page.answers.passwords = False, set()
        found.append(fx.Copied(text=MASK) if page.answers.holds_password else _copied(page.answers.clipboard))
    if tab.chooser:
        tab.chooser = None
        found.append(fx.FileChooser())
    return [*found, *downloads]


def _copied(clipboard: dict[str, str]) -> fx.Copied:
    """It is redacted first, so that the cut cannot fall inside a secret."""
    text = printable(redact(clipboard.get("text/plain", "")))
    if not text:
        return fx.Copied(types=tuple(one_line(each, 40) for each in list(clipboard)[:5]))
    return fx.Copied(text=text[:_MOST_COPIED], left_out=max(0, len(text) - _MOST_COPIED))


def _http_errors(tab: Tab, since: float) -> list[fx.HttpError]:
    failed = [
        each for each in tab.traffic.since(since, "Document", "XHR", "Fetch") if (each.status or 0) >= 400
    ]
    return [
        fx.HttpError(status=each.status or 0, method=one_line(each.method, 12), url=one_line(each.url, 120))
        for each in failed[:_MOST_HTTP_ERRORS]
    ]


async def _await_download(page: PageDriver, tab: Tab, since: float) -> None:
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


def closed_tab(page: PageDriver) -> fx.TabClosed:
    """A sign-in window closes when it is done. Naming the way back saves a turn."""
    left = [
        fx.ListedTab(tab=page.name_of(name), url=one_line(tab.main.url, 120))
        for name, tab in page.tabs.items()
        if not tab.closed
    ]
    return fx.TabClosed(others=tuple(left[-5:]))


async def _popups(page: PageDriver, tab: Tab) -> list[fx.Popup]:
    if tab.held_popups and tab.held_popups.opening:
        await asyncio.wait(tab.held_popups.opening, timeout=2 * _POPUP_TIMEOUT_S)  # it takes two keys
        tab.popups_promised = 0
    if tab.popups_promised:
        with suppress(Refusal, DialogOpened):
            await tab.until(lambda: page.popups, _PROMISE_TIMEOUT_S)
        tab.popups_promised = 0
    opened, page.popups = page.popups, {}
    told = [*filter(None, await asyncio.gather(*(_popup(page, each) for each in opened.values())))]
    if tab.held_popups and tab.held_popups.has_lost_one:
        tab.held_popups.has_lost_one = False
        return told or [fx.Popup(state="unopened")]
    return told


def _app_link(popup: Tab) -> Prompt | None:
    """The link to another program that it was sent to in place of any page."""
    prompt = popup.prompts.first
    return prompt if prompt and prompt.kind == "app_link" and not popup.main.has_loaded else None


async def _popup(page: PageDriver, attaching: "asyncio.Task[Tab]") -> fx.Popup | None:
    with suppress(Refusal, CdpError):
        await asyncio.wait([attaching], timeout=_POPUP_TIMEOUT_S)
        if not attaching.done():
            return fx.Popup(state="opening")
        popup = attaching.result()
        # One that was held opens blank, and is sent to its page afterwards.
        is_on_its_way = popup.main.navigating or popup.is_stand_in or popup.held_popups
        with suppress(DialogOpened):
            await popup.until(
                lambda: (
                    popup.main.has_loaded
                    or popup.main.unreachable
                    or page.downloads.has_new
                    or _app_link(popup)
                ),
                _POPUP_TIMEOUT_S if is_on_its_way else _PROMISE_TIMEOUT_S / 2,
            )
        if (link := _app_link(popup)) and page.current:
            page.current.prompts.add(link)
            await page.context.close_tab(popup.target_id)
            return None
        name, url = page.name_of(popup.target_id), one_line(popup.main.url, 300)
        if popup.main.unreachable:
            return fx.Popup(state="failed", url=url, tab=name)
        if not page.downloads.has_new:
            return fx.Popup(state="loaded" if popup.main.has_loaded else "loading", url=url, tab=name)
        if popup.is_stand_in:
            await page.context.close_tab(popup.target_id)
    return None  # it closed again, as one that only starts a download does
