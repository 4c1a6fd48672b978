"""Each example of docs/sdk.md, as the program that a reader would paste."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from tests.support.chat import call, tool_replies
from tests.support.examples import SHOP, examples, run_example


@pytest.fixture
def example(site, capsys):
    """Runs in this process, which has the model library loaded already."""
    blocks = examples("docs/sdk.md", "python", site.page(SHOP))
    assert len(blocks) == 4

    async def printed(number):
        await asyncio.to_thread(exec, blocks[number], {"__name__": "__main__"})
        return capsys.readouterr().out

    return printed


def test_the_blocking_form_exits_by_itself_and_writes_no_database(site, chat, tmp_path):
    chat.script(call("navigate", url=site.page(SHOP)), call("done", result="$40"))
    assert run_example(examples("docs/sdk.md", "python", site.url)[0], "python") == "$40\n"
    assert 'button "Search"' in tool_replies(chat.requests[-1])[0]
    assert not list(tmp_path.rglob("state.db"))


async def test_typed_results_and_own_tools(example, chat):
    def answer(euros):
        return call("done", result=json.dumps({"product": "desk lamp", "euros": euros}))

    chat.script(
        call("in_euros", dollars=40),
        answer("dear"),
        lambda request: answer(float(tool_replies(request)[0][3:])),
    )
    assert await example(1) == "Offer(product='desk lamp', euros=36.0)\n"
    offered = {tool["function"]["name"]: tool["function"] for tool in chat.requests[0]["tools"]}
    assert "company's rate" in offered["in_euros"]["description"]
    assert offered["in_euros"]["parameters"]["properties"] == {"dollars": {"type": "number"}}


async def test_events_and_followups(example, site, chat):
    chat.script(call("navigate", url=site.url), call("done", result="Found it"), call("observe"), "Yes")
    opened, *rest = (await example(2)).splitlines()
    assert opened.startswith("Opened")
    assert rest == ["Found it", "Yes"]
    assert 'button "Search"' in tool_replies(chat.requests[-1])[-1]
    assert [visit.path for visit in site.visits].count("/") == 1


async def test_an_agent_goes_on_where_the_program_was(example, site, chat):
    chat.script(call("observe"), lambda request: str("desk lamp costs $40" in tool_replies(request)[-1]))
    printed = await example(3)
    assert "desk lamp costs $40" in printed
    assert printed.endswith("True\n")
    assert Path("shop.jpg").read_bytes().startswith(b"\xff\xd8")


def test_importing_is_light_and_starts_nothing():
    code = """
import sys, threading, browser_workbench
assert "pydantic" not in sys.modules
from browser_workbench import *
Agent("A task", browser=Browser())
print(sorted({"textual", "pydantic_ai", "typer", "mcp"} & set(sys.modules)), threading.active_count())
"""
    assert run_example(code, "python") == "[] 1\n"
    assert (Path(sys.modules["browser_workbench"].__file__).parent / "py.typed").exists()
