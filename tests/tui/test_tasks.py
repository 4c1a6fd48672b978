import re
import subprocess
import sys
from pathlib import Path

from browser_workbench.protocol.events.session import SessionDone, SessionStarted
from browser_workbench.tui.app import discover_commands
from browser_workbench.tui.theme import key_name
from tests.support.chat import call, tool_replies
from tests.support.workbench import workbench


async def test_a_task_is_started_steered_and_followed_up(tmp_path, chat):
    async with workbench(tmp_path) as bench:
        await bench.sees("Tell the browser what to do...")
        await bench.enter("Save the [bold]form")
        await bench.sees("Type to steer the agent...", "❯ Save the [bold]form")
        await bench.until(lambda: chat.requests)
        await bench.enter("Use the blue one")
        await bench.sees("Use the blue one", "pending")
        chat.script(call("wait", seconds=0), call("done", result="**Stored** <b>safely</b> \x1b[31m[red]now"))
        await bench.sees("Stored <b>safely</b> [red]now", "Ask a follow-up...", "❯ Use the blue one")
        assert "pending" not in bench.text
        await bench.press("ctrl+y")
        await bench.until(lambda: bench.app.clipboard.startswith("**Stored**"))
        chat.script("It was blue.")
        await bench.enter("Which one?")
        await bench.until(lambda: bench.app.state.result == "It was blue.")
        await bench.sees("It was blue.")
        assert bench.text.count("It was blue.") == 1
        await bench.press("slash")
        await bench.sees("/copy", "/task")
        await bench.enter("task")
        await bench.sees("Tell the browser what to do...")
        await bench.press("f1")
        await bench.sees("Recall what you typed before")
        await bench.press("escape")
        await bench.enter("/theme")
        await bench.sees("Type to filter")
        await bench.enter("workbench-l")
        await bench.until(lambda: bench.app.theme == "workbench-light")


def test_the_manual_lists_every_command_with_its_key():
    manual = (Path(__file__).parents[2] / "docs" / "workbench.md").read_text(encoding="utf-8")
    manual = manual.partition("## Commands")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`/\w.*?) \|(.*?)\|", manual, re.MULTILINE)
    listed = {name: key.strip() for names, key in rows for name in re.findall(r"`/(\w+)", names)}
    assert listed == {name: key_name(command.key or "") for name, command in discover_commands().items()}


def test_the_first_paint_waits_for_neither_the_store_nor_the_runtime():
    code = "import sys, browser_workbench.tui.launch; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], text=True, capture_output=True, check=True).stdout
    assert not {"sqlalchemy", "browser_workbench.session"} & set(loaded.split())


async def test_a_child_that_is_followed_up_by_itself_can_ask(tmp_path, chat, store):
    chat.script(call("exec_command", cmd="ls"), "Finished.")
    parent = await store.runs.begin_new("Lead", SessionStarted(options={}), kind="agent", parent_id=None)
    child = await store.runs.begin_new("Row", SessionStarted(options={}), kind="row", parent_id=parent)
    for session_id in (child, parent):
        await store.runs.end(session_id, SessionDone())
    async with workbench(tmp_path) as bench:
        await bench.app.open_session(child)
        await bench.enter("List the files")
        await bench.sees("Allow shell?")
        await bench.enter("Not now")
        await bench.sees("Finished.")
    assert tool_replies(chat.requests[-1])[0].endswith("They said: Not now")
