"""Faults, steering and tool groups."""

import asyncio
import threading
import time

import pytest

from browser_workbench.agent import retries
from browser_workbench.models import http
from browser_workbench.models.model import RetryableError
from browser_workbench.protocol.events.model import ContextNote, ContextPage, ModelDelta, ModelRetry
from browser_workbench.protocol.events.session import SessionCancelled, SessionDone
from browser_workbench.protocol.events.tool import PlanUpdated, ToolFailed, ToolFinished, ToolStarted
from browser_workbench.protocol.replies import Reply
from browser_workbench.service.caller import current_caller
from browser_workbench.store import events as store_events
from browser_workbench.util import imports
from browser_workbench.util.bundled import prompt
from tests.support.agents import echo, tool
from tests.support.chat import call, chunk, error_answer, event_stream, tool_replies
from tests.support.snapshots import ref_in


def offered(request):
    return {each["function"]["name"]: each["function"]["description"] for each in request["tools"]}


@pytest.mark.parametrize("cycle", [["same"], ["there", "back"]])
async def test_an_agent_that_repeats_itself_is_told_and_then_stopped(agents, chat, cycle):
    chat.script(*(call("echo", text=text) for text in cycle * 9))
    ending = await agents.finish()
    assert ending.reason == "limit" and "8 times to no effect" in ending.error
    assert len(chat.requests) == 8 * len(cycle)
    assert prompt("repeating") not in str(chat.requests[3]) and prompt("repeating") in str(chat.requests[-1])


async def test_repeating_a_call_between_new_results_is_progress(agents, chat):
    chat.script(*(each for n in range(10) for each in (call("echo"), call("echo", text=str(n)))), "Finished.")
    assert await agents.finish() == SessionDone(result="Finished.")


async def test_a_fault_that_never_passes_ends_resumably(agents, chat):
    chat.script(*[error_answer(503, "Down")] * retries.ATTEMPTS, "Back.")
    assert "Gave up after 10 tries" in (await agents.finish()).error
    assert await agents.go_on() == SessionDone(result="Back.")


def test_waits_grow_to_twenty_seconds_unless_the_provider_asks_for_more():
    delays = [retries.retry_after(RetryableError("Busy"), attempt).delay_s for attempt in range(1, 10)]
    assert delays[0] <= 0.5 and delays[:6] == sorted(delays[:6]) and 15 <= max(delays) <= 20
    assert retries.retry_after(RetryableError("Busy", 75), 1).delay_s == 75


async def test_a_wait_to_retry_can_be_cancelled(agents, chat):
    chat.script(error_answer(429, "Slow down", **{"Retry-After": "800"}))
    run = await agents.start()
    await agents.until_logged(ModelRetry)
    await agents.runtime.cancel(run.session_id)
    assert await agents.ending() == SessionCancelled()


async def test_a_task_is_cancelled_while_the_library_loads_and_the_rest_is_left_unloaded(
    agents, chat, monkeypatch
):
    began, may_end, imported = threading.Event(), threading.Event(), []
    monkeypatch.setattr(imports, "_import", lambda name: (imported.append(name), began.set(), may_end.wait()))
    try:
        run = await agents.start()
        await asyncio.to_thread(began.wait)
        await agents.runtime.cancel(run.session_id)
        assert await agents.ending() == SessionCancelled()
    finally:
        may_end.set()
    assert len(imported) == 1


async def test_a_silent_server_times_out_and_is_asked_again(agents, chat, monkeypatch):
    monkeypatch.setattr(http, "SILENCE_S", 0.5)
    chat.script(lambda request: chat.closing.wait() and "Too late.", *["In time."] * 9)
    assert await agents.finish() == SessionDone(result="In time.")
    assert "ReadTimeout" in (await agents.logged(ModelRetry))[0].error


async def test_an_empty_or_cut_off_answer_is_no_result(agents, chat):
    whole_looking = {"tool_calls": [{"index": 0, "id": "c", "function": call("echo", text="half")}]}
    cut_off = [event_stream([chunk(delta, "length")]) for delta in ({"content": "The ans"}, whole_looking)]
    chat.script("", *cut_off, "Line one\nline two")
    assert await agents.finish() == SessionDone(result="Line one\nline two")
    assert not await agents.logged(ToolFinished)
    assert "".join(delta.text for delta in await agents.logged(ModelDelta)) == "The ansLine one\nline two"
    chat.script(*[" "] * 4)
    assert "no usable answer" in (await agents.finish()).error


async def test_calls_with_the_same_id_or_none_each_get_their_answer(agents, chat):
    def numbered_alike(*texts):
        calls = [{"id": "0" if text else None, "function": call("echo", text=text)} for text in texts]
        return event_stream([chunk({"tool_calls": calls}, "tool_calls")])

    chat.script(numbered_alike("a", "b", ""), numbered_alike("c"), "Finished.")
    await agents.finish()
    answers = [message for message in chat.requests[-1]["messages"] if message["role"] == "tool"]
    assert [each["content"] for each in answers] == ["ok\na", "ok\nb", "ok", "ok\nc"]
    assert len({each["tool_call_id"] for each in answers}) == 4


async def test_a_steer_ends_a_wait_and_skips_what_had_not_started(agents, chat):
    chat.script([call("wait", seconds=500), call("echo", text="stale")], "Turned.")
    run = await agents.start()
    await agents.until_logged(ToolStarted)
    await agents.runtime.followup(run.session_id, "Take the blue one", current_caller())
    assert await agents.ending() == SessionDone(result="Turned.")
    waited, skipped = tool_replies(chat.requests[-1])
    assert "cut short" in waited and skipped.startswith("refused: skipped")
    assert chat.requests[-1]["messages"][-1]["content"] == "Take the blue one"


@pytest.mark.parametrize(
    "last", ["Red.", call("done", result="Red."), call("done", result="No", success=False)]
)
async def test_a_steer_that_races_the_end_is_taken_up(agents, chat, last):
    await agents.start()
    await asyncio.to_thread(chat.next_request)
    await agents.steer("Blue, please")
    chat.script(last, "Blue.")
    assert await agents.ending() == SessionDone(result="Blue.")


async def test_a_pause_holds_calls_back_until_the_model_has_looked_again(agents, chat):
    run = await agents.start()
    await asyncio.to_thread(chat.next_request)
    await agents.runtime.pause(run.session_id)
    chat.script(call("echo"), "Looked.")
    await agents.until_logged(ToolFailed)
    assert len(chat.requests) == 1
    await agents.runtime.unpause(run.session_id)
    assert await agents.ending() == SessionDone(result="Looked.")


ORDER = """<form method=post action=/thanks><button>Order</button></form>"""


async def test_a_followup_goes_on_in_the_same_tab(agents, chat, site):
    chat.script(call("navigate", url=site.page("<button onclick='tell(1)'>Ring</button>")), "There.")
    await agents.finish()
    chat.script(call("click", ref=ref_in(tool_replies(chat.requests[-1])[0], "Ring")), "Rang.")
    await agents.go_on("Ring it")
    assert site.told == [1] and not await agents.logged(ContextPage)
    assert {note.topic for note in await agents.logged(ContextNote)} == {"situation", "time"}


async def test_a_followup_days_later_restores_the_session_and_posts_nothing(
    agents, chat, site, monkeypatch, tmp_path
):
    site.page("<h1>Thank you</h1>", "/thanks")
    with monkeypatch.context() as past:
        past.setattr(store_events, "now_ms", lambda: int((time.time() - 3 * 86_400) * 1000))
        chat.script(
            call("navigate", url=site.page(ORDER)),
            lambda request: call("click", ref=ref_in(tool_replies(request)[-1], "Order")),
            "Ordered.",
        )
        await agents.finish(max_minutes=10**6, model="compatible:the-first")
    await agents.runtime.browsers.release(agents.run.session_id)
    monkeypatch.chdir(tmp_path)

    chat.script(call("observe"), "It came.")
    assert await agents.go_on("Did it come?") == SessionDone(result="It came.")
    assert (chat.requests[-1]["model"], agents.run.context.options.cwd) == ("the-first", tmp_path / "work")
    assert (
        "3 days have passed" in str(chat.requests[-2]) and "Thank you" in tool_replies(chat.requests[-1])[-1]
    )
    assert [visit.method for visit in site.visits if visit.path == "/thanks"] == ["POST", "GET"]


async def test_the_plan_is_recorded(agents, chat):
    chat.script(call("update_plan", steps=[{"step": "Look", "status": "done"}, {"step": "Leap"}]), "Planned.")
    await agents.finish()
    (plan,) = await agents.logged(PlanUpdated)
    assert [(each.step, each.status) for each in plan.steps] == [("Look", "done"), ("Leap", "pending")]


async def test_groups_load_on_demand_and_stay_loaded(agents, chat):
    agents.tools += [
        tool("rake", echo, group="garden"),
        tool("mop", echo, group="house"),
        tool("dust", echo, group="house"),
    ]
    chat.script(call("load_tools", group="garden"), call("mop", text="wet"), "Clean.", "Still.")
    await agents.finish()
    await agents.go_on("And now?")
    assert "- house: mop, dust" in offered(chat.requests[0])["load_tools"]
    loaded = [set(offered(request)) & {"rake", "mop", "dust"} for request in chat.requests]
    assert loaded == [set(), {"rake"}, {"rake", "mop", "dust"}, {"rake", "mop", "dust"}]
    assert tool_replies(chat.requests[2])[-1] == "ok\nwet"
    assert chat.requests[2]["tools"] == chat.requests[3]["tools"]


async def test_adjacent_reads_run_together_and_are_answered_in_order(agents, chat):
    second_ran, order = asyncio.Event(), []

    async def read(context, words):
        if words.text == "first":
            await second_ran.wait()
        order.append(words.text)
        second_ran.set()
        return Reply.plain(words.text)

    agents.tools += [tool("read", read, read_only=True), tool("write", read)]
    chat.script(
        [call("read", text="first"), call("read", text="second"), call("write", text="third")], "Read."
    )
    await agents.finish()
    assert order == ["second", "first", "third"]
    assert tool_replies(chat.requests[-1]) == ["ok\nfirst", "ok\nsecond", "ok\nthird"]


@pytest.mark.parametrize(
    ("skill", "html"),
    [
        ("frames", "<button>Go</button><iframe srcdoc='<p>Inside'></iframe>"),
        ("logins", "<button>Go</button><label>Kennwort <input type=password></label>"),
        ("dialogs", "<button onclick='confirm(`Sure?`)'>Go</button>"),
        ("downloads", "<a href=/echo download=a.txt>Go</a>"),
        ("popups", "<a href=/echo target=_blank>Go</a>"),
        (
            "overlays",
            "<button>Go</button><div style='position:fixed;top:0;left:0;width:200px;height:80px'>Cookies</div>",
        ),
    ],
)
async def test_a_note_on_a_tricky_interaction_comes_once_and_only_when_it_applies(
    agents, chat, site, skill, html
):
    def click(request):
        return call("click", ref=ref_in(tool_replies(request)[0], '"Go"'))

    chat.script(call("navigate", url=site.page(html)), click, call("observe"), "Finished.")
    await agents.finish()
    said = "".join(
        message["content"] for message in chat.requests[-1]["messages"] if message["role"] == "user"
    )
    topics = [note.topic for note in await agents.logged(ContextNote)]
    assert topics == ["situation", "time", f"skill:{skill}"], tool_replies(chat.requests[-1])
    assert said.count(prompt(f"interaction-skills/{skill}")) == 1
