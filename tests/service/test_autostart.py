"""`browser service install`, with stand-ins for the system's managers and the real processes under them."""

import os
import plistlib
import shutil
import subprocess
import sys

import psutil
import pytest

from browser_workbench.service import administration, autostart, lifecycle, supervisor
from browser_workbench.util.errors import UsageError, WorkbenchError
from tests.support.managers import Managers
from tests.support.service import is_gone, kill_service, service_pid
from tests.support.waiting import eventually

ODD = """my "state's" 100%h $HOME ${x} \\n é;"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs systemd's place")


@pytest.fixture
def managers(tmp_path, monkeypatch):
    return Managers(tmp_path / "managers", monkeypatch)


@on_linux
def test_an_installed_service_takes_over_and_comes_back_until_it_is_stopped(
    cli, chat, managers, tmp_path, monkeypatch
):
    monkeypatch.setenv("BROWSER_WORKBENCH_STATE_DIR", str(state := tmp_path / ODD))
    monkeypatch.setenv("OPENAI_API_KEY", "the-installers-own-key")
    task = cli.json("run", "Slow", "--detach")["session_id"]
    chat.next_request()
    on_demand = service_pid()
    said = cli("service", "install")
    assert "It is running now" in said.stdout, said.stderr
    (unit,) = tmp_path.glob("home/.config/systemd/user/*.service")
    assert ["systemctl", "--user", "enable", str(unit)] in managers.calls
    assert "own-key" not in unit.read_text() and autostart.installed_states() == [state]
    status, supervising = cli.json("service", "status"), supervisor.running(state)
    assert (status["installed"], status["stays"], status["finishing"]) == (True, True, [on_demand])
    assert psutil.Process(status["pid"]).ppid() == supervising
    chat.script("Finished")
    assert cli.json("attach", task)["result"] == "Finished"

    kill_service()
    eventually(service_pid)
    assert psutil.Process(service_pid()).ppid() == supervising
    assert cli("service", "stop").returncode == 0
    assert is_gone(supervising) and service_pid() is None

    cli("service", "start")  # by way of the manager
    assert psutil.Process(service_pid()).ppid() == supervisor.running(state)
    assert cli("service", "uninstall").returncode == 0
    assert not unit.exists() and service_pid() is None and not supervisor.running(state)


def test_the_supervisor_exits_well_when_it_is_stopped_or_its_folder_goes(tmp_path):
    """Any other status would have the manager start it again."""
    state = tmp_path / "state"
    for end in (lambda process: process.terminate(), lambda _: shutil.rmtree(state)):
        with subprocess.Popen(supervisor.command_line(state)) as process:
            eventually(lambda: service_pid() and (state / "state.db-wal").exists())
            pid = service_pid()
            end(process)
            assert process.wait(60) == 0 and is_gone(pid)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_reads_the_unit_as_it_was_meant(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / ODD / "python"))
    entry = autostart.SystemdUnit(tmp_path / "a b%h\n[Service]\nUser=root")
    (unit := tmp_path / entry.path.name).write_text(entry.definition())
    (tmp_path / "run").mkdir(mode=0o700)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    command = ["systemd-analyze", "--user", "verify", unit]
    checked = subprocess.run(command, text=True, capture_output=True)
    assert checked.returncode == 0 and unit.name not in checked.stderr, checked.stderr
    monkeypatch.setenv("SYSTEMD_LOG_LEVEL", "debug")
    read = subprocess.run(command, text=True, capture_output=True).stdout
    assert '/a b%h\\n[Service]\\nUser=root"' in read and "100%h" in read


async def test_a_launchd_agent(managers, tmp_path, monkeypatch):
    monkeypatch.setattr(autostart, "entry_for", autostart.LaunchdAgent)
    state = tmp_path / f"<{ODD}&>"
    assert await administration.install(state)
    (path,) = tmp_path.glob("home/Library/LaunchAgents/*")
    agent = plistlib.loads(path.read_bytes())
    assert (agent["Label"], agent["ProgramArguments"][-1]) == (path.stem, str(state))
    assert agent["RunAtLoad"] and agent["KeepAlive"] == {"SuccessfulExit": False}
    assert autostart.installed_states() == [state] and not autostart.is_installed(tmp_path / "other")
    running = await lifecycle.status(state)
    assert await administration.install(state) and await lifecycle.status(state) == running
    assert await administration.uninstall(state)
    assert managers.calls[-1] == ["launchctl", "bootout", f"gui/{os.getuid()}/{path.stem}"]
    assert await lifecycle.status(state) == lifecycle.ServiceStatus()


@pytest.mark.parametrize(
    ("verb", "kind", "words"),
    [
        ("daemon-reload", UsageError, "no systemd user session.*@reboot"),
        ("start", WorkbenchError, "No medium"),
    ],
)
def test_a_refused_installation_leaves_nothing(managers, tmp_path, verb, kind, words):
    managers.refuse(verb)
    entry = autostart.SystemdUnit(tmp_path / "state")
    with pytest.raises(kind, match=words):
        entry.install()
    assert not entry.is_installed


@pytest.mark.parametrize(
    ("unit", "lingers", "moves"),
    [
        (f"user@{os.getuid()}.service/app.slice/vte-spawn-1.scope", False, True),
        ("session-4.scope", False, False),
        ("session-4.scope", True, True),
    ],
)
def test_a_service_leaves_its_starters_unit_if_that_lets_it_live_longer(
    managers, tmp_path, monkeypatch, unit, lingers, moves
):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setattr(autostart, "_cgroups", lambda: f"0::/user.slice/{unit}\n")
    monkeypatch.setattr(autostart, "_lingers", lambda: lingers)
    autostart.leave_starters_unit()
    assert [str(os.getpid()) in call for call in managers.calls] == [True] * moves
