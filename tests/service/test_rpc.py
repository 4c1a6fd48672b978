import asyncio
import json

import pytest

from browser_workbench.service.rpc import Peer
from browser_workbench.util.errors import UsageError, WorkbenchError
from tests.support.waiting import until


async def echo(params):
    return params


async def misused(params):
    raise UsageError("Wrong.")


async def broken(params):
    raise KeyError("oops")


def request(method="echo", **others):
    return json.dumps({"jsonrpc": "2.0", "id": 7, "method": method, **others}).encode()


async def answers(*pieces):
    reader, written = asyncio.StreamReader(limit=200_000), []
    peer = Peer(reader, written.append)
    listening = asyncio.create_task(peer.listen({"echo": echo, "misused": misused, "broken": broken}))
    for piece in pieces:
        reader.feed_data(piece)
        await asyncio.sleep(0)
    reader.feed_eof()
    await listening
    await peer.finish(10)
    return [json.loads(line) for line in written]


@pytest.mark.parametrize(
    ("pieces", "number", "code"),
    [
        ([b"{nonsense"], None, -32700),
        ([b'"\xff"'], None, -32700),
        ([b"[" * 100_000], None, -32700),
        ([b'{"jsonrpc": "2.0", "id": NaN, "method": "echo"}'], None, -32700),
        ([b"x" * 300_000], None, -32600),
        ([b"x" * 150_000] * 5, None, -32600),
        ([b"[]"], None, -32600),
        ([b"3"], None, -32600),
        ([request(id=[1])], None, -32600),
        ([request(jsonrpc="1.0")], 7, -32600),
        ([request(method=3)], 7, -32600),
        ([request("levitate")], 7, -32601),
        ([request(params=[1])], 7, -32602),
        ([request("misused")], 7, -32602),
        ([request("broken")], 7, -32603),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_bad_line_gets_one_standard_error_and_the_next_is_served(pieces, number, code):
    failure, success = await answers(*pieces, b"\n", request(params={"a": "é\ud800"}))
    assert (failure["id"], failure["error"]["code"]) == (number, code)
    assert success == {"jsonrpc": "2.0", "id": 7, "result": {"a": "é\ud800"}}


async def test_batches_notifications_and_windows_lines():
    notification = b'{"jsonrpc": "2.0", "method": "broken"}'
    (batch,) = await answers(
        b"\xef\xbb\xbf", notification, b"\r\n\r\n[", request(), b",", notification, b",1]\r\n"
    )
    assert [(each["id"], "result" in each) for each in batch] == [(7, True), (None, False)]


async def test_no_request_hangs_or_leaks_when_the_other_side_dies():
    before, reader = asyncio.all_tasks(), asyncio.StreamReader()
    peer = Peer(reader, lambda line: None)
    listening = asyncio.create_task(peer.listen({"echo": lambda params: asyncio.sleep(300)}))
    asking = asyncio.create_task(peer.request("anything", {}))
    reader.feed_data(request() + b"\n")
    await asyncio.sleep(0)
    reader.set_exception(ConnectionResetError())
    for call in (asking, peer.request("later", {})):
        with pytest.raises(WorkbenchError, match="ended before it answered"):
            await call
    await listening
    await peer.finish()
    await until(lambda: asyncio.all_tasks() <= before)  # other tests' stores poll now and then
