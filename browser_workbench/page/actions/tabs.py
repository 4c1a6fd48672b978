"""`tabs`."""

from urllib.parse import urlsplit

from ...browsers.context import TabInfo
from ...protocol.actions import Tabs
from ...protocol.effects import ListedTab, TabsListed
from ...util.text import one_line
from ...util.urls import full_url
from ..driver import PageDriver
from ..step import Step
from .navigation import go_to
from .registry import handles

_MOST_LISTED = 100


@handles(Tabs, needs_page=False)
async def tabs(step: Step, action: Tabs) -> None:
    """The permission to claim has been checked."""
    page = step.page
    target_id = page.target_named(action.tab) if action.tab else step.tab.target_id
    step.did(f"tabs_{action.action}")
    if action.action == "new":
        is_unused = (
            step.tab.main.url == "about:blank" and len(page.tabs) == 1 and not step.tab.shown_documents
        )
        if not (action.url and is_unused and not step.tab.attached_late and not step.tab.closed):
            step.tab = await page.open_tab()
        step.acted = True
        if action.url:
            await go_to(step, full_url(action.url))
    elif action.action in ("switch", "claim"):
        if action.action == "claim":
            await page.context.claim(target_id)
        step.tab, step.acted, step.wants_snapshot = await page.switch_to(target_id), True, True
    else:
        if action.action == "close":
            await page.context.close_tab(target_id)
        elif action.action == "release":
            await page.context.release(target_id)
        if action.action != "list":
            await page.detach(target_id)
        step.shown = [await _listing(page, without=target_id if action.action == "close" else None)]


async def _listing(page: PageDriver, without: str | None) -> TabsListed:
    found = sorted(
        (tab for tab in await page.context.survey() if tab.target_id != without),
        key=lambda t: (t.owner != "task", int(page.name_of(t.target_id)[1:])),  # the browser's order varies
    )
    return TabsListed(
        tabs=tuple(_listed(page, tab) for tab in found[:_MOST_LISTED]),
        more=max(0, len(found) - _MOST_LISTED),
        none_current=bool(page.current and page.current.target_id not in page.tabs),
    )


def _listed(page: PageDriver, tab: TabInfo) -> ListedTab:
    title, url = tab.title, tab.url
    if tab.owner != "task":
        parts = urlsplit(url)
        title, url = "", f"{parts.scheme}://{parts.hostname}" if parts.hostname else f"{parts.scheme}:"
    return ListedTab(
        tab=page.name_of(tab.target_id),
        url=one_line(url, 200),
        title=one_line(title, 80),
        owner=tab.owner,
        current=page.current is not None and page.current.target_id == tab.target_id,
    )
