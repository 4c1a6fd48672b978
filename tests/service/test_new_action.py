"""A page action is a model, a handler and a prompt. No front end has a list of its own to edit."""

import shutil
from pathlib import Path

import pytest

import browser_workbench
from tests.support.chat import call, tool_replies
from tests.support.examples import run_example
from tests.support.processes import RpcProcess

ACTION = """
from ...protocol.actions import Arguments
from .registry import handles


class Knock(Arguments):
    tool = "knock"
    who: str


@handles(Knock)
async def knock(step, action):
    await step.tab.main.session.send("Runtime.evaluate", {"expression": f"tell({action.who!r})"})
"""


@pytest.fixture
def url(site, tmp_path, monkeypatch):
    """Of a page. Every process that the test starts runs a copy of the product that has the action."""
    root, copy = Path(browser_workbench.__file__).parents[1], tmp_path / "copy"
    for folder in ("browser_workbench", "prompts", "migrations"):
        shutil.copytree(root / folder, copy / folder)
    (copy / "browser_workbench/page/actions/knock.py").write_text(ACTION)
    (copy / "prompts/tools/knock.md").write_text("Knock on the page. It tells who is there.")
    monkeypatch.setenv("PYTHONPATH", str(copy))
    return site.page("<p>A door</p>")


def test_the_model_and_its_scripts_have_it(url, site, chat, cli):
    script = call("browser_script", code="page.knock('script')")
    chat.script(call("navigate", url=url), call("knock", who="model"), script, "Done")
    assert cli.json("run", "Knock", "--allow", "script")["status"] == "done"
    assert "knock" in [tool["function"]["name"] for tool in chat.requests[0]["tools"]]
    assert "Used knock" in cli("show", "last").stdout
    assert site.told == ["model", "script"], tool_replies(chat.requests[-1])


def test_the_servers_have_it(url, site):
    with RpcProcess("mcp") as server:
        assert "knock" in [tool["name"] for tool in server("tools/list")["tools"]]
        server("tools/call", name="navigate", arguments={"url": url})
        server("tools/call", name="knock", arguments={"who": "mcp"})
    with RpcProcess("sdk-server") as server:
        browser = server("browser.create")
        server("browser.action", **browser, name="navigate", arguments={"url": url})
        server("browser.action", **browser, name="knock", arguments={"who": "rpc"})
    assert site.told == ["mcp", "rpc"]


def test_the_shell_has_it(url, site, say, cli):
    assert "knock       Knock on the page\n" in cli("action", "--help").stdout
    say("session", "create")
    say("action", "navigate", "--session-id", "last", url)
    say("action", "knock", "--session-id", "last", "shell")
    assert site.told == ["shell"]


def test_the_sdk_has_it(url, site):
    code = f"""
import asyncio
from browser_workbench import Browser

async def main():
    async with Browser() as browser:
        await browser.navigate({url!r})
        await browser.knock(who="method")
        await browser.act("knock", who="name")
        print(hasattr(browser, "knok"))

asyncio.run(main())
"""
    assert (run_example(code, "python"), site.told) == ("False\n", ["method", "name"])
