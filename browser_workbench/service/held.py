"""Starting the process of a held session, and sending it a task."""

import asyncio
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from ..protocol.options import RunOptions
from ..protocol.tasks import AgentTask, Given, dump_spec
from . import last_options, sockets
from .rpc import MAX_LINE_BYTES, Json, Method, Peer


async def create(options: Given, close_after_s: float, notify: Callable[[str], None]) -> Json:
    """Returns once its browser is connected. The options go by socket, as others can read a command line."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", "-m", f"{__package__}.holder"]
        subprocess.Popen(
            command,
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    async def notice(params: Json) -> None:
        notify(params["text"])

    async with _connected(ours, {"notice": notice}) as holder:
        described: Json = await holder.request(
            "hold", {"options": dict(options), "close_after_s": close_after_s}
        )
    names = (RunOptions.model_fields[name].serialization_alias or name for name in options)
    flags = [f"--{name.replace('_', '-')}" for name in names]
    last_options.remember(described["folder"], described["session_id"], flags)
    return described


async def send_task(spec: AgentTask) -> tuple[str, asyncio.Task[None]]:
    """Returns the new session's id, and a task that ends with it. Cancelling that task stops the session."""
    held_id = sockets.find(spec.held_session or "")
    connection = socket.socket(fileno=sockets.connect(held_id).detach())
    started: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    async def on_started(params: Json) -> None:
        started.set_result(params["session_id"])

    async def run() -> None:
        async with _connected(connection, {"task.started": on_started}) as holder:
            await holder.request(
                "task.run", {"spec": dump_spec(spec.model_copy(update={"held_session": held_id}))}
            )

    running = asyncio.create_task(run())
    either: list[asyncio.Future[Any]] = [started, running]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not started.done():
            running.result()
        return started.result(), running
    except BaseException:
        running.cancel()
        raise


@asynccontextmanager
async def _connected(connection: socket.socket, methods: dict[str, Method]) -> AsyncIterator[Peer]:
    reader, writer = await asyncio.open_unix_connection(sock=connection, limit=MAX_LINE_BYTES)
    peer = Peer(reader, writer.write)
    listening = asyncio.create_task(peer.listen(methods))
    try:
        yield peer
    finally:
        listening.cancel()
        await peer.finish()
        writer.close()
