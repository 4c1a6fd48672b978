"""Listing models, and trying a choice."""

import json
import subprocess
import sys

import pytest

from browser_workbench.models.catalog import Listed, list_models, preselect, running_ollama
from browser_workbench.models.factory import open_model, try_choice
from browser_workbench.models.keys import ProviderKey
from browser_workbench.models.model import ModelError, Traits
from browser_workbench.models.providers import PROVIDERS
from browser_workbench.protocol.options import RunOptions
from browser_workbench.service.caller import current_environment
from tests.support.agents import without_proxies
from tests.support.providers import KEY, ProviderServer, server_of

GENERATES = {"supportedGenerationMethods": ["generateContent"]}


@pytest.mark.parametrize(
    ("provider", "path", "listing", "expected"),
    [
        (
            "openai",
            "/v1/models",
            {
                "data": [
                    {"id": name} for name in ("whisper-1", "o3", "gpt-5.9", "gpt-5.10", "text-embedding-3")
                ]
            },
            ["gpt-5.10", "gpt-5.9", "o3"],
        ),
        (
            "anthropic",
            "/v1/models",
            {"data": [{"id": f"claude-{name}"} for name in ("opus-5", "sonnet-4-20250514", "sonnet-4-6")]},
            ["claude-sonnet-4-6", "claude-sonnet-4-20250514", "claude-opus-5"],
        ),
        (
            "gemini",
            "/v1beta/models",
            {"models": [{"name": "models/aqa"}, {"name": "models/gemini-3-flash"} | GENERATES]},
            ["gemini-3-flash"],
        ),
        (
            "openrouter",
            "/v1/models",
            {
                "data": [
                    {"id": "a/poet", "supported_parameters": []},
                    {"id": "b/doer", "supported_parameters": ["tools"]},
                ]
            },
            ["b/doer", "a/poet"],
        ),
    ],
)
async def test_a_saved_key_lists_models_likeliest_first(provider, path, listing, expected):
    ProviderKey(PROVIDERS[provider], current_environment()).save(f" {KEY}\n")
    with ProviderServer(provider) as server:
        server.routes = {path: listing}
        assert [
            model.name for model in await list_models(provider, server.url, current_environment())
        ] == expected


async def test_a_running_ollama_is_noticed_and_a_tool_caller_preselected(monkeypatch):
    with ProviderServer("ollama") as server:
        server.key = ""
        server.routes = {
            "/api/tags": {"models": [{"name": "poet:2b"}, {"name": "doer:8b"}]},
            "/api/show": lambda body: {"capabilities": ["tools"] if b"doer" in body else ["completion"]},
        }
        monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
        assert preselect(await running_ollama(current_environment())) == "doer:8b"
        server.routes = {}
        assert await running_ollama(current_environment()) is None
    assert preselect([Listed("poet:2b", tools=False)]) is None


@pytest.mark.parametrize(
    ("routes", "traits"),
    [
        ({"/v1/models": {"data": [{"id": "scripted", "max_model_len": 40_960}]}}, Traits(40_960)),
        (
            {
                "/v1/models": {"data": [{"id": "file.gguf", "owned_by": "llamacpp"}]},
                "/props": {"default_generation_settings": {"n_ctx": 8192}, "modalities": {"vision": False}},
            },
            Traits(8192, vision=False),
        ),
        ({"/v1/models": ["not", "a", "listing"]}, Traits()),
        ({}, Traits()),
    ],
)
async def test_a_server_says_what_its_model_can_take(chat, routes, traits):
    chat.routes = routes
    model = await open_model(
        RunOptions(model="compatible:scripted", base_url=chat.url), current_environment()
    )
    await model.close()
    assert model.traits == traits


async def test_a_choice_is_tried_with_one_small_request():
    with ProviderServer("compatible") as server:
        with pytest.raises(ModelError, match="browser auth login compatible"):
            await try_choice(RunOptions(**server.given), current_environment())
        ProviderKey(PROVIDERS["compatible"], current_environment()).save(KEY)
        server.script("ok")
        await try_choice(RunOptions(**server.given), current_environment())
    assert [len(json.dumps(request)) < 500 for request in server.requests] == [True]


def test_set_up_loads_no_model_library_and_a_keyless_model_no_keyring(chat):
    code = f"""
import asyncio, sys
from browser_workbench.models import catalog, factory, keys, providers
from browser_workbench.protocol.options import RunOptions
from browser_workbench.service.caller import current_environment
[keys.ProviderKey(each, current_environment()).source for each in providers.PROVIDERS.values()]
asyncio.run(catalog.list_models("compatible", "{chat.url}", current_environment()))
print(sorted({{"pydantic_ai", "openai", "keyring", "genai_prices", "rich"}} & set(sys.modules)))
asyncio.run(factory.try_choice(RunOptions(model="compatible:scripted", base_url="{chat.url}"), current_environment()))
print(sorted({{"pydantic_ai", "anthropic", "google.genai", "keyring"}} & set(sys.modules)))
"""
    chat.script("ok")
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert loaded == "[]\n['pydantic_ai']\n"


@pytest.mark.parametrize("provider", ["openai", "anthropic", "openrouter", "gemini", "ollama", "compatible"])
async def test_the_sdks_send_nothing_from_the_environment(provider, monkeypatch):
    without_proxies(monkeypatch)
    for name in (
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "OPENAI_ADMIN_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "GOOGLE_API_KEY",
    ):
        monkeypatch.setenv(name, "leaked")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Gateway: leaked\nAuthorization: Bearer leaked")
    monkeypatch.setenv("OPENAI_API_KEY", "leaked")
    needs_key, sent = PROVIDERS[provider].needs_key, []
    if needs_key:
        monkeypatch.setenv(PROVIDERS[provider].key_variable, KEY)
    with server_of(provider) as server:
        server.key = KEY if needs_key else ""
        admit = server.turned_away
        server.turned_away = lambda path, headers: sent.append(headers) or admit(path, headers)
        server.script("ok")
        await try_choice(RunOptions(**server.given), current_environment())
    assert len(server.requests) == 1 and "leaked" not in "".join(map(str, sent))
    assert needs_key or not any("Authorization" in headers for headers in sent)


async def test_the_callers_key_and_proxy_are_used_and_not_this_processs(monkeypatch):
    monkeypatch.setenv("BROWSER_WORKBENCH_API_KEY", "ours")
    with ProviderServer("compatible") as proxy:
        variables = {"BROWSER_WORKBENCH_API_KEY": KEY, "http_proxy": proxy.url.removesuffix("/v1")}
        proxy.script("ok")
        await try_choice(
            RunOptions(model="compatible:any", base_url="http://models.test/v1"),
            current_environment().model_copy(update={"variables": variables}),
        )
    assert len(proxy.requests) == 1
