import re
from pathlib import Path

from browser_workbench.tui.app import discover_commands
from browser_workbench.tui.theme import key_name
from tests.support.chat import call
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
    rows = re.findall(r"^\| (`/\w.*?) \|(.*?)\|", manual, re.MULTILINE)
    listed = {name: key.strip() for names, key in rows for name in re.findall(r"`/(\w+)", names)}
    assert listed == {name: key_name(command.key or "") for name, command in discover_commands().items()}
