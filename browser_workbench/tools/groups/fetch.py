"""`fetch`, and the notes that tell of a site's hints and endpoints on first reaching it."""

import asyncio
import json
import mimetypes
from functools import partial
from itertools import accumulate
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from ...page.documents import markdown_lines, quoted_lines
from ...page.traffic import GATEWAY_LOST_THE_ANSWER
from ...protocol import effects as fx
from ...protocol.actions import Arguments
from ...protocol.attempts import outcome_unknown
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...store.whole_files import write_whole
from ...util.text import one_line
from ...util.urls import host_of, site_of
from ..compacting import compact, only_fields
from ..consent import check_watched
from ..tool import AnyTool, Tool, ToolContext

if TYPE_CHECKING:
    from ..fetching import Fetched
    from ..sites import Knowledge

_BUDGET = 8000
_FIRST_NOTES = 650
"""What fits beside the largest snapshot. The rest follows with the first reply that has room."""
_ALL_NOTES = 4000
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


def tools(context: ToolContext) -> list[AnyTool]:
    if (context.store.folder / "sites").is_dir():
        context.site_notes += [
            partial(_notes, context, 0, _FIRST_NOTES),
            partial(_notes, context, _FIRST_NOTES, _ALL_NOTES),
        ]
    return [Tool(Fetch, _fetch, group="fetch")]


async def _knowledge(context: ToolContext) -> "Knowledge":
    from ..sites import Knowledge

    return await asyncio.to_thread(Knowledge.read, context.store.folder)


async def _notes(context: ToolContext, start: int, end: int, url: str) -> str:
    known = await _knowledge(context)
    lines = [*known.notes(url), *(f"site file skipped: {one_line(fault, 300)}" for fault in known.faults[:1])]
    ends = accumulate(len(line) + 1 for line in lines)
    return "\n".join(line for line, at in zip(lines, ends, strict=True) if start < at <= end)


async def _fetch(context: ToolContext, call: Fetch) -> Reply:
    from ..fetching import fetch

    url = await context.guard.check_url(call.url, web_only=True)
    endpoint = (await _knowledge(context)).endpoint_for(call.method, url)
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
                await context.person.approve("irreversible", detail, site_of(host_of(url)))
    elif call.body is not None:
        raise Refusal(
            "invalid_arguments", "a GET has no body. Put the values in the address, or give `method`."
        )
    fetched = await fetch(context, call.method, url, call.body, signed_in=signed_in)
    if mode == "auto" and not signed_in and call.method == "GET" and fetched.status in (401, 403):
        fetched = await fetch(context, "GET", url, None, signed_in=True)
    if call.method != "GET" and fetched.status in GATEWAY_LOST_THE_ANSWER:
        raise outcome_unknown(f"a gateway answered {fetched.status} in the site's place.")
    contract = endpoint.output_contract if endpoint else ()
    lines, is_whole, lacks_fields = await asyncio.to_thread(_shown, fetched, call.fields, contract)
    media_type, address = one_line(fetched.media_type, 60), one_line(fetched.url, 300)
    effects: list[fx.Effect] = [fx.Fetched(status=fetched.status, media_type=media_type, url=address)]
    files = []
    if not is_whole:
        stem = PurePosixPath(urlsplit(fetched.url).path).stem or "answer"
        name = stem + (mimetypes.guess_extension(fetched.media_type) or ".bin")
        files.append(await asyncio.to_thread(write_whole, context.output, name, fetched.content))
        effects.append(fx.Mismatch(problem="answer_cut", count=len(fetched.content), subject=str(files[0])))
    if lacks_fields:
        effects.append(fx.Mismatch(problem="fields_missing"))
    body = fx.Output(text="\n".join(lines), summary=f"Fetched {one_line(url.partition('://')[2], 80)}")
    return Reply((*effects, body), files=tuple(files))


def _shown(
    fetched: "Fetched", fields: tuple[str, ...], contract: tuple[str, ...]
) -> tuple[list[str], bool, bool]:
    """The lines for the reply, whether they hold all that was asked for, and whether `fields` found nothing."""
    if b"\0" in fetched.content[:1000] or fetched.media_type.startswith(("image/", "application/pdf")):
        return [], False, False
    text = fetched.content.decode(fetched.encoding, errors="replace").removeprefix("\ufeff")
    try:
        value = json.loads(text)
        chosen = only_fields(value, fields)
        shown, is_whole = compact(chosen or value, _BUDGET)
        if not (is_whole or chosen) and (promised := only_fields(value, contract)):
            shown, _ = compact(promised, _BUDGET)
        return quoted_lines(shown), is_whole, bool(fields and not chosen)
    except (ValueError, RecursionError):
        lines = (
            markdown_lines(text[:_MOST_HTML], 0)
            if "html" in fetched.media_type
            else quoted_lines(text[: 2 * _BUDGET])
        )
    kept = [
        line
        for line, at in zip(lines, accumulate(len(each) + 1 for each in lines), strict=True)
        if at <= _BUDGET
    ]
    return kept, len(kept) == len(lines) and len(text) <= _MOST_HTML, False
