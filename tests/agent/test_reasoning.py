"""Reasoning effort in each provider's own words, and thoughts that must be asked for."""

import asyncio

import pytest

from browser_workbench.models.factory import try_choice
from browser_workbench.protocol.events.model import (
    ModelConfig,
    ModelDelta,
    ModelRetry,
    ModelWarning,
)
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.options import RunOptions
from browser_workbench.service.caller import current_environment
from tests.support import wire_rules
from tests.support.chat import call
from tests.support.providers import THOUGHT

FIELDS = ("thinking", "output_config", "reasoning", "reasoning_effort", "think", "chat_template_kwargs")
ADAPTIVE = {"thinking": {"type": "adaptive", "display": "summarized"}}


def asked(request):
    fields = {name: request[name] for name in FIELDS if name in request} | wire_rules.gemini_thinking(request)
    fields.get("reasoning", {}).pop("context", None)
    return fields


async def tried(server, effort, name=None):
    server.script("ok")
    given = server.given | ({"model": f"{server.provider}:{name}"} if name else {})
    return await try_choice(RunOptions(**given, reasoning_effort=effort), current_environment())


@pytest.mark.parametrize("provider", ["anthropic", "openai", "gemini", "openrouter", "ollama"])
async def test_thoughts_are_shown_by_default(agents, serve, provider):
    server = serve(provider)
    server.script("Done.")
    await agents.finish(**server.given)
    assert "".join(delta.text for delta in await agents.logged(ModelDelta) if delta.thinking) == THOUGHT


@pytest.mark.parametrize(
    ("provider", "name", "effort", "fields"),
    [
        ("anthropic", None, "default", ADAPTIVE),
        ("anthropic", None, "high", ADAPTIVE | {"output_config": {"effort": "high"}}),
        ("anthropic", None, "off", ADAPTIVE | {"output_config": {"effort": "low"}}),
        ("anthropic", "claude-sonnet-9", "low", ADAPTIVE | {"output_config": {"effort": "low"}}),
        ("anthropic", "claude-sonnet-4-6", "default", {}),
        ("openai", None, "max", {"reasoning": {"effort": "max", "summary": "auto"}}),
        ("openai", None, "off", {"reasoning": {"effort": "low", "summary": "auto"}}),
        ("openai", "gpt-9", "high", {"reasoning": {"effort": "high", "summary": "auto"}}),
        ("openai", "gpt-4.1", "high", {}),
        ("gemini", None, "minimal", {"includethoughts": True, "thinkinglevel": "LOW"}),
        ("gemini", None, "max", {"includethoughts": True, "thinkinglevel": "HIGH"}),
        ("openrouter", None, "high", {"reasoning": {"effort": "high", "enabled": True}}),
        ("ollama", None, "default", {}),
        ("ollama", None, "off", {"think": False}),
        ("ollama", None, "xhigh", {"think": "high"}),
        ("compatible", None, "default", {}),
        ("compatible", None, " None", {"reasoning_effort": "none"}),
    ],
)
async def test_an_effort_is_sent_in_the_providers_words(serve, provider, name, effort, fields):
    server = serve(provider)
    assert (await tried(server, effort, name)).warning is None
    assert (asked(server.requests[0]), server.rejected) == (fields, [])


async def test_llama_cpp_hands_the_effort_to_the_models_template(serve):
    server = serve("llama.cpp")
    server.routes = {
        "/v1/models": {"data": [{"id": "file.gguf", "owned_by": "llamacpp"}]},
        "/props": {"default_generation_settings": {"n_ctx": 8192}},
    }
    await tried(server, "off")
    assert server.requests[0]["chat_template_kwargs"] == {"enable_thinking": False, "reasoning_effort": "low"}


async def test_a_level_that_is_refused_gives_way_to_the_nearest(serve):
    server = serve("groq")
    assert "It runs at high" in (await tried(server, "max")).warning
    assert asked(server.requests[0]) == {"reasoning_effort": "high"}


async def test_a_model_that_refuses_any_effort_does_the_task_and_the_user_is_told_once(agents, chat):
    chat.rules = lambda request: wire_rules.chat_rules(request, more="")
    chat.script(call("echo"), "Done.")
    assert await agents.finish(reasoning_effort="high") == SessionDone(result="Done.")
    (warning,) = await agents.logged(ModelWarning)
    assert "It runs at its default" in warning.text and len(chat.rejected) == 1


async def test_an_account_that_may_have_no_summaries_keeps_its_effort(agents, serve):
    def unverified(request):
        wire_rules.responses_rules(request)
        assert "summary" not in request["reasoning"], "You must be verified to generate reasoning summaries."

    server = serve("openai")
    server.rules = unverified
    server.script(call("echo"), "Done.")
    assert await agents.finish(**server.given, reasoning_effort="high") == SessionDone(result="Done.")
    assert [request["reasoning"]["effort"] for request in server.requests] == ["high", "high"]
    assert len(server.rejected) == 1 and not await agents.logged(ModelRetry)


async def test_the_effort_changes_in_the_middle_of_a_run_and_stays_changed(agents, chat):
    run = await agents.start(reasoning_effort="low", context_window=50_000)
    await asyncio.to_thread(chat.next_request)
    await agents.runtime.change_effort(run.session_id, "high")
    chat.script(call("echo"), "Done.", "Again.", "Once more.")
    await agents.ending()
    await agents.go_on("Again")
    await agents.go_on("Again", reasoning_effort="default")
    assert [request.get("reasoning_effort") for request in chat.requests] == ["low", "high", "high", None]
    assert {config.context_window for config in await agents.logged(ModelConfig)} == {50_000}
