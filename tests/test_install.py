"""The installer and the updater, on a copy of the project. Libraries are borrowed, so nothing is downloaded."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from importlib.metadata import distributions
from pathlib import Path

import psutil
import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from browser_workbench import __version__
from browser_workbench.service import supervisor
from tests.support.managers import Managers
from tests.support.running import install
from tests.support.service import is_gone, service_pid, stop_services

PROJECT = Path(__file__).parent.parent
PACKAGED = ("browser_workbench", "extension", "migrations", "prompts")


def run(*command, **keywords):
    return subprocess.run(command, text=True, capture_output=True, stdin=subprocess.DEVNULL, **keywords)


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "a clone"
    for folder in (*PACKAGED, "scripts"):
        shutil.copytree(PROJECT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "constraints.txt", "README.md", "install.sh"):
        shutil.copy(PROJECT / name, copy)
    return copy


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, on a machine without uv."""
    home, libraries, programs = tmp_path / "home", tmp_path / "libraries", tmp_path / "programs"
    for folder in (home, libraries, programs):
        folder.mkdir()
    for each in Path(sysconfig.get_path("purelib")).iterdir():
        if not each.name.startswith(("browser_workbench", "pip")):
            (libraries / each.name).symlink_to(each)
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    for name in ("XDG_DATA_HOME", "BROWSER_WORKBENCH_STATE_DIR", "VIRTUAL_ENV"):
        monkeypatch.delenv(name, raising=False)
    # pip reads this variable the wrong way round.
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    places = {"HOME": home, "PYTHONPATH": libraries, "PATH": f"{programs}:{os.defpath}", "SHELL": "/bin/bash"}
    for name, value in (offline | places).items():
        monkeypatch.setenv(name, str(value))
    yield home
    stop_services(home / ".local")


def test_install_update_and_uninstall(source, home, chat, tmp_path, monkeypatch):
    Managers(tmp_path / "managers", monkeypatch)
    demo = run(source / "install.sh", "demo", "--json")
    assert json.loads(demo.stdout)["status"] == "done", demo.stderr
    again = run(source / "install.sh", "--version")
    assert (again.stdout, "Installing" in again.stderr) == (f"browser {__version__}\n", False)
    assert (home / ".profile").read_text().count(".local/bin") == 1
    assert run("sh", "-c", ". ~/.profile; browser --version").stdout == again.stdout

    browser, root = home / ".local/bin/browser", source / "browser_workbench/util/version.py"
    state = home / ".local/share/browser-workbench"
    run(browser, "service", "install")
    (entry,) = [*home.glob(".config/systemd/user/*"), *home.glob("Library/LaunchAgents/*")]
    assert "/current/bin/python" in entry.read_text()
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    install(home / ".config/chromium")
    assert run(browser, "extension", "install").returncode == 0
    task = run(browser, "run", "Slow", "--detach", "--json").stdout
    chat.next_request()
    old = service_pid(state)
    root.write_text(root.read_text().replace(__version__, "99.0"))
    assert "browser 99.0" in run(browser, "update").stdout
    status = json.loads(run(browser, "service", "status", "--json").stdout)
    assert status["build"].startswith("99.0+") and status["finishing"] == [old]
    assert psutil.Process(status["pid"]).ppid() == psutil.Process(old).ppid() == supervisor.running(state)
    assert json.loads((state / "extension/manifest.json").read_text())["version"] == "99.0"
    assert "ok       native host" in run(browser, "extension", "status").stdout
    chat.script("Finished")
    assert run(browser, "attach", json.loads(task)["session_id"]).stdout == "Finished\n"

    root.write_text(root.read_text().replace("99.0", "99.1") + "raise SystemExit('broken')\n")
    failed = run(browser, "update")
    assert failed.returncode == 1 and "still works" in failed.stderr and "Traceback" not in failed.stderr
    assert run(browser, "--version").stdout == "browser 99.0\n"
    assert json.loads(run(browser, "history", "--json").stdout)

    assert run(source / "install.sh", "--uninstall").returncode == 0
    assert is_gone(status["pid"]) and not supervisor.running(state) and not entry.exists()
    assert (
        not list(home.glob(".config/chromium/NativeMessagingHosts/*")) and not (state / "extension").exists()
    )
    assert not browser.is_symlink() and ".local/bin" not in (home / ".profile").read_text()
    assert [path.name for path in (home / ".local/share").iterdir()] == ["browser-workbench"]
    assert (home / ".local/share/browser-workbench/state.db").exists()


def test_the_wheel_holds_every_file_that_the_program_reads(source):
    built = run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=source)
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        shipped = {name.removeprefix("browser_workbench/") for name in wheel.namelist()}
    files = [path for folder in PACKAGED for path in (source / folder).rglob("*") if path.is_file()]
    wanted = {path.relative_to(source).as_posix().removeprefix("browser_workbench/") for path in files}
    assert "prompts/skill.md" in wanted and wanted <= shipped


def test_every_pin_installs_on_the_oldest_python_that_we_claim():
    """Debian 12 has 3.11.2, which some libraries' newest versions refuse."""
    pins = map(Requirement, (PROJECT / "constraints.txt").read_text().splitlines())
    pinned = {
        pin.name for pin in pins if not pin.marker or pin.marker.evaluate({"python_full_version": "3.11.0"})
    }
    needs = {
        canonicalize_name(each.name): each.metadata.get("Requires-Python", "") for each in distributions()
    }
    assert "pydantic" in pinned & set(needs)
    assert [name for name in pinned & set(needs) if "3.11.0" not in SpecifierSet(needs[name])] == []
