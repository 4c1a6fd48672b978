"""The `browser` command from task to history, with a real Chromium and a scripted model."""

import sqlite3

import psutil
import pytest

from tests.support.chat import call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.snapshots import ref_in
from tests.support.waiting import eventually

GUESTBOOK = """<label>Guest <input></label><button onclick="tell($('input').value); $('p').append('Signed')">Sign</button><p>"""


def test_a_task_runs_and_is_found_again(cli, chat, site):
    def sign(request):
        page = tool_replies(request)[-1]
        return [
            call("type", ref=ref_in(page, "Guest"), text="Grace"),
            call("click", ref=ref_in(page, "Sign")),
        ]

    chat.script(call("navigate", url=site.page(GUESTBOOK)), sign, call("done", result="Signed as Grace"))
    summary = cli.json("run", "Sign the guestbook")

    assert (summary["status"], summary["result"], site.told) == ("done", "Signed as Grace", ["Grace"])
    assert "Signed" in tool_replies(chat.requests[-1])[-1]
    assert [(each["id"], each["task"]) for each in cli.json("history")] == [
        (summary["session_id"], "Sign the guestbook")
    ]
    assert "Typed “Grace” into Guest\n  Clicked Sign" in cli("show", summary["session_id"][:4]).stdout
    events = cli.events()
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert [event["type"] for event in events].count("session.done") == 1


def test_plain_text_ends_the_task_and_a_followup_goes_on(cli, chat):
    chat.script("It is blue.", "It is round.")
    assert cli("run", "What colour?").stdout == "It is blue.\n"
    assert cli("followup", "last", "What shape?").stdout == "It is round.\n"
    assert "It is blue." in str(chat.requests[-1]["messages"])
    assert "What colour?" in cli("history", "ROUND", "blue", "--status", "done").stdout
    assert cli.json("history", "square") == cli.json("history", "--status", "failed") == []


def test_another_process_steers_and_then_cancels(cli, chat):
    chat.script(call("wait", seconds=300))
    running = cli.start("run", "Wait a while")
    chat.next_request()
    assert cli("followup", "last", "Prefer the red one").returncode == 0
    assert "Prefer the red one" in str(chat.next_request()["messages"])
    assert cli("cancel", "last").returncode == 0
    assert running.wait(30) == 130
    endings = [
        e["type"]
        for e in cli.events()
        if e["type"] in ("session.cancelled", "session.failed", "session.done")
    ]
    assert endings == ["session.cancelled"]


def test_a_killed_run_leaves_no_browser_and_reads_as_failed(cli, chat, site, tmp_path):
    def browsers():
        mark = f"--started-by={tmp_path}"
        return [
            each for each in psutil.process_iter(["cmdline"]) if mark in " ".join(each.info["cmdline"] or ())
        ]

    chat.script(call("navigate", url=site.page(GUESTBOOK)))
    running = cli.start("run", "Open it", "--chromium", loopback_launcher(tmp_path))
    chat.next_request()
    chat.next_request()
    assert browsers()
    running.kill()
    eventually(lambda: not browsers())
    assert cli.json("history")[0]["status"] == "failed"


def test_wrong_calls_are_answered_and_turns_are_bounded(cli, chat):
    chat.script(call("levitate"), call("click", ref="e1", x=1), call("wait", seconds=0))
    summary = cli.json("run", "Try things", "--max-turns", "3")
    unknown, invalid = tool_replies(chat.requests[-1])
    assert unknown.startswith("refused: unknown_tool")
    assert invalid.startswith("refused: invalid_arguments: give either ref, or both x and y")
    assert summary["status"] == "failed"
    assert "3 turns" in summary["error"]


def assert_one_line(done, words):
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert words in done.stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "  "], "The task is empty"),
        (["run", "Go", "--chromium", "/no/such/chromium"], "is not an executable file"),
        (["run", "Go", "--max-turns", "many"], "max_turns"),
        (["run", "Go", "--model", "gpt"], "provider:name"),
        (["show", "feed"], "No session matches 'feed'"),
    ],
)
def test_bad_input_gets_one_line(cli, chat, words, complaint):
    assert_one_line(cli(*words), complaint)


def test_no_model_gets_one_line(cli):
    assert_one_line(cli("run", "Go"), "No model is set up")


def test_an_unwritable_state_folder_gets_one_line(cli, tmp_path):
    (tmp_path / "state").write_text("a file, not a folder")
    assert_one_line(cli("history"), "Cannot write to the state folder")


def test_a_newer_database_is_left_untouched(cli, tmp_path):
    cli("history")
    path = tmp_path / "state/state.db"
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("UPDATE alembic_version SET version_num = '9999'")
    database.close()
    before = path.read_bytes()
    assert_one_line(cli("history"), "newer version")
    assert path.read_bytes() == before
