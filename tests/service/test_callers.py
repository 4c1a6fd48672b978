"""One process runs the tasks of several callers at once. Its own variables and folder decide nothing."""

import asyncio
import json
import shlex
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.tasks import AgentTask
from browser_workbench.service.caller import current_caller
from browser_workbench.service.runners import TaskRunner
from browser_workbench.service.wire import decode, encode
from browser_workbench.util.errors import UsageError
from tests.support import outside_server
from tests.support.chat import ChatServer, call, tool_replies

FORM = "<input type=password aria-label=Password oninput='tell(this.value)'>"
SERVER = {
    "command": "sh",
    "args": ["-c", f'echo "$WHO ${{WHO}}" > server; exec {sys.executable} {outside_server.__file__}'],
}


class KeyedServer(ChatServer):
    def __init__(self):
        super().__init__()
        self.keys = set()

    def turned_away(self, path, headers):
        self.keys.add(headers["Authorization"])


@dataclass
class User:
    name: str
    folder: Path
    model: KeyedServer

    @property
    def key(self):
        return f"sk-key-of-{self.name}-0123456789"


@pytest.fixture
def become(monkeypatch, tmp_path, chromium):
    """Gives this process the folder and the variables of a new user."""

    def user(name):
        made = User(name, tmp_path / name, servers.enter_context(KeyedServer()))
        made.folder.mkdir()
        (made.folder / "notes.txt").write_text(f"Notes of {name}")
        (made.folder / "servers.json").write_text(json.dumps({"mcpServers": {"desk": SERVER}}))
        launcher = made.folder / "chromium"
        launcher.write_text(
            f'#!/bin/sh\necho "$WHO" >> {shlex.quote(str(made.folder))}/browser\nexec {chromium} "$@"\n'
        )
        launcher.chmod(0o755)
        ours = {
            "MODEL": f"compatible:{name}",
            "BASE_URL": made.model.url,
            "API_KEY": made.key,
            "OUTPUT_DIR": "results",
            "CHROMIUM": "./chromium",
            "MCP_CONFIG": "servers.json",
            "SECRET_PIN": f"pin-of-{name}",
            "SECRET_PIN_DOMAIN": "127.0.0.1",
        }
        for variable, value in ours.items():
            monkeypatch.setenv(f"BROWSER_WORKBENCH_{variable}", value)
        monkeypatch.setenv("WHO", name)
        monkeypatch.chdir(made.folder)
        return made

    with ExitStack() as servers:
        yield user


def sent(text, **options):
    return encode(AgentTask(caller=current_caller(options), text=text))


async def test_each_task_uses_only_what_its_own_caller_has(runtime, become, site, tmp_path):
    users, specs = [], []
    for name in ("ada", "bob"):
        users.append(become(name))
        specs.append(sent("Read notes.txt, and sign in", allow="shell,mcp:desk"))
    host = become("host")
    runner = TaskRunner(runtime)
    runs = await asyncio.gather(*(runner.submit(decode(spec)) for spec in specs))
    for user in users:  # both are under way before either takes a step
        await asyncio.to_thread(user.model.next_request)
    for user in users:
        user.model.script(
            call("read_file", path="notes.txt"),
            call("exec_command", cmd='echo "$WHO in $PWD, key=$BROWSER_WORKBENCH_API_KEY."'),
            call("connect_server", server="desk"),
            call("write_file", path="report.txt", content=user.name),
            call("navigate", url=site.page(FORM)),
            call("type", ref="e1", text="<secret>pin</secret>"),
            "Done.",
        )
    assert await asyncio.gather(*(run.wait() for run in runs)) == [SessionDone(result="Done.")] * 2

    for user in users:
        notes, shell, *_ = tool_replies(user.model.requests[-1])
        assert f"Notes of {user.name}" in notes
        assert f"{user.name} in {user.folder}, key=." in shell
        assert (user.folder / "server").read_text().split() == [user.name] * 2
        assert [path.read_text() for path in user.folder.glob("results/*/report.txt")] == [user.name]
        assert (user.folder / "browser").read_text().split() == [user.name]
        assert {request["model"] for request in user.model.requests} == {user.name}
        assert user.model.keys == {f"Bearer {user.key}"}
    assert sorted(typed for typed in site.told if len(typed) >= 10) == ["pin-of-ada", "pin-of-bob"]
    assert not host.model.keys
    assert sorted(path.name for path in host.folder.iterdir()) == ["chromium", "notes.txt", "servers.json"]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file())
    assert b"sk-key-of" not in stored and b"pin-of" not in stored


async def test_a_caller_gets_no_key_or_secret_of_the_one_before(runtime, become, site, monkeypatch):
    ada, runner = become("ada"), TaskRunner(runtime)
    adas = sent("Sign in")
    with monkeypatch.context() as without:
        for variable in ("API_KEY", "SECRET_PIN"):
            without.delenv(f"BROWSER_WORKBENCH_{variable}")
        keyless, hosted = sent("Sign in"), sent("Sign in", model="openai:gpt-6")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-key-of-the-host-0123456789")
    ada.model.script("Done.")
    await (await runner.submit(decode(adas))).wait()

    ada.model.keys.clear()
    ada.model.script(
        call("navigate", url=site.page(FORM)), call("type", ref="e1", text="<secret>pin</secret>"), "No."
    )
    await (await runner.submit(decode(keyless))).wait()
    assert ada.model.keys == {None}
    assert tool_replies(ada.model.requests[-1])[1].startswith("refused: unknown_secret") and not site.told
    with pytest.raises(UsageError, match="There is no key for openai"):
        await runner.submit(decode(hosted))


async def test_a_caller_cannot_send_anothers_key_to_its_own_server(runtime, become):
    ada = become("ada")
    run = await TaskRunner(runtime).submit(decode(sent("Wait")))
    await asyncio.to_thread(ada.model.next_request)
    bob = become("bob")
    with pytest.raises(UsageError, match="was not given for that server"):
        await runtime.change_model(run.session_id, "compatible:bob", bob.model.url, current_caller())
    ada.model.script("Done.")


async def test_the_home_folder_is_the_callers(runtime, chat, tmp_path, monkeypatch):
    (home := tmp_path / "ada").mkdir()
    for name in ("cv.txt", "diary.txt"):
        (home / name).write_text(f"In {name}")
    with monkeypatch.context() as ada:
        ada.setenv("HOME", str(home))
        ada.chdir(home)
        caller = current_caller()
    chat.script(call("read_file", path="~/cv.txt"), call("read_file", path="diary.txt"), "Done.")
    await (await runtime.start("Read ~/cv.txt, from all that is in ./", caller)).wait()
    named, too_wide = tool_replies(chat.requests[-1])
    assert "In cv.txt" in named and too_wide.startswith("refused: approval_required")
