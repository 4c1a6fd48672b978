"""Several callers, and several processes, in one profile."""

import asyncio

import pytest

from browser_workbench.browsers import profiles
from browser_workbench.browsers.profiles import ManagedProfiles, ProfileInUse
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.session import profile_sharing
from browser_workbench.session.control import Control
from browser_workbench.session.runtime import Runtime
from browser_workbench.setup.logins import export_state, sign_in
from tests.support.members import Members
from tests.support.site import Site
from tests.support.waiting import until


@pytest.fixture
def members(site, screen, monkeypatch):
    monkeypatch.setenv("DISPLAY", screen)
    monkeypatch.setattr(profile_sharing, "_QUIET_S", 0)
    return Members(site)


def browser_of(task):
    return task.pages.connected.context.browser


async def log_in(runtime, site, until_done):
    options = await runtime.options(current_caller({"profile": "shop"}))
    await sign_in(runtime.browsers, options, current_environment(), f"{site.url}/login", until_done)


async def test_a_headless_task_joins_a_login_window_and_neither_closes_the_other(
    start, runtime, site, members, monkeypatch
):
    shown = asyncio.get_running_loop().create_future()

    async def person(browser):
        shown.set_result(browser)
        await asyncio.Event().wait()

    login = asyncio.create_task(log_in(runtime, site, person))
    window = await shown
    await until(lambda: members.sign_ins)
    (theirs,) = await window.pages()
    monkeypatch.delenv("DISPLAY")
    monkeypatch.setenv("no_proxy", "example.test")
    task = await start(profile="shop")
    assert "kept" in await task("navigate", url=f"{site.url}/who")
    assert browser_of(task) is window and (await task("screenshot")).startswith("ok")
    assert "1280" in await task("navigate", url=site.page("<script>document.write(innerWidth)</script>"))
    assert not login.done()
    await window.close_tab(theirs.id)
    await login
    assert "Member" in await task("navigate", url=f"{site.url}/who")
    await task.held.close()
    await runtime.forget([task.id])
    await until(lambda: is_empty(window))
    again = await start(profile="shop")
    await again("observe")
    assert browser_of(again).headless and members.sign_ins == 1


async def is_empty(browser):
    return not await browser.pages()


async def test_the_user_gets_a_window_while_another_task_works_in_the_profile(
    start, runtime, site, members, tmp_path
):
    other = await start(profile="shop")
    assert "Sign in" in await other("navigate", url=f"{site.url}/who")
    headless = browser_of(other)
    await log_in(runtime, site, lambda _: until(lambda: members.sign_ins))
    assert "kept" in await other("navigate", url=f"{site.url}/who")

    members.sessions.clear()
    paused = await start(profile="shop")
    await paused("navigate", url=f"{site.url}/who")
    assert "open in a window" in await paused.pages.hand_over()
    await until(lambda: members.sign_ins == 2)
    assert "Member" in await paused("navigate", url=f"{site.url}/who")
    assert "Member" in await other("navigate", url=f"{site.url}/who")
    assert browser_of(other) is headless and not browser_of(paused).headless

    options = await runtime.options(current_caller({"profile": "shop", "locale": "de-DE"}))
    state = await export_state(runtime.browsers, options, current_environment(), tmp_path / "state.json")
    assert [cookie.value for cookie in state.cookies] == [*members.sessions] and headless.connected
    assert (await Control(runtime.browsers, options, current_environment()).status()).state == "not_connected"


async def test_a_caller_that_cannot_join_waits_until_the_browser_is_idle(
    start, runtime, site, members, monkeypatch, tmp_path
):
    first = await start(profile="shop")
    await first("navigate", url=f"{site.url}/echo?text=first")
    with Site() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        second = await start(profile="shop")
        monkeypatch.delenv("http_proxy")
        waiting = asyncio.create_task(second("navigate", url="http://shop.test/echo?text=proxied"))
        assert (
            "Waiting for up to 10 minutes" in (await until(lambda: second.logged("browser.notice")))[0].text
        )
        assert "first" in await first("observe") and not proxy.visits
        await first.held.close()
        assert "proxied" in await waiting and "shop.test" in [each.host for each in proxy.visits]
        await second.held.close()
    await first.go_on(profile="shop")
    assert "first" in await first("observe")

    monkeypatch.setattr(profiles, "_GIVING_WAY_S", 0)
    with pytest.raises(ProfileInUse, match="in use by a task"):
        await ManagedProfiles(tmp_path / "state").delete("shop")
    monkeypatch.setattr(profiles, "_GIVING_WAY_S", 60)
    async with Runtime.open(tmp_path / "state") as elsewhere:
        third = await start(on=elsewhere, profile="shop")
        waiting = asyncio.create_task(third("navigate", url=f"{site.url}/echo?text=third"))
        await until(lambda: third.logged("browser.notice"))
        await first.held.close()
        assert "third" in await waiting
        await third.held.close()
        await ManagedProfiles(tmp_path / "state").delete("shop")
    assert not (tmp_path / "state/profiles/shop").exists()
