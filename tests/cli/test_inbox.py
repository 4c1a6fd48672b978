"""`browser inbox` and its answers, and `browser attach`, with the real service."""

import json
import os
import pty
import select
import shlex
import subprocess
import sys

import pytest

from browser_workbench.cli.commands.inbox import _choice_numbered
from browser_workbench.util.errors import UsageError
from tests.cli.test_asking import ON_TERMINAL
from tests.support.chat import call, tool_replies
from tests.support.cli import BROWSER
from tests.support.service import kill_service
from tests.support.waiting import eventually


def waiting(cli):
    return eventually(lambda: cli.json("inbox"))[0]


def test_only_what_was_shown_is_answered_and_a_killed_wait_has_not_run(cli, chat, tmp_path):
    tricky = "touch first #\x1b[2K\rls"
    chat.script(call("exec_command", cmd=tricky), call("exec_command", cmd="touch second"))
    session = cli.json("run", "Tidy", "--detach")["session_id"]
    first = waiting(cli)
    assert (first["session_id"], first["type"], first["kind"]) == (session, "approval", "shell")
    wrong = cli("answer", session, "yes")
    assert wrong.returncode == 2 and f"browser approve {first['id']}" in wrong.stderr
    approved = cli("approve", session[:6]).stdout
    assert approved.startswith("Approved once") and r"│ touch first #\x1b[2K\rls" in approved

    eventually(lambda: str(cli.events()).count("request.unattended") == 2)
    unseen, stale = cli("approve", session), cli("approve", first["id"])
    assert unseen.returncode == 1 and "│ touch second" in unseen.stderr
    assert stale.returncode == 1 and "no longer waits" in stale.stderr

    attached = cli.start("attach", session, "--json")
    kill_service()
    assert json.loads(attached.communicate(timeout=60)[0])["status"] == "failed"
    assert "has ended" in cli("deny", session).stderr
    chat.script(call("ask_user", question="Which?", choices=["Red", "Blue"]), "Tidied.")
    cli("resume", session, "--detach")
    assert cli("answer", waiting(cli)["id"], "2").stdout.startswith("Answered “Blue”")
    assert cli.json("attach", session)["result"] == "Tidied."
    _, cut_off, answered = tool_replies(chat.requests[-1])
    assert cut_off.startswith("refused: skipped") and answered.endswith("Blue")
    assert [path.name for path in (tmp_path / "work").iterdir()] == ["first"]
    assert {"approval", "question"} <= {each["kind"] for each in cli.json("notify", "list")}


def test_a_tasks_command_answers_nothing_and_a_closed_terminal_does_not_either(cli, chat, tmp_path):
    bare = f"env -i BROWSER_WORKBENCH_STATE_DIR={shlex.quote(str(tmp_path / 'state'))} {shlex.quote(BROWSER)}"
    answering = f"until [ -s id ]; do sleep 0.05; done; exec {bare} approve $(cat id) 2> said"
    chat.script(
        call("exec_command", cmd=answering, wait=0), call("browser_script", code="print(6 * 7)"), "Done."
    )
    session = cli.json("run", "Tidy", "--detach", "--allow", "shell")["session_id"]
    entry, said = waiting(cli), tmp_path / "work" / "said"
    (tmp_path / "work" / "id").write_text(entry["id"])
    assert "cannot answer its own request" in eventually(lambda: said.exists() and said.read_text())

    def attach_until_asked():
        ours, theirs = pty.openpty()
        words = [sys.executable, "-c", ON_TERMINAL, os.ttyname(theirs), BROWSER, "attach", session]
        cli.processes.append(subprocess.Popen(words))
        text = ""
        while "Allow?" not in text:
            assert select.select([ours], [], [], 120)[0], text
            text += os.read(ours, 4096).decode(errors="replace")
        os.close(theirs)
        return ours, cli.processes[-1]

    terminal, process = attach_until_asked()
    os.close(terminal)
    process.wait(60)
    assert waiting(cli)["id"] == entry["id"]
    terminal, process = attach_until_asked()
    os.write(terminal, b"y\n")
    assert process.wait(60) == 0 and "42" in tool_replies(chat.requests[-1])[-1]
    os.close(terminal)


def test_a_number_is_a_choice_only_where_that_is_beyond_doubt():
    assert _choice_numbered("2", ("Red", "Blue")) == "Blue"
    assert _choice_numbered("2", ()) is _choice_numbered("20", ("10", "20")) is None
    for text, choices in (("3", ("Red", "Blue")), ("0", ("Red",)), ("1", ("2", "1"))):
        with pytest.raises(UsageError, match="--literal"):
            _choice_numbered(text, choices)
