"""A key goes only to the server that it was given for, and one that a keyring withholds is an error."""

import shutil
import subprocess
from pathlib import Path

import pytest

from browser_workbench.browsers.cloud.backend import cloud_keys, save_keys
from browser_workbench.models.providers import PROVIDERS, url_of, with_choice
from browser_workbench.service.caller import current_environment
from browser_workbench.session.options import resolve_options
from browser_workbench.util.errors import UsageError
from tests.support.chat import ChatServer, call
from tests.support.cli import BROWSER

KEY, OTHER_KEY = "first-key-0123456789", "other-key-0123456789"
VARIABLE = "BROWSER_WORKBENCH_API_KEY"


class Listener(ChatServer):
    """Takes any key, and keeps those that it was sent."""

    def __init__(self):
        super().__init__()
        self.keys = set()
        self.given = ("--model", "compatible:scripted", "--base-url", self.url)

    def turned_away(self, path, headers):
        self.keys.add(headers.get("Authorization", "").removeprefix("Bearer "))

    def next_turn(self, request):
        return "Done." if self._turns.empty() else super().next_turn(request)


@pytest.fixture
def servers():
    with Listener() as first, Listener() as second:
        yield first, second


@pytest.fixture
def keyring(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "support"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyrings.FileKeyring")
    monkeypatch.setenv("KEYRING_FILE", str(tmp_path / "keyring.json"))


def test_a_held_session_uses_each_callers_own_key_and_server(cli, servers, monkeypatch):
    holders, callers = servers
    monkeypatch.setenv(VARIABLE, OTHER_KEY)
    cli("session", "create", *holders.given)
    try:
        monkeypatch.setenv(VARIABLE, KEY)
        assert cli("run", "--session-id", "last", "Go", *callers.given).returncode == 0
        assert callers.keys == {KEY}
        callers.keys.clear()
        monkeypatch.delenv(VARIABLE)
        assert cli("run", "--session-id", "last", "Go", *callers.given).returncode == 0
        assert callers.keys == {""}
        monkeypatch.setenv(VARIABLE, KEY)
        assert "needs its server" in cli("run", "--session-id", "last", "Go", *callers.given[:2]).stderr
        assert holders.keys == set()
    finally:
        cli("session", "close", "--session-id", "last")


@pytest.mark.parametrize("is_named", [True, False])
def test_a_saved_key_stays_with_its_server(cli, servers, is_named):
    own, other = servers
    cli("auth", "login", "compatible", *own.given[2:] * is_named, stdin=KEY)
    for server in [other] * is_named + [own, other]:
        assert cli("models", "compatible", *server.given[2:]).returncode == 0
    assert (own.keys, other.keys) == ({KEY}, {""})


def test_a_provider_that_needs_its_key_is_not_asked_at_another_server(cli, servers):
    own, other = servers
    cli("auth", "login", "openai", "--base-url", own.url, stdin=KEY)
    refused = cli("run", "Go", "--model", "openai:any", "--base-url", other.url)
    assert (refused.returncode, other.keys, cli.json("history")) == (2, set(), [])
    assert f"`browser auth login openai --base-url {other.url}`" in refused.stderr


def test_a_sessions_own_server_gets_only_the_key_that_it_ran_with(cli, servers, monkeypatch):
    first, second = servers
    monkeypatch.setenv(VARIABLE, KEY)
    cli("run", "Go", *first.given)
    assert cli("followup", "last", "Again").returncode == 0
    monkeypatch.setenv(VARIABLE, OTHER_KEY)
    assert "Pass --base-url" in cli("followup", "last", "Again").stderr
    assert cli("followup", "last", "Again", "--base-url", second.url).returncode == 0
    assert (first.keys, second.keys) == ({KEY}, {OTHER_KEY})


def test_another_process_cannot_point_a_live_runs_key_elsewhere(cli, servers, monkeypatch):
    first, second = servers
    first.script(call("wait", seconds=300))
    monkeypatch.setenv(VARIABLE, KEY)
    cli.start("run", "Go", *first.given)
    first.next_request()
    monkeypatch.setenv(VARIABLE, OTHER_KEY)
    assert "browser cancel" in cli("followup", "last", "Go on", *second.given).stderr
    assert second.keys == set()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("KEYRING_LOCKED", "1"), "which is locked. Unlock it"),
        (("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring"), "out of reach"),
        (("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring"), "does not hold it"),
    ],
)
def test_what_the_keyring_withholds_stops_only_a_task_that_needs_it(
    cli, servers, keyring, monkeypatch, change, cause
):
    server, _ = servers
    cli("auth", "login", "compatible", stdin=KEY)
    cli("secrets", "set", "bank", "--domain", "bank.test", stdin="hunter22")
    monkeypatch.setenv(*change)
    refused = cli("run", "Go", *server.given)
    assert refused.returncode == 2 and cause in refused.stderr and f"set {VARIABLE}" in refused.stderr
    monkeypatch.setenv(VARIABLE, KEY)
    refused = cli("run", "Sign in with <secret>bank</secret>", *server.given)
    assert cause in refused.stderr and "set BROWSER_WORKBENCH_SECRET_BANK" in refused.stderr
    assert cli.json("history") == []
    assert cli("run", "Go", *server.given).returncode == 0


def test_a_locked_keyring_is_not_said_to_have_forgotten(cli, keyring, monkeypatch):
    cli("auth", "login", "compatible", stdin=KEY)
    monkeypatch.setenv("KEYRING_LOCKED", "1")
    assert "locked" in cli("auth", "logout", "compatible").stderr
    assert cli.json("auth", "status")["compatible"] == "saved"


@pytest.mark.skipif(not shutil.which("gnome-keyring-daemon"), reason="needs gnome-keyring")
def test_gnome_keyring_unlocked_locked_and_out_of_reach(servers, monkeypatch, tmp_path):
    server, _ = servers
    for name in (
        "PYTHON_KEYRING_BACKEND",
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "XDG_DATA_HOME",
        "DBUS_SESSION_BUS_ADDRESS",
    ):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "run").mkdir(mode=0o700)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    listing = f"{BROWSER} models compatible --base-url {server.url}"

    def said(*command):
        done = subprocess.run(command, text=True, capture_output=True, timeout=120)
        return done.stdout + done.stderr

    unlocked = f"""printf word | gnome-keyring-daemon --unlock --components=secrets
        echo {KEY} | {BROWSER} auth login compatible; {listing}"""
    assert "compatible:scripted" in said("dbus-run-session", "--", "sh", "-c", unlocked)
    assert server.keys == {KEY} and not (tmp_path / "state/credentials.json").exists()
    assert "keyring, which is locked. Unlock it" in said("dbus-run-session", "--", "sh", "-c", listing)
    assert "out of reach" in said("sh", "-c", listing)


def test_a_providers_own_address_variable_beats_a_kept_and_a_stored_one(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:2/v1")
    earlier = {"model": "openai:any", "base_url": "http://127.0.0.1:1/v1"}
    options = resolve_options({}, earlier, earlier, current_environment())
    assert url_of(PROVIDERS["openai"], options.base_url, current_environment()) == "http://127.0.0.1:2/v1"


def test_a_base_url_does_not_pass_to_another_providers_model():
    ours = {"model": "openai:any", "base_url": "http://127.0.0.1:1/v1"}
    assert with_choice(ours, {"model": "anthropic:any"}) == {"model": "anthropic:any"}
    assert with_choice(ours, {"model": "openai:other"}) == ours | {"model": "openai:other"}


def test_a_saved_cloud_key_stays_with_its_server(monkeypatch, tmp_path):
    monkeypatch.setenv("BROWSER_USE_BASE_URL", "http://127.0.0.1:1")
    save_keys("cloud", current_environment(), {"BROWSER_USE_API_KEY": KEY})
    assert cloud_keys("cloud", current_environment()) == {"BROWSER_USE_API_KEY": KEY}
    monkeypatch.setenv("BROWSER_USE_BASE_URL", "http://127.0.0.1:2")
    with pytest.raises(UsageError, match=r"not sent to http://127\.0\.0\.1:2"):
        cloud_keys("cloud", current_environment())
