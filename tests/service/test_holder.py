"""Held sessions and `browser action`, as real processes."""

import json
import os
import re
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from browser_workbench.protocol.sessions import Decision
from browser_workbench.protocol.tasks import AgentTask
from browser_workbench.service import sockets
from browser_workbench.service.caller import current_caller
from browser_workbench.service.client import answering, open_client
from browser_workbench.util.errors import WorkbenchError
from tests.support.chat import call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.cli import BROWSER
from tests.support.examples import SHOP, examples, run_example
from tests.support.processes import browsers_started_by
from tests.support.service import service_pid
from tests.support.snapshots import ref_in
from tests.support.waiting import eventually


def test_the_example(site, chat, cli):
    chat.script(call("observe"), lambda request: re.search(r"\$\d+", tool_replies(request)[-1])[0])
    printed = run_example(examples("docs/shell.md", "sh", site.page(SHOP))[1], "sh").splitlines()
    assert (site.told, printed[-2]) == (["desk lamp"], "$40")
    assert json.loads(printed[-1])["session"]["status"] == "closed"
    assert Path("shop.jpg").read_bytes().startswith(b"\xff\xd8")
    assert [(each["kind"], each["status"]) for each in cli.json("history")] == [
        ("agent", "done"),
        ("shell", "done"),
    ]


def test_the_skills_example(site):
    printed = run_example(examples("prompts/skill.md", "sh", site.page(SHOP))[0], "sh")
    assert printed.count("desk lamp costs $40") == 2


def test_steps_use_their_own_folders_browser(cli, site):
    assert cli("do", "read").stdout.startswith("refused: session_not_found: ")
    start, *_, close = examples("docs/shell.md", "sh", site.page(SHOP))[0].splitlines()
    run_example(start, "sh")
    try:
        stopped = cli("do", 'type Product "a; b"\nclick Search Nothing', "click e1")
        assert (stopped.returncode, site.told) == (2, [])
        stopped = cli("do", 'type Product "a; b"\nclick "Search" "Nothing"', "click e1")
        assert (stopped.returncode, site.told) == (1, ["a; b"]) and "a; b costs $40" in stopped.stdout
        assert cli("do", "-q", "reload").stdout == "ok\n"
        held = ("--session-id", "last")
        assert json.loads(cli("action", "click", *held, '"Search"', "e999").stdout)["error"] == "partly_done"
        assert "> Product" in cli("action", "read", *held, "--plain").stdout
        assert run_example(examples("docs/code.md", "sh")[0], "sh") == "ok\n> 0\n"
        code = "print(page.find('textbox')[0].name)"
        assert json.loads(cli("action", "run_code", *held, code).stdout)["result"]["printed"] == "Product"
        cli.folder = cli.folder / "another job"
        cli.folder.mkdir()
        assert f"--session-id {sockets.find('last')}" in cli("do", "click Search").stdout
        assert len(site.told) == 2
    finally:
        run_example(close, "sh")


def test_steps_that_start_a_browser_say_so(cli, site):
    try:
        assert "Started a session with the default options" in cli("do", f"open {site.page(SHOP)}").stderr
        assert cli("do", f"open {site.url}").stderr == ""
    finally:
        cli("session", "close")


def test_steps_do_not_go_on_without_a_closed_sessions_options(say, cli, site):
    say("session", "create", "--block-domain", "ads.example")
    assert cli("do", f"open {site.page(SHOP)}").returncode == 0
    say("session", "close")
    refused = cli("do", f"open {site.url}")
    assert refused.returncode == 1 and "made with --block-domain" in refused.stdout and not sockets.held()
    say("session", "create")
    try:
        assert cli("do", f"open {site.url}").returncode == 0
    finally:
        say("session", "close")


def test_actions_and_their_envelopes(say, cli, site, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_WORKBENCH_STATE_DIR", str(tmp_path / ("too long for a socket " * 6)))
    session = say("session", "create", "--chromium", loopback_launcher(tmp_path))["session"]
    held = ("--session-id", session["session_id"][:5])
    (path,) = Path(sockets.folder()).iterdir()
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]

    form = SHOP + """<input type=file aria-label=Photo onchange="tell(this.files[0].name)">"""
    opened = say("action", "open-url", *held, "--url", site.page(form))
    page = opened["result"]["text"]
    assert (opened["ok"], opened["command"], opened["result"]["url"]) == (
        True,
        "action.open-url",
        site.url + "/",
    )
    say("action", "type", *held, ref_in(page, "Product"), "--", "--plain é")
    say("action", "click", ref_in(page, "Search"), f"--session-id={session['session_id']}")
    cli.folder = cli.folder / "inner"
    cli.folder.mkdir()
    (cli.folder / "me.png").write_bytes(b"png")
    say("action", "upload", *held, ref_in(page, "Photo"), "me.png")
    (cli.folder / "you.png").write_bytes(b"png")
    say("action", "fill", *held, "Product", "me.png", "Photo", "you.png")
    assert site.told == ["--plain é", "me.png", "you.png"]
    (picture,) = say("action", "screenshot", *held)["result"]["files"]
    assert Path(picture).parent == Path(session["output_dir"])
    say("action", "screenshot", *held, "--output", "page.png")
    assert (cli.folder / "page.png").read_bytes().startswith(b"\x89PNG")
    say("action", "screenshot", *held, "--output", "rows.csv", status=2)
    assert not (cli.folder / "rows.csv").exists()

    refused = say("action", "click", *held, "e999", status=1)
    assert (refused.keys(), refused["error"]) == ({"ok", "command", "error", "message"}, "stale_ref")
    assert cli("action", "click", *held, "--plain", "e999").stdout.startswith("refused: stale_ref: ")
    assert say("action", "click", *held, "--selector", "a", status=2)["error"] == "invalid_arguments"
    assert say("action", "exec_command", *held, "ls", status=2)["error"] == "unknown_tool"
    assert say("action", "click", "e1", status=2)["error"] == "usage"
    assert [each["url"] for each in say("session", "list")["sessions"]] == [site.url + "/"]

    say("session", "close", *held)
    assert session["pid"] == service_pid()
    assert say("action", "snapshot", *held, status=1)["error"] == "session_not_found"


def test_no_call_hangs_when_either_side_dies(say, cli, chat, tmp_path):
    def status():
        return sockets.ask(session["session_id"], "browser.get")["status"]

    session = say("session", "create", "--chromium", loopback_launcher(tmp_path))["session"]
    chat.script(call("wait", seconds=300))
    for words in (("action", "wait", "--seconds", "300"), ("run", "Wait")):
        client = cli.start(*words, "--session-id", "last")
        eventually(lambda: status() == "busy")
        client.kill()
        eventually(lambda: status() == "active")

    client = cli.start("action", "wait", "--seconds", "300", "--session-id", "last")
    eventually(lambda: status() == "busy")
    psutil.Process(session["pid"]).kill()
    assert (client.wait(60), json.loads(client.stdout.read())["error"]) == (1, "session_ended")
    eventually(lambda: not browsers_started_by(tmp_path))
    assert say("session", "list")["sessions"] == []
    assert sockets.held() == []


def test_a_context_keeps_its_logins_from_one_session_to_the_next(say, site):
    assert say("context", "create", "Work")["context"] == {
        "context_id": "work",
        "name": "work",
        "status": "available",
    }
    assert say("context", "create", "work", status=2)["error"] == "usage"
    url = site.page("""<script>tell(document.cookie); document.cookie = "who=ada; max-age=999"</script>""")
    for last in (False, True):
        assert say("session", "create", "--profile", "work")["session"]["profile"] == "work"
        say("action", "open-url", "--session-id", "last", url)
        if last:
            assert [each["status"] for each in say("context", "list")["contexts"]] == ["locked"]
            assert "opens no port" in say("direct-url", "--session-id", "last", status=2)["message"]
        say("session", "close", "--session-id", "last")
    assert site.told == ["", "who=ada"]


def test_the_shared_address_is_masked_unless_asked_for(say, monkeypatch):
    assert "LEXMOUNT_API_KEY" in say("direct-url", status=2)["message"]
    monkeypatch.setenv("LEXMOUNT_API_KEY", "key with&more")
    monkeypatch.setenv("LEXMOUNT_PROJECT_ID", "project")
    monkeypatch.setenv("LEXMOUNT_BASE_URL", "https://127.0.0.1:1/")
    assert say("direct-url")["connect_url"] == "wss://127.0.0.1:1/***?api_key=***&project_id=***"
    revealed = say("direct-url", "--reveal-url")["connect_url"]
    assert revealed == "wss://127.0.0.1:1/connection?api_key=key+with%26more&project_id=project"


def test_relative_folders_mean_what_they_did_to_the_caller(say, cli, chat, monkeypatch):
    monkeypatch.setenv("BROWSER_WORKBENCH_STATE_DIR", "state")
    say("session", "create")
    monkeypatch.setenv("BROWSER_WORKBENCH_STATE_DIR", str(cli.folder / "state"))
    cli.folder = cli.folder / "inner"
    cli.folder.mkdir()
    chat.script(call("write_file", path="note.txt", content="Noted"), "Done")
    (note,) = cli.json("run", "Take a note", "--session-id", "last", "--output-dir", "out")["files"]
    assert Path(note).is_relative_to(cli.folder / "out")
    say("session", "close", "--session-id", "last")
    assert sockets.held() == []


def test_help_covers_every_action(cli):
    assert re.search("^  collect .*^  wait .*^  open-url ", cli("action", "--help").stdout, re.M | re.S)
    assert "--columns JSON" in cli("action", "collect", "--help").stdout


def test_an_idle_session_ends(say, tmp_path):
    say(
        "session", "create", "--close-after", "1", "--profile", "p", "--chromium", loopback_launcher(tmp_path)
    )
    eventually(lambda: not sockets.held() and not browsers_started_by(tmp_path))
    assert service_pid()


def test_a_session_that_cannot_start_says_why(say):
    failure = say("session", "create", "--chromium", "/no/such/chromium", status=2)
    assert (failure["error"], "is not an executable file" in failure["message"]) == ("usage", True)


def test_an_action_loads_no_library():
    code = """
import sys
from browser_workbench.cli.main import main
sys.argv = ["browser", "action", "click", "--session-id", "last", "e1"]
try:
    main()
except SystemExit:
    print(*sys.modules)
"""
    loaded = {name.partition(".")[0] for name in run_example(code, "python").splitlines()[-1].split()}
    bare = set(run_example("import sys; print(*sys.modules)", "python").split())
    assert loaded - bare - set(sys.stdlib_module_names) == {"browser_workbench"}
    assert not (loaded - bare) & {"asyncio", "typing", "pathlib"}


async def test_a_task_in_a_held_browser_has_the_callers_model_key_and_person(say, request, monkeypatch):
    class Person:
        async def permission(self, session_id, asked):
            return Decision("no", f"Not {asked.kind} today")

    say("session", "create")
    chat = request.getfixturevalue("chat")
    monkeypatch.setenv("BROWSER_WORKBENCH_API_KEY", "the-callers-own-key")

    def task(text):
        return AgentTask(caller=current_caller(can_ask=True), text=text, held_session=sockets.find("last"))

    async with open_client() as client:
        with pytest.raises(WorkbenchError, match="The task is empty") as raised:
            await client.tasks.submit(task(" "))
        assert raised.value.exit_status == 2
        chat.script(call("navigate", url="file:///"), "the-callers-own-key", call("wait", seconds=300))
        session_id = await client.tasks.submit(task("Look around"))
        with answering(client, session_id, Person()):
            assert (await client.tasks.wait(session_id)).result == "***"
        assert "Not files today" in tool_replies(chat.requests[-1])[0]
        session_id = await client.tasks.submit(task("Wait"))
        await client.tasks.cancel(session_id)
        assert (await client.tasks.wait(session_id)).type == "session.cancelled"


def test_words_as_a_shell_user_types_them(say, cli):
    say("session", "create")
    assert say("action", "wait", "--session-id", "last", "0.01")["ok"]
    assert "usage: browser action click" in cli("action", "click", "--session-id", "last", "--help").stdout
    unread, output = os.pipe()
    os.close(unread)
    command = [BROWSER, "action", "snapshot", "--session-id", "last"]
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False)
    os.close(output)
    assert (done.returncode, done.stderr) == (0, b"")
