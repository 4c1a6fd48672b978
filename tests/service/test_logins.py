"""Profiles and the user's Chrome, shared through the real service."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.chat import call, tool_replies
from tests.support.cli import BROWSER
from tests.support.members import Members
from tests.support.pseudo_terminal import pseudo_terminal
from tests.support.running import Person, RunningChromium, Wire, display, install
from tests.support.service import kill_service
from tests.support.site import Answer
from tests.support.waiting import eventually, until

VISIT = "steps:\n  - navigate: {url}\n  - {{read: {{css: '#stored'}}, as: stored}}\n"


@pytest.fixture
def screen(monkeypatch):
    """Commands have none, unless a test gives it to them."""
    if sys.platform != "linux":
        pytest.skip("windows would open on the developer's own screen")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with display() as name:
        yield name


def schedule(cli, url, *options):
    (cli.folder / "visit.yaml").write_text(VISIT.format(url=url))
    added = cli("schedule", "add", "visit", "--every", "1d", "--routine", "visit.yaml", *options)
    assert added.returncode == 0, added.stderr


async def test_a_schedule_and_a_workbench_share_one_profile(cli, site, chat, screen, tmp_path, monkeypatch):
    members = Members(site)
    cli("profile", "create", "shop")
    schedule(cli, f"{site.url}/who", "--profile", "shop")
    look = call("navigate", url=f"{site.url}/who")
    chat.script(look, call("wait", text="Welcome"), call("done", result="Signed-in"))
    variables = (f"DISPLAY={screen}", "BROWSER_WORKBENCH_BROWSER=headed", "BROWSER_WORKBENCH_PROFILE=shop")
    command = ("env", *variables, f"BROWSER_WORKBENCH_BASE_URL={chat.url}", BROWSER)
    async with pseudo_terminal(tmp_path / "state", *command) as workbench:
        await workbench.shows("compatible:none")
        await workbench.shows("Members", "Members")
        await workbench.shows("Signed-in", "\r")
        ran = await asyncio.to_thread(cli.json, "schedule", "run", "visit")
        assert ran["result"] == "kept", "the idle workbench's login serves the schedule"

        chat.script(call("observe"))
        await workbench.shows("Again", "Again")
        os.write(workbench.fd, b"\r")
        await until(lambda: len(chat.requests) == 5)
        assert 'heading "Welcome"' in tool_replies(chat.requests[-1])[-1], "its page is as it was"
        assert (await asyncio.to_thread(cli.json, "schedule", "run", "visit"))["result"] == "kept"
        assert cli.json("profile", "list") == [{"id": "shop", "name": "shop", "in_use": True}]
        assert cli.json("status", "--profile", "shop")["state"] == "connected"
        assert cli.json("service", "status")["browsers"] == 1 and members.sign_ins == 1

    # The login is a session cookie, and some seconds old.
    kill_service()
    assert cli.json("schedule", "run", "visit")["result"] == "kept"


def test_a_scheduled_run_asks_for_a_sign_in_and_the_login_can_be_kept(cli, site, screen, monkeypatch):
    members = Members(site)
    schedule(cli, f"{site.url}/who")
    running = cli.start("schedule", "run", "visit", "--json")
    (entry,) = eventually(lambda: cli.json("inbox"))
    assert "no display here" in cli("answer", entry["session_id"]).stderr
    monkeypatch.setenv("DISPLAY", screen)
    assert "open in a window" in cli("answer", entry["session_id"]).stdout
    monkeypatch.delenv("DISPLAY")
    eventually(lambda: members.sign_ins)
    assert cli("approve", entry["session_id"]).returncode == 0
    assert json.loads(running.communicate(timeout=120)[0])["result"] == "kept"

    assert "cannot name a profile" in cli("profile", "keep", entry["session_id"], "../up").stderr
    assert f"browser profile keep {entry['session_id']} NAME" in cli("profile", "keep").stdout
    assert "--profile shop --replace" in cli("profile", "keep", entry["session_id"], "shop").stdout
    kill_service()
    assert cli.json("routine", "run", "visit.yaml", "--profile", "shop")["result"] == "kept"
    assert {"sign_in", "login"} <= {each["kind"] for each in cli.json("notify", "list")}
    assert "cookie-value" not in cli("events", entry["session_id"]).stdout


async def test_commands_and_a_schedule_make_one_connection_to_the_users_chrome(cli, site, chromium, tmp_path):
    def run(*words):
        return asyncio.to_thread(cli.json, *words, "--browser", "local")

    async def has_only(url):
        return await person.urls() == [url]

    url = site.page("<p id=stored>here</p><a id=file href=/file>Get</a>")
    site.routes["/file"] = Answer("mine", headers={"Content-Disposition": "attachment; filename=mine.txt"})
    with RunningChromium(chromium, tmp_path / "theirs") as running:
        person = await Person.at(running)
        theirs = await person.open(f"{url}?theirs")
        async with Wire(running.address) as wire:
            install(Path(os.environ["XDG_CONFIG_HOME"]) / "chromium", wire=wire)
            assert (await run("status"))["state"] == "not_connected" and not wire.handshakes
            await asyncio.to_thread(schedule, cli, url, "--browser", "local", "--allow", "site")
            assert "it works" in (await asyncio.to_thread(cli, "connect", "--browser", "local")).stdout
            assert (await asyncio.to_thread(cli.json, "schedule", "run", "visit"))["result"] == "here"
            await until(lambda: has_only(f"{url}?theirs"))
            replays = await asyncio.gather(
                *(run("routine", "run", "visit.yaml", "--allow", "site") for _ in range(2))
            )
            assert [each["result"] for each in replays] == ["here"] * 2
            assert await run("profile", "cookies") == {}
            assert {tab["id"]: tab["owner"] for tab in await run("tabs")}[theirs] == "user"
            assert (await run("status"))["state"] == "connected" and len(wire.handshakes) == 1

            await person.run(theirs, "file.click()")
            await until((running.downloads / "mine.txt").exists)
            assert (await person.tabs())[theirs] == f"{url}?theirs"
        await person.browser.close()
