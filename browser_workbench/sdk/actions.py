"""The page actions as methods. Each takes the arguments of its model in `protocol/actions.py`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike, fspath
from typing import Any, Literal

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
