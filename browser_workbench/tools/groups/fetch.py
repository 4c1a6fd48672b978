"""`fetch`: a request without a page, and its answer cut down to fit a reply."""

import asyncio
import json
import mimetypes
from collections.abc import Collection
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from ...page.documents import markdown_passages, passages
from ...page.traffic import GATEWAY_LOST_THE_ANSWER
from ...protocol import effects as fx
from ...protocol.actions import Arguments
from ...protocol.refusals import OutcomeUnknown, Refusal
from ...protocol.replies import Reply
from ...store.output import write_whole
from ...util.text import one_line, shortened
from ...util.urls import full_url, host_of, site_of
from ...views.snapshot import render
from ..acting import check_watched
from ..tool import AnyTool, Tool, ToolContext

if TYPE_CHECKING:
    from ..fetching import Fetched

_BUDGET = 8000
# Items of a list, characters of a text and levels of nesting, from generous to bare.
_CUTS = ((200, 2000, 20), (50, 400, 12), (20, 200, 8), (10, 120, 6), (5, 80, 5), (2, 60, 4), (1, 40, 3))
_EMPTY: tuple[Any, ...] = (None, "", [], {})
_MOST_HTML = 1_000_000


class Fetch(Arguments):
    tool = "fetch"
    url: str = Field(min_length=1, max_length=8000)
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    body: str | None = Field(default=None, max_length=1_000_000)
    fields: tuple[str, ...] = ()

    @field_validator("body", mode="before")
    @classmethod
    def _takes_json_as_it_is(cls, body: Any) -> Any:
        return json.dumps(body) if isinstance(body, dict | list) else body


def tools() -> list[AnyTool]:
    return [Tool(Fetch, _fetch, group="fetch")]


async def _request(context: ToolContext, call: Fetch) -> tuple["Fetched", tuple[str, ...]]:
    """The answer, and the fields that its adapter promises."""
    from ..fetching import fetch
    from ..sites import Knowledge

    url = await context.guard.check_url(call.url, web_only=True)
    known = await asyncio.to_thread(Knowledge.read, context.store.folder)
    endpoint = known.endpoint_for(call.method, url)
    mode = endpoint.fetch_mode if endpoint else "http"
    signed_in = mode == "browser" or bool(endpoint and mode == "auto" and endpoint.requires_auth)
    if call.method != "GET":
        if endpoint is None:
            raise Refusal(
                "no_adapter", f"no adapter offers {call.method} at that address. Use the page instead."
            )
        detail = f"{call.method} {url}\n{one_line(call.body or '', 1000)}"
        if not await check_watched(context, [url], detail) and signed_in:
            await context.driver()  # which tells the guard whose browser it is
            if context.guard.in_users_browser:
                await context.approver.approve("irreversible", detail, site_of(host_of(url)))
    elif call.body is not None:
        raise Refusal(
            "invalid_arguments", "a GET has no body. Put the values in the address, or give `method`."
        )
    fetched = await fetch(context, call.method, url, call.body, signed_in=signed_in)
    if mode == "auto" and not signed_in and call.method == "GET" and fetched.status in (401, 403):
        fetched = await fetch(context, "GET", url, None, signed_in=True)
    if call.method != "GET" and fetched.status in GATEWAY_LOST_THE_ANSWER:
        raise OutcomeUnknown(f"a gateway answered {fetched.status} in the site's place.")
    return fetched, endpoint.output_contract if endpoint else ()


async def fetch_value(context: ToolContext, call: Fetch) -> Reply:
    """For code: JSON as data, other text as it is, and anything else as the path of a file."""
    fetched, contract = await _request(context, call)
    lines, cuts, _, _ = await asyncio.to_thread(_shown, fetched, call.fields, contract)
    effects = (_status(fetched), _body(call, lines, cuts))
    if _is_binary(fetched):
        path = await _saved(context, fetched)
        return Reply(effects, files=(path,), value=str(path))
    try:
        value = await asyncio.to_thread(json.loads, text := _text_of(fetched))
        return Reply(effects, value=(call.fields and _only_fields(value, call.fields)) or value)
    except (ValueError, RecursionError):
        return Reply(effects, value=text)


async def _fetch(context: ToolContext, call: Fetch) -> Reply:
    fetched, contract = await _request(context, call)
    lines, cuts, is_whole, lacks_fields = await asyncio.to_thread(_shown, fetched, call.fields, contract)
    effects: list[fx.Effect] = [_status(fetched)]
    files = []
    if not is_whole:
        files.append(await _saved(context, fetched))
        effects.append(fx.Mismatch(problem="answer_cut", count=len(fetched.content), subject=str(files[0])))
    if lacks_fields:
        effects.append(fx.Mismatch(problem="fields_missing"))
    return Reply((*effects, _body(call, lines, cuts)), files=tuple(files))


def _status(fetched: "Fetched") -> fx.Fetched:
    media_type, address = one_line(fetched.media_type, 60), one_line(fetched.url, 300)
    return fx.Fetched(status=fetched.status, media_type=media_type, url=address)


def _body(call: Fetch, lines: list[str], cuts: list[str]) -> fx.Output:
    address = one_line(full_url(call.url).partition("://")[2], 80)
    text = "\n".join(lines)
    wording = ("\n>", *(each for each in cuts if each in text))
    return fx.Output(text=text, summary=f"Fetched {address}", origin="page", wording=wording)


async def _saved(context: ToolContext, fetched: "Fetched") -> Path:
    stem = PurePosixPath(urlsplit(fetched.url).path).stem or "answer"
    name = stem + (mimetypes.guess_extension(fetched.media_type) or ".bin")
    return await asyncio.to_thread(write_whole, context.output, name, fetched.content)


def _is_binary(fetched: "Fetched") -> bool:
    return b"\0" in fetched.content[:1000] or fetched.media_type.startswith(("image/", "application/pdf"))


def _text_of(fetched: "Fetched") -> str:
    return fetched.content.decode(fetched.encoding, errors="replace").removeprefix("\ufeff")


def _shown(
    fetched: "Fetched", fields: tuple[str, ...], contract: tuple[str, ...]
) -> tuple[list[str], list[str], bool, bool]:
    """The reply's lines, the marks of cuts in them, whether they are whole, and whether `fields` found nothing."""
    if _is_binary(fetched):
        return [], [], False, False
    text = _text_of(fetched)
    try:
        value = json.loads(text)
        chosen = _only_fields(value, fields)
        shown, cuts, is_whole = _compact(chosen or value, _BUDGET)
        if not (is_whole or chosen) and (promised := _only_fields(value, contract)):
            shown, cuts, _ = _compact(promised, _BUDGET)
        return render(passages(shown)), cuts, is_whole, bool(fields and not chosen)
    except (ValueError, RecursionError):
        lines = render(
            markdown_passages(text[:_MOST_HTML])
            if "html" in fetched.media_type
            else passages(text[: 2 * _BUDGET])
        )
    kept = [
        line
        for line, at in zip(lines, accumulate(len(each) + 1 for each in lines), strict=True)
        if at <= _BUDGET
    ]
    return kept, [], len(kept) == len(lines) and len(text) <= _MOST_HTML, False


def _compact(value: Any, budget: int) -> tuple[str, list[str], bool]:
    """The text, the marks of its cuts, and whether it holds everything but the empty values."""
    marks: set[str] = set()
    whole = _dumped(_cut(value, 10**9, 10**9, 100, marks))
    text = whole
    for cut in _CUTS:
        if len(text) > budget:
            text = _dumped(_cut(value, *cut, marks))
    return shortened(text, budget), sorted(marks), len(whole) <= budget


def _only_fields(value: Any, fields: Collection[str]) -> Any:
    """The values under these keys, at any depth, with the way to them. None if there are none."""
    if isinstance(value, dict):
        kept = {key: each if key in fields else _only_fields(each, fields) for key, each in value.items()}
        return {key: each for key, each in kept.items() if each is not None} or None
    if isinstance(value, list):
        return [each for item in value if (each := _only_fields(item, fields)) is not None] or None
    return None


def _cut(value: Any, items: int, characters: int, depth: int, marks: set[str]) -> Any:
    def mark(count: int, what: str) -> str:
        marks.add(words := f"({count} {what})")
        return words

    if isinstance(value, str):
        return shortened(value, characters)
    if not isinstance(value, dict | list):
        return value
    if depth == 0:
        return mark(len(value), "keys" if isinstance(value, dict) else "items")
    if isinstance(value, list):
        rest = [mark(len(value) - items, "more")] if len(value) > items else []
        return [_cut(each, items, characters, depth - 1, marks) for each in value[:items]] + rest
    filled = [(key, each) for key, each in value.items() if each not in _EMPTY]
    most = max(items, 30)
    kept = {key: _cut(each, items, characters, depth - 1, marks) for key, each in filled[:most]}
    return kept | ({"…": mark(len(filled) - most, "more")} if len(filled) > most else {})


def _dumped(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
