"""Making a held session, and running a task in one."""

import asyncio
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from ..protocol.events.permission import PermissionRequested, QuestionAsked
from ..protocol.events.session import Ending, SessionCancelled, SessionDone, SessionFailed
from ..util.background import in_background
from ..util.paths import expanded
from . import sockets
from .rpc import MAX_LINE_BYTES, Json, Method, Peer

if TYPE_CHECKING:
    from ..session.runtime import Given, Runtime


async def create(given: "Given", close_after_s: float, tell: Callable[[str], None]) -> Json:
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
        tell(params["text"])

    async with _talking(ours, {"notice": notice}) as holder:
        described: Json = await holder.request(
            "create", {"given": dict(given), "close_after_s": close_after_s}
        )
    return described


@dataclass
class HeldRun:
    """A run in the holding process, with as much of `Run` as following it takes."""

    session_id: str
    _runtime: "Runtime"
    _request: asyncio.Task[Any]
    _cancelling: asyncio.Task[bool] | None = None

    def cancel(self) -> None:
        self._cancelling = self._cancelling or in_background(
            "Stopping a held run", self._runtime.cancel(self.session_id)
        )

    async def wait(self) -> Ending:
        await self._request
        endings = (SessionDone, SessionFailed, SessionCancelled)
        (last,) = await self._runtime.store.events.read(self.session_id, types=endings, last=1)
        assert isinstance(last.payload, endings)
        return last.payload


@asynccontextmanager
async def run_held(runtime: "Runtime", reference: str, task: str, given: "Given") -> AsyncIterator[HeldRun]:
    """The model, its keys and the person to ask are this process's. The browser is the session's."""
    from ..models.factory import check_saved_key
    from ..models.providers import check_choice, provider_variables, split_choice, url_of

    asker = runtime.approvals.asker
    started: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    async def on_started(params: Json) -> None:
        started.set_result(params["session_id"])

    async def permission(params: Json) -> Json:
        assert asker
        return asdict(
            await asker.permission(params["session_id"], PermissionRequested.model_validate(params))
        )

    async def question(params: Json) -> str | None:
        assert asker
        return await asker.question(params["session_id"], QuestionAsked.model_validate(params))

    options = await runtime.options(given)
    check_choice(options)
    await check_saved_key(options)
    # Named outright, so that nothing in the holder's own options or environment chooses the server.
    server = {"base_url": url_of(split_choice(options.model)[0], options.base_url)}
    folders = {"cwd": options.cwd, "output_dir": options.output_dir}
    anchored = {name: str(expanded(path).absolute()) for name, path in folders.items() if path}
    params = {
        "task": task,
        "given": options.model_dump(mode="json", exclude_unset=True) | anchored | server,
        "variables": provider_variables(),
        "can_ask": asker is not None,
    }
    connection = socket.socket(fileno=sockets.connect(sockets.find(reference)).detach())
    async with _talking(
        connection, {"started": on_started, "permission": permission, "question": question}
    ) as holder:
        request = asyncio.create_task(holder.request("run", params))
        try:
            await asyncio.wait([started, request], return_when=asyncio.FIRST_COMPLETED)
            if not started.done():
                request.result()
            yield HeldRun(await started, runtime, request)
        finally:
            request.cancel()


@asynccontextmanager
async def _talking(connection: socket.socket, methods: dict[str, Method]) -> AsyncIterator[Peer]:
    reader, writer = await asyncio.open_unix_connection(sock=connection, limit=MAX_LINE_BYTES)
    peer = Peer(reader, writer.write)
    listening = asyncio.create_task(peer.listen(methods))
    try:
        yield peer
    finally:
        listening.cancel()
        await peer.finish()
        writer.close()
