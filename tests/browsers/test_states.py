"""The states of a session's browser side, and that every way to a page puts the rules in force."""

from pathlib import Path

import pytest

import browser_workbench
from browser_workbench.cdp import CdpError
from browser_workbench.protocol.sessions import OpenTab
from browser_workbench.session.browser_states import State, Trigger, next_state
from browser_workbench.util.errors import WorkbenchError
from tests.support.waiting import until

CLOSED, ACTIVE, RESTING, RESUMING, HANDED_OVER, PARKED, EXPIRED, RELEASED = State


def reachable():
    """Each state with whether a run is live, as far as any order of triggers leads."""
    found, new = set(), {(CLOSED, True)}
    while new:
        found.add(each := new.pop())
        state, was_running = each
        for trigger in Trigger:
            running = {Trigger.BEGIN_RUN: True, Trigger.END_RUN: False}.get(trigger, was_running)
            new |= {(next_state(state, trigger, running=running), running)} - found
    return found


def test_every_state_is_reached_and_only_where_it_makes_sense():
    either = {CLOSED, HANDED_OVER, PARKED, RELEASED}
    assert {state for state, running in reachable() if running} == either | {ACTIVE, RESUMING, EXPIRED}
    assert {state for state, running in reachable() if not running} == either | {RESTING}


def test_only_resting_pages_are_parked_and_the_user_keeps_a_page_across_runs():
    assert {state for state in State if next_state(state, Trigger.PARK, running=False) is PARKED} == {
        RESTING,
        PARKED,
    }
    assert next_state(HANDED_OVER, Trigger.END_RUN, running=False) is HANDED_OVER
    assert next_state(HANDED_OVER, Trigger.BEGIN_RUN, running=True) is HANDED_OVER


async def test_a_session_goes_through_its_states(start, runtime):
    task = await start()
    pages = task.pages
    seen = [pages.state]
    for step in (
        lambda: task.open("<h1>Here</h1>"),
        lambda: task.held.close(),
        task.go_on,
        lambda: task("observe"),
        lambda: task.held.close(),
        pages.park,
        task.go_on,
        lambda: task("observe"),
        lambda: runtime.browsers.release(task.id),
    ):
        await step()
        seen.append(pages.state)
    assert seen == [CLOSED, ACTIVE, RESTING, RESUMING, ACTIVE, RESTING, PARKED, PARKED, ACTIVE, CLOSED]


async def test_an_idle_session_expires_and_says_so_once(start, running, person):
    task = await start(cdp=running.http, idle_timeout=0.3)
    await task.open("<h1>Here</h1>")
    await until(lambda: task.pages.state is EXPIRED)
    assert (await task("observe")).startswith("refused: lease_expired") and task.pages.state is RELEASED
    assert "Here" in await task("observe")


def test_only_the_browser_session_makes_page_drivers():
    """So the routes below are all that there are."""
    package = Path(browser_workbench.__file__).parent
    makers = {path.name for path in package.rglob("*.py") if "PageDriver(" in path.read_text()}
    assert makers == {"browser_session.py"}


async def asks_for(driver, site):
    """Which of a blocked and an allowed address its tab reaches, when it is sent there past every tool."""
    tab = await driver.tab()
    for url in (f"{site.other}/blocked", f"{site.url}/allowed"):
        await tab.session.send("Page.navigate", {"url": url})
    return {visit.path for visit in site.visits} & {"/blocked", "/allowed"}


@pytest.mark.parametrize("route", ["tool", "held", "control", "parked"])
async def test_no_route_gives_a_page_without_the_rules(start, site, route):
    task = await start(**{} if route == "parked" else {"block_domain": ["localhost"]})
    if route == "parked":  # the rule comes only with the follow-up
        await task.open("<h1>Here</h1>")
        await task.held.close()
        await task.pages.park()
        await task.go_on(block_domain=["localhost"])
    routes = {"held": task.held.connect, "control": task.control.connect}
    await routes.get(route, task.held.session.context.driver)()
    assert await asks_for(task.pages.connected, site) == {"/allowed"}


async def test_a_scratch_context_is_under_the_rules_from_the_start(start, site):
    task = await start(block_domain=["localhost"])
    async with task.held.session.context.scratch() as scratch:
        assert await asks_for(scratch.pages.connected, site) == {"/allowed"}
    assert task.pages.connected is None


async def test_a_window_that_opens_after_the_run_keeps_its_rules(start, site, screen, monkeypatch):
    monkeypatch.setenv("DISPLAY", screen)
    task = await start(block_domain=["localhost"])
    await task.open("<h1>Here</h1>")
    await task.held.close()
    assert "open in a window" in await task.pages.hand_over() and task.pages.state is HANDED_OVER
    assert await asks_for(task.pages.connected, site) == {"/allowed"}


async def test_a_hand_over_that_fails_leaves_the_page_with_the_task(start, monkeypatch):
    async def fails(target_id):
        raise CdpError("no such window")

    task = await start()
    await task.open("<h1>Here</h1>")
    context = task.pages.connected.context
    monkeypatch.setattr(context.browser, "headless", False)
    monkeypatch.setattr(task.pages.backend, "headless", False)
    monkeypatch.setattr(context.browser, "bring_to_front", fails)
    with pytest.raises(WorkbenchError, match="could not show the page"):
        await task.pages.hand_over()
    await task("observe")
    assert (task.pages.state, context.activity) == (ACTIVE, "working")  # or no new site would be asked about


async def test_a_view_shows_the_page_and_never_connects(start, runtime, site):
    task = await start()
    assert runtime.view(task.id) is None and task.pages.state is CLOSED
    await task.open("<script>document.title = 'Shop'</script>")
    view = runtime.view(task.id)
    assert view.pages().tabs == (OpenTab("Shop", f"{site.url}/", True),)
    assert (await view.picture()).startswith(b"\xff\xd8")
