"""Browsers held for shell commands. Each has a socket of its own, until it is closed or idle."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...protocol.refusals import Refusal
from ...protocol.tasks import Caller, HeldBrowserTask
from ...util.background import gather_logged, in_background, logged
from ...util.errors import WorkbenchError
from ...util.unix_sockets import bind_private
from .. import sockets
from ..flags import flag_of, options_in
from ..methods import BrowserId, RpcServer
from ..rpc import FAILED, MAX_LINE_BYTES, Json, Peer, RpcError
from .served import ServedClient

_CLOSE_AFTER = "--close-after"


class Holders:
    def __init__(self, open_client: Callable[[], ServedClient]) -> None:
        self._open_client = open_client
        self._holding: dict[str, tuple[Holder, asyncio.Task[None]]] = {}

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._holding

    async def hold(
        self, caller: Caller, close_after_s: float, folder: Path, notify: Callable[[str], None]
    ) -> Json:
        client = self._open_client()
        caller = caller.with_options({"cwd": caller.environment.folder} | caller.options)
        holder = Holder(client, caller, close_after_s, folder)
        try:
            described = await holder.start(notify)
        except BaseException:
            await client.close()
            raise
        holding = in_background("Holding a browser", holder.hold())
        holding.add_done_callback(lambda _: self._holding.pop(holder.id))
        self._holding[holder.id] = holder, holding
        return described

    async def create(self, peer: Peer, params: Json) -> Json | None:
        """The other end of `quick_hold.py`. None if its words need an explanation, and nothing was done."""
        if (options := options_in(params["words"], _CLOSE_AFTER)) is None:
            return None
        seconds = options.pop(_CLOSE_AFTER, str(sockets.CLOSE_AFTER_S))
        if not re.fullmatch(r"[1-9][0-9]{0,8}", seconds):
            return None
        caller = Caller(environment=params["environment"], options=options)
        try:
            described = await self.hold(
                caller,
                int(seconds),
                Path(params["folder"]),
                lambda text: peer.notify("notice", {"text": text}),
            )
        except Refusal as refusal:
            raise RpcError(FAILED, str(refusal), refusal.code) from None
        return {"session": described, "flags": [*map(flag_of, options)]}

    async def close(self) -> None:
        for holder, _ in self._holding.values():
            holder.ended.set()
        await gather_logged("Closing a held session", [holding for _, holding in self._holding.values()])


class Holder:
    id: str
    _listener: asyncio.Server

    def __init__(self, client: ServedClient, caller: Caller, close_after_s: float, folder: Path) -> None:
        self._client, self._caller, self._folder = client, caller, folder
        # Any of the user's processes can reach the socket, and must not spend the creator's keys there.
        anyone = caller.model_copy(update={"environment": caller.environment.without_keys()})
        self._server = RpcServer(client, anyone, close_after_s=close_after_s, release=self._release)
        self.ended = asyncio.Event()
        self._peers: dict[asyncio.StreamWriter, Peer] = {}

    @property
    def _socket(self) -> Path:
        return self._folder / sockets.name_of(self.id)

    async def start(self, notify: Callable[[str], None]) -> Json:
        """Connects the browser, listens, and describes the session."""
        spec = HeldBrowserTask(
            caller=self._caller, title="A browser held for shell commands", session_kind="shell"
        )
        self.id = await self._server.hold(spec, notify)
        described = await self._server.describe(BrowserId(browser_id=self.id))
        self._listener = await asyncio.start_unix_server(
            self._serve, sock=bind_private(self._socket), limit=MAX_LINE_BYTES
        )
        return described

    async def hold(self) -> None:
        watching = in_background("Watching a held session", self._end_with_session())
        while not self.ended.is_set() and (left_s := self._server.closes_in_s or 0) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.ended.wait(), left_s)
        watching.cancel()
        self._socket.unlink(missing_ok=True)
        self._listener.close()
        with logged("Closing a held session", WorkbenchError):
            await self._server.stop()
        for writer, peer in list(self._peers.items()):
            await peer.finish(1)
            writer.close()
        await self._client.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = self._peers[writer] = Peer(reader, writer.write)
        try:
            await peer.listen(self._server.methods(peer))
        finally:
            await peer.finish()  # whoever asked has gone, as after Ctrl+C
            del self._peers[writer]
            writer.close()

    async def _release(self, browser_id: str) -> None:
        """If the browser will not stop, the session stays."""
        if browser_id != self.id:
            return await self._client.browsers.release(browser_id)
        await self._client.runtime().browsers.release(browser_id, keep_page=True)
        await self._client.close()
        self._socket.unlink(missing_ok=True)
        return self.ended.set()

    async def _end_with_session(self) -> None:
        with suppress(WorkbenchError):
            await self._client.tasks.wait(self.id)
        if self.id not in self._server.closing:
            self.ended.set()
