"""A new backend is one class and one entry, and is held to what it says that it can do."""

import pytest

from browser_workbench.browsers.backend import BrowserError, backend_class
from browser_workbench.protocol.browsers import BACKENDS, backend_names
from browser_workbench.util.errors import UsageError
from tests.support.agents import Agents
from tests.support.backends import KIOSK, TABS_ONLY, TabsOnlyBackend
from tests.support.chat import call, tool_replies
from tests.support.workbench import workbench


@pytest.fixture
def kiosk(monkeypatch):
    monkeypatch.setitem(BACKENDS, KIOSK.name, KIOSK)


@pytest.fixture
def tabs_only(monkeypatch, running, person):
    monkeypatch.setitem(BACKENDS, TABS_ONLY.name, TABS_ONLY)
    monkeypatch.setattr(TabsOnlyBackend, "address", running.http)


@pytest.mark.parametrize("name", list(BACKENDS))
def test_each_entry_names_a_whole_backend(name):
    info = BACKENDS[name]
    assert not backend_class(name).__abstractmethods__
    assert {info.with_window, info.without_window} <= {None, *BACKENDS}


async def test_an_unknown_name_is_refused_with_all_the_known_ones(start, kiosk):
    with pytest.raises(UsageError, match=r"'local', 'headless', .* 'lexmount' or 'kiosk'"):
        await start(browser="firefox")
    assert backend_names() == "local, headless, headed, cloud, lexmount or kiosk"


async def test_a_new_backend_is_chosen_by_the_variable_and_takes_only_its_own_options(
    start, kiosk, monkeypatch
):
    monkeypatch.setenv("BROWSER_WORKBENCH_BROWSER", "kiosk")
    task = await start()
    assert "Tickets" in await task.open("<h1>Tickets</h1>")
    status = await task.control.status()
    assert (status.browser, status.label, status.state) == ("kiosk", "the kiosk", "connected")
    with pytest.raises(UsageError, match="--locale does not apply to a kiosk browser"):
        await start(locale="de-DE")


async def test_f2_offers_a_new_backend_and_a_task_then_runs_in_it(tmp_path, chat, site, kiosk, store):
    chat.script(call("navigate", url=site.page("<h1>Tickets</h1>")), call("done", result="Bought one"))
    async with workbench(tmp_path) as bench:
        await bench.press("f2")
        await bench.sees("Change")
        await bench.press("enter")
        await bench.sees("Kiosk", "the one in the lobby")
        await bench.press(*["down"] * 5, "enter")
        await bench.sees("start afresh each time")
        await bench.press("enter")
        await bench.until(lambda: bench.app.options.browser == "kiosk")
        await bench.enter("Buy a ticket")
        await bench.sees("Bought one")
        await bench.press("f2")
        await bench.sees("the kiosk: connected")
    assert "Tickets" in tool_replies(chat.requests[1])[0]
    assert (await store.settings.all())["browser"] == "kiosk"


async def test_a_backend_needs_no_session_with_the_browser_itself(start, tabs_only, person, site):
    task = await start(browser="tabs")
    await task.open("<button onclick=\"tell('pressed'); this.textContent = 'Done'\">Press</button>")
    assert "Done" in await task.on("Press")
    assert "[owner=task]" in await task("tabs", action="list")
    assert await person.urls() == [site.url + "/"]


@pytest.mark.parametrize(
    ("rule", "named"), [("block_domain", "blocked domains"), ("allow_domain", "allowed domains")]
)
async def test_a_rule_that_the_backend_cannot_enforce_is_refused(start, tabs_only, person, rule, named):
    before = await person.tabs()
    task = await start(browser="tabs", **{rule: ["localhost" if rule == "block_domain" else "127.0.0.1"]})
    with pytest.raises(BrowserError, match=f"cannot stop a page's requests, .*: {named}. Choose another"):
        await task.open("<h1>Tickets</h1>")
    assert await person.tabs() == before


async def test_an_agent_runs_there_only_once_the_user_has_waived_the_site_permission(
    runtime, chat, site, tabs_only
):
    agents, there = Agents(runtime), call("navigate", url=site.page("<h1>Tickets</h1>"))
    chat.script(there, there, "Done.")
    assert "--allow site waives that" in (await agents.finish(browser="tabs")).error
    assert (await agents.finish(browser="tabs", allow=["site"])).result == "Done."
    assert "Tickets" in tool_replies(chat.requests[-1])[0]


async def test_work_that_needs_an_isolated_context_is_refused_where_there_is_none(start, tabs_only):
    task = await start(browser="tabs")
    with pytest.raises(UsageError, match="kept apart from all logins, which tabs only cannot make"):
        async with task.held.session.context.scratch():
            pass
