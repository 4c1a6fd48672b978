"""The background process that holds one browser for shell commands, until it is closed or idle."""

import asyncio
import signal
import socket
from contextlib import suppress
from pathlib import Path

from ..protocol.tasks import Caller, HeldBrowserTask
from ..util.background import in_background
from ..util.error_log import logging_errors
from ..util.errors import UsageError, WorkbenchError
from . import sockets
from .caller import current_caller, default_state_folder
from .client import Client, open_client
from .methods import BrowserId, RpcServer
from .rpc import MAX_LINE_BYTES, Json, Peer, Stdio


class Holder:
    id: str
    _listener: asyncio.Server

    def __init__(self, client: Client, caller: Caller, close_after_s: float) -> None:
        self._client, self._caller = client, caller
        # Any of the user's processes can reach the socket, and must not spend the creator's keys there.
        anyone = caller.model_copy(update={"environment": caller.environment.without_keys()})
        self._server = RpcServer(client, anyone, close_after_s=close_after_s, release=self._release)
        self._ended = asyncio.Event()
        self._peers: dict[asyncio.StreamWriter, Peer] = {}

    async def start(self, creator: Peer) -> Json:
        """Connects the browser, listens, and describes the session."""
        spec = HeldBrowserTask(
            caller=self._caller, title="A browser held for shell commands", session_kind="shell"
        )
        self.id = await self._server.hold(spec, lambda text: creator.notify("notice", {"text": text}))
        self._listener = await asyncio.start_unix_server(
            self._serve, sock=_bind(self.id), limit=MAX_LINE_BYTES
        )
        return await self._server.describe(BrowserId(browser_id=self.id))

    async def hold(self) -> None:
        asyncio.get_running_loop().add_signal_handler(
            signal.SIGTERM, lambda: in_background("Ending a held session", self._terminate())
        )
        watching = in_background("Watching a held session", self._end_with_session())
        while not self._ended.is_set() and (left_s := self._server.closes_in_s or 0) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), left_s)
        watching.cancel()
        sockets.remove(self.id)
        self._listener.close()
        await self._server.stop()
        for writer, peer in list(self._peers.items()):
            await peer.finish(1)
            writer.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = self._peers[writer] = Peer(reader, writer.write)
        try:
            await peer.listen(self._server.methods(peer))
        finally:
            await peer.finish()  # whoever asked has gone, as after Ctrl+C
            del self._peers[writer]
            writer.close()

    async def _release(self, browser_id: str) -> None:
        """If the browser will not stop, the process stays."""
        if browser_id != self.id:
            return await self._client.browsers.release(browser_id)
        await self._client.browsers.close()
        sockets.remove(self.id)
        return self._ended.set()

    async def _end_with_session(self) -> None:
        with suppress(WorkbenchError):
            await self._client.tasks.wait(self.id)
        if self.id not in self._server.closing:
            self._ended.set()

    async def _terminate(self) -> None:
        await self._client.tasks.hurry()
        self._ended.set()


def _bind(session_id: str) -> socket.socket:
    folder, listener = Path(sockets.folder()), socket.socket(socket.AF_UNIX)
    draft = folder / f"{session_id}.new"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        sockets.reach(draft.name, listener.bind)
        listener.listen()
        draft.chmod(0o600)
        draft.rename(
            folder / sockets.name_of(session_id)
        )  # a client removes a socket that does not answer yet
    except OSError as error:
        raise UsageError(f"Cannot make a socket in {folder}: {error}. Mend its permissions.") from error
    return listener


async def _main() -> None:
    """`browser session create` asks on standard input. If it goes before the answer, so does this process."""
    wire, started = Stdio(), list[Holder]()

    async def hold(params: Json) -> Json:
        caller = current_caller(params["options"])
        caller = caller.with_options({"cwd": caller.environment.folder} | caller.options)
        holder = Holder(client, caller, params["close_after_s"])
        described = await holder.start(wire.peer)
        started.append(holder)
        return described

    async with open_client() as client:
        await wire.peer.listen({"hold": hold})
        await wire.peer.finish()
        for holder in started:
            await holder.hold()


if __name__ == "__main__":
    with logging_errors(default_state_folder, whole_process=True):
        asyncio.run(_main())
