"""JSON-RPC 2.0, one message a line, on a socket or standard input and output.

Either end may ask, and requests run concurrently.
"""

import asyncio
import itertools
import json
import logging
import os
import queue
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..util.background import in_background
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line
from ..util.validation import explained

_FLUSH_TIMEOUT_S = 2


class Stdio:
    """Daemon threads do the blocking, so a client that neither writes nor reads cannot keep us alive."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._reader = asyncio.StreamReader(MAX_LINE_BYTES)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._open = True
        self.peer = Peer(self._reader, self._outgoing.put)
        # The wire moves to private descriptors, out of reach of a stray print or a child process.
        incoming, outgoing = os.dup(0), os.dup(1)
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._writer = threading.Thread(target=self._write, args=(outgoing,), daemon=True)
        self._writer.start()
        threading.Thread(target=self._read, args=(incoming,), daemon=True).start()

    def hang_up(self) -> None:
        """As if the input had ended."""
        self._open = False
        self._reader.feed_eof()

    def flush(self) -> None:
        self._outgoing.put(None)
        self._writer.join(_FLUSH_TIMEOUT_S)

    def _feed(self, data: bytes) -> None:
        if self._open:
            self._reader.feed_data(data)

    def _read(self, descriptor: int) -> None:
        with suppress(OSError):
            while data := os.read(descriptor, 2**16):
                self._tell(self._feed, data)
        self._tell(self.hang_up)

    def _write(self, descriptor: int) -> None:
        try:
            while data := self._outgoing.get():
                rest = memoryview(data)
                while rest:
                    rest = rest[os.write(descriptor, rest) :]
        except OSError:
            self._tell(self.hang_up)

    def _tell(self, callback: Callable[..., None], *arguments: bytes) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback, *arguments)


log = logging.getLogger(__name__)

Json = dict[str, Any]
Method = Callable[[Json], Awaitable[Any]]
P = TypeVar("P", bound=BaseModel)

MAX_LINE_BYTES = 16 * 2**20
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, INTERNAL_ERROR = (
    -32700,
    -32600,
    -32601,
    -32602,
    -32603,
)
FAILED = -32000


class RpcError(WorkbenchError):
    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code, self.data = code, data
        self.exit_status = 2 if code == INVALID_PARAMS else 1


class PeerGone(WorkbenchError):
    def __init__(self) -> None:
        super().__init__("The other process ended before it answered.")


def taking(params: type[P], method: Callable[[P], Awaitable[Any]]) -> Method:
    async def checked(given: Json) -> Any:
        try:
            parsed = params.model_validate(given)
        except ValidationError as error:
            raise RpcError(INVALID_PARAMS, one_line(explained(error), 600)) from None
        return await method(parsed)

    return checked


class Peer:
    def __init__(self, reader: asyncio.StreamReader, write: Callable[[bytes], None]) -> None:
        """The reader's limit is that of a line. `write` must not block."""
        self._reader, self._write = reader, write
        self._working: set[asyncio.Task[Any]] = set()
        self._by_id: dict[str | float | None, asyncio.Task[Any]] = {}
        self._asked: dict[int, asyncio.Future[Any]] = {}
        self._ids = itertools.count(1)
        self._ended = False

    async def listen(self, methods: Mapping[str, Method]) -> None:
        """Until the end of input. Requests may still be running then: see `finish`."""
        try:
            while True:
                try:
                    if line := (await self._line()).strip():
                        self._receive(line, methods)
                except RpcError as error:
                    self._send(_failure(None, error))
        except (EOFError, ConnectionError):
            pass
        finally:
            self._ended = True
            for answer in self._asked.values():
                if not answer.done():
                    answer.set_exception(PeerGone())

    async def finish(self, timeout_s: float = 0) -> None:
        """Give the running requests that long to answer, and cancel the rest."""
        if self._working and timeout_s:
            await asyncio.wait(self._working, timeout=timeout_s)
        for task in self._working:
            task.cancel()
        await asyncio.gather(*self._working, return_exceptions=True)

    def cancel(self, request_id: Any) -> None:
        """The request gets no answer."""
        if _is_id(request_id) and (task := self._by_id.get(request_id)):
            task.cancel()

    @property
    def cancelling(self) -> dict[str, Method]:
        """The method that serves the other end's `request(cancels=True)`."""

        async def cancel(params: Json) -> None:
            self.cancel(params.get("id"))

        return {"cancel": cancel}

    def notify(self, method: str, params: Json) -> None:
        self._send({"jsonrpc": "2.0", "method": method, "params": params})

    async def request(self, method: str, params: Json, *, cancels: bool = False) -> Any:
        """With `cancels`, the other end is told if this is cancelled."""
        if self._ended:
            raise PeerGone()
        number = next(self._ids)
        answer = self._asked[number] = asyncio.get_running_loop().create_future()
        try:
            self._send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
            return await answer
        except asyncio.CancelledError:
            if cancels and not self._ended:
                self.notify("cancel", {"id": number})
            raise
        finally:
            del self._asked[number]

    async def _line(self) -> bytes:
        oversized = False
        while True:
            try:
                line = await self._reader.readuntil()
            except asyncio.LimitOverrunError as error:
                oversized = True
                await self._reader.readexactly(error.consumed)
                continue
            except asyncio.IncompleteReadError as error:
                if not (line := error.partial) and not oversized:
                    raise
            if oversized:
                raise RpcError(
                    INVALID_REQUEST, f"The line is over {MAX_LINE_BYTES // 2**20} MiB, which is the limit."
                )
            return line

    def _receive(self, line: bytes, methods: Mapping[str, Method]) -> None:
        try:
            message = json.loads(line, parse_constant=int)  # which rejects NaN and Infinity
        except (ValueError, RecursionError) as error:
            raise RpcError(PARSE_ERROR, f"The line is not JSON: {one_line(str(error))}") from None
        if isinstance(message, dict) and "method" not in message and message.keys() & {"result", "error"}:
            return self._answered(message)
        task = in_background("Answering a request", self._respond(message, methods))
        self._working.add(task)
        task.add_done_callback(self._working.discard)
        if isinstance(message, dict) and "id" in message and _is_id(request_id := message["id"]):
            self._by_id[request_id] = task
            task.add_done_callback(lambda _: self._by_id.pop(request_id, None))
        return None

    def _answered(self, message: Json) -> None:
        answer = self._asked.get(message["id"]) if isinstance(message.get("id"), int) else None
        if answer and not answer.done():
            if isinstance(error := message.get("error"), dict):
                answer.set_exception(
                    RpcError(error.get("code", FAILED), str(error.get("message")), error.get("data"))
                )
            else:
                answer.set_result(message.get("result"))

    async def _respond(self, message: Any, methods: Mapping[str, Method]) -> None:
        response: Any
        if isinstance(message, list) and message:
            response = [*filter(None, await asyncio.gather(*(_response(each, methods) for each in message)))]
        else:
            response = await _response(message, methods)
        if response:
            self._send(response)

    def _send(self, message: Any) -> None:
        self._write(json.dumps(message, separators=(",", ":")).encode() + b"\n")


async def _response(request: Any, methods: Mapping[str, Method]) -> Json | None:
    if not isinstance(request, dict) or not _is_id(request_id := request.get("id")):
        return _failure(
            None, RpcError(INVALID_REQUEST, "A request is an object whose id is a string or a number.")
        )
    if request.get("jsonrpc") != "2.0" or not isinstance(name := request.get("method"), str):
        return _failure(
            request_id, RpcError(INVALID_REQUEST, 'A request needs "jsonrpc": "2.0" and a method.')
        )
    try:
        if name not in methods:
            raise RpcError(
                NO_SUCH_METHOD, f"There is no method {one_line(name)!r}. There are: {', '.join(methods)}."
            )
        if not isinstance(params := request.get("params") or {}, dict):
            raise RpcError(INVALID_PARAMS, "The params must be an object.")
        response = {"jsonrpc": "2.0", "id": request_id, "result": await methods[name](params)}
    except RpcError as error:
        response = _failure(request_id, error)
    except WorkbenchError as error:
        response = _failure(
            request_id, RpcError(INVALID_PARAMS if isinstance(error, UsageError) else FAILED, str(error))
        )
    except Exception as error:
        log.exception("The method %s failed", name)
        response = _failure(
            request_id, RpcError(INTERNAL_ERROR, one_line(f"{type(error).__name__}: {error}", 400))
        )
    return response if "id" in request else None


def _is_id(value: Any) -> bool:
    return value is None or (isinstance(value, str | int | float) and not isinstance(value, bool))


def _failure(request_id: Any, error: RpcError) -> Json:
    data = {} if error.data is None else {"data": error.data}
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": error.code, "message": str(error), **data}}
