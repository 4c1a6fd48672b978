"""`navigate`, `tabs`, and `dialog`, which lets a blocked page go on."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from ...browsers.context import TabInfo
from ...cdp import CdpError, CdpTimeout, Disconnected
from ...protocol.actions import Dialog, Navigate, Tabs
from ...protocol.effects import DialogAnswered, ListedTab, TabsListed
from ...protocol.refusals import Refusal
from ...util.passwords import asks_for_password
from ...util.text import one_line
from ...util.urls import HISTORY_MOVES, full_url, origin_of
from ..browser_prompts import Prompt
from ..driver import PageDriver
from ..settle import NAVIGATION_S, await_navigation, navigation_fault
from ..step import Field, Step
from ..tab import DocumentChanged, Tab
from ..world import World
from .answers import answer_prompt
from .registry import handles

_MOST_LISTED = 100
_PROBE_S = 1.0
_IS_AT_PROMPT = (
    "performance.getEntriesByType('navigation')[0]?.responseStatus === 401 && !document.body?.innerHTML"
)


@handles(Navigate, needs_page=False)
async def navigate(step: Step, action: Navigate) -> None:
    url = full_url(action.url)
    lost_url = await _get_a_working_tab(step)
    if await _objects_to_leaving(step.tab, url):
        step.tab.prompts.add(Prompt("beforeunload", step.tab.main.url, details={"to": url}))
        step.shown = []
    else:
        await _leave_for(step, url, lost_url)


async def _objects_to_leaving(tab: Tab, url: str) -> bool:
    """Where Chrome's own question would bring the tab to the front."""
    stays = "#" in url and url.partition("#")[0] == tab.main.url.partition("#")[0]
    if tab.held_popups and tab.main.context and not stays:
        with suppress(DocumentChanged):
            return await (await World.of(tab)).api.objects_to_leaving()
    return False


async def _leave_for(step: Step, url: str, lost_url: str | None = None) -> None:
    step.wants_snapshot = True
    await step.begin()
    if url == "reload" and lost_url:
        await go_to(step, lost_url)
    elif url in HISTORY_MOVES:
        step.did(url)
        request = step.tab.request
        if url == "reload" and request and request.writes and request.through_worker:
            # A service worker would send it past our interception.
            step.tab.resubmission.ask(step.tab.main.id, request.url)
        else:
            await _move_in_history(step.tab, url)
            await await_navigation(step.tab)
        if url == "reload" and step.tab.resubmission.prompt:
            step.did("hold_reload")
            step.shown = []
    else:
        await _go_past_a_stuck_page(step, url)


async def _go_past_a_stuck_page(step: Step, url: str) -> None:
    """A page that hangs just as it is being left keeps the next one from coming, like a slow server."""
    try:
        await go_to(step, url)
        await await_navigation(step.tab)
    except Refusal as refusal:
        if refusal.code != "timeout" or await _answers(step.tab, 3 * _PROBE_S):
            raise
        await _replace_tab(step)
        await go_to(step, url)


async def go_to(step: Step, url: str) -> None:
    tab = step.tab
    step.did("navigate", one_line(re.sub("^https?://", "", url), 80))
    step.wants_snapshot = True
    documents = tab.main.documents
    try:
        answer = await tab.race(tab.session.send("Page.navigate", {"url": url}, deadline=NAVIGATION_S))
    except CdpTimeout:
        await tab.stop_loading()
        raise navigation_fault(url, f"TIMED_OUT after {NAVIGATION_S:g} s") from None
    except Disconnected:
        raise
    except CdpError:
        raise Refusal("invalid_arguments", f"{one_line(url)!r} is not an address. Give a full URL.") from None
    if answer.get("isDownload"):
        await tab.until(lambda: step.page.downloads.has_new, 5)
        tab.main.stop_navigating()
        step.shown = []
    elif answer.get("errorText") == "net::ERR_ABORTED":
        step.note("no_page")
    elif "loaderId" in answer:
        await tab.until(lambda: tab.main.documents != documents, NAVIGATION_S)


async def _get_a_working_tab(step: Step) -> str | None:
    """Replaces a tab that is closed, crashed or stuck for good, and returns the address that it was at."""
    tab, page = step.tab, step.page
    if not tab.closed:
        await page.context.use(tab.target_id)
    if not (tab.closed or tab.crashed):
        tab.check()
        if tab.main.loader:
            await tab.stop_loading()
        for _ in range(2):
            if await _answers(tab, _PROBE_S):
                return None
            await tab.unstick()
    await _replace_tab(step)
    return tab.main.url


async def _answers(tab: Tab, seconds: float) -> bool:
    with suppress(CdpTimeout):
        await tab.race(tab.session.send("Runtime.evaluate", {"expression": "0"}, deadline=seconds))
        return True
    return False


async def _replace_tab(step: Step) -> None:
    tab, page = step.tab, step.page
    step.tab = await page.open_tab()
    if not tab.closed:
        await page.context.close_tab(tab.target_id)
    step.note("tab_replaced", page.name_of(step.tab.target_id))


async def _move_in_history(tab: Tab, move: str) -> None:
    before = (tab.main.documents, tab.main.url)
    if move == "reload":
        sent = tab.session.send("Page.reload")
    else:
        history = await tab.session.send("Page.getNavigationHistory")
        index = history["currentIndex"] + (1 if move == "forward" else -1)
        if not 0 <= index < len(history["entries"]) or history["entries"][index]["url"] == "about:blank":
            raise Refusal("no_history", f"this tab has no page to go {move} to. Give a URL.")
        sent = tab.session.send("Page.navigateToHistoryEntry", {"entryId": history["entries"][index]["id"]})
    await tab.race(sent)
    await tab.until(
        lambda: (
            tab.main.navigating or tab.resubmission.prompt or (tab.main.documents, tab.main.url) != before
        ),
        1,
    )


@handles(Dialog, needs_page=False)
async def dialog(step: Step, action: Dialog) -> None:
    current = await step.page.tab()
    if prompt := current.open_prompt:
        if prompt.kind == "beforeunload" and action.accept and "to" in prompt.details:
            current.prompts.answer(prompt, "accept")
            await (await World.of(current)).api.allow_leaving()
            await _leave_for(step, prompt.details["to"])
            step.performed = DialogAnswered(accepted=True, message="")
        else:
            await answer_prompt(step, prompt, action)
        return
    tab, shown = current.blocker or current, current.open_dialog
    if shown is None:
        raise Refusal("no_dialog", "no dialog is open. One that the page draws itself has refs: use `click`.")
    text = shown.get("defaultPrompt", "") if action.text is None else action.text
    if shown["type"] == "prompt" and action.accept and action.text and step.reveal:
        text = await step.reveal(text, Field(origin_of(shown["url"]), asks_for_password(shown["message"])))
        if tab.dialog is not shown:  # a password manager took its time, and another site's may be open by now
            raise Refusal("no_dialog", "that dialog has closed, so nothing was typed. Call `observe`.")
    step.performed = DialogAnswered(accepted=action.accept, message=one_line(shown["message"], 60))
    step.acted = True
    tab.traffic.acted_at.append(step.started)
    if shown is tab.resubmission.prompt:
        tab.resubmission.answer(accept=action.accept)
        frame = tab.frames.get(shown["frameId"]) if action.accept else None
        if frame is tab.main:
            await _move_in_history(tab, "reload")
        elif frame:
            step.acted_in = await World.of(tab, frame)
            await step.acted_in.api.reload()
        return
    await tab.session.send("Page.handleJavaScriptDialog", {"accept": action.accept, "promptText": text})
    if tab.dialog is shown:
        tab.dialog = None
    if shown["type"] == "beforeunload":
        if action.accept:
            documents = tab.main.documents
            await tab.until(lambda: tab.main.loader or tab.main.documents != documents, 1)
        else:
            tab.main.stop_navigating()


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
        await _retake_sign_in(step.tab)
    else:
        if action.action == "close":
            await page.context.close_tab(target_id)
        elif action.action == "release":
            await page.context.release(target_id)
        if action.action != "list":
            await page.detach(target_id)
        step.shown = [await _listing(page, without=target_id if action.action == "close" else None)]


async def _retake_sign_in(tab: Tab) -> None:
    """A challenge that came before we did has left the browser's own prompt over an empty page."""
    if tab.attached_late and not tab.shown_documents and not tab.blocker:
        await await_navigation(tab)
        with suppress(DocumentChanged):
            probe = {"expression": _IS_AT_PROMPT, "contextId": (world := await World.of(tab)).context.id}
            if (await world.send("Runtime.evaluate", probe))["result"].get("value"):
                await _move_in_history(tab, "reload")


async def _listing(page: PageDriver, without: str | None) -> TabsListed:
    found = sorted(
        (tab for tab in await page.context.survey() if tab.target_id != without),
        key=lambda t: (t.owner != "task", int(page.name_of(t.target_id)[1:])),  # the browser's order varies
    )
    shown = sorted(
        found[:_MOST_LISTED], key=lambda tab: tab.owner == "task"
    )  # as in the browser, the newest last
    return TabsListed(
        tabs=tuple(_listed(page, tab) for tab in shown),
        more=max(0, len(found) - _MOST_LISTED),
        none_current=bool(page.current and page.current.target_id not in page.tabs),
    )


def _listed(page: PageDriver, tab: TabInfo) -> ListedTab:
    # The browser's list learns a new popup's address after the popup itself has told it.
    attached = page.tabs.get(tab.target_id)
    title, url = tab.title, tab.url or (attached.main.url if attached else "")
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
