"""`browser mcp`, with the official client and with a bare one."""

import asyncio
import base64
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from browser_workbench.page.actions import HANDLERS
from browser_workbench.routines.library import Library
from tests.support.chat import call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.cli import BROWSER
from tests.support.examples import SHOP, examples
from tests.support.processes import RpcProcess, browsers_started_by
from tests.support.snapshots import ref_in
from tests.support.waiting import eventually


def documented_server():
    entry = json.loads(examples("docs/servers.md", "json")[0])["mcpServers"]["browser"]
    assert BROWSER.endswith(entry["command"])
    return StdioServerParameters(command=BROWSER, args=entry["args"], env=dict(os.environ))


async def said(client, name, /, **arguments):
    return (await client.call_tool(name, arguments)).content[0].text


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_the_page_tools_need_no_model(site, store, mode, version):
    async with Client(documented_server(), mode=mode) as client:
        assert (client.protocol_version, client.server_info.name) == (version, "browser-workbench")
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == {action.tool for action in HANDLERS} | {"fill", "steps", "collect", "run_code"}
        page = await said(client, "navigate", url=site.page(SHOP))
        await said(client, "type", ref=ref_in(page, "Product"), text="lamp")
        assert "lamp costs $40" in await said(client, "click", ref=ref_in(page, "Search"))
        assert await said(client, "run_code", code="print(page.find('textbox')[0].value)") == "ok\n> lamp"
        picture = (await client.call_tool("screenshot")).content[1]
        assert (picture.mime_type, base64.b64decode(picture.data)[:2]) == ("image/jpeg", b"\xff\xd8")
        refused = await client.call_tool("exec_command", {"cmd": "true"})
        assert refused.is_error
        assert refused.content[0].text.startswith("refused: unknown_tool")
    (session,) = await store.sessions.newest()
    assert (session.kind, session.status) == ("mcp", "done")
    assert "Clicked Search" in str(await store.events.read(session.id))


async def test_run_task_works_in_the_clients_tabs_and_stops_when_cancelled(site, chat, store):
    steps = []

    async def progress(done, total, message):
        steps.append(message)

    chat.script(call("observe"), lambda request: str('button "Search"' in tool_replies(request)[-1]))
    async with Client(documented_server()) as client:
        assert "run_task" in {tool.name for tool in (await client.list_tools()).tools}
        await said(client, "navigate", url=site.page(SHOP))
        result = await client.call_tool("run_task", {"task": "Can you search?"}, progress_callback=progress)
        assert (result.content[0].text, bool(steps)) == ("ok\nTrue", True)
        assert (await said(client, "run_task")).startswith("refused: invalid_arguments")

        chat.script(call("wait", seconds=300))
        waiting = asyncio.create_task(said(client, "run_task", task="Wait"))
        await asyncio.to_thread(eventually, lambda: len(chat.requests) == 3)
        assert "An agent is working" in await said(client, "observe")
        waiting.cancel()
        async with asyncio.timeout(60):
            while 'button "Search"' not in await said(client, "observe"):
                await asyncio.sleep(0.05)
    assert [each.status for each in await store.sessions.newest()] == ["cancelled", "done", "done"]


async def test_a_saved_routine_is_a_tool_and_collect_writes_a_file(site, store):
    routine = {
        "description": "Search the shop.",
        "parameters": {"product": {"example": "lamp"}},
        "steps": [
            {"navigate": site.page(SHOP)},
            {"type": 'textbox "Product"', "text": "${product}"},
            {"click": 'button "Search"'},
        ],
    }
    Library(store.folder).save("prüfen", json.dumps(routine), replace=False)
    async with Client(documented_server()) as client:
        tool = next(tool for tool in (await client.list_tools()).tools if tool.name == "routine_pr_fen")
        assert (tool.input_schema["required"], "Search the shop." in tool.description) == (["product"], True)
        lacking = await said(client, tool.name)
        assert lacking.startswith("refused: invalid_arguments") and "For example: product=" in lacking
        assert (await said(client, tool.name, product=42)).startswith("ok")
        rows = "".join(f"<tr><td>Lamp {n}<td>{n}0" for n in range(1, 5))
        await said(client, "navigate", url=site.page(f"<table><tr><th>Name<th>Price{rows}</table>"))
        assert (await said(client, "collect")).startswith("ok")
    assert site.told == ["42"]
    assert "Lamp 4,40" in next(store.folder.parent.glob("output/*/rows.csv")).read_text()
    assert [each.kind for each in await store.sessions.newest()] == ["routine", "mcp"]


@pytest.mark.parametrize("ending", ["signal", "end of input"])
def test_it_ends_cleanly_during_a_call(site, cli, tmp_path, ending):
    with RpcProcess("mcp", "--chromium", loopback_launcher(tmp_path)) as server:
        assert server("initialize", protocolVersion="2025-06-18")["protocolVersion"] == "2025-06-18"
        server.send("tools/call", name="navigate", arguments={"url": f"{site.url}/echo?delay=200000"})
        eventually(lambda: site.visits)
        assert server("ping") == {}
        server.process.terminate() if ending == "signal" else server.process.stdin.close()
        assert server.process.wait(60) == 0
    assert not browsers_started_by(tmp_path)
    assert cli.json("history")[0]["status"] == "done"


async def test_a_client_that_calls_nothing_leaves_no_history(store):
    with RpcProcess("mcp") as server:
        future = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
        assert server.error("tools/list", _meta=future)["data"]["supported"] == ["2026-07-28"]
        server.process.stdin.close()
        assert server.process.wait(60) == 0
    assert await store.sessions.newest() == []
