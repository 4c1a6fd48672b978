"""The Model Context Protocol, as far as a server of tools needs it.

The official library would take longer to import than the browser takes to start.
"""

import sys
from typing import Any

from pydantic import Field

from ..protocol.base import Record
from ..protocol.events.session import SessionFailed
from ..protocol.events.tool import ToolStarted
from ..protocol.tasks import Caller, HeldBrowserTask
from ..service.client import Client
from ..service.renewal import RenewedSession
from ..service.rpc import Json, Method, Peer, RpcError, taking
from ..util.bundled import prompt
from ..util.text import printable
from ..util.version import __version__

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)
"""These have no `initialize`: each request names its version."""
_UNSUPPORTED_VERSION = -32022
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "browser-workbench", "version": __version__}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}
_LAST_ANSWERS_S = 1


class Call(Record):
    name: str
    arguments: Json | None = None
    meta: Json | None = Field(None, alias="_meta")


async def serve(client: Client, caller: Caller, peer: Peer) -> None:
    spec = HeldBrowserTask(caller=caller, title="Browser tools for an MCP client", session_kind="mcp")
    session = RenewedSession(client, spec, await client.tasks.submit(spec))
    from .tools import McpTools  # only now, since the submission has started the browser

    tools = McpTools(client, caller, session)
    about = {"capabilities": {"tools": {"listChanged": False}}, "instructions": prompt("pages")}

    async def initialize(params: Json) -> Json:
        wanted = params.get("protocolVersion")
        version = wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
        return about | {"protocolVersion": version, "serverInfo": _SERVER}

    async def discover(_: Json) -> Json:
        return about | {"supportedVersions": STATELESS_VERSIONS}

    async def ping(_: Json) -> Json:
        return {}

    async def list_tools(_: Json) -> Json:
        definitions = await tools.definitions()
        return {
            "tools": [
                {"name": d.name, "description": d.description, "inputSchema": d.parameters}
                for d in definitions
            ]
        }

    async def call_tool(call: Call) -> Json:
        token, steps = (call.meta or {}).get("progressToken"), 0

        def progress(message: str) -> None:
            nonlocal steps
            steps += 1
            if token is not None:
                peer.notify(
                    "notifications/progress", {"progressToken": token, "progress": steps, "message": message}
                )

        return await tools.call(call.name, call.arguments or {}, progress)

    async def cancelled(params: Json) -> None:
        peer.cancel(params.get("requestId"))

    await peer.listen(
        {
            "initialize": initialize,
            "server/discover": _versioned(discover, _UNCACHED),
            "ping": _versioned(ping, {}),
            "tools/list": _versioned(list_tools, _UNCACHED),
            "tools/call": _versioned(taking(Call, call_tool), {}),
            "notifications/cancelled": cancelled,
        }
    )
    await peer.finish(_LAST_ANSWERS_S)
    await client.held.close(session_id := session.id)
    if isinstance(ending := await client.tasks.wait(session_id), SessionFailed):
        print(f"browser: {printable(ending.error)}", file=sys.stderr)  # the client has gone, but keeps this
    # An editor starts its servers whether or not it will use them.
    if not await client.history.read(session_id, types=(ToolStarted,), first=1):
        await client.browsers.release(session_id)
        await client.history.delete(session_id)


def _versioned(method: Method, extra: Json) -> Method:
    async def answer(params: Json) -> Any:
        meta = params.get("_meta")
        version = meta.get(f"{_META}protocolVersion") if isinstance(meta, dict) else None
        if version is None:
            return await method(params)
        if version not in STATELESS_VERSIONS:
            versions = {"supported": STATELESS_VERSIONS, "requested": version}
            raise RpcError(_UNSUPPORTED_VERSION, "Unsupported protocol version", versions)
        return (
            await method(params)
            | extra
            | {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
        )

    return answer
