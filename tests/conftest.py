import os
import sys

import pytest

from browser_workbench.service.caller import current_caller
from browser_workbench.session.held import HeldSession
from browser_workbench.session.runtime import Runtime
from browser_workbench.store import Store
from browser_workbench.util import redaction
from tests.support.chat import ChatServer
from tests.support.chromium import loopback_launcher
from tests.support.cli import Cli
from tests.support.hands import Hands
from tests.support.service import stop_services
from tests.support.site import Site


def pytest_unconfigure(config):
    """Under CI the summary holds whole diffs, so the end of a log would not say what failed."""
    if reporter := config.pluginmanager.get_plugin("terminalreporter"):
        reports = [*reporter.stats.get("failed", ()), *reporter.stats.get("error", ())]
        if reports:
            reporter.write_line("Failed: " + ", ".join(report.nodeid for report in reports))


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    return loopback_launcher(tmp_path_factory.mktemp("chromium"))


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path, chromium):
    """No test sees the developer's state, keys, keyring, desktop or Chrome."""
    for name in list(os.environ):
        if name.startswith(
            ("BROWSER_WORKBENCH_", "BROWSER_USE_", "LEXMOUNT_", "OP_", "BW_", "BRAVE_", "TAVILY_", "SEARXNG_")
        ) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BROWSER_WORKBENCH_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("BROWSER_WORKBENCH_OUTPUT_DIR", str(tmp_path / "output"))
    monkeypatch.setenv("BROWSER_WORKBENCH_CHROMIUM", chromium)
    for name in (
        "HOME",
        "XDG_CONFIG_HOME",
        "LOCALAPPDATA",
    ):  # where the developer's own Chrome would be found
        monkeypatch.setenv(name, str(tmp_path / "home" / ("" if name == "HOME" else ".config")))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
    monkeypatch.delenv("XDG_RUNTIME_DIR", raising=False)  # it leads to the developer's own systemd
    if sys.platform == "darwin":
        (programs := tmp_path / "programs").mkdir()
        (programs / "osascript").symlink_to("/usr/bin/true")
        monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    monkeypatch.setattr(redaction, "_concealed", dict(redaction._concealed))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    yield
    stop_services(tmp_path)


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def chat(monkeypatch):
    """A scripted model, chosen through the environment."""
    with ChatServer() as server:
        monkeypatch.setenv("BROWSER_WORKBENCH_MODEL", "compatible:scripted")
        monkeypatch.setenv("BROWSER_WORKBENCH_BASE_URL", server.url)
        yield server


@pytest.fixture
def cli(tmp_path):
    command = Cli(tmp_path / "work")
    yield command
    command.close()


@pytest.fixture
async def store(tmp_path):
    opened = await Store.open(tmp_path / "state")
    yield opened
    await opened.close()


@pytest.fixture
async def runtime(tmp_path):
    """On the same state folder as `cli`."""
    async with Runtime.open(tmp_path / "state") as opened:
        yield opened


@pytest.fixture(scope="session")
async def shared_runtime(tmp_path_factory):
    """One Chromium for many tests, each in a context of its own."""
    async with Runtime.open(tmp_path_factory.mktemp("state")) as opened:
        yield opened


@pytest.fixture
async def open_hands(shared_runtime, site):
    """Call it with run options."""
    sessions = []

    async def opened(**given):
        sessions.append(await HeldSession.start(shared_runtime, "A test", current_caller(given), kind="test"))
        return Hands(sessions[-1], site)

    yield opened
    for held in sessions:
        await held.close()
        await shared_runtime.browsers.release(held.session.session_id)


@pytest.fixture
async def hands(open_hands):
    return await open_hands()
