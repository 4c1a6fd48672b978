"""The service's end of one front end's connection."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ...protocol.events.session import SessionFailed
from ...util import scopes
from ...util.background import logged, uninterrupted
from ...util.errors import WorkbenchError
from .. import wire
from ..calls import CONTROL, Call
from ..rpc import Json, Method, Peer, PeerGone
from .served import ServedClient

_CHANGES_APART_S = 0.02
_SHOWING_PAGES = ("browsers", "held", CONTROL)
"""These may tell of any caller's pages, so they mask what any caller has concealed."""
_COMMAND_DIED = SessionFailed(
    error="The command that ran this task died. `browser resume` goes on with it.", reason="interrupted"
)


class FrontEnd:
    def __init__(
        self,
        peer: Peer,
        open_client: Callable[[bool], ServedClient],
        own_calls: dict[str, Callable[..., Any]],
    ) -> None:
        """`own_calls` are those of the client's interface that only the service can make, by name."""
        self._peer, self._open_client = peer, open_client
        self._own_calls: dict[str, Callable[..., Any]] = own_calls | {
            "connection.watch": self._watch,
            "connection.close": self._close,
        }
        self.client: ServedClient | None = None
        """None for a connection that only asks about the service."""

    async def serve(self, methods: dict[str, Method]) -> None:
        """Until the connection ends. Tasks that were not detached, and are still live then, read as interrupted."""
        try:
            await self._peer.listen(
                methods | self._peer.cancelling | {"client.open": self._open, "client.call": self._call}
            )
        finally:
            await self._peer.finish()
            if self.client:
                with logged("Clearing up after a client"):
                    await self.client.close(_COMMAND_DIED)

    async def _open(self, params: Json) -> None:
        self.client = self.client or self._open_client(params["detached"])

    async def _call(self, params: Json) -> str:
        call = Call(*wire.decode(params["call"])).with_each(
            lambda value: partial(self._call_back, value) if isinstance(value, wire.Callback) else value
        )
        assert self.client
        with scopes.within(
            scopes.Scoping(self.client.tasks.scope, None if call.part in _SHOWING_PAGES else ())
        ):
            try:
                if own := self._own_calls.get(call.name):
                    return wire.encode(await own(*call.arguments, **call.keywords))
                return wire.encode(await call.made_on(self.client))
            except WorkbenchError as error:
                return wire.encode(wire.Failure.of(error))

    def _call_back(self, callback: wire.Callback, *arguments: Any) -> asyncio.Task[None]:
        """It begins at once, so it stands in for a plain function as well as for one that is awaited."""

        async def call() -> None:
            params = {"number": callback.number, "arguments": wire.encode(arguments)}
            with logged("Calling a client back", WorkbenchError), suppress(PeerGone):
                await self._peer.request("callback", params, cancels=True)

        return asyncio.create_task(call())

    async def _watch(self, on_change: Callable[[], Awaitable[None]]) -> None:
        assert self.client
        while True:
            change = self.client.store.database.next_change()
            await on_change()
            await asyncio.sleep(_CHANGES_APART_S)
            await change.wait()

    async def _close(self) -> None:
        assert self.client
        await uninterrupted(self.client.close())
