"""A browser that a program drives, with no model."""

import asyncio
from pathlib import Path
from typing import Any, NoReturn, Self

from ..session.clients import summary_of, uninterrupted
from ..session.hosted import HostedSession
from ..util.errors import UsageError, WorkbenchError
from .actions import PageActions
from .callables import Approve, CallbackAsker
from .host import Folder, Host, checked_options
from .results import PageReply


class Browser(PageActions):
    """Starts with `async with`, or on first use. `options` are those of `browser run`."""

    def __init__(
        self,
        browser: str | None = None,
        *,
        approve: Approve | None = None,
        state_dir: Folder | None = None,
        **options: Any,
    ) -> None:
        self._given = checked_options({"browser": browser, **options})
        self._approve, self._host = approve, Host(state_dir)
        self._session: HostedSession | None = None
        self._changing = asyncio.Lock()
        self._closed = False
        self.files: tuple[Path, ...] = ()
        """All that it saved, once it is closed."""

    def __enter__(self) -> NoReturn:
        raise UsageError("A Browser is asynchronous. Write `async with Browser() as browser:`.")

    def __exit__(self, *_: object) -> None: ...

    async def __aenter__(self) -> Self:
        self._closed = False
        await self._opened()
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind and not issubclass(kind, Exception) and self._session:  # a cancellation, or Ctrl+C
            self._session.run.cancel()
        await self.close()

    async def close(self) -> None:
        """Stops any agent that is using it, and waits for its downloads.

        Raises if it lost one. If it raises, call it again.
        """
        self._closed = True
        async with self._changing:
            try:
                if self._session:
                    await self._session.close()
            finally:
                failure = await uninterrupted(self._shut())
        if failure:
            raise WorkbenchError(failure)

    async def _act(self, tool: str, /, **arguments: Any) -> PageReply:
        given = {name: value for name, value in arguments.items() if value is not None}
        outcome = await (await self._opened()).call(tool, given)
        if outcome.refusal:
            raise outcome.refusal
        image = outcome.reply.images[0].data if outcome.reply.images else None
        return PageReply(outcome.text.removeprefix("ok").lstrip("\n"), image, outcome.reply.files)

    async def _opened(self) -> HostedSession:
        async with self._changing:
            if self._closed:
                raise UsageError("This Browser is closed. Enter it again with `async with`, or make another.")
            if self._session:
                return self._session
            try:
                session = await uninterrupted(self._begin())
                await session.connect()
            except BaseException:
                await uninterrupted(self._shut())
                raise
            return session

    async def _begin(self) -> HostedSession:
        runtime = await self._host.open()
        runtime.approvals.asker = CallbackAsker(self._approve) if self._approve else None
        self._session = await HostedSession.start(
            runtime, "A browser driven from Python", self._given, kind="sdk"
        )
        return self._session

    async def _shut(self) -> str | None:
        """Returns what the session failed with."""
        session, self._session = self._session, None
        try:
            if session is None:
                return None
            session.run.hurry()
            await session.close()
            summary = await summary_of(session.run)
            self.files = tuple(map(Path, summary.files))
            return summary.error
        finally:
            await self._host.close()
