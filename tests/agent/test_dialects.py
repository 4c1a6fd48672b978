"""What single providers want or say in their own way."""

import json

import pytest

from browser_workbench.models.dialect import Dialect
from browser_workbench.protocol.events.model import ModelDelta, ModelRetry, ModelUsage
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.events.tool import ToolFinished
from browser_workbench.protocol.messages import ToolDefinition
from browser_workbench.tools.tool import Tool
from tests.support import wire_rules
from tests.support.agents import Words, echo
from tests.support.chat import call, event_stream, json_answer
from tests.support.providers import THOUGHT, Thought, json_lines

DONE = SessionDone(result="Done.")


def answers(request, field):
    return [message.get(field) for message in request["messages"] if message["role"] == "assistant"]


async def test_deepseek_gets_its_reasoning_back_on_every_turn(agents, serve):
    server = serve("deepseek")
    server.script(Thought("", call("echo")), Thought("one", call("picture")), Thought("two", "Done."))
    assert await agents.finish(**server.given) == DONE and not server.rejected
    server.script("Done.")
    assert await agents.go_on("Again") == DONE
    assert answers(server.requests[-1], "reasoning_content") == ["", "one", "two"]


@pytest.mark.parametrize("provider", ["deepseek", "mistral", "groq"])
async def test_a_server_takes_over_from_another_model_and_goes_on_in_a_new_run(agents, serve, chat, provider):
    server = serve(provider)
    chat.script(call("echo", text="first"), call("done", result="Done."))
    await agents.finish()
    for _ in range(2):
        server.script(call("echo"), call("echo", text="more"), call("done", result="Done."))
        assert await agents.go_on("Again", **server.given) == DONE
        *_, before, last = (request["messages"] for request in server.requests)
        assert last[: len(before)] == before, "the server's cache holds"
    assert 0 < len(server.rejected) <= 5 and not await agents.logged(ModelRetry)


async def test_mistral_is_read_and_gets_a_picture_after_a_turn_of_its_own(agents, serve):
    server = serve("mistral")
    server.script(call("picture"), call("picture", times=2), "Done.")
    assert await agents.finish(**server.given) == DONE
    messages = server.requests[-1]["messages"]
    assert [each["role"] for each in messages[2:]] == ["assistant", "tool", "assistant", "user"] * 2
    assert messages[2]["content"] == [{"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]}]
    assert THOUGHT in [delta.text for delta in await agents.logged(ModelDelta) if delta.thinking]
    assert len(server.rejected) == 1


def upstream(reason):
    about = {"raw": json.dumps({"object": "error", "message": reason}), "provider_name": "Mistral"}
    return {"error": {"message": "Provider returned error", "code": 400, "metadata": about}}


async def test_a_rule_is_learnt_through_openrouter_too(agents, serve):
    server = serve("openrouter")
    server.rules, server.refusal = wire_rules.mistral_order, lambda reason: json_answer(upstream(reason), 400)
    server.script(call("picture"), "Done.")
    assert await agents.finish(**server.given) == DONE and len(server.rejected) == 1


@pytest.mark.parametrize("sent", [lambda error: json_answer(error, 400), lambda error: event_stream([error])])
async def test_openrouter_tells_the_upstream_reason(agents, serve, sent):
    server = serve("openrouter")
    server.script(sent(upstream("Too many functions")))
    assert "(Mistral: Too many functions)" in (await agents.finish(**server.given)).error


@pytest.mark.parametrize(("owner", "refusals"), [("llamacpp", 0), ("lmstudio", 1)])
async def test_llama_cpp_gets_schemas_that_it_can_compile(agents, serve, owner, refusals):
    schema = {"type": "object", "properties": {"text": {"type": "string", "pattern": r"\S"}}}
    agents.tools.append(
        Tool(Words, echo, described=ToolDefinition(name="say", description="Says.", parameters=schema))
    )
    server = serve("llama.cpp")
    server.routes = {
        "/v1/models": {"data": [{"id": "file.gguf", "owned_by": owner}]},
        "/props": {"default_generation_settings": {"n_ctx": 32_768}},
    }
    server.script(call("say"), "Done.")
    assert await agents.finish(**server.given) == DONE and len(server.rejected) == refusals


async def test_groq_is_asked_again_without_a_picture(agents, serve):
    server = serve("groq")
    server.script(call("picture"), "Done.")
    assert await agents.finish(**server.given) == DONE
    assert "cannot see pictures" in str(server.requests[-1])


GROQ_FAILED = {
    "error": {
        "message": "Failed to call a function.",
        "code": "tool_use_failed",
        "failed_generation": "<function=echo>My credit balance is past the context window",
    }
}
GEMINI_FAILED = {
    "candidates": [{"content": {}, "finishReason": "MALFORMED_FUNCTION_CALL"}],
    "usageMetadata": {"promptTokenCount": 3000},
}


@pytest.mark.parametrize(
    ("provider", "failed"),
    [
        ("groq", json_answer(GROQ_FAILED, 400)),
        ("groq", event_stream([GROQ_FAILED])),
        ("gemini", event_stream([GEMINI_FAILED], done=False)),
        ("ollama", json_lines([{"error": "error parsing tool call: raw='{', err=unexpected end"}])),
    ],
)
async def test_the_model_is_told_of_a_call_that_its_server_could_not_read(agents, serve, provider, failed):
    server = serve(provider)
    server.script(failed, call("done", result="Done."))
    assert await agents.finish(**server.given) == DONE
    assert ["could not be read" in str(request) for request in server.requests] == [False, True]
    assert len(await agents.logged(ModelUsage)) == (2 if provider == "gemini" else 1)
    server.script(*[failed] * 4)
    assert "no usable answer in 4 tries" in (await agents.go_on("Again")).error


@pytest.mark.parametrize("provider", ["anthropic", "openai", "ollama"])
async def test_a_tool_with_alternatives_at_the_top_of_its_schema_can_be_called(agents, serve, provider):
    schema = {"anyOf": [{"properties": {name: True}, "required": [name]} for name in ("text", "times")]}
    described = ToolDefinition(name="either", description="Says it.", parameters={"type": "object"} | schema)
    agents.tools.append(Tool(Words, echo, described=described))
    server = serve(provider)
    server.script(call("either", text="Heard"), "Done.")
    assert await agents.finish(**server.given) == DONE
    assert "Heard" in (await agents.logged(ToolFinished))[0].text and not server.rejected


def test_a_turn_that_one_rule_adds_meets_the_other_rules():
    dialect = Dialect()
    assert dialect.learn("reasoning_content must be passed back") and dialect.learn("roles must alternate")
    dialect.apply(body := {"messages": [{"role": "tool"}, {"role": "user"}]})
    assert answers(body, "reasoning_content") == [""]
