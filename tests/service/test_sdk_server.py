import json

from tests.support.chat import call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.examples import SHOP, examples, run_example
from tests.support.processes import RpcProcess, browsers_started_by


def test_the_example(site, chat):
    chat.script(call("navigate", url=site.page(SHOP)), call("done", result="$40"))
    printed = run_example(examples("docs/servers.md", "python", site.url)[0], "python").splitlines()
    assert (printed[0], printed[-2:]) == ("session.started", ["session.done", "$40"])
    assert 'button "Search"' in tool_replies(chat.requests[-1])[0]


def test_requests_overlap_and_the_end_of_input_stops_everything(site, chat, tmp_path):
    with RpcProcess("sdk-server", "--chromium", loopback_launcher(tmp_path)) as server:
        first, second = server.send("browser.create"), server.send("browser.create")
        browser, spare = server.answer(first)["result"], server.answer(second)["result"]
        assert len(browsers_started_by(tmp_path)) == 1
        assert server("browser.close", **spare)["ok"]
        assert "There is no browser" in server.error("browser.close", **spare)["message"]
        page = server("browser.action", **browser, name="navigate", arguments={"url": site.page(SHOP)})
        assert 'button "Search"' in page["text"]
        assert server("browser.action", **browser, name="done")["refusal"] == "unknown_tool"

        chat.script(call("wait", seconds=300))
        agent, other = server("agent.create", task="Wait"), server("agent.create", task="Me too")
        running = server.send(
            "agent.run", **agent, **browser, llm={"provider": "compatible", "model": "chosen"}
        )
        assert chat.next_request()["model"] == "chosen"
        server.write(b"x" * (17 * 2**20))
        assert server.answer(None)["error"]["code"] == -32600
        assert server("runtime.ping")["ok"]
        assert "An agent is working" in server.error("agent.run", **other, **browser)["message"]
        assert "already running" in server.error("agent.run", **agent)["message"]
        assert server.error("agent.run", **other, max_steps=0)["code"] == -32602
        assert server("agent.stop", **agent) == {"stopped": True}
        assert server.answer(running)["result"]["status"] == "cancelled"
        assert server.notifications[-1]["params"]["agent_id"] == agent["agent_id"]

        chat.script(call("done", result="[40]"))
        result = server("agent.run", **agent, **browser, follow_up="Prices?", output_schema={"type": "array"})
        assert (result["output"], "Prices?" in str(chat.next_request())) == ([40], True)
        assert server("agent.close", **agent)["ok"]

        chat.script(call("wait", seconds=300))
        running = server.send("agent.run", **other)
        chat.next_request()
        server.process.stdin.close()
        assert server.answer(running)["result"]["status"] == "cancelled"
        assert server.process.wait(60) == 0
        assert not browsers_started_by(tmp_path)


def test_input_that_has_already_ended_is_still_answered(cli):
    done = cli("sdk-server", stdin='{"jsonrpc": "2.0", "id": "a", "method": "runtime.ping"}')
    assert (done.returncode, json.loads(done.stdout)["result"]["ok"], done.stderr) == (0, True, "")
