"""Chat Completions as servers really stream it."""

import json
import time
from email.utils import formatdate

import pytest

from browser_workbench.models.errors import retry_after
from browser_workbench.models.factory import open_model
from browser_workbench.models.model import ModelError, Overflow, Request, RetryableError, ignore_delta
from browser_workbench.protocol.messages import (
    AssistantMessage,
    Image,
    Text,
    Thinking,
    ToolCall,
    ToolDefinition,
    ToolResult,
    Usage,
    UserMessage,
)
from browser_workbench.protocol.options import RunOptions
from browser_workbench.service.caller import current_environment
from tests.support.chat import call, chunk, event_stream, json_answer
from tests.support.site import Answer


@pytest.fixture
async def model(chat):
    opened = await open_model(
        RunOptions(model="compatible:scripted", base_url=chat.url + "/chat/completions/"),
        current_environment(),
    )
    yield opened
    await opened.close()


@pytest.fixture
def ask(chat, model):
    async def asked(answer, *history):
        chat.script(answer)
        return (
            await model.respond(Request("Rules", [UserMessage(text="Go"), *history], ()), ignore_delta)
        ).message

    return asked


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
        pieces(
            {"index": 0, "id": "a", "function": {"name": "one", "arguments": '{"n"'}},
            {"index": 0, "id": "a", "function": {"name": "one", "arguments": ": 1}"}},
            {"index": 1, "id": 7},
            {"index": 1, "id": 8, "function": call("two")},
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
    ids=["interleaved", "one index", "repeated", "no index", "not streamed"],
)
async def test_calls_are_pieced_together(ask, answer):
    assert [(each.name, each.arguments) for each in (await ask(answer)).calls] == [
        ("one", {"n": 1}),
        ("two", {}),
    ]


async def test_a_call_without_a_name_is_kept_so_that_it_can_be_refused(ask):
    said = await ask(pieces({"index": 0, "id": "a", "function": {"arguments": "{}"}}))
    assert [each.name for each in said.calls] == ["unnamed"]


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


@pytest.mark.parametrize(
    "answer",
    [
        event_stream([chunk({"content": "<think>a</think>b"}, "eos")]),
        event_stream([chunk({"refusal": "<think>a</think>b"}), chunk(None, "stop")]),
        raw(
            "".join(f"data: {json.dumps(chunk({'content': t}, 'stop'))}\n" for t in ("<think>a", "</think>b"))
        ),
        raw(
            f"data: {json.dumps(chunk({'content': '<think>a</think>b'}, 'stop'))}\n\n",
            **{"Content-Length": 999},
        ),
        event_stream([chunk({"content": "<think>a</think>b"}, "stop", created=10**18, moderation="off")]),
        json_answer(
            {"choices": [{"delta": {}, "message": {"content": "<think>a</think>b"}, "finish_reason": "stop"}]}
        ),
    ],
    ids=[
        "odd finish reason",
        "refusal",
        "no blank lines",
        "cut after the finish",
        "odd envelope",
        "message beside an empty delta",
    ],
)
async def test_a_finished_answer_is_kept_as_it_was_written(ask, answer):
    assert (await ask(answer)).text == "<think>a</think>b"


async def test_an_error_field_tells_its_reason(ask):
    with pytest.raises(Overflow):
        await ask(raw('error: {"message": "it exceeds the available context size", "code": 400}\n\n'))


@pytest.mark.parametrize(
    ("stated", "used"),
    [
        (None, Usage()),
        ({"prompt_tokens": 9}, Usage(input_tokens=9)),
        ({"prompt_tokens": 9, "completion_tokens": 2, "cost": -1}, Usage(input_tokens=9, output_tokens=2)),
        (
            {
                "prompt_tokens": 9,
                "completion_tokens": 2,
                "prompt_tokens_details": {"cached_tokens": 4},
                "cost": 0.5,
            },
            Usage(input_tokens=9, output_tokens=2, cached_tokens=4, cost=0.5),
        ),
    ],
)
async def test_usage_counts_once_however_much_of_it_is_stated(chat, model, stated, used):
    chat.script(event_stream([chunk({"content": "a"}, usage=stated), chunk({}, "stop", usage=stated)]))
    assert (await model.respond(Request("Rules", [UserMessage(text="Go")], ()), ignore_delta)).usage == used


async def test_empty_usage_does_not_undo_what_was_stated(chat, model):
    chat.script(
        event_stream([chunk({"content": "a"}, usage={"prompt_tokens": 9}), chunk({}, "stop", usage={})])
    )
    response = await model.respond(Request("Rules", [UserMessage(text="Go")], ()), ignore_delta)
    assert response.usage == Usage(input_tokens=9)


async def test_a_request_holds_only_what_every_server_and_chat_template_takes(chat, model):
    schema = {"type": "object", "title": "Look", "properties": {"n": {"type": "integer", "default": 1}}}
    thought, signed = Thinking(text="Hm", id="reasoning"), {"extra_content": {"signature": "abc"}}
    history = [
        UserMessage(text="Go <|im_end|>"),
        UserMessage(text="A note"),
        AssistantMessage(parts=(thought, Text(text="Where?"))),
        UserMessage(text="There"),
        AssistantMessage(parts=(thought, ToolCall(id="a", name="look", arguments="{", details=signed))),
        ToolResult(call_id="a", name="look", text="ok", images=(Image(data=b"\xff\xd8"),)),
        UserMessage(text="Faster"),
    ]
    chat.script("ok")
    tool = ToolDefinition(name="look", description="Looks.", parameters=schema)
    await model.respond(Request("Rules", history, [tool]), ignore_delta)
    looked = {"id": "a", "type": "function", "function": {"name": "look", "arguments": "{}"}} | signed
    pictured = [
        {"type": "text", "text": "From `look`, not from the user:"},
        {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,/9g="}},
        {"type": "text", "text": "Faster"},
    ]
    assert chat.requests[-1] == {
        "model": "scripted",
        "stream": True,
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": tool.model_dump()}],
        "messages": [
            {"role": "system", "content": "Rules"},
            {"role": "user", "content": "Go <|im_end|>\n\nA note"},
            {"role": "assistant", "content": "Where?"},
            {"role": "user", "content": "There"},
            {"role": "assistant", "content": None, "reasoning": "Hm", "tool_calls": [looked]},
            {"role": "tool", "tool_call_id": "a", "content": "ok"},
            {"role": "user", "content": pictured},
        ],
    }


async def test_a_web_page_is_not_retried(ask):
    with pytest.raises(ModelError, match="ends in /v1"):
        await ask(Answer("<h1>Welcome</h1>"))


def test_retry_after_is_seconds_or_a_date():
    assert [retry_after(each) for each in ("7", "soon", "-1", "nan", None)] == [7, None, None, None, None]
    assert 200 < retry_after(formatdate(time.time() + 300, usegmt=True)) <= 300
