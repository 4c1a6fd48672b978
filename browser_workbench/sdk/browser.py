"""A browser that a program drives, with no model."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, Self

from pydantic_core import to_jsonable_python

from ..protocol.actions import Modifier, SavedFormat
from ..protocol.effects import Stopped, find
from ..protocol.options import RunOptions
from ..protocol.refusals import Refusal
from ..protocol.tasks import HeldBrowserTask
from ..service import lifecycle
from ..service.action_words import page_tools
from ..service.caller import current_caller, default_state_folder
from ..service.client import Client, answering, open_client
from ..service.connection import ServiceEnded
from ..service.local import LocalClient
from ..util.background import uninterrupted
from ..util.error_log import logging_errors
from ..util.errors import UsageError, WorkbenchError
from ..util.files import expanded
from ..views.replies import describe_stop
from .callables import Approve, CallbackAsker
from .results import PageReply, PartlyDone

Folder = str | PathLike[str]


def checked_options(options: dict[str, Any]) -> dict[str, Any]:
    if unknown := sorted(options.keys() - RunOptions.model_fields.keys()):
        raise UsageError(
            f"There is no option {unknown[0]!r}. There are: {', '.join(RunOptions.model_fields)}."
        )
    return {name: value for name, value in options.items() if value is not None}


class Started(NamedTuple):
    """A session, and the client that runs it."""

    client: Client
    id: str


class Host:
    """The client behind a `Browser`, or behind an `Agent` that has none."""

    def __init__(self, state_dir: Folder | None, *, service: bool) -> None:
        """Without the `service`, it runs in the program's own process."""
        self.state = None if state_dir is None else expanded(state_dir).absolute()
        if service:
            self.state = self.state or default_state_folder()
        self.uses_service = service
        self.client: Client | None = None
        self._exits = AsyncExitStack()

    async def open(self) -> Client:
        """Call it before each task, since the service may have been stopped."""
        if self.uses_service and self.state:
            await lifecycle.ensure_running(self.state)
        if self.client is None:
            async with AsyncExitStack() as exits:
                exits.enter_context(logging_errors(lambda: self.state or default_state_folder()))
                if self.uses_service:
                    self.client = await exits.enter_async_context(open_client(self.state))
                else:
                    self.client = await LocalClient.open(self.state)
                    exits.push_async_callback(self.client.close)
                self._exits = exits.pop_all()
        return self.client

    def portable(self, values: dict[str, Any]) -> dict[str, Any]:
        """Only data reaches the service. A path goes as its text."""
        if not self.uses_service:
            return values
        plain = {}
        for name, value in values.items():
            try:
                plain[name] = to_jsonable_python(value)
            except ValueError:
                raise UsageError(
                    f"{name} is a {type(value).__name__}, which cannot be sent to the service. "
                    "Give plain data, or drop service=True."
                ) from None
        return plain

    async def close(self) -> None:
        """If a browser of its own will not stop, the client stays open, so that closing can be tried again."""
        if self.client:
            if isinstance(self.client, LocalClient):
                await self.client.browsers.close()
            self.client = None
            await self._exits.aclose()


class Browser:
    """Starts with `async with`, or on first use. `options` are those of `browser run`.

    With `service`, it works in the background service, and shares its profiles and its link to the user's Chrome.
    """

    def __init__(
        self,
        browser: str | None = None,
        *,
        approve: Approve | None = None,
        state_dir: Folder | None = None,
        service: bool = False,
        **options: Any,
    ) -> None:
        self._given = checked_options({"browser": browser, **options})
        self._approve, self._host = approve, Host(state_dir, service=service)
        self._session: Started | None = None
        self._answering = ExitStack()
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
            await self._session.client.tasks.cancel(self._session.id)
        await self.close()

    async def close(self) -> None:
        """Stops any agent that is using it, and waits for its downloads.

        Raises if it lost one. If it raises, call it again.
        """
        self._closed = True
        async with self._changing:
            try:
                if self._session:
                    await self._session.client.held.close(self._session.id)
            finally:
                failure = await uninterrupted(self._shut())
        if failure:
            raise WorkbenchError(failure)

    async def act(self, tool: str, /, **arguments: Any) -> PageReply:
        """Any page tool, by its name and with its arguments. One that is None is left out."""
        client, session_id = await self._opened()
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            result = await client.held.call(session_id, tool, self._host.portable(given))
        except ServiceEnded as error:
            raise error.refusal from None
        if result.refusal:
            raise Refusal(*result.refusal)
        reply = result.reply
        answer = PageReply(
            result.body, reply.images[0].data if reply.images else None, reply.files, reply.effects
        )
        if stop := find(reply.effects, Stopped):
            raise PartlyDone(describe_stop(stop), stop.done, answer)
        return answer

    if not TYPE_CHECKING:  # so that a type checker still finds a misspelt method

        def __getattr__(self, name):
            """A page tool that has no method below is one all the same, and takes keywords."""
            if name.startswith("_") or name not in page_tools():
                raise AttributeError(f"A Browser has no {name!r}.", name=name, obj=self)
            return partial(self.act, name)

    async def navigate(self, url: str) -> PageReply:
        """Load a URL, or go `back`, `forward` or `reload`."""
        return await self.act("navigate", url=url)

    async def observe(
        self,
        query: str | None = None,
        *,
        scope: str | None = None,
        cursor: str | None = None,
        format: Literal["tree", "text", "network", "console"] = "tree",
    ) -> PageReply:
        """Snapshot the page, or find `query` anywhere on it."""
        return await self.act("observe", query=query, scope=scope, cursor=cursor, format=format)

    async def screenshot(
        self, ref: str | None = None, *, full_page: bool = False, marks: bool = False
    ) -> PageReply:
        """The picture is the reply's `image`."""
        return await self.act("screenshot", ref=ref, full_page=full_page, marks=marks)

    async def save(
        self, name: str | None = None, *, format: SavedFormat | None = None, ref: str | None = None
    ) -> PageReply:
        """Save the file on show, or else the page. Its path is in the reply's `files`."""
        return await self.act("save", name=name, format=format, ref=ref)

    async def click(
        self,
        ref: str | None = None,
        *,
        x: float | None = None,
        y: float | None = None,
        button: Literal["left", "right", "middle"] = "left",
        count: int = 1,
        modifiers: Sequence[Modifier] = (),
        hold: float = 0,
    ) -> PageReply:
        """Click a ref, or a point of the last screenshot. `hold` keeps the button down for that many seconds."""
        return await self.act(
            "click", ref=ref, x=x, y=y, button=button, count=count, modifiers=modifiers, hold=hold or None
        )

    async def type(self, ref: str, text: str, *, append: bool = False, submit: bool = False) -> PageReply:
        """Replace a field's text."""
        return await self.act("type", ref=ref, text=text, append=append, submit=submit)

    async def select(self, ref: str, *values: str) -> PageReply:
        """Choose options by label."""
        return await self.act("select", ref=ref, values=values)

    async def check(self, ref: str, checked: bool = True) -> PageReply:
        """Bring a box, a radio button or a switch to that state."""
        return await self.act("check", ref=ref, checked=checked)

    async def fill(self, fields: Mapping[str, str | bool | Sequence[str]]) -> PageReply:
        """Set each field, named by a ref or in words, to its text, its choices or its state."""
        return await self.act("fill", fields=[{"ref": ref, "value": value} for ref, value in fields.items()])

    async def steps(self, *steps: Mapping[str, Any], quiet: bool = False, outline: bool = False) -> PageReply:
        """Several actions with one reply. Each is its arguments, with its name under `tool`."""
        return await self.act("steps", steps=[dict(step) for step in steps], quiet=quiet, outline=outline)

    async def press(self, keys: str) -> PageReply:
        """Such as `Enter` or `Control+a`."""
        return await self.act("press", keys=keys)

    async def hover(self, ref: str) -> PageReply:
        return await self.act("hover", ref=ref)

    async def drag(
        self,
        ref: str | None = None,
        to: str | None = None,
        *,
        x: float | None = None,
        y: float | None = None,
        dx: float | None = None,
        dy: float | None = None,
        path: Sequence[tuple[float, float]] = (),
        modifiers: Sequence[Modifier] = (),
        hold: float = 0,
    ) -> PageReply:
        """Drag a ref or a point of the last screenshot: onto another ref, by pixels, or through the points of `path`."""
        points = " ".join(f"{x:g},{y:g}" for x, y in path) or None
        way = {"to": to, "dx": dx, "dy": dy, "path": points}
        return await self.act(
            "drag", ref=ref, x=x, y=y, **way, modifiers=modifiers or None, hold=hold or None
        )

    async def select_text(self, text: str, ref: str | None = None, *, nth: int | None = None) -> PageReply:
        """Select part of the text of a field, an editor or the page."""
        return await self.act("select_text", text=text, ref=ref, nth=nth)

    async def scroll(
        self,
        direction: Literal["up", "down", "left", "right"],
        *,
        ref: str | None = None,
        pages: float = 1,
        x: float | None = None,
        y: float | None = None,
        modifiers: Sequence[Modifier] = (),
    ) -> PageReply:
        """Over a map, or at a point of the last screenshot, it turns the mouse wheel."""
        wheel = {"x": x, "y": y, "modifiers": modifiers or None}
        return await self.act("scroll", direction=direction, ref=ref, pages=pages, **wheel)

    async def upload(self, ref: str, *paths: str | PathLike[str]) -> PageReply:
        return await self.act("upload", ref=ref, paths=[fspath(path) for path in paths])

    async def dialog(self, accept: bool, text: str | None = None) -> PageReply:
        """Answer the open alert, confirm or prompt."""
        return await self.act("dialog", accept=accept, text=text)

    async def tabs(
        self,
        action: Literal["list", "new", "switch", "close", "claim", "release"] = "list",
        *,
        tab: str | None = None,
        url: str | None = None,
    ) -> PageReply:
        return await self.act("tabs", action=action, tab=tab, url=url)

    async def wait(
        self, text: str | None = None, *, gone: str | None = None, seconds: float | None = None
    ) -> PageReply:
        """Until `text` appears or `gone` disappears, or just for `seconds`."""
        return await self.act("wait", text=text, gone=gone, seconds=seconds)

    async def run_code(self, code: str, *, timeout: float | None = None) -> PageReply:
        """Python in the sandbox that models use. What it prints is the reply's `printed`."""
        return await self.act("run_code", code=code, timeout=timeout)

    async def _opened(self) -> Started:
        async with self._changing:
            if self._closed:
                raise UsageError("This Browser is closed. Enter it again with `async with`, or make another.")
            if self._session:
                return self._session
            try:
                client, session_id = await uninterrupted(self._begin())
                await client.held.connect(session_id)
            except BaseException:
                await uninterrupted(self._shut())
                raise
            return Started(client, session_id)

    async def _begin(self) -> Started:
        client, asker = await self._host.open(), self._approve and CallbackAsker(self._approve)
        caller = current_caller(self._host.portable(self._given), can_ask=bool(asker))
        spec = HeldBrowserTask(caller=caller, title="A browser driven from Python", session_kind="sdk")
        self._session = Started(client, await client.tasks.submit(spec))
        self._answering.enter_context(answering(*self._session, asker))
        return self._session

    async def _shut(self) -> str | None:
        """Returns what the session failed with."""
        session, self._session = self._session, None
        self._answering.close()
        try:
            if session is None:
                return None
            client, session_id = session
            await client.tasks.hurry()
            await client.held.close(session_id)
            summary = await client.history.summary(session_id)
            self.files = tuple(map(Path, summary.files))
            return summary.error
        finally:
            await self._host.close()
