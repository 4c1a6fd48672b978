"""Whole tasks over each provider's wire format, against servers that reject what the real ones do."""

import asyncio
import json

import psutil
import pytest

from browser_workbench.models.providers import PROVIDERS
from browser_workbench.protocol.events.model import ModelConfig, ModelRetry, ModelUsage
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.events.tool import ToolFinished
from browser_workbench.service.caller import current_caller
from tests.support.chat import call, error_answer, event_stream, json_answer
from tests.support.passwords import holders_of
from tests.support.providers import KEY, THOUGHT, Unfinished
from tests.support.wire_rules import SIGNATURE

HOSTED = ["openai", "anthropic", "gemini", "openrouter"]
KEYED = [*HOSTED, "ollama", "compatible"]


@pytest.mark.parametrize("provider", KEYED)
async def test_a_task_and_its_followup(agents, serve, provider):
    server = serve(provider)
    server.script([call("echo", text="Grüße\u2028"), call("picture")], call("done", result="Swept"), "Twice.")
    assert await agents.finish(**server.given) == SessionDone(result="Swept")
    assert await agents.go_on("How often?") == SessionDone(result="Twice.")

    # The follow-up's request was rebuilt from the log alone.
    last = json.dumps(server.requests[-1], ensure_ascii=False)
    assert last.count(SIGNATURE if provider in HOSTED else THOUGHT) == 2 and not server.rejected
    assert "Grüße" in last and "iVBORw0KGg" in last and "How often?" in last
    usages = [each.usage for each in await agents.logged(ModelUsage)]
    assert len(usages) == 3 and all(
        usage.input_tokens > 1000 and usage.output_tokens == 10 for usage in usages
    )
    assert all(usage.cost > 0 if provider in HOSTED else usage.cost is None for usage in usages)
    assert not await agents.logged(ModelRetry)


@pytest.mark.parametrize("provider", ["anthropic", "openrouter"])
async def test_cache_marks_are_set(agents, serve, provider):
    server = serve(provider)
    server.script("Hello.")
    await agents.finish(**server.given)
    assert json.dumps(server.requests[0]).count('"cache_control"') >= 2


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        ("server_error", "Through."),
        ("insufficient_quota", "no credit"),
        ("context_length_exceeded", "context window"),
    ],
)
async def test_a_response_that_fails_inside_its_stream_is_told_apart(agents, serve, code, outcome):
    def failing(request):
        created, *_ = server.wire.events("Never", request)
        failed = created["response"] | {"status": "failed", "error": {"code": code, "message": "It failed"}}
        return event_stream([created, {"type": "response.failed", "sequence_number": 1, "response": failed}])

    server = serve("openai")
    server.script(failing, "Through.")
    assert outcome in str(await agents.finish(**server.given))


async def test_cached_tokens_cost_less(agents, serve):
    server = serve("anthropic")
    server.script("Hello.")
    await agents.finish(model="anthropic:claude-sonnet-4-6", base_url=server.url)
    (used,) = await agents.logged(ModelUsage)
    assert (used.usage.input_tokens, used.usage.cached_tokens) == (3000, 2000)
    assert 1000 * 3e-6 < used.usage.cost < 2000 * 3e-6


@pytest.mark.parametrize("provider", KEYED)
async def test_passing_faults_are_retried_here_alone_and_half_a_turn_never_runs(agents, serve, provider):
    server = serve(provider)
    server.script(
        error_answer(429, "Slow down", **{"Retry-After": "0.05"}),
        error_answer(500, "Oops"),
        Unfinished(call("echo", text="half")),
        Unfinished(call("echo", text="half"), error=True),
        call("done", result="Made it"),
    )
    assert await agents.finish(**server.given) == SessionDone(result="Made it")
    retries = await agents.logged(ModelRetry)
    assert [retry.attempt for retry in retries] == [1, 2, 3, 4]
    assert retries[0].delay_s == 0.05
    assert [each.name for each in await agents.logged(ToolFinished)] == ["done"]


@pytest.mark.parametrize("provider", KEYED)
async def test_a_rejected_key_fails_at_once_and_is_not_quoted(agents, serve, provider):
    server = serve(provider)
    server.key = "another"
    error = (await agents.finish(**server.given)).error
    assert "rejected the key" in error and PROVIDERS[provider].key_variable in error
    assert not await agents.logged(ModelRetry)
    assert not holders_of(KEY, agents.runtime.store.folder)


@pytest.mark.parametrize(
    ("provider", "status", "error", "hint"),
    [
        ("openai", 429, {"message": "You exceeded your quota", "code": "insufficient_quota"}, "no credit"),
        ("openai", 404, {"message": "No such model", "code": "model_not_found"}, "browser models openai"),
        (
            "anthropic",
            400,
            {"type": "invalid_request_error", "message": "Your credit balance is too low"},
            "no credit",
        ),
        ("anthropic", 404, {"type": "not_found_error", "message": "model: x"}, "browser models anthropic"),
        (
            "gemini",
            400,
            {"code": 400, "status": "INVALID_ARGUMENT", "message": "API key not valid."},
            "GEMINI_API_KEY",
        ),
        ("openrouter", 402, {"code": 402, "message": "Insufficient credits"}, "no credit"),
        ("ollama", 404, {"message": "model 'qwen3' not found"}, "ollama pull qwen3"),
        ("ollama", 400, {"message": "qwen3 does not support tools"}, "cannot call tools"),
    ],
)
async def test_lasting_faults_name_the_next_step(agents, serve, provider, status, error, hint):
    server = serve(provider)
    server.script(json_answer({"error": error}, status))
    assert hint in (await agents.finish(**server.given)).error
    assert len(server.requests) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic", "openrouter", "compatible"])
async def test_broken_calls_are_answered_and_poison_nothing(agents, serve, provider):
    server = serve(provider)
    broken = [
        '{"text": "unclosed',
        "[1]",
        '{"times": NaN}',
        '{"times": 1e999}',
        '{"a":' * 300 + "1" + "}" * 300,
    ]
    server.script(*({"name": "echo", "arguments": each} for each in broken))
    server.script(call("echo", text="\ud83d"), call("no such.tool"), "Mended.")
    assert await agents.finish(**server.given) == SessionDone(result="Mended.")
    last = json.dumps(server.requests[-1])
    assert last.count("refused: invalid_arguments") >= len(broken) and "refused: unknown_tool" in last


@pytest.mark.parametrize(
    ("provider", "status", "message"),
    [
        ("openai", 400, "This model's maximum context length is 12000 tokens."),
        ("openai", 429, "Request too large for gpt on tokens per min (TPM): Limit 12000, Requested 21000."),
        ("anthropic", 400, "prompt is too long: 21000 tokens > 12000 maximum"),
        (
            "gemini",
            400,
            "The input token count (21000) exceeds the maximum number of tokens allowed (12000).",
        ),
        ("compatible", 400, "request (21000 tokens) exceeds the available context size (12000 tokens)"),
        ("compatible", 400, "Cannot truncate prompt with n_keep (21000) >= n_ctx (12000)"),
        ("compatible", 400, "However, the model is loaded with context length of only 12000 tokens"),
    ],
)
async def test_an_overflow_compacts_and_retries(agents, serve, provider, status, message):
    server = serve(provider)
    server.script(
        *(call("echo", text=f"line {n}\n", times=1500) for n in range(6)),
        error_answer(status, message),
        "Fits.",
    )
    assert await agents.finish(**server.given) == SessionDone(result="Fits.")
    assert len(json.dumps(server.requests[-1])) < 12_000 * 4 < len(json.dumps(server.requests[-2]))
    assert (await agents.logged(ModelConfig))[-1].context_window == 12_000


@pytest.mark.parametrize("provider", HOSTED)
async def test_a_summary_leaves_a_history_that_the_provider_takes(agents, serve, provider):
    server = serve(provider)
    server.script(*(call("echo", text=f"{n} " + "word " * 1200) for n in range(8)), "Fits.")
    assert await agents.finish(**server.given, context_window=12_000) == SessionDone(result="Fits.")
    assert f"Summary number {len(server.summarised)}." in json.dumps(server.requests[-1])


async def test_a_session_moves_through_every_provider(agents, serve):
    servers = [serve(provider) for provider in [*KEYED, "anthropic", "openai", "gemini"]]
    servers[0].script([call("echo", text="first"), call("picture")], "Ready.")
    await agents.finish(**servers[0].given)
    for server in servers[1:]:
        server.script(call("echo", text="again"), "Still here.")
        assert await agents.go_on("Go on", **server.given) == SessionDone(result="Still here.")
        arrived = json.dumps(server.requests[0])
        assert "first" in arrived and SIGNATURE not in arrived and THOUGHT not in arrived


async def test_the_model_changes_in_the_middle_of_a_run_and_stays_changed(agents, serve):
    first, second = serve("compatible"), serve("anthropic")
    run = await agents.start(**first.given)
    await asyncio.to_thread(first.next_request)
    await agents.runtime.change_model(run.session_id, second.model, second.url, current_caller())
    first.script(call("echo", text="carried over"))
    second.script("From the second.", "And again.")
    assert await agents.ending() == SessionDone(result="From the second.")
    assert await agents.go_on("More") == SessionDone(result="And again.")
    assert [config.model for config in await agents.logged(ModelConfig)] == [
        first.model,
        second.model,
        second.model,
    ]


async def test_a_server_that_rejects_images_is_asked_again_without(agents, chat):
    chat.script(
        call("picture"), error_answer(500, "image input is not supported"), call("picture", times=2), "Blind."
    )
    assert await agents.finish() == SessionDone(result="Blind.")
    assert ["image_url" in str(request) for request in chat.requests] == [False, True, False, False]


async def test_no_key_reaches_a_child_process(runtime, serve, site):
    servers = [serve(provider) for provider in KEYED]
    servers[-1].script(call("navigate", url=site.page("<p>Hello")), "Seen.")
    before = set(psutil.Process().children(recursive=True))
    await (await runtime.start("Look", current_caller(servers[-1].given))).wait()
    children = [child for child in psutil.Process().children() if child not in before]
    assert children and not any(KEY in child.environ().values() for child in children)
