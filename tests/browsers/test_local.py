"""The user's own Chrome: always one that the test started, found under a temporary home."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from browser_workbench.browsers.discovery import chosen_profile, installations
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.session.control import Control
from browser_workbench.util.errors import UsageError
from tests.support.chromium import loopback_launcher
from tests.support.running import Person, RunningChromium, install
from tests.support.site import Answer
from tests.support.waiting import until


@pytest.fixture
def folder():
    return Path(os.environ["XDG_CONFIG_HOME"]) / "chromium"


async def status(runtime, **given):
    return await Control(
        runtime.browsers,
        await runtime.options(current_caller({"browser": "local"} | given)),
        current_environment(),
    ).status()


@pytest.mark.parametrize(
    ("platform", "place", "name"),
    [
        ("linux", ".config/google-chrome", "Chrome"),
        ("linux", "snap/chromium/common/chromium", "Chromium (snap)"),
        ("linux", ".var/app/com.microsoft.Edge/config/microsoft-edge", "Edge (flatpak)"),
        ("darwin", "Library/Application Support/BraveSoftware/Brave-Browser", "Brave"),
        ("darwin", "Library/Application Support/Microsoft Edge", "Edge"),
        ("win32", ".config/Google/Chrome/User Data", "Chrome"),
    ],
)
def test_each_browser_is_found_with_its_profiles(platform, place, name):
    assert installations(current_environment(), platform) == []
    install(Path.home() / place, {"Default": "Zoë", "Profile 1": "Work"})
    (found,) = installations(current_environment(), platform)
    assert (found.name, [profile.name for profile in found.profiles]) == (name, ["Zoë", "Work"])


def test_a_profile_is_never_guessed(folder):
    install(folder, {"Default": "Home", "Profile 1": "Work", "Profile 2": "Work"})
    for written in ("home", "Default", "chromium/default"):
        assert chosen_profile(written, current_environment())[1].id == "chromium/Default"
    for written, words in (("", "Choose a profile"), ("Work", "Several"), ("Play", "no profile")):
        with pytest.raises(UsageError, match=words):
            chosen_profile(written, current_environment())


async def test_each_state_has_its_next_step(runtime, folder, wire):
    async def told():
        found = await status(runtime)
        return f"{found.state}: {found.next_step}"

    assert (await told()).startswith("not_configured: No Chrome")
    install(folder)
    assert "not_configured" in await told() and "chrome://inspect/#remote-debugging" in await told()
    install(folder, wire=wire)
    assert (await told()).startswith("not_connected") and wire.requests == []
    wire.shut()
    assert (await told()).startswith("browser_closed: Chromium is not running. Open it")
    (folder / "SingletonLock").symlink_to("host-1")
    assert (await told()).startswith("stale_port")


async def test_a_held_handshake_is_waited_for_visibly_and_made_once(start, runtime, folder, wire, site):
    install(folder, wire=wire)
    wire.allowed.clear()
    quitter, first, second = [await start(f"Go to {site.url}", browser="local") for _ in range(3)]
    calls = [
        asyncio.create_task(task("navigate", url=f"{site.url}/echo?text=in"))
        for task in (quitter, first, second)
    ]
    assert await until(quitter.notices) == ["awaiting_approval"]
    assert (await status(runtime)).state == "awaiting_approval"
    await runtime.cancel(quitter.id)
    await asyncio.gather(calls.pop(0), return_exceptions=True)
    wire.allowed.set()
    assert all(reply.startswith("ok") for reply in await asyncio.gather(*calls))
    await first.go_on()
    await first("observe")
    (handshake,) = wire.requests
    assert "origin:" not in handshake.lower() and first.tab != second.tab


async def test_a_declined_prompt_ends_the_run_and_is_not_repeated(start, folder, wire):
    install(folder, wire=wire)
    wire.declines = True
    with pytest.raises(UsageError, match="declined"):
        await (await start(browser="local"))("observe")
    assert len(wire.requests) == 1


async def test_a_site_that_the_user_did_not_name_needs_their_word_until_they_have_the_page(
    start, folder, wire, person, site
):
    install(folder, wire=wire)
    task = await start(f"Go to {site.url}", browser="local")
    assert (await task.open("<h1>Shop</h1>")).startswith("ok")
    assert (await task("navigate", url=site.other)).startswith("refused: approval_required")
    assert not [visit for visit in site.visits if visit.host.startswith("localhost")]
    task.pages.connected.context.browser.headless = False
    await task.pages.hand_over()
    await person.go(task.tab, f"{site.other}/echo?text=sign-in")
    assert (await person.tabs())[task.tab].endswith("sign-in")
    assert (await task("observe")).startswith("refused: approval_required")


async def test_two_profiles_share_no_cookie_or_tab_and_work_takes_no_focus(
    start, folder, screen, site, tmp_path, monkeypatch
):
    (tmp_path / "bin").mkdir()
    program = Path(loopback_launcher(tmp_path / "bin", "--no-sandbox")).rename(tmp_path / "bin/chromium")
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DISPLAY", screen)
    install(folder, {"Default": "Home", "Profile 1": "Work"})
    site.routes["/in"] = lambda visit: Answer("in", headers={"Set-Cookie": f"who={visit.query['as']}"})
    site.routes["/who"] = lambda visit: (
        f"<p>I am {visit.headers.get('Cookie')}</p><a href=/file>Get</a> <a href=/who target=_blank>Pop</a>"
    )
    site.routes["/file"] = Answer(
        "figures", headers={"Content-Disposition": "attachment; filename=report.txt"}
    )
    with RunningChromium(str(program), folder, screen=screen, profiles=("Default", "Profile 1")) as running:
        person = await Person.at(running)
        theirs = await person.open(site.page("<h1>Mine</h1>", "/mine").replace(site.url, site.other))
        home = await start(site.url, browser="local", profile="Home")
        await home("navigate", url=f"{site.url}/in?as=home")
        await home("tabs", action="new", url=f"{site.url}/who")
        assert await person.run(theirs, "document.visibilityState") == "visible"
        work = await start(site.url, browser="local", profile="Work")
        assert "I am None" in await work("navigate", url=f"{site.url}/who")
        await work("navigate", url=f"{site.url}/in?as=work")
        for task, name in ((home, "home"), (work, "work"), (home, "home")):
            assert f"I am who={name}" in await task("tabs", action="new", url=f"{site.url}/who")
            reply = await task.on("Get")
            assert [path.read_text() for path in task.last.reply.files] == ["figures"], (name, reply)
            for _ in range(2):  # every other picture of a tab behind another is the hard one
                assert (await task("screenshot")).startswith("ok")
        assert await person.run(theirs, "document.visibilityState") == "visible"
        assert "popup" in await home.on("Pop")
        await until(lambda: person.run(theirs, "document.visibilityState == 'visible'"))
        assert "localhost" in await home("tabs", action="list") and "[owner=other]" not in home.last.text
        assert "localhost" not in await work("tabs", action="list") and "[owner=other]" not in work.last.text
        await person.run(theirs, "document.cookie = 'mine=1'")
        assert await home.control.cookies() == {"127.0.0.1": 1, "localhost": 1}
        assert json.dumps(await work.control.cookies()) == '{"127.0.0.1": 1}'
        await home.runtime.browsers.close()
        assert running.process.poll() is None and theirs in await person.tabs()
        await person.browser.close()
