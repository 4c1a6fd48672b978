"""Ollama at its default settings, over its own API."""

import pytest

from browser_workbench.models.factory import LEAST_WINDOW, try_choice
from browser_workbench.models.model import ModelError
from browser_workbench.protocol.events.model import ContextCompacted, ModelConfig, ModelRetry
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.options import RunOptions
from browser_workbench.service.caller import current_environment
from browser_workbench.setup.doctor import examine_model, finding_of
from tests.support.chat import call, json_answer
from tests.support.providers import json_lines


@pytest.fixture
def ollama(serve):
    return serve("ollama")


def limit_to(ollama, tokens):
    ollama.shown["model_info"]["qwen3.context_length"] = tokens


async def test_a_task_gets_a_window_that_holds_it_and_the_models_own_sampling(agents, ollama):
    ollama.script(call("echo", text="word ", times=2000), "Done.", "Again.")
    assert await agents.finish(**ollama.given) == SessionDone(result="Done.")
    loads = ollama.loads
    assert await agents.finish(**ollama.given) == SessionDone(result="Again.")
    assert [request["options"] for request in ollama.requests] == [{"num_ctx": 32_768}] * 3
    assert ollama.loads == loads, "a second task leaves the model loaded"


@pytest.mark.parametrize(
    ("most", "servers", "shown", "chosen", "window"),
    [
        (16_384, 4096, {}, None, 16_384),
        (262_144, 65_536, {}, None, 65_536),
        (262_144, 4096, {"parameters": "temperature  0.6\nnum_ctx      50000"}, None, 50_000),
        (262_144, 4096, {"parameters": "num_ctx      2048"}, None, 32_768),
        (262_144, 4096, {"remote_host": "https://ollama.com:443"}, None, 262_144),
        (262_144, 65_536, {}, 12_000, 12_000),
        (40_960, 4096, {}, 100_000, 40_960),
    ],
)
async def test_the_window(ollama, most, servers, shown, chosen, window):
    limit_to(ollama, most)
    ollama.default_window, ollama.shown = servers, ollama.shown | shown
    ollama.script("ok")
    trial = await try_choice(RunOptions(**ollama.given, context_window=chosen), current_environment())
    assert ollama.requests[0]["options"]["num_ctx"] == trial.window == window


async def test_a_request_that_is_too_long_is_compacted_and_not_cut(agents, ollama):
    limit_to(ollama, 12_000)
    ollama.script(*(call("echo", text=f"line {n}\n", times=1500) for n in range(5)), "Fits.")
    assert await agents.finish(**ollama.given, context_window=100_000) == SessionDone(result="Fits.")
    assert await agents.logged(ContextCompacted)
    assert (await agents.logged(ModelConfig))[-1].context_window == 12_000


async def test_a_check_and_a_task_agree_on_a_window_that_is_too_small(agents, ollama):
    limit_to(ollama, 4096)
    with pytest.raises(ModelError, match=r"4,096 tokens.*another --model"):
        await try_choice(RunOptions(**ollama.given), current_environment())
    ending = await agents.finish(**ollama.given)
    assert (ending.reason, ollama.requests) == ("setup", []) and "4,096 tokens" in ending.error

    limit_to(ollama, LEAST_WINDOW)
    ollama.script("ok", "Done.")
    await try_choice(RunOptions(**ollama.given), current_environment())
    assert await agents.finish(**ollama.given) == SessionDone(result="Done.")


@pytest.mark.parametrize(
    ("most", "level", "said"),
    [(262_144, "ok", "window of 32,768"), (8192, "note", "will be cut"), (2048, "problem", "at least 8,000")],
)
async def test_doctor_tells_the_window(ollama, most, level, said):
    limit_to(ollama, most)
    ollama.script("ok")
    found = await finding_of("model", examine_model(RunOptions(**ollama.given), current_environment()))
    assert found.level == level and said in found.text


async def test_a_call_that_ollama_drops_in_silence_is_not_taken_for_an_empty_answer(agents, ollama):
    ollama.script(json_lines([{"done": True, "done_reason": "stop", "eval_count": 45}]), "Done.")
    assert await agents.finish(**ollama.given) == SessionDone(result="Done.")
    assert "Check the tool's name" in ollama.requests[1]["messages"][-1]["content"]


async def test_a_lack_of_memory_names_the_option(agents, ollama):
    ollama.script(json_answer({"error": "model requires more system memory (9 GiB) than is available"}, 500))
    assert "smaller --context-window" in (await agents.finish(**ollama.given)).error
    assert not await agents.logged(ModelRetry)


async def test_a_model_gets_no_pictures_and_no_effort_that_it_cannot_take(agents, ollama):
    ollama.shown["capabilities"] = ["tools"]
    ollama.script(call("picture"), "Blind.")
    await agents.finish(**ollama.given, reasoning_effort="high")
    last = ollama.requests[-1]
    assert "think" not in last and not any("images" in message for message in last["messages"])
    assert "cannot see pictures" in str(last) and not ollama.rejected
