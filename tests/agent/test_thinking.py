"""Claude's thinking goes back while it is valid and never after, and no turn is sent twice."""

import asyncio
import json
import sqlite3
import sys
from contextlib import closing
from datetime import datetime
from itertools import pairwise

import pytest

from browser_workbench.models.catalog import list_models, preselect
from browser_workbench.models.thinking import binds_thinking
from browser_workbench.protocol.events.model import ContextCompacted, ModelRetry, ModelUsage
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.service.caller import current_environment
from tests.support import outside_server
from tests.support.chat import call
from tests.support.providers import Thought
from tests.support.wire_rules import anthropic_rules, claude_signature

LISTED = [
    "claude-opus-5-6",
    "claude-sonnet-5-6",
    "claude-sonnet-5-5",
    "claude-haiku-5-5",
    "claude-sonnet-4-6",
]


@pytest.fixture
async def claude(serve):
    """Serves the model that set-up preselects."""
    server = serve("anthropic")
    server.routes["/v1/models"] = {"data": [{"id": name} for name in LISTED]}
    server.model = f"anthropic:{preselect(await list_models('anthropic', server.url, current_environment()))}"
    assert server.model == "anthropic:claude-sonnet-5-6"
    return server


def think(server, *turns):
    """Each turn's thought is its number."""
    server.script(*(Thought(str(n), turn) for n, turn in enumerate(turns, len(server.requests))))


def thoughts(server):
    """For each request, the thoughts that it held."""
    return [
        [
            block["thinking"]
            for m in request["messages"]
            for block in m["content"]
            if block["type"] == "thinking"
        ]
        for request in server.requests
    ]


def unmarked(value):
    return json.loads(json.dumps(value), object_hook=lambda each: each | {"cache_control": None})


def cache_breaks(server):
    return sum(
        (a["system"], a["tools"], a["messages"])
        != (b["system"], b["tools"], b["messages"][: len(a["messages"])])
        for a, b in pairwise(unmarked(server.requests))
    )


async def test_loading_tools_drops_the_earlier_thinking_once(agents, claude):
    think(claude, call("echo"), call("load_tools", group="workspace"), call("echo"), call("picture"), "Done.")
    assert await agents.finish(**claude.given) == SessionDone(result="Done.")
    assert thoughts(claude) == [[], ["0"], [], ["2"], ["2", "3"]]
    assert (claude.rejected, cache_breaks(claude)) == ([], 1)


async def test_it_has_a_price_so_cost_limits_bind_it(agents, claude):
    think(claude, "Done.")
    await agents.finish(**claude.given)
    assert [each.usage.cost > 0 for each in await agents.logged(ModelUsage)] == [True]


async def test_an_older_claude_keeps_its_thinking(agents, serve):
    server = serve("anthropic")
    think(server, call("load_tools", group="workspace"), "Done.")
    await agents.finish(model="anthropic:claude-sonnet-4-6", base_url=server.url, reasoning_effort="low")
    assert thoughts(server) == [[], ["0"]]


async def test_connecting_a_server_drops_the_earlier_thinking_once(agents, claude, tmp_path):
    server = {"command": sys.executable, "args": [outside_server.__file__]}
    (config := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"desk": server}}))
    think(claude, call("echo"), call("connect_server", server="desk"), call("echo"), "Done.")
    assert await agents.finish(**claude.given, mcp_config=config, allow="mcp:desk") == SessionDone(
        result="Done."
    )
    assert len(claude.requests[2]["tools"]) > len(claude.requests[1]["tools"])
    assert (thoughts(claude), claude.rejected) == ([[], ["0"], [], ["2"]], [])


async def test_claude_through_openrouter_is_treated_alike(agents, serve):
    server = serve("openrouter")
    server.script(call("echo"), call("load_tools", group="workspace"), call("echo"), "Done.")
    await agents.finish(model="openrouter:anthropic/claude-sonnet-5.6", base_url=server.url)
    assert [json.dumps(request).count('"signature"') for request in server.requests] == [0, 1, 0, 1]


async def test_thinking_before_a_dropped_picture_stays(agents, claude):
    think(claude, call("echo"), *(call("picture", times=n) for n in range(1, 11)), "Seen.")
    assert await agents.finish(**claude.given) == SessionDone(result="Seen.")
    assert thoughts(claude)[-3:] == [list("012345678"), ["0", "1"], ["0", "1", "10"]]
    assert (claude.rejected, len(claude.requests), cache_breaks(claude)) == ([], 12, 1)


@pytest.mark.parametrize(
    ("turns", "step"),
    [
        ([call("echo", text=f"line {n}\n", times=1500) for n in range(12)], "through_seq"),
        ([call("echo", text=f"{n} " + "word " * 1800) for n in range(12)], "summary"),
        (
            [call("echo"), [call("echo", text=f"part {n} ", times=1700) for n in range(8)], call("echo")],
            "clip",
        ),
    ],
    ids=["trimmed", "summarised", "clipped"],
)
async def test_compaction_sends_no_stale_thinking(agents, claude, turns, step):
    think(claude, *turns, "Fits.")
    assert await agents.finish(**claude.given, context_window=20_000) == SessionDone(result="Fits.")
    assert (claude.rejected, len(claude.requests)) == ([], len(turns) + 1)
    assert any(getattr(each, step) for each in await agents.logged(ContextCompacted))
    assert 0 < cache_breaks(claude) <= len(await agents.logged(ContextCompacted))
    grown = [len(after) == len(before) + 1 for before, after in pairwise(thoughts(claude))]
    assert grown.count(False) <= cache_breaks(claude)


async def test_a_new_process_sends_what_the_last_one_would_have(cli, claude):
    def run(*words):
        return asyncio.to_thread(cli, *words, "--model", claude.model, "--base-url", claude.url)

    claude.script(Thought("old", call("load_tools", group="workspace")), Thought("", call("list_files")))
    claude.script(Thought("new", "None."), Thought("last", "Still none."))
    assert (await run("run", "Which files are here?")).stdout == "None.\n"
    assert (await run("followup", "last", "And now?")).stdout == "Still none.\n"
    assert thoughts(claude) == [[], [], [""], ["", "new"]]
    assert (claude.rejected, cache_breaks(claude)) == ([], 1)


async def test_another_day_keeps_the_thoughts_and_another_model_does_not(agents, claude, monkeypatch):
    think(claude, "One.", "Two.", "Three.", "Four.")
    await agents.finish(**claude.given)
    monkeypatch.setattr("browser_workbench.agent.situation.local_time", lambda: datetime(2001, 2, 3))
    await agents.go_on("Again")
    await agents.go_on("Again")
    await agents.go_on("Again", model="anthropic:claude-opus-5-6", base_url=claude.url)
    assert (thoughts(claude), claude.rejected) == ([[], ["0"], ["0", "1"], []], [])


@pytest.mark.parametrize(
    ("word", "kept"), [("abq", []), ("in-a-reply", ["0"]), ("in-a-thought", ["0"]), ("nowhere", None)]
)
async def test_a_word_that_is_masked_in_the_log_later(agents, claude, word, kept):
    claude.script(Thought("0", call("echo", text="in-a-reply")), Thought("in-a-thought", "Done."), "Again.")
    await agents.finish("Sign in with abq", **claude.given)
    with closing(sqlite3.connect(agents.runtime.store.folder / "state.db")) as database, database:
        change = "UPDATE events SET payload = replace(payload, ?, '***') WHERE session_id = ?"
        database.execute(change, (word, agents.run.session_id))
    assert await agents.go_on("Once more") == SessionDone(result="Again.")
    assert (thoughts(claude)[-1], claude.rejected) == (["0", "in-a-thought"] if kept is None else kept, [])


@pytest.mark.parametrize("name", ["claude-sonnet-5-6", "our-alias"])
async def test_thinking_that_is_rejected_anyway_costs_one_request(agents, claude, name):
    def through_a_gateway(request):
        request["system"] += [{"type": "text", "text": "Be kind."}] * (len(claude.requests) >= 2)
        anthropic_rules(request)

    claude.rules = through_a_gateway
    think(claude, *(call("echo", text=str(n)) for n in range(4)), "Done.")
    assert await agents.finish(model=f"anthropic:{name}", base_url=claude.url) == SessionDone(result="Done.")
    assert [len(each) for each in thoughts(claude)] == [0, 1, 0, 1, 2]
    assert len(claude.rejected) == len(await agents.logged(ModelRetry)) == 1


def test_the_stand_in_rejects_a_changed_prefix_and_a_gap():
    def said(role, *blocks):
        return {"role": role, "content": [*blocks, {"type": "text", "text": "Hello"}]}

    request = {"model": "claude-sonnet-5-6", "max_tokens": 1, "system": "Rules", "messages": [said("user")]}
    for thought in "abc":
        block = {"type": "thinking", "thinking": thought, "signature": claude_signature(request, thought)}
        request["messages"] += [said("assistant", block), said("user")]

    def without(index):
        return request | {
            "messages": [said(m["role"]) if n == index else m for n, m in enumerate(request["messages"])]
        }

    for valid in (request, without(1), without(5)):
        anthropic_rules(valid)
    for stale in (
        without(3),
        request | {"system": "Others"},
        request | {"messages": request["messages"][2:]},
    ):
        with pytest.raises(AssertionError, match="bound to a different conversation"):
            anthropic_rules(stale)


def test_which_models_bind_their_thinking():
    binding = ["claude-sonnet-5-6", "anthropic/claude-opus-5.5", "claude-sonnet-6", "claude-fable-10-1"]
    others = ["claude-sonnet-4-6", "claude-3-7-sonnet-latest", "anthropic/claude-haiku-4.5", "gpt-6.1-sol"]
    assert [name for name in binding + others if binds_thinking(name)] == binding
