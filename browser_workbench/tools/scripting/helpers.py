"""What a script can call. Whatever touches the browser is a call of its own, through the dispatcher."""

import asyncio
import hashlib
import inspect
import io
import json
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from ...cdp import CdpError, Json
from ...page.actions import HANDLERS
from ...page.injected.api import Api
from ...page.step import browser_fault, refusing
from ...page.tab import DocumentChanged
from ...page.world import World
from ...protocol.actions import Arguments
from ...protocol.effects import Output
from ...protocol.messages import Image, ToolDefinition
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...store.output import copy_whole, write_whole
from ...util.redaction import redacted
from ...util.text import one_line, shortened
from ..dispatcher import Dispatcher, Outcome
from ..tool import Tool, ToolContext
from . import raw

T = TypeVar("T")
ACTIONS = {action.tool: action for action in HANDLERS}
_MOST_IMAGES = 4
_POLL_S = 0.1


class _Raw(Arguments):
    method: str | None = None
    params: Json | None = None
    expression: str | None = None


class Helpers:
    """Each public coroutine but `call` is a function of the script."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._context = dispatcher, dispatcher.context
        self.images: list[Image] = []
        self.reported: set[Path] = set()
        """Files that a call has already announced."""
        self.moved = False

    async def call(self, name: str, args: list[Any], keywords: Json) -> Any:
        if action := ACTIONS.get(name.removeprefix("page.") if name.startswith("page.") else ""):
            if len(args) > len(action.model_fields):
                raise Refusal("invalid_arguments", f"{name} takes: {', '.join(action.model_fields)}.")
            return await self._text(
                action.tool, **dict(zip(action.model_fields, args, strict=False)) | keywords
            )
        helper = getattr(self, name)
        try:
            return await helper(*args, **keywords)
        except (TypeError, ValueError, KeyError, AttributeError, OSError) as error:
            takes = ", ".join(inspect.signature(helper).parameters)
            raise Refusal("invalid_arguments", f"{name}({takes}): {error}") from None
        except CdpError as error:
            raise browser_fault(error) from error

    async def js(self, expression: str) -> Any:
        return await self._raw(
            "js", {"expression": expression}, lambda: raw.evaluate(self._context, expression)
        )

    async def cdp(self, method: str, /, **params: Any) -> Any:
        arguments = {"method": method, "params": params}
        return await self._raw("cdp", arguments, lambda: raw.send(self._context, method, params))

    async def cdp_batch(self, calls: list[Any]) -> list[Any]:
        """Each is `(method, params)`, or a dict with `method` and its parameters."""
        named = [
            each if isinstance(each, dict) else dict(zip(("method", "params"), each, strict=False))
            for each in calls
        ]
        return [await self.cdp(each.pop("method"), **each.pop("params", {}), **each) for each in named]

    async def goto_url(self, url: str) -> str:
        return await self._text("navigate", url=url)

    async def page_info(self) -> Any:
        return await self._raw("page_info", {}, lambda: self._ask(Api.page_info))

    async def new_tab(self, url: str | None = None) -> str:
        await self._text("tabs", action="new", url=url)
        return await self.ensure_real_tab()

    async def list_tabs(self) -> list[Json]:
        line = r'^- (".*") (\S*) \[tab=(\w+)\] \[owner=(\w+)\]( \[current\])?'
        return [
            {"tab": tab, "title": json.loads(title), "url": url, "owner": owner, "current": bool(current)}
            for title, url, tab, owner, current in re.findall(
                line, await self._text("tabs", action="list"), re.M
            )
        ]

    async def switch_tab(self, tab: str | Json) -> str:
        return await self._text("tabs", action="switch", tab=tab["tab"] if isinstance(tab, dict) else tab)

    async def ensure_real_tab(self) -> str:
        page = await self._context.driver()
        if page.current and page.current.closed:
            await self._text("tabs", action="new")
        return page.name_of((await page.tab()).target_id)

    async def click_at_xy(self, x: float, y: float, button: str = "left", clicks: int = 1) -> str:
        """In CSS pixels of the view, whatever the last screenshot showed."""
        page = await self._context.driver()
        framing, page.framing = page.framing, None
        try:
            return await self._text("click", x=x, y=y, button=button, count=clicks)
        finally:
            page.framing = framing

    async def type_text(self, text: str) -> str:
        return await self._text("type", ref=await self.ref_of(":focus"), text=text, append=True)

    async def press_key(self, key: str) -> str:
        return await self._text("press", keys=key)

    async def fill_input(self, selector: str, text: str) -> str:
        return await self._text("type", ref=await self.ref_of(selector), text=text)

    async def upload_file(self, selector: str, path: str | list[str]) -> str:
        paths = [str(self._local(each)) for each in ([path] if isinstance(path, str) else path)]
        return await self._text("upload", ref=await self.ref_of(selector), paths=paths)

    async def scroll(self, direction: str = "down", pages: float = 1) -> str:
        return await self._text("scroll", direction=direction, pages=pages)

    async def ref_of(self, selector: str) -> str:
        refs = await self._matches(selector)
        if len(refs) != 1:
            count = "more than one element" if refs else "nothing"
            raise Refusal("no_match", f"{one_line(selector)!r} matches {count}. It must match one.")
        return refs[0]

    async def wait_for_load(self, timeout: float = 15) -> bool:
        return await _until(lambda: self._ask(Api.has_loaded), timeout)

    async def wait_for_element(self, selector: str, timeout: float = 10) -> bool:
        return await _until(lambda: self._matches(selector), timeout)

    async def screenshot(self, name: str = "screenshot", full_page: bool = False) -> str:
        (image,) = (await self._outcome("screenshot", full_page=full_page)).reply.images
        return self._save(name, image)

    async def screenshot_clip(self, name: str, x: float, y: float, width: float, height: float) -> str:
        from PIL import Image as Pillow

        (image,) = (await self._outcome("screenshot")).reply.images
        framing = (await self._context.driver()).framing
        left, top, right, bottom = (
            edge * (framing.scale if framing else 1) for edge in (x, y, x + width, y + height)
        )
        Pillow.open(io.BytesIO(image.data)).crop((left, top, right, bottom)).save(
            clip := io.BytesIO(), "JPEG"
        )
        self.images[-1] = Image(data=clip.getvalue())
        return self._save(name, self.images[-1])

    async def copy_artifact(self, path: str) -> str:
        source = await self._context.guard.check_path(self._local(path))
        return str(await copy_whole(self._context.output, source.name, source))

    async def audit_artifact(self, path: str) -> Json:
        source = await self._context.guard.check_path(self._local(path))
        data = await asyncio.to_thread(source.read_bytes)
        return {
            "path": str(source),
            "bytes": len(data),
            "lines": len(data.splitlines()),
            "sha256": hashlib.sha256(data).hexdigest(),
        }

    async def outputs_dir(self) -> str:
        return str(self._context.output.path)

    async def working_dir(self) -> str:
        return str(self._context.guard.file_access.working)

    def _local(self, written: str) -> Path:
        """As the script itself would read it."""
        return self._context.output.path / self._context.caller.environment.expanded(written)

    def _save(self, name: str, image: Image) -> str:
        return str(write_whole(self._context.output, f"{Path(name).stem}.jpg", image.data))

    async def _matches(self, selector: str) -> list[str]:
        return await self._ask(lambda api: api.refs_matching(selector)) or []

    async def _ask(self, question: Callable[[Api], Awaitable[T]]) -> T | None:
        """None while the document is changing."""
        tab = await raw.usable_tab(self._context)
        async with refusing(tab):
            with suppress(DocumentChanged):
                return await question((await World.of(tab)).api)
        return None

    async def _text(self, tool: str, /, **arguments: Any) -> str:
        return (await self._outcome(tool, **arguments)).body

    async def _outcome(self, tool: str, /, **arguments: Any) -> Outcome:
        outcome = await self._dispatcher.call(tool, arguments)
        if outcome.refusal:
            raise outcome.refusal
        self.images = [*self.images, *outcome.reply.images][-_MOST_IMAGES:]
        self.reported.update(outcome.reply.files)
        self.moved |= outcome.reply.new_document
        return outcome

    async def _raw(self, name: str, arguments: Json, work: Callable[[], Awaitable[Any]]) -> Any:
        """The log gets the start of the value, and the script all of it."""
        values = []

        async def run(_context: ToolContext, _arguments: _Raw) -> Reply:
            values.append(redacted(await work()))
            what = one_line(arguments.get("expression") or arguments.get("method") or name, 60)
            text = shortened(json.dumps(values[0], ensure_ascii=False), 500)
            return Reply((Output(text=text, summary=f"Evaluated {what}", origin="page"),))

        unlisted = Tool(_Raw, run, described=ToolDefinition(name=name, description="", parameters={}))
        if refusal := (await self._dispatcher.call(name, arguments, unlisted)).refusal:
            raise refusal
        return values[0]


HELPERS = [name for name in vars(Helpers) if not name.startswith("_") and name != "call"]


async def _until(condition: Callable[[], Awaitable[object]], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not await condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(_POLL_S)
    return True
