"""Reading rather than operating: Markdown from a page, and the text of a PDF."""

import asyncio
import io
import re
import textwrap
from collections.abc import AsyncIterator

from ..protocol.nodes import Item, Passage, Remark
from ..protocol.refusals import Refusal
from ..util.text import defused, printable

_LONGEST_LINE = 2000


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
