"""`routine record` and `/record`, as a person meets them."""

import asyncio
import fcntl
import os
import pty
import signal
import subprocess
import termios
from contextlib import asynccontextmanager

import pytest

from browser_workbench.util.errors import UsageError
from tests.support.chromium import loopback_launcher
from tests.support.cli import BROWSER
from tests.support.desk import Desk, with_debugging_port
from tests.support.running import Person, RunningChromium, display
from tests.support.waiting import until
from tests.support.workbench import workbench

SIGN_IN = """<form method=post action=/home><label>User <input name=user></label>
<label>Password <input name=key type=password></label> <button>Sign in</button></form>"""
HOME = """<h1>Home</h1><label>Plan <select><option>Free<option>Team</select></label> <label>Note <input></label>
<button onclick="tell([$('select').value, $('input').value])">Change</button>"""


@asynccontextmanager
async def recording(*words, **streams):
    streams = streams or {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(BROWSER, "routine", "record", *words, **streams)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


def take_terminal():
    os.setsid()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


async def test_a_task_shown_with_a_real_pointer_and_keys_replays_with_no_display(
    cli, site, chromium, tmp_path, monkeypatch
):
    signed_in, shown = [], bytearray()
    site.routes["/home"] = lambda visit: signed_in.append(visit.body) or HOME
    launcher, address = with_debugging_port(chromium, tmp_path)
    ours, theirs = pty.openpty()
    asyncio.get_running_loop().add_reader(ours, lambda: shown.extend(os.read(ours, 4096)))
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "preexec_fn": take_terminal}
    with display("1440x960") as screen, monkeypatch.context() as patch:
        patch.setenv("DISPLAY", screen)
        patch.setenv("BROWSER_WORKBENCH_CHROMIUM", launcher)
        async with recording("plan", site.page(SIGN_IN), "--param", "note=For Ada", **terminal) as process:
            desk = await Desk.at(await until(address), screen)
            await desk.look_at(site.url)
            await desk.fill("[name=user]", "ada\ttr0ub4dor-x\n")
            await desk.find("select")
            await desk.click("label", "Plan", at=(0.1, 0.5))
            await desk.type("T\tFor Ada")
            await desk.click("button")
            await site.until_told()
            await desk.close()
            for awaited in (b"press Enter here", b"Enter saves it", b"Store the password"):
                await until(lambda awaited=awaited: awaited in shown)
                os.write(ours, b"\n")
            assert await asyncio.wait_for(process.wait(), 60) == 0, shown.decode()
    asyncio.get_running_loop().remove_reader(ours)
    os.close(ours)
    os.close(theirs)
    assert b"tr0ub" not in shown
    replayed = await asyncio.to_thread(cli, "routine", "run", "plan", "--set", "note=For Bo")
    assert replayed.returncode == 0, replayed.stderr
    assert site.told == [["Team", "For Ada"], ["Team", "For Bo"]]
    assert signed_in == [b"user=ada&key=tr0ub4dor-x"] * 2
    assert not any(b"tr0ub" in file.read_bytes() for file in (tmp_path / "state").glob("state.db*"))


async def test_only_the_given_tab_is_recorded_and_an_interrupt_loses_nothing(cli, site, chromium, tmp_path):
    other = site.page("<button>Private</button>", "/mail")
    with RunningChromium(chromium, tmp_path / "theirs") as running:
        person, desk = await Person.at(running), await Desk.at(running.address)
        urls = [site.page("<label>Note <input></label>", "/notes"), other]
        for url in urls:
            await person.open(url)
        words = ("note", "--cdp", running.http, "--tab", "/notes")
        unasked = await asyncio.to_thread(cli, "routine", "record", *words)
        assert (unasked.returncode, "--allow claim" in unasked.stderr) == (2, True), unasked.stderr
        async with recording(*words, "--allow", "claim") as process:
            while b"Opened" not in await process.stderr.readline():
                assert not process.stderr.at_eof()
            await desk.look_at("/mail")
            await desk.click("button")
            await desk.look_at("/notes")
            await desk.fill("input", "half a tho")
            process.send_signal(signal.SIGINT)
            said = (await process.communicate())[1].decode()
        assert process.returncode == 130
        assert await person.urls() == sorted(urls)
        assert await desk.run("document.documentElement.childElementCount") == 2  # the bar has gone
        await desk.close()
        await person.browser.close()
    assert cli(*said.split("`")[1].split()[1:]).returncode == 0
    text = cli("routine", "show", "note").stdout
    assert urls[0] in text and "half a tho" in text and "Private" not in text


def test_what_cannot_work_is_refused_before_the_person_starts(cli, tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "work" / "taken.yaml").write_text("steps: [wait: 1]")
    for name, words in (("taken.yaml", "exists. Choose another name"), ("fresh", "no display")):
        done = cli("routine", "record", name)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert cli.json("history") == []


async def test_a_new_user_with_no_key_records_from_set_up_and_closes_the_window(tmp_path, site, monkeypatch):
    launcher, address = with_debugging_port(loopback_launcher(tmp_path, "--headless"), tmp_path)
    monkeypatch.setenv("BROWSER_WORKBENCH_CHROMIUM", launcher)
    monkeypatch.setenv("DISPLAY", ":none")
    url = site.page("<button onclick=\"this.after('Rung')\">Ring</button>")
    async with workbench(tmp_path) as bench:
        await bench.sees("/record")
        await bench.press("enter")
        await bench.sees("No key yet")
        await bench.press("up", "enter")
        await bench.sees("Record a routine")
        await bench.type("bell")
        await bench.press("tab")
        await bench.type(url)
        await bench.press("enter", "enter")
        await bench.sees("Do the task in the browser")
        desk = await Desk.at(await until(address))
        await desk.look_at(site.url)
        await desk.click("button")
        await bench.sees("Clicked Ring")
        await desk.browser.close_tab(desk.target)
        await desk.close()
        await bench.sees("Review")
        with pytest.raises(UsageError):
            await bench.app.client.routines.get("bell", bench.app.caller())
        await bench.press("enter")
        await bench.sees("Save as a routine", "bell")
        await bench.press("enter")
        await bench.sees("Saved")
        assert "Ring" in (await bench.app.client.routines.get("bell", bench.app.caller())).text
