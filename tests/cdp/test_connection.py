import asyncio
import json

import pytest
from websockets.asyncio.server import serve

from browser_workbench.cdp import CdpError, CdpTimeout, Connection, Disconnected
from browser_workbench.cdp.transports import WebSocketTransport


async def obey(socket):
    """Answers as each call's method says."""
    async for text in socket:
        call = json.loads(text)
        match call["method"]:
            case "echo":
                await socket.send(json.dumps({"id": call["id"], "result": call["params"]}))
            case "reject":
                await socket.send(json.dumps({"id": call["id"], "error": {"message": "No such node"}}))
            case "emit":
                await socket.send(json.dumps(call["params"]))
            case "die":
                socket.transport.abort()


@pytest.fixture
async def connection(monkeypatch):
    monkeypatch.setenv("ws_proxy", "http://proxy.invalid")
    async with serve(obey, "127.0.0.1", 0, max_size=None) as server:
        port = server.sockets[0].getsockname()[1]
        opened = Connection(await WebSocketTransport.connect(f"ws://127.0.0.1:{port}"))
        yield opened
        await opened.close()


async def test_answers_errors_and_large_messages(connection):
    large = {"data": "x" * 3_000_000}
    assert await connection.browser.send("echo", large) == large
    with pytest.raises(CdpError, match="reject: No such node"):
        await connection.browser.send("reject")


async def test_a_call_ends_at_its_deadline_and_the_next_one_works(connection):
    with pytest.raises(CdpTimeout):
        await connection.browser.send("ignore", deadline=0.01)
    assert await connection.browser.send("echo", {"n": 1}) == {"n": 1}


async def test_a_disconnect_fails_every_pending_and_later_call(connection):
    pending = [connection.session(name).send("ignore", deadline=600) for name in "abc"]
    pending.append(connection.browser.send("die", deadline=600))
    assert [type(each) for each in await asyncio.gather(*pending, return_exceptions=True)] == [
        Disconnected
    ] * 4
    with pytest.raises(Disconnected):
        await connection.browser.send("echo")


async def test_a_detached_target_fails_only_its_own_calls(connection):
    lost, kept = (connection.session(name).send("ignore", deadline=600) for name in ("lost", "kept"))
    connection.browser.send("emit", {"method": "Target.detachedFromTarget", "params": {"sessionId": "lost"}})
    with pytest.raises(CdpError, match="target is gone"):
        await lost
    assert not kept.done()


async def test_a_failing_listener_does_not_stop_the_others(connection):
    heard = asyncio.Queue()
    connection.session("tab").on("Page.loaded", lambda event: 1 / 0)
    connection.session("tab").on("Page.loaded", heard.put_nowait)
    connection.browser.send("emit", {"method": "Page.loaded", "sessionId": "tab", "params": {"n": 1}})
    assert await heard.get() == {"n": 1}
