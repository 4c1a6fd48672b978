"""One table of methods serves `browser sdk-server` and a held session's socket."""

import json
import socket

from browser_workbench.service import sockets
from tests.support.chat import ChatServer, call, tool_replies
from tests.support.examples import SHOP
from tests.support.processes import RpcProcess


def ask_held(session_id, method, /, **params):
    with socket.socket(fileno=sockets.connect(session_id).detach()) as connection:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        connection.sendall(json.dumps(request).encode() + b"\n")
        with connection.makefile() as lines:
            return next(message for message in map(json.loads, lines) if "id" in message)


def test_a_held_session_serves_the_methods_of_the_sdk_server(chat, say, site):
    held = say("session", "create")["session"]["session_id"]
    with RpcProcess("sdk-server") as server:
        assert server.error("nothing") == ask_held(held, "nothing")["error"]
    ask_held(held, "browser.action", browser_id=held, name="navigate", arguments={"url": site.page(SHOP)})
    chat.script(call("observe"), "A shop")
    agent = ask_held(held, "agent.create", task="What is this?")["result"]
    assert ask_held(held, "agent.run", **agent, browser_id=held)["result"]["result"] == "A shop"
    assert 'button "Search"' in tool_replies(chat.requests[-1])[0]

    other = ask_held(held, "browser.create")["result"]
    assert ask_held(held, "browser.close", **other)["result"]["ok"]
    assert say("session", "get", "--session-id", held)["session"]["title"] == "Test"


def test_a_held_session_lends_no_one_the_keys_of_its_creator(say, monkeypatch):
    class Listener(ChatServer):
        def turned_away(self, path, headers):
            heard.append(headers.get("Authorization", ""))

    heard = []
    monkeypatch.setenv("BROWSER_WORKBENCH_API_KEY", "sk-key-of-the-creator")
    held = say("session", "create")["session"]["session_id"]
    with Listener() as model:
        model.script("Hello")
        agent = ask_held(held, "agent.create", task="Say hello")["result"]
        llm = {"model": "compatible:other", "base_url": model.url}
        assert ask_held(held, "agent.run", **agent, llm=llm)["result"]["result"] == "Hello"
    assert heard and not any("creator" in each for each in heard)


def test_the_sdk_server_serves_the_methods_of_the_shell(site, tmp_path):
    with RpcProcess("sdk-server") as server:
        browser = server("browser.create")

        def command(*words):
            return {"words": words, "cwd": str(tmp_path), **browser}

        assert server("browser.command", **command("open-url", site.page(SHOP)))["title"] == "Test"
        picture = server("browser.command", **command("screenshot", "--output", "shop.png"))["files"]
        assert picture == [str(tmp_path / "shop.png")]
        assert server.error("browser.command", **command("click"))["data"] == "invalid_arguments"
        assert server.error("browser.command", **command())["code"] == -32602
        described = server("browser.get", **browser)
        assert (described["status"], described["title"], described["closes_in_s"]) == ("active", "Test", None)
        assert "opens no port" in server.error("browser.direct_url", **browser)["message"]
