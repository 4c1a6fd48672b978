"""The control plane from the command line and from the workbench."""

import json
import os
from pathlib import Path

from tests.support.chat import call, tool_replies
from tests.support.clouds import KEY, BrowserUse
from tests.support.running import install
from tests.support.workbench import workbench


async def test_connect_keeps_a_browser_that_works_and_tabs_lists_its_tabs(cli, running, person, site, store):
    await person.open(site.page("<title>Inbox</title>"))
    failed = cli("connect", "--cdp", site.url)
    assert failed.returncode == 2 and "correct --cdp" in failed.stderr and await store.settings.all() == {}
    assert cli("connect", "--cdp", running.http).returncode == 0
    assert (site.url + "/", "user") in [(tab["url"], tab["owner"]) for tab in cli.json("tabs")]


async def test_connect_asks_for_a_clouds_key_and_rents_nothing(cli, chromium, tmp_path, monkeypatch, store):
    with BrowserUse(chromium, tmp_path) as cloud:
        monkeypatch.setenv("BROWSER_USE_BASE_URL", cloud.url)
        assert "refused the key" in cli("connect", "--browser", "cloud", stdin="mistyped\n").stderr
        assert cli("connect", "--browser", "cloud", "--new-key", stdin=f" {KEY}\r\n").returncode == 0
        assert cli.json("cloud", "list") == [] and not cloud.browsers
    assert await store.settings.all() == {"browser": "cloud"}


def test_doctor_checks_everything_though_the_store_is_damaged(cli, chat, tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state/state.db").write_text("no database " * 100)
    install(Path(os.environ["XDG_CONFIG_HOME"]) / "google-chrome")
    chat.script("ok")
    done = cli("doctor", "--json")
    found = {each["check"]: each for each in json.loads(done.stdout)}
    levels = {check: each["level"] for check, each in found.items() if check != "leftovers"}
    assert done.returncode == 1 and "leftovers" in found
    assert levels == {
        "store": "problem",
        "chromium": "ok",
        "local chrome": "note",
        "chosen browser": "ok",
        "model": "ok",
        "keyring": "note",
        "search": "note",
        "error log": "ok",
        "service": "ok",
        "start at login": "ok",
    }
    assert found["error log"]["text"].startswith(str(tmp_path / "state/errors.log"))
    assert "chrome://inspect" in found["local chrome"]["text"]


async def test_set_up_preselects_the_users_chrome_and_a_picked_tab_starts_the_task(
    tmp_path, chat, wire, person, site
):
    await person.open(site.page("<title>x</title><script>document.title = 'Inbox'</script><h1>Letters</h1>"))
    install(Path(os.environ["XDG_CONFIG_HOME"]) / "chromium", wire=wire)
    wire.allowed.clear()
    chat.script(call("observe"), call("done", result="Read them"))
    async with workbench(tmp_path) as bench:
        await bench.enter("/browser choose")
        await bench.sees("Your Chromium")
        await bench.press("enter")
        await bench.sees("The debugging port")
        await bench.press("down", "enter")
        await bench.sees("chromium/Default")
        await bench.press("enter")
        await bench.sees("Click Allow")
        wire.allowed.set()
        await bench.until(lambda: bench.app.options.browser == "local")
        await bench.enter("/tab inbox")
        await bench.sees("Inbox", "yours")
        await bench.press("enter")
        await bench.told("will start in")
        await bench.enter("Read this")
        await bench.sees("Read them")
        assert "Letters" in tool_replies(chat.requests[1])[0]
        assert "has given you their tab" in json.dumps(chat.requests[0])
        await bench.press("f2")
        await bench.sees("your Chromium: connected", "Recover")
    assert len(wire.handshakes) == 1 and await person.urls() == [site.url + "/"]


async def test_a_missing_cloud_key_opens_set_up_and_keeps_the_task(tmp_path, chat):
    async with workbench(tmp_path, browser="lexmount") as bench:
        await bench.enter("Buy a lamp")
        await bench.sees("LEXMOUNT_API_KEY", "LEXMOUNT_PROJECT_ID")
        await bench.press("escape")
        await bench.sees("Where should the work happen?")
        await bench.press("escape")
        await bench.until(lambda: bench.app.main.composer.text == "Buy a lamp")
        assert not bench.app.client.runtime().browsers.backends and not chat.requests


async def test_an_address_is_checked_in_its_form_and_its_token_is_not_stored(tmp_path, chat, wire, store):
    async def submit(address):
        await bench.enter(address)
        await bench.until(lambda: bench.app.focused.password)
        await bench.press("enter")

    async with workbench(tmp_path) as bench:
        await bench.enter("/browser remote")
        await bench.sees("CDP address")
        await submit("not an address")
        await bench.sees("write an address")
        await bench.press("tab")
        bench.app.focused.clear()
        await submit(f"{wire.http}/?token=sesame")
        await bench.told("never stored")
        assert bench.app.options.browser == "remote"
        assert "sesame" not in str(await store.settings.all())
