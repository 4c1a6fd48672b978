"""Giving the page to a person, to sign in or to pass a check."""

from typing import TYPE_CHECKING

from ..browsers.storage import StorageState
from ..cdp import CdpError
from ..page.driver import PageDriver
from ..protocol.events.browser import BrowserState
from ..protocol.refusals import Refusal
from ..util.errors import WorkbenchError
from ..util.urls import is_web, origin_of

if TYPE_CHECKING:
    from .browser_session import BrowserSession


async def hand_over(pages: "BrowserSession") -> str:
    driver = pages.connected
    if driver is None or driver.current is None or driver.current.closed:
        raise WorkbenchError("The task has no page open.")
    browser = driver.context.browser
    try:
        if browser.headless and pages.chosen.backend.with_window:
            async with pages.turn:
                driver = await _reopen_with_window(pages, driver)
            await (pages.under_rules() if pages.under_rules else driver.reopen(lambda _: None))
            said = "The page is open in a window, with the same cookies. What was typed into it is lost."
        elif browser.live_url:
            said = f"Use the page at {browser.live_url}"
        elif browser.headless:
            raise WorkbenchError(f"There is no window to show: {browser.label} is headless, and not ours.")
        else:
            said = f"The task's tab is at the front of {browser.label}."
        driver.rest(handed_over=True)
        if tab := driver.current:
            await driver.context.browser.bring_to_front(tab.target_id)
    except (CdpError, Refusal) as error:
        raise WorkbenchError(f"The browser could not show the page ({error}). See /browser.") from error
    return said


async def _reopen_with_window(pages: "BrowserSession", driver: PageDriver) -> PageDriver:
    """Chromium cannot gain a window, so the session moves to one that has."""
    assert driver.current and pages.backend
    context, url, state = driver.context, driver.current.main.url, None
    if context.isolated:
        visits = [event.payload for event in await pages.journal.read(types=(BrowserState,))]
        urls = [url, *(visit.url for visit in visits if isinstance(visit, BrowserState))]
        state = await StorageState.capture(
            context.browser, context.context_id, map(origin_of, filter(is_web, urls))
        )
    elif any(pages.pool.of(user).running for user in pages.backend.users - {pages.journal.session_id}):
        raise WorkbenchError(
            "Another task is using this profile, so it cannot reopen with a window. Stop that first."
        )
    # Prove that a window can open before giving up a page that works.
    await pages.pool.browser(
        pages.options.model_copy(update={"browser": pages.options.backend.with_window, "profile": ""})
    )
    await pages.close()
    pages.windowed = True
    return await pages.move_into(await pages.enter(state), url)
