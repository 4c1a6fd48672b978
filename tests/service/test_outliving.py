"""Programs whose sessions are in the service: the SDK, and the servers, which outlive it."""

import asyncio

import pytest

from browser_workbench.mcp.tools import McpTools
from browser_workbench.protocol.tasks import HeldBrowserTask
from browser_workbench.sdk import Agent, Browser
from browser_workbench.service import lifecycle
from browser_workbench.service.caller import current_caller
from browser_workbench.service.client import open_client
from browser_workbench.service.methods import RpcServer
from browser_workbench.service.renewal import RENEWED, RenewedSession
from browser_workbench.service.routing import ServiceUse
from browser_workbench.service.rpc import RpcError
from browser_workbench.util.errors import UsageError
from tests.support.chat import call
from tests.support.service import kill_service, service_pid
from tests.support.waiting import eventually


@pytest.mark.parametrize("end", ["stop", "kill"])
async def test_a_servers_call_in_flight_is_unknown_and_the_next_gets_a_new_session(end, site, tmp_path):
    url = site.page("<h1>Shop</h1>")
    async with open_client(service=ServiceUse.IF_SHARED) as client:
        caller = current_caller({"profile": "work"})
        spec = HeldBrowserTask(caller=caller, title="Tools", session_kind="mcp")
        session = RenewedSession(client, spec, await client.tasks.submit(spec))
        tools, rpc = McpTools(client, caller, session), RpcServer(client, caller).methods(None)
        browser = await rpc["browser.create"]({})

        async def by_mcp(name, **arguments):
            return (await tools.call(name, arguments, print))["content"][0]["text"]

        async def by_rpc(name, **arguments):
            try:
                return (await rpc["browser.action"](browser | {"name": name, "arguments": arguments}))["text"]
            except RpcError as error:
                return f"refused: {error.data}"

        waits = [asyncio.create_task(each("wait", seconds=100)) for each in (by_mcp, by_rpc)]
        for session_id in (session.id, browser["browser_id"]):
            async for event in client.tasks.events(session_id):
                if event.type == "tool.started":
                    break
        await (lifecycle.stop(tmp_path / "state") if end == "stop" else asyncio.to_thread(kill_service))
        for reply in await asyncio.gather(*waits):
            assert reply.startswith("refused: outcome_unknown")
        for each in (by_mcp, by_rpc):
            first, second = await each("navigate", url=url), await each("observe")
            assert first.startswith("ok") and RENEWED in first and "Shop" in second and RENEWED not in second
        assert (await rpc["browser.close"](browser))["ok"]
        await client.tasks.cancel(session.id)
        await client.tasks.wait(session.id)
        assert "has ended" in await by_mcp("observe")


async def test_the_sdk_works_in_the_service_when_asked_and_closes_only_its_own(chat, site, tmp_path):
    asked = []
    async with Browser(service=True, profile="work") as first:
        async with Browser(
            service=True, profile="work", approve=lambda request: not asked.append(request)
        ) as second:
            await second.navigate(site.page("<h1>Orders</h1>"))
            chat.script(call("exec_command", cmd="echo $PPID > parent"), "Done")
            assert (await Agent("Go", browser=second).run()).text == "Done"
            with pytest.raises(UsageError, match="cannot be sent to the service"):
                await second.act("navigate", url=object())
            with pytest.raises(UsageError, match="cannot run this program's functions"):
                Agent("Go", browser=second, tools=[eventually])
        assert [each.kind for each in asked] == ["shell"]
        assert int(next(tmp_path.rglob("parent")).read_text()) == service_pid()
        assert "Orders" in (await first.navigate(site.url)).text
    chat.script("One", "Two")
    agent = Agent("Count", service=True)
    assert [(await agent.run()).text, (await agent.run("Go on")).text] == ["One", "Two"]
    assert (await lifecycle.status(tmp_path / "state")).tasks == 0
