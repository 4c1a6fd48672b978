"""What the model is shown as a task grows long."""

import asyncio
import base64
import io
import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from browser_workbench.agent.compaction import Compactor
from browser_workbench.agent.context import Context, request_at, tokens_in
from browser_workbench.models.model import Response
from browser_workbench.protocol.events import Event
from browser_workbench.protocol.events.model import (
    ContextCompacted,
    ContextNote,
    ModelConfig,
    ModelMessage,
    ModelWarning,
)
from browser_workbench.protocol.events.session import SessionDone, SessionInput
from browser_workbench.protocol.events.tool import ToolFinished
from browser_workbench.protocol.messages import AssistantMessage, Text, ToolCall, ToolResult, Usage
from tests.support.chat import call, chunk, event_stream, tool_replies


def continues(before, after):
    return (
        before["tools"] == after["tools"]
        and before["messages"] == after["messages"][: len(before["messages"])]
    )


async def test_the_first_request_is_small(agents, chat):
    agents.tools = []
    chat.script("Hello.")
    await agents.finish()
    assert len(json.dumps(chat.requests[0])) < 20_000


async def test_old_pages_go_in_chunks_and_the_prefix_holds_between(agents, chat, site):
    rows = "".join(f"<p>Entry {n} of the ledger" for n in range(250))
    pages = [site.page(f"<h1>Ledger {n}</h1>{rows}<p>Foot {n}", f"/{n}") for n in range(14)]
    chat.script(*(call("navigate", url=url) for url in pages), "Read.")
    await agents.finish(context_window=32_000)

    compactions = await agents.logged(ContextCompacted)
    assert 1 <= len(compactions) <= 3 and not chat.summarised
    assert sum(not continues(*pair) for pair in pairwise(chat.requests)) == len(compactions)
    assert max(len(json.dumps(request)) for request in chat.requests) < 32_000 * 4
    first, *_, last = tool_replies(chat.requests[-1])
    assert "Foot 0" not in first and pages[0] in first and "Foot 13" in last


async def test_a_summary_keeps_the_task_steers_plan_notes_and_page(agents, chat, site):
    page = site.page("<h1>Stock</h1>" + "<p>Shelf is full" * 60 + "<button>Restock</button>")
    chat.script(call("navigate", url=page), call("update_plan", steps=[{"step": "Count the jars"}]))
    run = await agents.start("Tidy the pantry", context_window=14_000)
    await agents.until_logged(ToolFinished, 2)
    await run.context.journal.record(ContextNote(text="Old code", topic="code"), ContextNote(text="Passing"))
    await run.context.journal.record(*[ContextNote(text="New code", topic="code")] * 2)
    await agents.steer("Leave the honey")
    chat.script(*(call("echo", text=f"jar{n} " * 700) for n in range(14)), "Tidied.")
    assert await agents.ending() == SessionDone(result="Tidied.")

    last = json.dumps(chat.requests[-1])
    for kept in ("Tidy the pantry", "Leave the honey", "[pending] Count the jars", "Restock", "New code"):
        assert last.count(kept) == 1, kept
    assert not any(gone in last for gone in ("jar1 ", "Old code", "Passing"))
    assert len(chat.summarised) >= 2 and "Summary number 1." in str(chat.summarised[1])
    assert "Restock" in tool_replies(chat.requests[-1])[0], (
        "the page stays a tool's reply, not the user's words"
    )


async def test_any_past_request_is_rebuilt_from_the_log(agents, chat):
    chat.script(*(call("echo", text=f"page {n}\n", times=1200) for n in range(8)), "Done.")
    journal = (await agents.start(context_window=16_000)).context.journal
    await agents.ending()
    assert await agents.logged(ContextCompacted)
    for event, sent in zip(await journal.read(types=(ModelMessage,)), chat.requests, strict=True):
        rebuilt = await request_at(journal, event.seq + 1)
        assert [m.text for m in rebuilt.messages if isinstance(m, ToolResult)] == tool_replies(sent)
        assert rebuilt.system == sent["messages"][0]["content"]
        assert [vars(tool) for tool in rebuilt.tools] == [tool["function"] for tool in sent["tools"]]
    assert (await request_at(journal)).messages[-1].text == "Done."


def pictures_in(request):
    parts = [part for m in request["messages"] if isinstance(m["content"], list) for part in m["content"]]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]


async def test_pictures_are_bounded_in_number_and_size(agents, chat):
    chat.script(*(call("picture", times=n) for n in range(1, 13)), call("picture", times=90), "Seen.")
    await agents.finish()
    assert max(len(pictures_in(request)) for request in chat.requests) == 8
    assert [picture.width for picture in pictures_in(chat.requests[-1])[-2:]] == [1200, 2000]


async def test_replies_that_alone_overfill_the_window_are_cut(agents, chat):
    chat.script([call("echo", text=f"part {n} ", times=1500) for n in range(5)], "Squeezed.")
    assert await agents.finish(context_window=9000) == SessionDone(result="Squeezed.")
    assert len(json.dumps(chat.requests[-1])) < 9000 * 4
    assert all("cut to fit" in reply for reply in tool_replies(chat.requests[-1]))


async def test_a_task_larger_than_the_window_is_told(agents, chat):
    ending = await agents.finish("Sort these: " + "plum, " * 20_000, context_window=16_000)
    assert (ending.reason, chat.requests) == ("setup", [])
    assert "16,000 tokens" in ending.error


async def test_a_server_that_cuts_in_silence_is_noticed(agents, chat):
    usage = {"prompt_tokens": 2048, "completion_tokens": 2}
    chat.script(event_stream([chunk({"content": "Eh?"}, "stop", usage=usage)]))
    await agents.finish("Sort these: " + "plum, " * 5000)
    (warning,) = await agents.logged(ModelWarning)
    assert "only 2,048 tokens" in warning.text


class Wordy:
    name = "wordy"

    async def respond(self, request, on_delta):
        return Response(AssistantMessage(parts=(Text(text="So far, " * 5000),)), Usage())


REPLY = st.tuples(st.sampled_from([0, 50, 590, 700, 5000, 12_000]), st.sampled_from("aя字"), st.booleans())


@pytest.mark.parametrize("window", [5000, 30_000])
@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(turns=st.lists(st.lists(REPLY, min_size=1, max_size=4), min_size=1, max_size=30))
def test_compaction_always_ends_inside_the_window(window, turns):
    context, seq = Context(artifacts=None), iter(range(1, 10_000))
    compactor = Compactor(context, window)

    def record(*payloads):
        for payload in payloads:
            context.apply(Event("s", next(seq), 0, payload.type, payload))

    async def work():
        record(
            SessionInput(text="The task"), ModelConfig(model="m", prompt_version="", system="Rules. " * 200)
        )
        for turn, replies in enumerate(turns):
            calls = [ToolCall(id=f"c{turn}_{n}", name="read", arguments={}) for n in range(len(replies))]
            record(ModelMessage(parts=calls))
            for each, (size, letter, is_page) in zip(calls, replies, strict=True):
                record(ToolFinished(call_id=each.id, name="read", text=letter * size, new_document=is_page))
            steps = 0
            while compaction := await compactor.next_step(Wordy()):
                record(*compaction)
                assert (steps := steps + 1) < 8
            request = context.request()
            assert tokens_in(request) <= window * 0.8 and request.messages[0].text == "The task"
            asked = [c.id for m in request.messages if isinstance(m, AssistantMessage) for c in m.calls]
            assert asked == [m.call_id for m in request.messages if isinstance(m, ToolResult)]
            assert asked[-1] == calls[-1].id

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(work())
