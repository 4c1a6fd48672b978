"""Reading rather than operating: Markdown from a page, and the text of a PDF."""

import asyncio
import io
import math
import re
import textwrap
from collections.abc import AsyncIterator

from ..protocol.nodes import MAX_DEPTH, Item, Passage, Remark
from ..protocol.refusals import Refusal
from ..util.text import defused, one_line, printable
from ..util.urls import is_web
from .shown_files import pdf_of, whole_pdf
from .world import World

_LONGEST_LINE = 2000
_PDF_OPENING = 1000
"""Characters of an embedded PDF that a snapshot of its page shows."""
_PDF_DEADLINE_S = 4.0


def passages(text: str) -> list[Passage]:
    lines = re.sub(r"\n\s*\n", "\n\n", defused(printable(text)))
    return [
        Passage(passage=part.rstrip())
        for line in lines.strip().splitlines()
        for part in (textwrap.wrap(line, _LONGEST_LINE) if len(line) > _LONGEST_LINE else [line])
    ]


def markdown_passages(html: str) -> list[Passage]:
    from .markdown import markdown_of

    return passages(markdown_of(html))


async def embedded_pdf(
    world: World, depth: int, query: str | None = None, *, is_whole: bool = False
) -> AsyncIterator[Item]:
    """Only its opening, unless it is searched or wanted whole. One that cannot be read does not spoil its page."""
    tab, frame, depth = world.tab, world.frame, min(depth, MAX_DEPTH)
    room = math.inf if query or is_whole else _PDF_OPENING
    if not query:
        world.context.has_been_read |= not is_whole
        yield Remark(
            remark="pdf", detail=one_line(frame.url, 120) if is_web(frame.url) else "the page", depth=depth
        )
    try:
        if data := await (
            whole_pdf(tab, frame) if query or is_whole else pdf_of(tab, frame, _PDF_DEADLINE_S)
        ):
            async for item in pdf_items(data, query):
                room -= len(item.passage) + 2 if isinstance(item, Passage) else _PDF_OPENING // 20
                if room < 0:
                    break
                yield item.model_copy(update={"depth": depth}) if isinstance(item, Remark) else item
            else:
                return
    except Refusal as refusal:
        if refusal.code not in ("unreadable", "too_large", "timeout"):
            raise
    yield Remark(remark="more_of_pdf", depth=depth)


async def pdf_items(data: bytes, query: str | None) -> AsyncIterator[Item]:
    from pypdf import PdfReader

    try:
        pages = (await asyncio.to_thread(PdfReader, io.BytesIO(data))).pages
        for number, page in enumerate(pages, 1):
            lines = passages(await asyncio.to_thread(page.extract_text))
            if query:
                lines = [line for line in lines if query.casefold() in line.passage.casefold()]
            if lines or not query:
                yield Remark(
                    remark="pdf_page" if lines else "pdf_page_without_text",
                    detail=f"{number} of {len(pages)}",
                )
            for line in lines:
                yield line
    except Exception as error:  # a damaged file can fail in any way inside the library
        raise Refusal(
            "unreadable", "this PDF is damaged or locked. Take a `screenshot` to read it."
        ) from error
