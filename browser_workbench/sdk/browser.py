"""A browser that a program drives, with no model."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, NoReturn, Self

from ..session.clients import summary_of, uninterrupted
from ..session.hosted import HostedSession
from ..util.errors import UsageError, WorkbenchError
from .callables import Approve, CallbackAsker
from .host import Folder, Host, checked_options
from .results import PageReply


class PageActions(ABC):
    @abstractmethod
    async def _act(self, tool: str, /, **arguments: Any) -> PageReply: ...

    async def navigate(self, url: str) -> PageReply:
        """Load a URL, or go `back`, `forward` or `reload`."""
        return await self._act("navigate", url=url)

    async def observe(
        self,
        query: str | None = None,
        *,
        scope: str | None = None,
        cursor: str | None = None,
        format: Literal["tree", "text", "network", "console"] = "tree",
    ) -> PageReply:
        """Snapshot the page, or find `query` anywhere on it."""
        return await self._act("observe", query=query, scope=scope, cursor=cursor, format=format)

    async def screenshot(
        self, ref: str | None = None, *, full_page: bool = False, marks: bool = False
    ) -> PageReply:
        """The picture is the reply's `image`."""
        return await self._act("screenshot", ref=ref, full_page=full_page, marks=marks)

    async def click(
        self,
        ref: str | None = None,
        *,
        x: float | None = None,
        y: float | None = None,
        button: Literal["left", "right", "middle"] = "left",
        count: int = 1,
        modifiers: Sequence[Literal["Alt", "Control", "Meta", "Shift"]] = (),
    ) -> PageReply:
        """Click a ref, or a point of the last screenshot."""
        return await self._act("click", ref=ref, x=x, y=y, button=button, count=count, modifiers=modifiers)

    async def type(self, ref: str, text: str, *, append: bool = False, submit: bool = False) -> PageReply:
        """Replace a field's text."""
        return await self._act("type", ref=ref, text=text, append=append, submit=submit)

    async def select(self, ref: str, *values: str) -> PageReply:
        """Choose options by label."""
        return await self._act("select", ref=ref, values=values)

    async def press(self, keys: str) -> PageReply:
        """Such as `Enter` or `Control+a`."""
        return await self._act("press", keys=keys)

    async def hover(self, ref: str) -> PageReply:
        return await self._act("hover", ref=ref)

    async def drag(
        self, ref: str, to: str | None = None, *, dx: float | None = None, dy: float | None = None
    ) -> PageReply:
        """Drag onto another ref, or by pixels."""
        return await self._act("drag", ref=ref, to=to, dx=dx, dy=dy)

    async def scroll(
        self, direction: Literal["up", "down", "left", "right"], *, ref: str | None = None, pages: float = 1
    ) -> PageReply:
        return await self._act("scroll", direction=direction, ref=ref, pages=pages)

    async def upload(self, ref: str, *paths: str | PathLike[str]) -> PageReply:
        return await self._act("upload", ref=ref, paths=[fspath(path) for path in paths])

    async def dialog(self, accept: bool, text: str | None = None) -> PageReply:
        """Answer the open alert, confirm or prompt."""
        return await self._act("dialog", accept=accept, text=text)

    async def tabs(
        self,
        action: Literal["list", "new", "switch", "close", "claim", "release"] = "list",
        *,
        tab: str | None = None,
        url: str | None = None,
    ) -> PageReply:
        return await self._act("tabs", action=action, tab=tab, url=url)

    async def wait(
        self, text: str | None = None, *, gone: str | None = None, seconds: float | None = None
    ) -> PageReply:
        """Until `text` appears or `gone` disappears, or just for `seconds`."""
        return await self._act("wait", text=text, gone=gone, seconds=seconds)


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
        return PageReply(outcome.body, image, outcome.reply.files, outcome.reply.effects)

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
