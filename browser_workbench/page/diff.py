"""The two things that a reply says about the page: all of it, or what changed."""

from collections.abc import AsyncIterator

from ..cdp import CdpError, Disconnected, Json
from .documents import read_pdf, shows_pdf
from .driver import PageDriver
from .signals import DocumentChanged
from .snapshot import BUDGET, FRAME_DEADLINE_S, Lines, Reading, ask, indented, page_line, read
from .tab import Tab
from .world import World


async def snapshot(page: PageDriver, tab: Tab, budget: int = BUDGET) -> list[str]:
    documents = tab.main.documents
    reading = await read_pdf(tab, None) if shows_pdf(tab) else await read(tab, {})
    lines = await reading.next_part(page, budget)
    tab.shown_documents = documents
    return [page_line(tab), *(lines or ["(the page is empty)"])]


async def changes(page: PageDriver, tab: Tab, budget: int) -> list[str]:
    return await Reading(tab, _changed_lines(tab)).next_part(page, budget)


async def _changed_lines(tab: Tab) -> AsyncIterator[str]:
    top = await World.of(tab)
    async for line in _told(top, await ask(top, "changes")):
        yield line
    for frame in [frame for frame in tab.frames.values() if frame.owner]:
        assert frame.owner
        heading = [f"(in the frame {frame.owner[1]})"]
        try:
            world = await World.of(tab, frame, deadline=FRAME_DEADLINE_S)
            piece = await ask(world, "changes") if world.has_been_read else await ask(world, "read", {})
            async for line in _told(world, piece):
                for text in (*heading, line):
                    yield text
                heading = []
        except Disconnected:
            raise
        except (CdpError, DocumentChanged):
            continue  # a frame that is loading or stuck has nothing to tell yet


async def _told(world: World, piece: Json) -> AsyncIterator[str]:
    for message in piece.get("vanished", ()):
        yield f"came and went: {message}"
    if piece.get("gone"):
        yield f"gone: {piece['gone']}"
    async for line in Lines({}, indented).of(world, piece):
        yield line
