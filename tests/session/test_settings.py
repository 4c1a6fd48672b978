"""Where options come from, and `browser auth` and `browser config`."""

import json

import pytest

from browser_workbench.service.caller import current_environment
from browser_workbench.session.options import resolve_options
from browser_workbench.setup.settings import in_force, store_setting
from browser_workbench.util.errors import UsageError
from tests.support.chat import call
from tests.support.providers import KEY, ProviderServer

LOCAL = {"model": "compatible:small", "base_url": "http://localhost:1/v1", "context_window": 8000}


@pytest.mark.parametrize(("stored", "kept"), [(LOCAL, {}), ({}, LOCAL)])
def test_one_providers_key_never_goes_to_anothers_server(stored, kept):
    def chosen(model):
        options = resolve_options({"model": model}, stored, kept, current_environment())
        return options.base_url, options.context_window

    assert chosen(None) == (LOCAL["base_url"], 8000)
    assert chosen("compatible:large") == (LOCAL["base_url"], None)
    assert chosen("anthropic:claude") == (None, None)


async def test_a_stored_model_of_another_provider_unsets_the_base_url(store):
    for name, value in LOCAL.items():
        await store_setting(store, name, str(value), current_environment())
    assert "base-url" in (await store_setting(store, "model", "openai:gpt-5", current_environment()))[0]
    assert "base_url" not in await store.settings.all()


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("max-turn", "3", "Did you mean max-turns"),
        ("max-turns", "0", "max_turns"),
        ("max-cost", "nan", "max_cost"),
        ("model", "gpt", "provider:name"),
        ("api-key", "sk-1", "browser auth login"),
        ("base-url", "localhost:8080", "full address"),
        ("base-url", "https://ada:sesame@localhost/v1", "never stored"),
    ],
)
async def test_a_wrong_setting_is_not_stored(store, name, value, complaint):
    with pytest.raises(UsageError, match=complaint):
        await store_setting(store, name, value, current_environment())
    assert await store.settings.all() == {}


async def test_each_setting_says_where_it_is_from(store, monkeypatch):
    await store_setting(store, "--max-turns", "7", current_environment())
    monkeypatch.setenv("BROWSER_WORKBENCH_MAX_COST", "2")
    assert "MAX_COST is set" in (await store_setting(store, "max_cost", "3", current_environment()))[0]
    found = {each.name: (each.value, each.source) for each in await in_force(store, current_environment())}
    assert [found[name] for name in ("max_turns", "max_cost", "vision")] == [
        (7, "stored"),
        (2, "environment"),
        (True, "default"),
    ]


def test_a_person_sets_up_and_runs_with_a_schema(cli, tmp_path):
    (tmp_path / "work/schema.json").write_text('{"type": "array"}')
    with ProviderServer("compatible") as server:
        server.script(call("done", result="three"), call("done", result="[3]"))
        assert cli("auth", "login", "compatible", stdin=KEY + "\r\n").returncode == 0
        assert cli.json("auth", "status")["compatible"] == "saved"
        cli("config", "set", "model", server.model)
        cli("config", "set", "base-url", server.url)
        assert cli("models").stdout == "compatible:scripted\n"
        assert json.loads(cli("run", "Count", "--schema", "schema.json").stdout) == [3]

    def holders():
        return [
            path.name for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
        ]

    assert holders() == ["credentials.json"]
    assert "Forgot" in cli("auth", "logout", "compatible").stdout
    assert holders() == []


def test_a_stored_file_is_the_same_from_any_folder(cli, tmp_path):
    cli("config", "set", "mcp-config", "servers.json")
    assert str(tmp_path / "work/servers.json") in cli("config", "show", "--json").stdout
