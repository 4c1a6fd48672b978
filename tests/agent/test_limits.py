"""A task's limits of turns, cost and time."""

import asyncio
import json
import threading
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browser_workbench.agent.budget import Account, CostLimit, Reservation
from browser_workbench.protocol.events.model import ModelDelta, ModelRetry, ModelUsage, ModelWarning
from browser_workbench.protocol.events.permission import QuestionAnswered, QuestionAsked
from browser_workbench.protocol.events.session import SessionCancelled, SessionDone
from browser_workbench.protocol.events.tool import ToolStarted
from browser_workbench.protocol.messages import Usage
from browser_workbench.protocol.replies import Reply
from browser_workbench.service.caller import current_environment
from browser_workbench.setup.settings import store_setting
from tests.support.agents import tool
from tests.support.chat import call, chunk, costing, error_answer, tool_replies
from tests.support.forms import task_of
from tests.support.site import QuietHandler, QuietServer
from tests.support.waiting import until

BRIEF = 0.02
"""Minutes."""


async def test_the_turn_limit_is_resumable_and_renewed(agents, chat):
    chat.script(*(call("echo", text=str(n)) for n in range(5)), "Finished.")
    ending = await agents.finish(max_turns=2)
    assert (ending.reason, len(chat.requests)) == ("limit", 2) and "--max-turns" in ending.error
    assert ((await agents.go_on()).reason, len(chat.requests)) == ("limit", 4)
    assert await agents.go_on("Go on") == SessionDone(result="Finished.")


async def test_the_cost_limit_is_resumable_and_a_steer_renews_it(agents, chat):
    chat.script(*(costing(0.6, call("echo", text=str(n))) for n in range(3)))
    ending = await agents.finish(max_cost=1)
    assert (ending.reason, len(chat.requests)) == ("limit", 2) and "$1.20" in ending.error

    going_on = asyncio.ensure_future(agents.go_on())
    await until(lambda: len(chat.requests) == 4)
    await agents.steer("Go on")
    chat.script(costing(0.6, call("echo")), costing(0.6, "Finished."))
    assert await going_on == SessionDone(result="Finished.")


async def test_a_summary_is_paid_from_the_limit_too(agents, chat):
    stream = chat.stream
    chat.stream = lambda turn, request: (
        stream(turn, request) if "tools" in request else costing(1, turn)(request)
    )
    chat.script(*(costing(0, call("echo", text=f"{n} " + "word " * 1200)) for n in range(12)))
    ending = await agents.finish(max_cost=1, context_window=12_000)
    assert "having spent $1.00" in ending.error and len(chat.summarised) == 1
    assert "Summary number" not in json.dumps(chat.requests)


async def test_helpers_at_work_together_pass_the_limit_by_one_request_at_most(agents, chat):
    def model(request):
        turn = len(tool_replies(request))
        if task_of(request) == "Spend":
            return costing(1, call("wait", seconds=turn / 1000))(request)
        spawning = [call("spawn_agent", task="Spend")] * 8
        return costing(1, call("wait_agent") if turn else spawning)(request)

    chat.next_turn = model
    assert "having spent $4.00" in (await agents.finish(max_cost=3.5)).error
    assert len(chat.requests) == 4 == sum(each.usage.cost for each in await agents.logged(ModelUsage))


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    limit=st.floats(0.01, 50),
    rate=st.floats(1e-7, 1e-4),
    steps=st.lists(st.tuples(st.booleans(), st.integers(1000, 100_000), st.integers(1, 4000)), max_size=80),
)
def test_requests_in_any_order_pass_the_limit_by_one_at_most(limit, rate, steps):
    account, terms, sent, dearest = Account(), CostLimit(dollars=limit, flag="", is_chosen=True), [], 0
    for number, (answers, read, written) in enumerate(steps):
        if answers and sent:
            account.settle(*sent.pop(read % len(sent)))
        request = Reservation(id=str(number), model="m", input_tokens=read)
        usage = Usage(input_tokens=read, output_tokens=written, cost=rate * (read + 5 * written))
        verdict = account.reserve(request, terms)
        assert sent or verdict != "wait"
        if verdict == "granted":
            sent.append((request, usage))
            dearest = max(dearest, usage.cost)
        assert account.spent + sum(usage.cost for _, usage in sent) <= limit + dearest + 1e-9


@pytest.mark.parametrize("way", ["flag", "variable", "setting"])
async def test_a_limit_of_the_users_stops_a_model_with_no_price(agents, chat, monkeypatch, way):
    """Ten dollars is the default too."""
    settings = agents.runtime.store.settings
    if way == "variable":
        monkeypatch.setenv("BROWSER_WORKBENCH_MAX_COST", "10")
    if way == "setting":
        await store_setting(agents.runtime.store, "max-cost", "10", current_environment())
    chat.script(*(call("echo", text=str(n)) for n in range(4)), "One.", call("echo"), "Two.")
    try:
        ending = await agents.finish(**({"max_cost": 10} if way == "flag" else {}))
    finally:
        monkeypatch.delenv("BROWSER_WORKBENCH_MAX_COST", raising=False)
        await settings.unset("max_cost")
    assert ending.reason == "limit" and "`--max-cost default`" in ending.error
    assert (await agents.go_on(), len(chat.requests), await agents.logged(ToolStarted)) == (ending, 2, [])
    assert await agents.go_on(max_cost="default") == SessionDone(result="One.")
    assert await agents.go_on("Again") == SessionDone(result="Two.")


async def test_the_default_limit_lets_a_free_model_and_its_helpers_go_on(agents, chat):
    def model(request):
        replies = tool_replies(request)
        turns = [call("spawn_agent", task="Help"), call("wait_agent")]
        if task_of(request) == "Help":
            turns = [call("wait", seconds=0)]
        return turns[len(replies)] if len(replies) < len(turns) else replies[-1]

    chat.next_turn = model
    assert "[done]" in (await agents.finish()).result
    assert await agents.logged(ModelWarning) == []


async def test_a_hosted_model_with_no_price_is_pointed_out_once(agents, serve):
    server = serve("anthropic")
    server.script(call("echo"), "Finished.")
    await agents.finish(model="anthropic:claude-unheard-of", base_url=server.url)
    assert ["no cost limit" in each.text for each in await agents.logged(ModelWarning)] == [True]


async def test_an_answer_that_leaves_its_cost_out_counts_as_the_dearest(agents, chat):
    chat.script(costing(0.4, call("echo")), call("echo", text="a"), costing(-5, call("echo", text="b")))
    assert "having spent $1.20" in (await agents.finish(max_cost=1)).error


class Stalling(QuietHandler):
    def do_POST(self):
        self.body()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk({'content': 'Let me'}))}\n\n".encode())
        while not self.server.ended.wait(0.05):
            self.wfile.write(self.server.keep_alive)


@pytest.fixture
def clock(monkeypatch):
    """Call it to move the limits' clock on by some minutes. They then look at it without delay."""
    ahead = [0]

    async def soon(seconds):
        await asyncio.sleep(0.02)

    limits = "browser_workbench.agent.limits"
    monkeypatch.setattr(f"{limits}.time", type("Clock", (), {"time": lambda: time.time() + ahead[0]}))
    monkeypatch.setattr(f"{limits}.asyncio", type("Quick", (), vars(asyncio) | {"sleep": soon}))
    return lambda minutes: ahead.append(ahead.pop() + minutes * 60)


@pytest.mark.parametrize("keep_alive", [b"", b": still here\n\n"])
async def test_time_ends_a_stalled_stream(agents, chat, clock, keep_alive):
    with QuietServer(Stalling) as server:
        server.keep_alive, server.ended = keep_alive, threading.Event()
        await agents.start(base_url=f"http://127.0.0.1:{server.server_port}/v1")
        await agents.until_logged(ModelDelta)
        clock(121)
        ending = await agents.ending()
        server.ended.set()
    assert ending.reason == "limit" and "limit of 120 minutes" in ending.error


async def test_time_ends_the_wait_for_a_retry(agents, chat):
    chat.script(error_answer(429, "Slow down", **{"Retry-After": "800"}))
    assert "--max-minutes" in (await agents.finish(max_minutes=BRIEF)).error
    assert len(await agents.logged(ModelRetry)) == len(chat.requests)


async def test_a_call_that_time_cuts_off_has_an_unknown_outcome(agents, chat, clock):
    async def dawdle(context, words):
        clock(11)
        await asyncio.Event().wait()

    agents.tools.append(tool("dawdle", dawdle))
    chat.script([call("dawdle"), call("echo")], "Checked.")
    assert "limit of 10 minutes" in (await agents.finish(max_minutes=10)).error
    clock(-11)
    assert await agents.go_on() == SessionDone(result="Checked.")
    assert [reply.split(": ")[1] for reply in tool_replies(chat.requests[-1])] == [
        "outcome_unknown",
        "skipped",
    ]


async def test_a_cancel_is_no_time_limit(agents, chat):
    run = await agents.start()
    await until(lambda: chat.requests)
    run.cancel()
    assert await agents.ending() == SessionCancelled()
    chat.script("Too late.")


async def test_the_clock_stands_still_for_a_pause(agents, chat, clock):
    run = await agents.start(max_minutes=10)
    await until(lambda: chat.requests)
    await agents.runtime.pause(run.session_id)
    before_turn, is_held = run.before_turn, asyncio.Event()
    run.before_turn = lambda: is_held.set() or before_turn()
    chat.script(call("echo"), "Finished.")
    await is_held.wait()
    clock(60)
    assert await run.limits.seconds_left() > 0
    await agents.runtime.unpause(run.session_id)
    assert await agents.ending() == SessionDone(result="Finished.")


@pytest.mark.parametrize("is_answered", [True, False])
async def test_the_clock_stands_still_for_a_question_and_no_longer(
    agents, chat, clock, monkeypatch, is_answered
):
    async def ask(context, words):
        await context.journal.record(QuestionAsked(request_id="q", question="Which?"))
        clock(60)
        left = await agents.run.limits.seconds_left()
        monkeypatch.setattr("browser_workbench.store.events.now_ms", lambda: int((time.time() + 3600) * 1000))
        if is_answered:
            await context.journal.record(QuestionAnswered(request_id="q", answer="That"))
        return Reply.plain(f"Some time is left: {left > 0}")

    agents.tools.append(tool("ask", ask))
    chat.script(call("ask"))
    await agents.start(max_minutes=10)
    await until(lambda: len(chat.requests) == 2)
    assert "True" in tool_replies(chat.requests[1])[0]
    clock(11)
    assert "limit of 10 minutes" in (await agents.ending()).error
    chat.script("Too late.")
