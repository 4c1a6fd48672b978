"""The background process that holds one session for shell commands, until it is closed or idle."""

import asyncio
import io
import os
import signal
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..models.providers import on_behalf_of
from ..policy.environment import conceal_environment
from ..protocol.events.browser import BrowserNotice
from ..protocol.events.permission import PermissionRequested, QuestionAsked
from ..protocol.refusals import Refusal
from ..session.approvals import Decision
from ..session.clients import events_of, stop, summary_of
from ..session.hosted import HostedSession
from ..session.run import Run
from ..session.runtime import Runtime
from ..store.folder import default_state_folder
from ..util.error_log import logging_errors
from ..util.errors import BrowserBusy, UsageError, WorkbenchError
from ..util.paths import expanded
from ..util.redaction import redacted
from . import sockets
from .action_words import ALIASES, ActionParser
from .offered import call_offered, offered
from .rpc import FAILED, INVALID_PARAMS, MAX_LINE_BYTES, Json, Method, Peer, RpcError, Stdio


class Holder:
    def __init__(self, runtime: Runtime, session: HostedSession, close_after_s: float) -> None:
        self._runtime, self._session, self._close_after_s = runtime, session, close_after_s
        self.id = session.run.session_id
        self.ended = asyncio.Event()
        self._used_at = time.monotonic()
        self._closing = False
        self._clients: dict[asyncio.StreamWriter, Peer] = {}
        session.run.finished.add_done_callback(lambda _: None if self._closing else self.ended.set())

    async def listen(self) -> asyncio.Server:
        folder = Path(sockets.folder())
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)
            listener, draft = socket.socket(socket.AF_UNIX), Path(f"{self.id}.new")
            with chdir(folder):
                listener.bind(draft.name)
                listener.listen()
                draft.chmod(0o600)
                draft.rename(sockets.name_of(self.id))  # a client removes a socket that does not answer yet
        except OSError as error:
            raise UsageError(f"Cannot make a socket in {folder}: {error}. Mend its permissions.") from error
        return await asyncio.start_unix_server(self._serve_client, sock=listener, limit=MAX_LINE_BYTES)

    async def hold(self, server: asyncio.Server) -> None:
        while not self.ended.is_set() and (left_s := self._close_after_s - self._idle_s()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.ended.wait(), left_s)
        sockets.remove(self.id)
        server.close()
        await self._session.close()
        for writer, peer in list(self._clients.items()):
            await peer.finish(1)
            writer.close()

    async def describe(self, _: Json | None = None) -> Json:
        context = self._session.run.context
        driver = context.pages.connected
        return {
            "session_id": self.id,
            "status": "closing" if self._closing else "busy" if self._session.busy else "active",
            "browser": context.options.browser,
            "profile": context.options.profile or None,
            "live_url": driver.context.browser.live_url if driver else None,
            **self._place(),
            "output_dir": str(context.output.path),
            "closes_in_s": round(self._close_after_s - self._idle_s()),
            "pid": os.getpid(),
        }

    def _place(self) -> Json:
        driver = self._session.run.context.pages.connected
        tab = driver.current if driver else None
        return redacted({"url": tab.main.url if tab else None, "title": tab.title if tab else None})

    def _idle_s(self) -> float:
        return 0 if self._session.busy else time.monotonic() - self._used_at

    async def _serve_client(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = self._clients[writer] = Peer(reader, writer.write)
        uses: dict[str, Method] = {
            "action": self._act,
            "run": partial(self._run, peer),
            "direct_url": self._direct_url,
            "close": self._close,
        }
        try:
            await peer.listen(
                {"get": self.describe} | {name: partial(self._use, use) for name, use in uses.items()}
            )
        finally:
            await peer.finish()  # whoever asked has gone, as after Ctrl+C
            del self._clients[writer]
            writer.close()

    async def _use(self, method: Callable[[Json], Awaitable[Any]], params: Json) -> Any:
        try:
            return await method(params)
        except Refusal as refusal:
            raise RpcError(FAILED, refusal.message, refusal.code) from None
        except UsageError as error:
            raise RpcError(
                INVALID_PARAMS, str(error), "busy" if isinstance(error, BrowserBusy) else "usage"
            ) from None
        finally:
            self._used_at = time.monotonic()

    async def _act(self, params: Json) -> Json:
        (name, *words), cwd = params["words"], Path(params["cwd"])
        name = ALIASES.get(name, name)
        tool = offered(self._session).get(name)
        arguments = ActionParser(tool.definition).arguments(words) if tool else {}
        output = arguments.pop("output", None) if name == "screenshot" else None
        if output and Path(output).suffix.lower() not in (".jpg", ".jpeg", ".png"):
            raise UsageError("--output is a picture, and replaces that file. End its name in .jpg or .png.")
        if "paths" in arguments:
            arguments["paths"] = [str(cwd / expanded(path)) for path in arguments["paths"]]
        outcome = await call_offered(self._session, name, arguments)
        if outcome.refusal:
            raise outcome.refusal
        files = list(outcome.reply.files)
        for image in outcome.reply.images:
            try:
                files.append(
                    cwd / output if output else self._session.run.context.output.reserve("screenshot.jpg")
                )
                _save_picture(image.data, files[-1])
            except OSError as error:
                raise UsageError(
                    f"Cannot write {error.filename}: {error.strerror}. Give another --output."
                ) from error
        return {
            "session_id": self.id,
            "result": {"text": outcome.text, **self._place(), "files": [*map(str, files)]},
        }

    async def _run(self, peer: Peer, params: Json) -> None:
        """The client reads the events and the result from the store."""
        conceal_environment(params["variables"])
        asker = _ClientAsker(peer) if params["can_ask"] else None
        with on_behalf_of(params["variables"]):
            run = await self._session.lend(params["task"], params["given"], asker=asker)
        try:
            peer.notify("started", {"session_id": run.session_id})
            await run.wait()
        finally:
            await stop(run)

    async def _direct_url(self, _: Json) -> str:
        if not (driver := self._session.run.context.pages.connected):
            raise UsageError("The session has let go of its browser. Any action connects it again.")
        if not (url := driver.context.browser.direct_url):
            raise UsageError(
                "This session's browser opens no port. Create one with --cdp, or --browser local, cloud or lexmount."
            )
        return url

    async def _close(self, _: Json) -> Json:
        """If the browser will not stop, the process stays, and can be asked again."""
        self._closing = True
        await self._session.close()
        await self._runtime.browsers.close()
        sockets.remove(self.id)
        self.ended.set()
        summary = await summary_of(self._session.run)
        if summary.error:
            raise WorkbenchError(f"The session is closed. {summary.error}")
        return {"session_id": self.id, "status": "closed", "files": summary.files}

    def terminate(self) -> None:
        self._session.run.hurry()
        self.ended.set()


def _save_picture(jpeg: bytes, path: Path) -> None:
    """Other programs go by the file's name."""
    if path.suffix.lower() == ".png":
        from PIL import Image

        Image.open(io.BytesIO(jpeg)).save(path)
    else:
        path.write_bytes(jpeg)


class _ClientAsker:
    def __init__(self, peer: Peer) -> None:
        self._peer = peer

    async def permission(self, session_id: str, request: PermissionRequested) -> Decision:
        return Decision(
            **await self._peer.request("permission", {"session_id": session_id, **request.model_dump()})
        )

    async def question(self, session_id: str, question: QuestionAsked) -> str | None:
        answer: str | None = await self._peer.request(
            "question", {"session_id": session_id, **question.model_dump()}
        )
        return answer


async def _main() -> None:
    """`browser session create` asks on standard input. If it goes before the answer, so does this process."""
    wire, ready = Stdio(), list[tuple[Holder, asyncio.Server]]()

    async def pass_on_notices(run: Run) -> None:
        async for event in events_of(run):
            if isinstance(event.payload, BrowserNotice) and event.payload.state == "awaiting_approval":
                wire.peer.notify("notice", {"text": event.payload.text})

    async def create(params: Json) -> Json:
        given = {"cwd": str(Path.cwd()), **params["given"]}
        session = await HostedSession.start(runtime, "A browser held for shell commands", given, kind="shell")
        telling = asyncio.create_task(pass_on_notices(session.run))
        try:
            await session.connect()
        finally:
            telling.cancel()
        holder = Holder(runtime, session, params["close_after_s"])
        ready.append((holder, await holder.listen()))
        return await holder.describe()

    async with Runtime.open(default_state_folder()) as runtime:
        await wire.peer.listen({"create": create})
        await wire.peer.finish()
        for holder, server in ready:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, holder.terminate)
            await holder.hold(server)


if __name__ == "__main__":
    with logging_errors(default_state_folder, whole_process=True):
        asyncio.run(_main())
