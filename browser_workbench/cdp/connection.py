"""Calls and events. Every call ends: with its answer, its deadline, or the loss of its target."""

import asyncio
import itertools
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..util.background import in_background
from .transports import Transport

Json = dict[str, Any]
Listener = Callable[[Json], object]
DEFAULT_DEADLINE_S = 15.0

log = logging.getLogger(__name__)


class CdpError(Exception):
    """The browser turned a call down, or its target went away."""


class CdpTimeout(CdpError):
    """A call passed its deadline."""


class Interrupted(CdpError):
    """The browser detached from the target during the call, which may have run. The session goes on."""


class Disconnected(CdpError):
    """The connection to the browser is gone."""


@dataclass(slots=True)
class _Pending:
    method: str
    session_id: str | None
    answer: asyncio.Future[Json]


class CdpSession:
    """The browser itself, or one attached target. It gives no way to the browser's session from a target's."""

    def __init__(self, connection: "Connection", session_id: str | None) -> None:
        self._connection = connection
        self.id = session_id
        self._listeners: dict[str, list[Listener]] = {}

    @property
    def connected(self) -> bool:
        """Whether the browser is still there. The target may be gone all the same."""
        return not self._connection.closed.is_set()

    def child(self, session_id: str) -> "CdpSession":
        """The session of a target that was attached through this one."""
        return self._connection.session(session_id)

    def send(
        self, method: str, params: Json | None = None, *, deadline: float = DEFAULT_DEADLINE_S
    ) -> asyncio.Future[Json]:
        """The call leaves at once, so several can be sent in order and awaited together."""
        return self._connection.call(self.id, method, params or {}, deadline)

    def on(self, event: str, listener: Listener) -> Callable[[], None]:
        """Returns the function that stops listening."""
        listeners = self._listeners.setdefault(event, [])
        listeners.append(listener)
        return lambda: listeners.remove(listener)

    def deliver(self, event: str, params: Json) -> None:
        for listener in tuple(self._listeners.get(event, ())):
            try:
                listener(params)
            except Exception:
                log.exception("A listener of %s failed", event)


class Connection:
    def __init__(
        self, transport: Transport, new_session: Callable[["Connection", str], CdpSession] = CdpSession
    ) -> None:
        self._new_session = new_session
        self.browser = CdpSession(self, None)
        self.closed = asyncio.Event()
        self._transport = transport
        self._ids = itertools.count(1)
        self._pending: dict[int, _Pending] = {}
        self._sessions: dict[str | None, CdpSession] = {None: self.browser}
        self._reader = in_background("Reading from the browser", self._read())

    def session(self, session_id: str) -> CdpSession:
        if session_id not in self._sessions:
            self._sessions[session_id] = self._new_session(self, session_id)
        return self._sessions[session_id]

    def call(
        self, session_id: str | None, method: str, params: Json, deadline: float
    ) -> asyncio.Future[Json]:
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[Json] = loop.create_future()
        call_id = next(self._ids)
        self._pending[call_id] = _Pending(method, session_id, answer)
        timer = loop.call_later(deadline, self._fail, call_id, CdpTimeout, f"no answer in {deadline:g} s")

        def forget(_: object) -> None:
            timer.cancel()
            self._pending.pop(call_id, None)
            if not answer.cancelled():
                answer.exception()  # a call that nobody awaits may fail quietly

        answer.add_done_callback(forget)
        if self.closed.is_set():
            self._fail(call_id, Disconnected, "the browser is gone")
        else:
            target = {"sessionId": session_id} if session_id else {}
            self._transport.send(json.dumps({"id": call_id, "method": method, "params": params, **target}))
        return answer

    async def close(self) -> None:
        self._reader.cancel()
        self._disconnect()
        await self._transport.close()

    def _fail(self, call_id: int, kind: type[CdpError], reason: str) -> None:
        pending = self._pending.get(call_id)
        if pending and not pending.answer.done():
            pending.answer.set_exception(kind(f"{pending.method}: {reason}"))

    def _disconnect(self) -> None:
        self.closed.set()
        for call_id in list(self._pending):
            self._fail(call_id, Disconnected, "the browser is gone")

    async def _read(self) -> None:
        try:
            while True:
                self._handle(json.loads((await self._transport.receive()).decode(errors="replace")))
        except OSError as error:
            log.warning("Lost the connection: %s", error)
        finally:
            self._disconnect()

    def _handle(self, message: Json) -> None:
        if "error" in message:
            self._fail(message.get("id", 0), CdpError, message["error"].get("message", "failed"))
        elif "id" in message:
            pending = self._pending.get(message["id"])
            if pending and not pending.answer.done():
                pending.answer.set_result(message.get("result", {}))
        else:
            if message["method"] == "Target.detachedFromTarget":
                self._drop_session(message["params"]["sessionId"])
            if session := self._sessions.get(message.get("sessionId")):
                session.deliver(message["method"], message.get("params", {}))

    def _drop_session(self, session_id: str) -> None:
        for call_id, pending in list(self._pending.items()):
            if pending.session_id == session_id:
                self._fail(call_id, CdpError, "the target is gone")
        if session := self._sessions.pop(session_id, None):
            session.deliver("detached", {})
