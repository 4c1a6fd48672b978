"""What makes a start fast: the order of its parts, and what it leaves unloaded."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import typer

from browser_workbench.browsers import managed
from browser_workbench.browsers.launcher import new_launcher
from browser_workbench.cli.options import Given, command
from browser_workbench.protocol.options import RunOptions
from browser_workbench.protocol.tasks import AgentTask, HeldBrowserTask, RoutineTask
from browser_workbench.service.caller import current_caller
from browser_workbench.service.client import open_client
from browser_workbench.service.expected_model import model_named
from browser_workbench.service.flags import flag_of, options_in
from browser_workbench.util.errors import UsageError
from tests.support.chromium import loopback_launcher
from tests.support.cli import BROWSER
from tests.support.processes import RpcProcess, browsers_started_by
from tests.support.service import is_gone, service_pid
from tests.support.waiting import eventually, until

HEAVY = {
    *(
        "alembic",
        "anthropic",
        "bs4",
        "chardet",
        "cryptography",
        "genai_prices",
        "google.genai",
        "httpx",
        "httpx2",
    ),
    *("jsonschema", "keyring", "mcp", "openai", "openpyxl", "PIL", "pydantic_ai", "pypdf", "rich"),
    *("ruamel.yaml", "sqlalchemy.orm", "temporalio", "textual", "websockets"),
}
HELD_AT_SQLALCHEMY = """
import os, signal, sys, time

def hold(event, arguments):
    if event == "import" and arguments[0] == "sqlalchemy":
        while os.path.exists("hold"):
            time.sleep(0.01)

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
sys.addaudithook(hold)
from browser_workbench.cli.main import main
main()
"""


class Launches:
    """The Chromiums of one test."""

    def __init__(self, folder):
        self.folder, self._log = folder, folder / "launches"
        self._log.touch()
        self.executable = Path(loopback_launcher(folder))
        self.executable.write_text(
            self.executable.read_text().replace("exec", f'echo "$*" >> {self._log}\nexec', 1)
        )

    def command_lines(self):
        return self._log.read_text().splitlines()

    def left_behind(self):
        words = " ".join(self.command_lines()).split()
        profiles = [Path(word.partition("=")[2]) for word in words if word.startswith("--user-data-dir=")]
        return [
            *browsers_started_by(self.folder),
            *(each.parent for each in profiles if each.parent.exists()),
        ]


@pytest.fixture
def launches(tmp_path, monkeypatch):
    made = Launches(tmp_path)
    monkeypatch.setenv("BROWSER_WORKBENCH_CHROMIUM", str(made.executable))
    return made


@pytest.fixture
def launchers(monkeypatch):
    """Those of this process, even one whose Chromium is killed before it has run."""
    made = []
    monkeypatch.setattr(
        managed, "new_launcher", lambda *folders: made.append(new_launcher(*folders)) or made[-1]
    )
    return made


def imported(listing):
    return {
        line.rpartition("|")[2].strip() for line in listing.splitlines() if line.startswith("import time:")
    }


def profiled(*words):
    variables = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([BROWSER, *words], env=variables, input="", text=True, capture_output=True)
    return done, imported(done.stderr)


def held_browser(**given):
    return HeldBrowserTask(caller=current_caller(given), title="A test", session_kind="mcp")


@pytest.mark.parametrize(
    ("words", "stop"),
    [(["mcp"], "SIGKILL"), (["run", "Look"], "SIGINT"), (["routine", "run", "x"], "SIGTERM")],
)
def test_chromium_starts_before_the_store_loads_and_goes_with_its_command(launches, chat, words, stop):
    (hold := Path("hold")).touch()
    with subprocess.Popen(
        [sys.executable, "-c", HELD_AT_SQLALCHEMY, *words], stdin=subprocess.PIPE
    ) as process:
        try:
            eventually(lambda: browsers_started_by(launches.folder))
            process.send_signal(signal.Signals[stop])
        finally:
            hold.unlink()
    eventually(lambda: not launches.left_behind())
    assert len(launches.command_lines()) == 1


def test_the_early_chromium_is_the_one_that_flags_variables_and_settings_choose(
    launches, cli, site, monkeypatch
):
    monkeypatch.delenv("BROWSER_WORKBENCH_CHROMIUM")
    assert cli("config", "set", "chromium", str(launches.executable)).returncode == 0
    monkeypatch.setenv("BROWSER_WORKBENCH_LOCALE", "de-DE")
    url = site.page(
        "<p id=p></p><script>p.append(navigator.userAgent, ' ', (1234.5).toLocaleString())</script>"
    )
    with RpcProcess("mcp", "--user-agent", "Ours") as server:
        reply = server("tools/call", name="navigate", arguments={"url": url})["content"][0]["text"]
        tabs = server("tools/call", name="tabs", arguments={"action": "list"})["content"][0]["text"]
    assert "Ours 1.234,5" in reply and tabs.count("[tab=") == 1
    assert len(launches.command_lines()) == 1


async def test_no_other_choice_and_no_refused_task_launches_one(launchers, store):
    async def submit(spec):
        async with open_client() as client:
            await client.tasks.submit(spec)

    await submit(held_browser(cdp="127.0.0.1:1"))
    for refused in (
        held_browser(viewport="huge"),
        AgentTask(caller=current_caller(), text="No model is chosen"),
    ):
        with pytest.raises(UsageError):
            await submit(refused)
    await store.settings.set("cdp", "127.0.0.1:1")
    await submit(held_browser())
    assert launchers == []


async def test_one_that_the_task_does_not_take_is_closed_at_once(launchers):
    async with open_client() as client:
        with pytest.raises(UsageError, match="missing"):
            await client.tasks.submit(RoutineTask(caller=current_caller(), routine="missing"))
        (launcher,) = launchers
        assert not launcher.temp_folder.exists()
        eventually(lambda: is_gone(launcher.process.pid))


@pytest.mark.parametrize("line", ["--help", "service status", "history", "inbox", "schedule list", "mcp"])
def test_a_light_command_loads_no_heavy_library(line):
    done, loaded = profiled(*line.split())
    assert done.returncode == 0 and "typer" in loaded
    assert not loaded & HEAVY
    assert ("sqlalchemy" in loaded) is (line not in ("--help", "service status"))


def test_a_service_loads_ahead_only_what_is_about_to_be_used_and_answers_thin_commands(
    cli, tmp_path, monkeypatch
):
    daemon = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "browser_workbench.service.daemon",
        tmp_path / "state",
    ]
    with (log := tmp_path / "imports").open("w") as file, subprocess.Popen(daemon, stderr=file) as service:
        try:
            eventually(service_pid)
            assert cli("service", "start").returncode == 0
            done, loaded = profiled("session", "create", "--viewport=800x600", "--close-after", "500")
            session = json.loads(done.stdout)["session"]
            assert session["pid"] == service.pid and 400 < session["closes_in_s"] <= 500
            assert "socket" in loaded and not loaded & {"asyncio", "pydantic", "sqlalchemy", "typer"}
            assert not imported(log.read_text()) & HEAVY

            refused = cli("session", "create", "--viewport", "huge")
            assert (refused.returncode, json.loads(refused.stdout)["error"]) == (2, "usage")
            for words, said in (
                (["--viewprot", "1x1"], "--viewport"),
                (["--close-after", "0"], "--close-after"),
            ):
                refused = cli("session", "create", *words)
                assert refused.returncode == 2 and said in refused.stderr
            assert json.loads(cli("session", "list").stdout)["count"] == 1
            cli("session", "close")
            assert "was made with --viewport" in cli("do", "open about:blank").stdout

            monkeypatch.setenv("BROWSER_WORKBENCH_MODEL", "compatible:scripted")
            cli("service", "start")
            assert imported(log.read_text()) & {"pydantic_ai.messages", "openai.types"} == {
                "pydantic_ai.messages"
            }
            assert psutil.Process(service.pid).memory_info().rss < 120e6
            assert cli("run").returncode == 2  # it never gets as far as submitting a task
            eventually(lambda: "openai.types" in imported(log.read_text()))
        finally:
            service.terminate()


def test_the_service_reads_flags_as_the_command_line_does():
    app, parsed = typer.Typer(), []

    @app.command()
    @command
    def create(given: Given):
        parsed.append(given)

    fields = RunOptions.model_fields
    valued = [flag_of(name) for name in fields if fields[name].annotation is not bool]
    for words in (
        [],
        [word for flag in reversed(valued) for word in (flag, "--one", f"{flag}=a=b")],
        [flag_of(name) for name in fields if fields[name].annotation is bool],
        ["--vision", "--no-vision", "--profile="],
    ):
        app(words, standalone_mode=False)
        assert [*options_in(words).items()] == [*parsed.pop().items()]
    for words in (["--profile"], ["stray"], ["--pictures=no"], ["--no-pictures"], ["--prof", "a"], ["--"]):
        assert options_in(words) is None


def test_the_expected_model_is_the_flags_or_else_the_variables(monkeypatch):
    monkeypatch.setenv("BROWSER_WORKBENCH_MODEL", "c:d")
    named = [
        model_named(words) for words in (["Go", "--model", "a:b"], ["--model=a:b", "Go"], ["Go", "--model"])
    ]
    assert named == ["a:b", "a:b", "c:d"]


async def test_a_start_that_is_given_up_lets_chromium_clear_up(tmp_path):
    executable, mark = tmp_path / "slow-chromium", tmp_path / "mark"
    executable.write_text(f"#!/bin/sh\ntouch {mark}\ncat <&3\nrm {mark}\n")
    executable.chmod(0o755)
    launch = managed.ManagedBrowser.launch(str(executable), current_caller().environment, headless=True)
    starting = asyncio.create_task(launch)
    await until(mark.exists)
    starting.cancel()
    await asyncio.wait([starting])
    assert not mark.exists()


def test_a_child_that_outlives_a_killed_commands_chromium_is_ended(tmp_path, monkeypatch):
    """It would make the data folder again."""
    executable, child = tmp_path / "slow-chromium", tmp_path / "child"
    executable.write_text(f"#!/bin/sh\nsleep 90 &\necho $! > {child}\ncat <&3\n")
    executable.chmod(0o755)
    monkeypatch.setenv("BROWSER_WORKBENCH_CHROMIUM", str(executable))
    with RpcProcess("mcp"):
        pid = int(eventually(lambda: child.exists() and child.read_text()))
    eventually(lambda: is_gone(pid))
