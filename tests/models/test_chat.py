"""Chat Completions as servers really stream it."""

import json
import time
from email.utils import formatdate

import pytest

from browser_workbench.models.errors import retry_after
from browser_workbench.models.factory import open_model
from browser_workbench.models.model import ModelError, Request, RetryableError, ignore_delta
from browser_workbench.protocol.messages import ToolResult, UserMessage
from browser_workbench.protocol.options import RunOptions
from tests.support.chat import call, chunk, event_stream, json_answer
from tests.support.site import Answer


@pytest.fixture
async def ask(chat):
    model = await open_model(
        RunOptions(model="compatible:scripted", base_url=chat.url + "/chat/completions/")
    )

    async def asked(answer, *history):
        chat.script(answer)
        return (
            await model.respond(Request("Rules", [UserMessage(text="Go"), *history], ()), ignore_delta)
        ).message

    yield asked
    await model.close()


def raw(text, **headers):
    return Answer(text, headers={"Content-Type": "text/event-stream"} | headers)


def pieces(*calls):
    return event_stream([*(chunk({"tool_calls": [each]}) for each in calls), chunk({}, "stop")])


async def test_comments_crlf_and_unicode_line_breaks(ask):
    event = json.dumps(chunk({"content": "a\u2028b\x85c"}, "stop"), ensure_ascii=False)
    assert (await ask(raw(f": waiting\r\n\r\ndata:{event}\r\n\r\ndata: [DONE]"))).text == "a\u2028b\x85c"


@pytest.mark.parametrize(
    "answer",
    [
        pieces(
            {"index": 0, "id": "a", "function": {"name": "one", "arguments": '{"n"'}},
            {"index": 1, "id": "b", "function": {"name": "two"}},
            {"index": 0, "id": "", "function": {"name": None, "arguments": ": 1}"}},
        ),
        pieces(
            {"index": 0, "id": "a", "function": call("one", n=1)},
            {"index": 0, "id": "b", "function": call("two")},
        ),
        pieces({"function": {"name": "one", "arguments": {"n": 1}}}, {"function": call("two")}),
        json_answer(
            {
                "choices": [
                    {
                        "finish_reason": "tool_calls",
                        "message": {
                            "tool_calls": [{"function": call("one", n=1)}, {"function": call("two")}]
                        },
                    }
                ]
            }
        ),
    ],
    ids=["interleaved", "one index", "no index", "not streamed"],
)
async def test_calls_are_pieced_together(ask, answer):
    assert [(each.name, each.arguments) for each in (await ask(answer)).calls] == [
        ("one", {"n": 1}),
        ("two", {}),
    ]


async def test_a_thought_signature_goes_back_with_its_call(ask, chat):
    signed = {"extra_content": {"google": {"thought_signature": "abc"}}}
    said = await ask(pieces({"id": "a", "function": call("one")} | signed))
    await ask("ok", said, ToolResult(call_id="a", name="one", text="ok"))
    assert chat.requests[-1]["messages"][2]["tool_calls"][0]["extra_content"] == signed["extra_content"]


@pytest.mark.parametrize(
    "answer",
    [
        raw(""),
        raw('data: {"choices": [{"del\n\n'),
        raw("data: 7\n\n"),
        raw('error: {"message": "slot died", "code": 500}\n\n'),
        raw("data: {}\n\n", **{"Content-Length": 999}),
        event_stream([chunk({"content": "Hal"})]),
    ],
)
async def test_a_broken_stream_is_a_passing_fault(ask, answer):
    with pytest.raises(RetryableError):
        await ask(answer)


async def test_a_web_page_is_not_retried(ask):
    with pytest.raises(ModelError, match="ends in /v1"):
        await ask(Answer("<h1>Welcome</h1>"))


def test_retry_after_is_seconds_or_a_date():
    assert [retry_after(each) for each in ("7", "soon", "-1", "nan", None)] == [7, None, None, None, None]
    assert 200 < retry_after(formatdate(time.time() + 300, usegmt=True)) <= 300
