"""The Chromium that we start: contexts, lasting profiles, logins, and handing the page to a person."""

import asyncio
import base64
import json
import stat
from pathlib import Path

import pytest

from browser_workbench.browsers import launcher
from browser_workbench.browsers.launcher import (
    TempFolder,
    orphaned_temp_folders,
    remove_orphaned_temp_folders,
)
from browser_workbench.browsers.profiles import ProfileInUse
from browser_workbench.browsers.storage import StorageState
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.session import profile_sharing
from browser_workbench.session.options import resolve_options
from browser_workbench.session.runtime import Runtime
from browser_workbench.setup.logins import export_state, import_state, sign_in
from browser_workbench.util.errors import UsageError
from tests.support.site import Answer
from tests.support.waiting import until

COOKIE = {"name": "who", "value": "ada", "domain": "127.0.0.1", "path": "/", "expires": -1}
COOKIE |= {"httpOnly": True, "secure": False, "sameSite": "Lax"}


@pytest.fixture(autouse=True)
def accounts(site):
    site.routes["/in"] = lambda visit: Answer(
        f"<script>localStorage.token = '{visit.query['as']}'; fetch('/stored')</script>",
        headers={"Set-Cookie": f"who={visit.query['as']}; HttpOnly"},
    )
    site.routes["/who"] = lambda visit: (
        f"<p>I am {visit.headers.get('Cookie')} <script>document.write(localStorage.token)</script></p>"
    )


def state_of(site):
    return {
        "cookies": [COOKIE],
        "origins": [{"origin": site.url, "localStorage": [{"name": "token", "value": "t0k"}]}],
    }


async def test_parallel_tasks_share_a_chromium_and_nothing_else(start, shared_runtime, site, tmp_path):
    (path := tmp_path / "state.json").write_text(json.dumps(state_of(site)))
    first, second = await start(on=shared_runtime, storage_state=path), await start(on=shared_runtime)
    assert "I am who=ada t0k" in await first("navigate", url=f"{site.url}/who")
    assert "I am None undefined" in await second("navigate", url=f"{site.url}/who")
    assert (await second("tabs", action="list")).count("[tab=") == 1
    assert first.pages.connected.context.browser is second.pages.connected.context.browser
    for task in (first, second):
        await task.held.close()
        await shared_runtime.browsers.release(task.id)


async def test_the_first_tab_is_ready_before_the_first_action(start, site):
    task = await start()
    browser = await until(lambda: task.pages.backend and task.pages.backend.current)
    (ready,) = await until(browser.pages)
    await task.open("<h1>Hello</h1>")
    assert task.tab == ready.id

    await browser.connection.close()
    assert await task.state() == "browser_closed"
    assert (await task("observe")).startswith("refused: tab_closed")
    assert "Hello" in await task("navigate", url="reload")


async def test_a_resumed_page_is_reopened_only_if_it_is_wanted_and_allowed(start, shared_runtime, site):
    async def resumed(**given):
        await task.held.close()
        await shared_runtime.browsers.release(task.id)
        site.visits.clear()
        await task.go_on(**given)

    task = await start(on=shared_runtime)
    await task("navigate", url=f"{site.url}/echo?text=first")
    await resumed()
    await task("navigate", url=f"{site.url}/who")
    assert "/echo" not in [visit.path for visit in site.visits]
    site.routes["/who"] = Answer(status=302, headers={"Location": f"{site.other}/echo"})
    await resumed(block_domain=["localhost"])
    await task("observe")
    assert [visit.path for visit in site.visits if visit.path != "/favicon.ico"] == ["/who"]
    await task.held.close()
    await shared_runtime.browsers.release(task.id)


async def test_a_named_profile_lasts_is_its_own_and_opens_once(start, runtime, site, tmp_path, monkeypatch):
    monkeypatch.setattr(profile_sharing, "PROFILE_WAIT_S", 0)
    work = await start(profile="Work")
    await work("navigate", url=f"{site.url}/in?as=ada")
    assert "is new" in (await work.logged("browser.notice"))[0].text
    async with Runtime.open(tmp_path / "state") as other:
        with pytest.raises(ProfileInUse, match="work is in use"):
            await (await start(on=other, profile="work"))("observe")
        home = await start(on=other, profile="home")
        assert "I am None undefined" in await home("navigate", url=f"{site.url}/who")
        await runtime.browsers.close()
        again = await start(on=other, profile="work")
        assert (await again("tabs", action="list")).count("[tab=") == 1
        assert "I am who=ada ada" in await again("navigate", url=f"{site.url}/who")


async def test_storage_state_goes_in_and_comes_out_the_same(runtime, site, tmp_path):
    given, taken = tmp_path / "given.json", tmp_path / "taken.json"
    state = state_of(site)
    state["cookies"] = [COOKIE | {"sameSite": "None"}, COOKIE | {"name": "old", "expires": 1000}]
    state["origins"][0]["indexedDB"] = [{"name": "db"}]
    given.write_text(json.dumps(state), encoding="utf-8-sig")
    options = await runtime.options(current_caller({"profile": "shop"}))
    told = " ".join(await import_state(runtime.browsers, options, current_environment(), given))
    assert "Imported 1 cookie" in told and "1 expired" in told and "IndexedDB" in told
    await export_state(runtime.browsers, options, current_environment(), taken)
    assert json.loads(taken.read_text()) == state_of(site)
    assert stat.S_IMODE(taken.stat().st_mode) == 0o600 and site.visits == []


async def test_storage_is_read_and_written_without_a_word_to_the_site(start, site):
    """A request that is still paused when its tab closes goes out, so each round is a fresh chance."""
    task = await start(profile="shop")
    await task("observe")
    context, state = task.pages.connected.context, StorageState.model_validate(state_of(site))
    for _ in range(15):
        await state.load(context.browser, context.context_id)
        assert await StorageState.capture(context.browser, context.context_id, [site.url]) == state
    assert site.visits == []


@pytest.mark.parametrize(
    "text",
    ["", "[]", "{}", '{"cookies": [{"name": "a", "value": "hunter2"}]}', "[" * 100_000,
     '{"cookies": [], "origins": [{"origin": "file:///etc"}]}'],
    ids=range(6),
)  # fmt: skip
def test_a_file_that_is_no_storage_state_is_refused_without_showing_values(text, tmp_path):
    (path := tmp_path / "state.json").write_text(text)
    with pytest.raises(UsageError, match="is not a storage state") as raised:
        StorageState.read(path)
    assert "hunter2" not in str(raised.value)


async def test_login_keeps_what_the_person_did_before_closing_the_window(
    start, runtime, site, screen, monkeypatch
):
    async def person(browser):
        await until(lambda: "/stored" in [visit.path for visit in site.visits])
        (page,) = await browser.pages()
        await browser.close_tab(page.id)
        await asyncio.Event().wait()

    monkeypatch.setenv("DISPLAY", screen)
    await sign_in(
        runtime.browsers,
        await runtime.options(current_caller({"profile": "shop"})),
        current_environment(),
        f"{site.url}/in?as=ada",
        person,
    )
    assert "I am who=ada ada" in await (await start(profile="shop"))("navigate", url=f"{site.url}/who")


@pytest.mark.parametrize("profile", ["", "shop"])
async def test_a_headless_page_is_handed_over_in_a_window_with_its_login(
    start, site, screen, monkeypatch, profile
):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    task = await start(profile=profile)
    await task("navigate", url=f"{site.url}/in?as=ada")
    await task("navigate", url=f"{site.url}/who")
    if not profile:
        with pytest.raises(UsageError, match="no display"):
            await task.pages.hand_over()
        assert await task.state() == "connected"
    monkeypatch.setenv("DISPLAY", screen)
    await task.go_on()  # a run keeps the variables that it began with
    await task("observe")
    assert "open in a window" in await task.pages.hand_over()
    assert await task.state() == "handed_over" and not task.pages.connected.context.browser.headless
    assert "I am who=ada ada" in await task("observe")
    assert await task.state() == "connected"


async def test_proxy_viewport_and_locale_over_the_port_that_windows_uses(start, site, monkeypatch):
    def behind_the_proxy(visit):
        if visit.headers.get("Proxy-Authorization") != f"Basic {base64.b64encode(b'ada:p@ss').decode()}":
            return Answer(status=407, headers={"Proxy-Authenticate": 'Basic realm="proxy"'})
        shown = "`${innerWidth}x${innerHeight} ${navigator.language} ${(1234.5).toLocaleString()}`"
        return f"<p>{visit.host} <script>document.write({shown})</script></p>"

    monkeypatch.setattr(launcher, "USES_PORT", True)
    site.routes["/"] = behind_the_proxy
    task = await start(
        proxy=site.url.replace("//", "//ada:p%40ss@"), viewport="800 × 600", locale="de_DE.UTF-8"
    )
    assert "shop.test 800x600 de-DE 1.234,5" in await task("navigate", url="http://shop.test/")
    browser = task.pages.connected.context.browser
    await task.runtime.browsers.close()
    assert browser.process.returncode is not None


def test_only_the_scratch_folders_of_dead_processes_are_swept(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    living, dead = TempFolder(), TempFolder()
    dead._lock.release()
    assert (
        orphaned_temp_folders(Path.home()) == [dead.path] and remove_orphaned_temp_folders(Path.home()) == 1
    )
    assert living.path.exists() and not dead.path.exists()


def test_a_profile_or_an_address_stays_with_the_browser_it_was_chosen_for():
    def chosen(given, stored, kept=None):
        options = resolve_options(given, stored, kept or {}, current_environment())
        return options.browser, options.profile, options.cdp

    local = {"browser": "local", "profile": "chrome/Default"}
    assert chosen({"browser": "headless"}, local) == ("headless", "", None)
    assert chosen({"browser": "headed"}, {"browser": "headless", "profile": "shop"}) == (
        "headed",
        "shop",
        None,
    )
    assert chosen({"cdp": "9222"}, local) == ("remote", "", "http://127.0.0.1:9222")
    assert chosen({}, {"cdp": "9222"}, local) == ("local", "chrome/Default", None)
