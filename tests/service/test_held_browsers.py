"""Held sessions and the SDK in browsers that are not ours: the user's Chrome, and rented ones."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from browser_workbench import Agent, Browser, WorkbenchError
from tests.support.agents import without_proxies
from tests.support.chat import call, tool_replies
from tests.support.cli import BROWSER
from tests.support.clouds import BrowserUse, Lexmount
from tests.support.examples import SHOP
from tests.support.running import Person, RunningChromium, Wire, install


@pytest.fixture
def rent(chromium, tmp_path, monkeypatch, request):
    def serving(kind):
        cloud = kind(chromium, tmp_path / "cloud").__enter__()
        request.addfinalizer(cloud.__exit__)
        without_proxies(monkeypatch)
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        return cloud

    return serving


def see_the_shop(chat):
    chat.script(call("observe"), lambda request: str('button "Search"' in tool_replies(request)[-1]))


async def test_the_users_chrome_prompts_once_and_keeps_its_own_tabs(say, cli, chat, site, chromium, tmp_path):
    held = ("--session-id", "last")
    with RunningChromium(chromium, tmp_path / "theirs") as running:
        person = await Person.at(running)
        await person.open(theirs := site.page("Mine", "/mine"))
        async with Wire(running.address) as wire:
            install(Path(os.environ["XDG_CONFIG_HOME"]) / "chromium", wire=wire)
            wire.allowed.clear()
            words = ("session", "create", "--browser", "local", "--allow-domain", "127.0.0.1")
            pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.PIPE}
            creating = await asyncio.create_subprocess_exec(BROWSER, *words, **pipes)
            assert b"Allow" in await creating.stderr.readline()
            wire.allowed.set()
            assert json.loads((await creating.communicate())[0])["session"]["browser"] == "local"

            await asyncio.to_thread(say, "action", "open-url", *held, site.page(SHOP))
            see_the_shop(chat)
            assert (await asyncio.to_thread(cli, "run", "Is it the shop?", *held)).stdout == "True\n"
            await asyncio.to_thread(say, "session", "close", *held)
            assert len(wire.handshakes) == 1
        assert theirs in await person.urls()
        await person.browser.close()


def test_a_rented_session_that_will_not_stop_can_be_closed_again(say, rent, site):
    cloud, held = rent(Lexmount), ("--session-id", "last")
    made = say("context", "create", "Work", "--browser", "lexmount")["context"]
    assert say("context", "list", "--browser", "lexmount")["contexts"] == [made]
    session = say("session", "create", "--browser", "lexmount", "--profile", "Work")["session"]
    (rented,) = cloud.browsers.values()
    assert (rented.asked["context"]["id"], session["live_url"]) == (
        made["context_id"],
        f"{cloud.url}/live/b1",
    )
    assert 'button "Search"' in say("action", "open-url", *held, site.page(SHOP))["result"]["text"]
    assert say("direct-url", *held)["connect_url"].endswith("/***")
    assert say("direct-url", *held, "--reveal-url")["connect_url"] == rented.chromium.address

    cloud.faults["stop"] = 400
    assert "Lexmount" in say("session", "close", *held, status=1)["message"]
    assert say("session", "get", *held)["session"]["status"] == "closing"
    cloud.faults.clear()
    say("session", "close", *held)
    assert cloud.running == []


def test_a_task_needs_no_key_for_the_rented_browser_that_it_borrows(say, cli, rent, site, chat, monkeypatch):
    rent(BrowserUse)
    say("session", "create", "--browser", "cloud")
    monkeypatch.delenv("BROWSER_USE_API_KEY")
    chat.script(call("navigate", url=site.page(SHOP)), "Seen")
    done = cli("run", "Open the shop", "--session-id", "last")
    assert done.stdout == "Seen\n", done.stderr
    assert 'button "Search"' in tool_replies(chat.requests[-1])[0]


async def test_a_program_and_its_agent_share_one_rented_browser(rent, site, chat):
    cloud, browser = rent(BrowserUse), Browser("cloud")
    await asyncio.gather(browser.navigate(site.page(SHOP)), browser.observe())
    see_the_shop(chat)
    assert (await Agent("Is it the shop?", browser=browser).run()).text == "True"
    cloud.faults["stop"] = 400
    with pytest.raises(WorkbenchError, match="Browser Use"):
        await browser.close()
    assert cloud.running == [*cloud.browsers] == ["b1"]
    cloud.faults.clear()
    await browser.close()
    assert cloud.running == []
