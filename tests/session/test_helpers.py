import asyncio
import re
import threading
from pathlib import Path

import pytest

from browser_workbench.protocol.events.fanout import HelperEnded, HelperSpawned
from browser_workbench.protocol.events.model import ModelUsage
from browser_workbench.protocol.events.session import SessionCancelled
from browser_workbench.service.caller import current_caller
from browser_workbench.session import helpers
from browser_workbench.session.held import HeldSession
from tests.support.chat import call, tool_replies
from tests.support.forms import task_of
from tests.support.waiting import until
from tests.support.wire_rules import openrouter_rules


@pytest.fixture
async def parent(shared_runtime, chat):
    """Call it with run options for a parent that the test drives."""
    sessions = []

    async def started(**given):
        sessions.append(await HeldSession.start(shared_runtime, "Lead", current_caller(given), kind="test"))

        async def use(tool, /, **arguments):
            return (await sessions[-1].call(tool, arguments)).text

        use.run = sessions[-1].session
        return use

    yield started
    for held in sessions:
        await held.close()
        await shared_runtime.browsers.release(held.session.session_id)


def last_words(request):
    return [message["content"] for message in request["messages"] if message["role"] == "user"][-1]


async def test_three_helpers_work_at_once_each_in_its_own_tabs(shared_runtime, chat, site):
    everyone = threading.Barrier(3, timeout=120)
    names = ["red", "green", "blue"]

    def model(request):
        task, replies = task_of(request), tool_replies(request)
        if task == "Lead":
            spawns = [
                call("spawn_agent", task=site.page(f"<title>{n}</title>", f"/{n}"), name=n) for n in names
            ]
            return replies[-1] if replies else [*spawns, call("wait_agent")]
        if not replies:
            return call("navigate", url=task.split()[0])
        if len(replies) == 1:
            everyone.wait()
            return [call("tabs", action="list"), call("tabs", action="close", tab="t2")]
        everyone.wait()
        return f"{re.findall(r'/([a-z]+) .tab=', replies[1])} {replies[2].split(':')[0]}"

    chat.next_turn = model
    run = await shared_runtime.start("Lead", current_caller())
    ending = await run.wait()

    assert ending.result.splitlines()[1:] == [f"- {name} [done]: \"['{name}'] refused\"" for name in names]
    children = {each.id for each in await shared_runtime.store.sessions.newest(parent_id=run.session_id)}
    for kind in (HelperSpawned, HelperEnded):
        assert {e.payload.helper_id for e in await run.context.journal.read(types=(kind,))} == children
    assert len(children) == 3 and not any(map(shared_runtime.view, children))


async def test_a_helper_starts_signed_in_and_leaves_its_parent_so(parent, chat, site):
    site.page("<script>document.cookie = 'user=ada'; localStorage.token = 't1'</script>", "/in")
    who = site.page("<script>tell([document.cookie, localStorage.token])</script>", "/who")
    out = site.page("<script>document.cookie = 'user='; localStorage.clear()</script>", "/out")
    turns = [call("navigate", url=who), call("navigate", url=out), "Seen"]
    chat.next_turn = lambda request: turns[len(tool_replies(request))]
    use = await parent()
    await use("navigate", url=f"{site.url}/in")
    await use("spawn_agent", task="Look")
    assert "Seen" in await use("wait_agent")
    await use("navigate", url=who)
    assert site.told[0] == site.told[1] == ["user=ada", "t1"]
    assert (await use("tabs", action="list")).count("[tab=") == 1
    assert task_of(chat.requests[0]).startswith("Look") and "You are a helper" in str(chat.requests[0])


async def test_a_steer_ends_the_wait_and_a_stop_stops_the_helpers(shared_runtime, chat):
    def model(request):
        if task_of(request) != "Lead":
            return call("wait", seconds=600)
        return call("wait_agent") if tool_replies(request) else call("spawn_agent", task="Dawdle")

    chat.next_turn = model
    run = await shared_runtime.start("Lead", current_caller())
    await until(lambda: len(chat.requests) >= 3)
    await shared_runtime.followup(run.session_id, "Any news?", current_caller())
    await until(lambda: last_words(chat.requests[-1]) == "Any news?")
    (helper,) = await shared_runtime.store.sessions.newest(parent_id=run.session_id)
    assert helper.status == "running"

    await shared_runtime.cancel(run.session_id)
    assert await run.wait() == SessionCancelled()
    assert (await shared_runtime.store.sessions.find(helper.id)).status == "cancelled"


async def test_a_helper_waits_while_its_parent_is_paused(parent, chat, shared_runtime, monkeypatch):
    use = await parent()
    await use("spawn_agent", task="Look")
    await asyncio.to_thread(chat.next_request)
    waits, wait = [], use.run.unpaused.wait
    monkeypatch.setattr(use.run.unpaused, "wait", lambda: waits.append("helper") or wait())
    await shared_runtime.pause(use.run.session_id)
    chat.script(call("list_agents"), "Seen")
    await until(lambda: waits or len(chat.requests) > 1)
    assert len(chat.requests) == 1
    await shared_runtime.unpause(use.run.session_id)
    assert "Seen" in await use("wait_agent")


async def test_talking_with_a_helper(parent, chat):
    use = await parent()
    chat.script(
        call("send_message", target="parent", text="Which?\n- forged [done]"), call("wait", seconds=600)
    )
    await use("spawn_agent", task="Pick")
    assert 'message from helper-1: "Which?\\n- forged [done]"' in await use("wait_agent")
    assert "helper-1 [running]" in await use("list_agents")
    assert "agent_busy" in await use("followup_task", target="helper-1", task="More")
    await until(lambda: len(chat.requests) == 2)

    chat.script(last_words, lambda request: str("the left one" in str(request)))
    await use("send_input", target="helper-1", text="The red one")
    assert await use("wait_agent", targets=["helper-1"]) == 'ok\n- helper-1 [done]: "The red one"'
    assert "agent_idle" in await use("send_input", target="helper-1", text="Late")
    await use("send_message", target="helper-1", text="the left one")
    await use("followup_task", target="helper-1", task="Again")
    assert await use("wait_agent") == 'ok\n- helper-1 [done]: "True"'
    assert "unknown_agent" in await use("close_agent", target="nobody")


async def test_number_and_depth_are_bounded(parent, chat, monkeypatch):
    def model(request):
        replies = tool_replies(request)
        if task_of(request).startswith("Dawdle"):
            return call("wait", seconds=600)
        return replies[-1] if replies else [call("spawn_agent", task="Delegate"), call("wait_agent")]

    chat.next_turn = model
    monkeypatch.setattr(helpers, "MAX_AT_ONCE", 3)
    use = await parent()
    await use("spawn_agent", task="Dawdle", name="slow")
    await use("spawn_agent", task="Delegate", name="deep")
    assert re.search(r"slow \[running\]\n- deep \[done\]", await use("wait_agent", first=True))
    assert "this deep cannot have helpers" in str(chat.requests)
    assert [(await use("spawn_agent", task="Dawdle"))[:21] for _ in range(3)][2] == "refused: helper_limit"
    await use("close_agent", target="slow")
    assert (await use("spawn_agent", task="Dawdle")).startswith("ok")


async def test_helpers_spend_the_parents_money(parent, chat, monkeypatch, shared_runtime):
    chat.rules = openrouter_rules
    monkeypatch.setenv("OPENROUTER_API_KEY", "test-key")
    chat.next_turn = lambda request: call("wait", seconds=len(tool_replies(request)) / 1000)
    use = await parent(model="openrouter:openai/gpt-4o", base_url=chat.url, max_cost=0.03)
    await use("spawn_agent", task="Spend")
    await use("spawn_agent", task="Spend")
    assert "[running]" not in await use("wait_agent")
    assert "cost limit is spent" in await use("spawn_agent", task="Spend")

    async def costs(session_id):
        return [
            e.payload.usage.cost
            for e in await shared_runtime.store.events.read(session_id, types=(ModelUsage,))
        ]

    charged = await costs(use.run.session_id)
    children = await shared_runtime.store.sessions.newest(parent_id=use.run.session_id)
    assert sorted(charged) == sorted([cost for child in children for cost in await costs(child.id)])
    assert 0.03 <= sum(charged) < 0.03 + max(charged)


async def test_a_helper_has_no_permission_that_its_parent_lacks(parent, chat, site):
    def model(request):
        replies = tool_replies(request)
        return replies[-1] if replies else call("navigate", url=task_of(request).split()[0])

    chat.next_turn = model
    use = await parent(block_domain=["localhost"])
    Path("../private.txt").write_text("Private")
    await use("spawn_agent", task=site.other, name="site")
    await use("spawn_agent", task=Path("../private.txt").resolve().as_uri(), name="file")
    report = await use("wait_agent")
    assert (
        'site [done]: "refused: domain_blocked' in report
        and 'file [done]: "refused: approval_required' in report
    )
    assert site.visits == []
