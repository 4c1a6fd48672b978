"""The user's MCP servers, as real processes."""

import asyncio
import json
import socket
import sys

import pytest
import uvicorn

from browser_workbench.policy.mcp_servers import read_servers
from browser_workbench.util.errors import UsageError
from tests.support import outside_server
from tests.support.rules import code_of, is_gone
from tests.support.waiting import until

DESK = {"command": sys.executable, "args": [outside_server.__file__]}


@pytest.fixture
def naming(sessions, work):
    async def opened(servers, **given):
        (work / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        return await sessions(mcp_config="mcp.json", **given)

    return opened


async def test_a_servers_tools_join_the_menu_behind_approval(naming, person, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "token-0123456789")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789abcdefghij")
    hands = await naming(
        {"desk": DESK | {"env": {"DESK_TOKEN": "${MY_TOKEN}"}}}, allow=["shell", "mcp:other"]
    )
    names = (await hands("connect_server", server="desk")).removesuffix(".").split(": ")[1].split(", ")
    tools = hands.held.session.dispatcher.tools
    assert tools["desk__echo"].definition.description == "Says it back."
    assert code_of(await hands("desk__die")) == "approval_denied"
    person.will_say("session")
    assert await hands("desk__echo", tool=None) == "ok\nNone"
    assert (person.asked[1].kind, person.asked[1].detail) == ("mcp:desk", 'echo {\n  "tool": null\n}')
    assert "characters left out" in await hands("desk__echo", times=5000)
    assert "30 by 20" in await hands("desk__picture") and len(hands.last.reply.images) == 1
    assert code_of(await hands("desk__complain")) == "server_error"
    pid, token, key = (await hands(next(name for name in names if "whoami_v2" in name))).split()[1:]
    assert (token, key) == ("***", "None")
    await hands.held.close()
    await until(lambda: is_gone(pid), 30)


async def test_a_server_that_dies_hangs_or_cannot_start_fails_only_its_call(naming):
    servers = {
        "desk": DESK | {"timeout_seconds": 5},
        "absent": {"command": "./no-such-program"},
        "unset": {"command": "true", "args": ["${NOT_SET_HERE}"]},
    }
    hands = await naming(servers, allow=["mcp:desk"])
    assert "No such file" in await hands("connect_server", server="absent")
    assert "NOT_SET_HERE, which is not set" in await hands("connect_server", server="unset")
    died = await hands("desk__die")  # called by name, as a resumed session would
    assert code_of(died) == "outcome_unknown" and "out of ink" in died
    assert "did not answer in time" in await hands("desk__hang")
    assert await hands("desk__echo", tool="back") == "ok\nback"


@pytest.mark.parametrize("kind", ["http", "sse"])
async def test_a_server_over_http_gets_its_headers(naming, kind):
    server, seen = outside_server.server, set()
    app, path = (server.sse_app(), "sse") if kind == "sse" else (server.streamable_http_app(), "mcp")

    async def noting(scope, receive, send):
        seen.update(scope.get("headers", ()))
        await app(scope, receive, send)

    web = uvicorn.Server(
        uvicorn.Config(noting, log_config=None, interface="asgi3", timeout_graceful_shutdown=1)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(web.serve([listener]))
        entry = {
            "url": f"http://127.0.0.1:{listener.getsockname()[1]}/{path}",
            "type": kind,
            "headers": {"Authorization": "Bearer abcdefgh1"},
        }
        try:
            hands = await naming({"far": entry}, allow=["mcp:far"])
            assert await hands("far__echo", tool="abcdefgh1") == "ok\n***"
            await hands.held.close()
        finally:
            web.should_exit = True
            await serving
    assert (b"authorization", b"Bearer abcdefgh1") in seen


async def test_bounded_mode_and_an_unnamed_file_start_no_server(naming, sessions):
    for hands in (await naming({"desk": DESK}, mode="bounded", allow=["mcp:desk"]), await sessions()):
        assert code_of(await hands("connect_server", server="desk")) == "unknown_tool"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_is_read_as_other_programs_keep_it(tmp_path, encoding):
    entries = {
        "a": {"command": "x", "args": ["--port", 1], "env": None, "autoApprove": []},
        "b": {"url": "u", "disabled": True},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"theme": 1, "mcpServers": entries}), encoding)
    assert {name: server.args for name, server in read_servers(None, tmp_path).items()} == {
        "a": ("--port", "1")
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "Cannot read"),
        ('{"mcpServers": {},}', "line 1"),
        ("[" * 100_000, "not plain JSON"),
        ('{"desk": {"command": "x"}}', "has no mcpServers"),
        ('{"mcpServers": {"desk": {"args": []}}}', "'desk'.*either command or url"),
    ],
    ids=["absent", "comma", "deep", "bare", "empty entry"],
)
async def test_a_bad_file_is_refused_before_a_session_begins(sessions, shared_runtime, work, text, cause):
    if text:
        (work / "mcp.json").write_text(text)
    with pytest.raises(UsageError, match=cause):
        await sessions("Never begun", mcp_config="mcp.json")
    assert "Never begun" not in [each.task for each in await shared_runtime.store.sessions.newest(limit=1)]
