"""Saved keys for cron and for schedules, from a real gnome-keyring on a bus of the test's own."""

import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from browser_workbench.policy import keyrings
from browser_workbench.policy.credentials import Credentials, KeyringUnavailable
from browser_workbench.util import scopes
from tests.support.chat import ChatServer, call
from tests.support.cli import BROWSER
from tests.support.service import service_pid
from tests.support.waiting import eventually

KEY, SECRET = "sk-saved-in-the-keyring-0123", "hunter-2222"
BUS = """<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""
SECRETS = ["dbus-send", "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"]
LOCK = ["org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login"]


class KeyedServer(ChatServer):
    def turned_away(self, path, headers):
        self.key = headers["Authorization"]


@pytest.fixture
def cron(tmp_path, monkeypatch):
    """The test becomes a desktop with a keyring. This runs a command with none of its variables."""
    (tmp_path / "bus.conf").write_text(BUS)
    (tmp_path / "run").mkdir(mode=0o700)
    for name in ("PYTHON_KEYRING_BACKEND", "DISPLAY", "WAYLAND_DISPLAY", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))  # or the developer's own bus would be tried
    kept = ("HOME", "PATH", "XDG_RUNTIME_DIR", "BROWSER_WORKBENCH_")
    bare = {name: value for name, value in os.environ.items() if name.startswith(kept)}
    pipes = {"text": True, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        ["dbus-daemon", f"--config-file={tmp_path}/bus.conf", "--print-address"], **pipes
    ) as bus:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().strip())
        command = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
        with subprocess.Popen(command, **pipes) as daemon:
            try:
                daemon.stdin.write("word")
                daemon.stdin.close()
                ping = [*SECRETS, "org.freedesktop.DBus.Peer.Ping"]
                eventually(lambda: subprocess.run(ping, capture_output=True).returncode == 0)
                yield lambda *words: subprocess.run(
                    [BROWSER, *words], env=bare, text=True, capture_output=True
                )
            finally:
                daemon.kill()
                bus.kill()


@pytest.mark.skipif(not shutil.which("gnome-keyring-daemon"), reason="needs gnome-keyring")
def test_a_service_that_cron_started_opens_the_keyring_for_all(cron, cli, site, tmp_path):
    with KeyedServer() as server:
        model = ["--model", "compatible:scripted", "--base-url", server.url]
        assert cron("service", "start").returncode == 0
        pid = service_pid()
        cli("auth", "login", "compatible", stdin=KEY)
        cli("secrets", "set", "pin", "--domain", "127.0.0.1", stdin=SECRET)
        assert not (tmp_path / "state/credentials.json").exists()

        form = site.page("<input type=password aria-label=Password oninput='tell(this.value)'>")
        server.script(call("navigate", url=form), call("type", ref="e1", text="<secret>pin</secret>"), "Done")
        done = cron("run", "Sign in with <secret>pin</secret>", *model)
        assert (done.returncode, server.key) == (0, f"Bearer {KEY}") and SECRET in site.told, done.stderr
        server.key = None
        server.script("Done")
        for words in (["add", "daily", "--every", "1d", "--task", "Go", *model], ["run", "daily"]):
            done = cron("schedule", *words)
            assert done.returncode == 0, done.stderr
        assert server.key == f"Bearer {KEY}"
        found = {each["check"]: each["level"] for each in json.loads(cron("doctor", "--json").stdout)}
        assert (found["service"], found["service socket"], found["service keyring"]) == ("ok", "ok", "ok")

        subprocess.run([*SECRETS, *LOCK], check=True, capture_output=True)
        refused = cron("run", "Go", *model)
        assert refused.returncode == 2 and "which is locked. Unlock it" in refused.stderr
        assert service_pid() == pid

    cron("service", "stop")
    found = {each["check"]: each for each in json.loads(cron("doctor", "--json").stdout)}
    assert found["schedules"]["level"] == found["keyring"]["level"] == "problem"
    assert "1 active schedule, and no service" in found["schedules"]["text"]


async def test_a_prompt_that_no_one_answers_is_given_up_and_the_next_caller_asks_afresh(
    tmp_path, monkeypatch
):
    variables = {
        "PYTHONPATH": str(Path(__file__).parents[1] / "support"),
        "PYTHON_KEYRING_BACKEND": "keyrings.FileKeyring",
        "KEYRING_FILE": str(tmp_path / "keyring.json"),
    }

    def get(**more):
        return Credentials(tmp_path, variables | more).get("secret:pin")

    os.mkfifo(never := tmp_path / "never written")
    Credentials(tmp_path, variables).set("secret:pin", SECRET)
    with scopes.within(scopes.Scoping(scopes.Scope(), ())):
        assert get() == get(KEYRING_LOCKED="1") == SECRET
        with scopes.within():
            Credentials(tmp_path, variables).set("secret:pin", "another-one")
        assert get() == "another-one"
    monkeypatch.setattr(keyrings, "PROMPT_TIMEOUT_S", 0.5)
    with scopes.within(scopes.Scoping(scopes.Scope(), ())), pytest.raises(KeyringUnavailable, match="locked"):
        await asyncio.to_thread(get, KEYRING_FILE=str(never))
