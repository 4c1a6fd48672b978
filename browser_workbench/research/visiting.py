"""One source, read in a throwaway browser context under the session's rules."""

import asyncio
import time
from typing import Any

from pydantic import Field

from ..cdp import CdpError
from ..page.step import refusing
from ..page.world import World
from ..protocol.actions import Navigate
from ..protocol.base import Record
from ..protocol.refusals import Refusal
from ..tools.acting import act
from ..tools.tool import ToolContext
from ..util.redaction import redacted
from ..util.text import shortened
from .routing import Job
from .search.tool import MOST_RESULTS, search

_LONGEST_TEXT = 6000


class Link(Record):
    text: str
    href: str
    snippet: str | None = Field(default=None, exclude_if=lambda snippet: snippet is None)
    """Of a search API's result."""


class Evidence(Record):
    source_id: str
    url: str
    ok: bool
    duration_ms: int
    final_url: str | None = None
    status: int | None = None
    title: str | None = None
    text: str | None = None
    headings: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    error: str | None = None


async def visit(context: ToolContext, job: Job, query: str, seconds: float) -> Evidence:
    """A source that fails gives evidence of that. Only a browser that cannot be had at all raises."""
    started = time.monotonic()
    try:
        found = await (_search(context, query, seconds) if job.via_api else _open(context, job.url, seconds))
    except TimeoutError:
        found = {"error": f"timeout: no page within {seconds:g} s"}
    except Refusal as refusal:
        found = {"error": f"{refusal.code}: {refusal.message}"}
    except CdpError as error:
        found = {"error": f"browser_error: {error}"}
    took = round((time.monotonic() - started) * 1000)
    return redacted(
        Evidence(source_id=job.source_id, url=job.url, ok="error" not in found, duration_ms=took, **found)
    )


async def _search(context: ToolContext, query: str, seconds: float) -> dict[str, Any]:
    async with asyncio.timeout(seconds):
        results = (await search(context, query, MOST_RESULTS)).results
    if not results:
        return {"error": "no_results: the search found nothing that this task may open"}
    links = tuple(Link(text=each.title, href=each.url, snippet=each.snippet) for each in results)
    text = "\n".join(f"{each.title}: {each.snippet}" for each in results)
    return {"status": 200, "title": query, "text": shortened(text, _LONGEST_TEXT), "links": links}


async def _open(context: ToolContext, url: str, seconds: float) -> dict[str, Any]:
    async with context.scratch() as scratch:
        await context.guard.check_url(url, web_only=True)  # the user's answer is not on the clock
        async with asyncio.timeout(seconds):
            return await _read(scratch, url)


async def _read(context: ToolContext, url: str) -> dict[str, Any]:
    await act(context, Navigate(url=url))
    tab = await (await context.driver()).tab()
    async with refusing(tab):
        found: dict[str, Any] = dict(await (await World.of(tab)).api.evidence())
    request = tab.traffic.document(tab.main.id)
    found |= {"final_url": tab.main.url, "status": request.status if request else None}
    if (found["status"] or 0) >= 400:
        found["error"] = f"http_error: the site answered {found['status']}"
    elif not found["text"]:
        found["error"] = "empty_page: the page shows no text"
    return found
