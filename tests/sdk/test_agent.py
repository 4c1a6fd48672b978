import asyncio
from contextlib import aclosing
from pathlib import Path

import pytest

from browser_workbench import Agent, Browser, BrowserBusy, TaskFailed, UsageError, events
from tests.support.chat import call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.examples import SHOP
from tests.support.processes import browsers_started_by


@pytest.fixture(scope="module")
async def browser(chromium, tmp_path_factory):
    async with Browser(chromium=chromium, output_dir=tmp_path_factory.mktemp("output")) as opened:
        yield opened


async def working(agent, chat):
    """Returns once the model has been asked."""
    running = asyncio.create_task(agent.run())
    await asyncio.to_thread(chat.next_request)
    return running


async def test_a_followup_outlives_the_browser_and_the_store_in_memory(chat, site, tmp_path):
    chat.script([call("navigate", url=site.page(SHOP))], call("screenshot"), "It is blue.", "It is round.")
    agent = Agent("What colour?", chromium=loopback_launcher(tmp_path))
    first = await agent.run()
    assert not browsers_started_by(tmp_path)
    second = await agent.run("What shape?")
    assert (first.text, second.text, second.session_id) == ("It is blue.", "It is round.", first.session_id)
    assert "It is blue." in str(chat.requests[-1])
    assert "data:image/jpeg" in str(chat.requests[-1])
    assert second.usage.input_tokens > first.usage.input_tokens


async def test_with_a_state_folder_the_run_is_in_history(chat, store):
    chat.script("Blue.")
    result = await Agent("What colour?", state_dir=store.folder).run()
    assert [(each.id, each.status) for each in await store.sessions.newest()] == [(result.session_id, "done")]


async def test_an_agent_in_a_borrowed_browser_keeps_pictures(chat, site, store):
    chat.script(call("navigate", url=site.page(SHOP)), "Seen.")
    async with Browser(state_dir=store.folder) as browser:
        result = await Agent("Look", browser=browser, pictures=True).run()
    assert (await store.artifacts.step_picture(result.session_id))[1].startswith(b"\xff\xd8")


async def test_steering_stopping_and_resuming(browser, chat):
    chat.script(call("wait", seconds=300))
    agent = Agent("Wait", browser=browser)
    running = await working(agent, chat)
    await agent.steer("Prefer red")
    chat.script(call("wait", seconds=300))
    assert "Prefer red" in str(await asyncio.to_thread(chat.next_request))
    with pytest.raises(UsageError, match="already running"):
        await agent.run()
    await asyncio.to_thread(agent.stop)
    assert (await running).status == "cancelled"
    with pytest.raises(UsageError, match="not running"):
        await agent.steer("Too late")
    chat.script("Red.", "Red.")
    assert (await agent.run()).text == "Red."


async def test_a_busy_browser_refuses_others_until_it_is_handed_back(browser, chat, site):
    await browser.navigate(site.page(SHOP))
    chat.script(call("wait", seconds=300))
    running = await working(Agent("Wait", browser=browser), chat)
    with pytest.raises(BrowserBusy, match="An agent is working in this browser"):
        await Agent("Me too", browser=browser).run()
    with pytest.raises(BrowserBusy):
        await browser.observe()
    running.cancel()
    await asyncio.wait([running])
    assert 'button "Search"' in (await browser.observe()).text


async def test_of_two_agents_that_start_at_once_one_is_refused(browser, chat):
    chat.script("Mine.")
    outcomes = await asyncio.gather(
        *(Agent("Go", browser=browser).run() for _ in "ab"), return_exceptions=True
    )
    assert sorted(type(each).__name__ for each in outcomes) == ["BrowserBusy", "Result"]


async def test_closing_a_stream_stops_the_task(browser, chat):
    chat.script(call("wait", seconds=300))
    async with aclosing(Agent("Wait", browser=browser).stream()) as stream:
        async for event in stream:
            if isinstance(event.payload, events.ToolStarted):
                break
    assert (await browser.tabs()).text


async def test_a_failure_is_an_exception_that_keeps_the_result(browser, chat):
    chat.script(call("done", result="The shop is shut.", success=False))
    agent = Agent("Buy", browser=browser)
    with pytest.raises(TaskFailed, match="The shop is shut") as raised:
        await agent.run()
    assert (raised.value.reason, raised.value.result.status) == ("gave_up", "failed")
    assert agent.result is raised.value.result


async def test_own_tools_get_checked_arguments_and_may_fail(browser, chat):
    async def stock(json: Path, tool: int = 2):
        if tool == 0:
            raise LookupError("no such shelf")
        return {"name": json.name, "count": tool}

    chat.script(call("stock", json="a/b"), call("stock", tool="x"), call("stock", json="a", tool=0), "Done")
    await Agent("Count", browser=browser, tools=[stock]).run()
    good, invalid, failed = tool_replies(chat.requests[-1])
    assert good == 'ok\n{"name":"b","count":2}'
    assert invalid.startswith("refused: invalid_arguments: json: Field required; tool: ")
    assert failed.startswith("refused: tool_error: LookupError: no such shelf")


@pytest.mark.parametrize(
    ("answer", "code"), [(True, None), (False, "approval_denied"), ("yes", "approval_denied")]
)
async def test_only_true_approves(browser, chat, answer, code):
    asked = []

    async def approve(request):
        asked.append((request.kind, request.detail))
        return answer

    chat.script(
        call("exec_command", cmd="echo granted"), "Done", call("exec_command", cmd="echo again"), "Done"
    )
    await Agent("Run it", browser=browser, approve=approve).run()
    reply = tool_replies(chat.requests[-1])[-1]
    assert reply.startswith(f"refused: {code}") if code else "granted" in reply
    await Agent("Run it", browser=browser).run()
    assert tool_replies(chat.requests[-1])[-1].startswith("refused: approval_required")
    assert [(kind, "echo granted" in detail) for kind, detail in asked] == [("shell", True)]


def click():
    pass


def takes_anything(*things):
    pass


def takes_a_lock(lock: asyncio.Lock):
    pass


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"max_step": 3}, "no option 'max_step'"),
        ({"tools": [lambda: 1]}, "needs its name"),
        ({"tools": [click]}, "already a tool named click"),
        ({"tools": [takes_anything]}, "takes a keyword"),
        ({"tools": [takes_a_lock]}, "types that JSON can hold"),
        ({"browser": Browser(), "state_dir": "state"}, "Give state_dir to the Browser"),
    ],
)
def test_wrong_arguments_are_named(arguments, complaint):
    with pytest.raises(UsageError, match=complaint):
        Agent("Go", **arguments)


async def test_an_approve_function_that_raises_refuses(browser, chat):
    def approve(request):
        raise KeyError("policy")

    chat.script(call("exec_command", cmd="echo granted"), "Done")
    await Agent("Run it", browser=browser, approve=approve).run()
    reply = tool_replies(chat.requests[-1])[0]
    assert reply.startswith("refused: approval_denied") and "KeyError: 'policy'" in reply


async def test_wrong_use_is_named():
    with pytest.raises(UsageError, match="No model is set up"):
        await Agent("Go").run()
    with pytest.raises(UsageError, match="nothing to follow up"):
        await Agent("Go").run("And then")
    with pytest.raises(UsageError, match="would block the running event loop"):
        Agent("Go").run_sync()


def test_common_slips_name_their_cure():
    with pytest.raises(UsageError, match="output_schema"):
        Agent("Go", output_model={"type": "object"})
    with pytest.raises(UsageError, match=r"tools=\[function\]"):
        Agent("Go", tools=len)
    with pytest.raises(UsageError, match="async with"), Browser():
        pass
