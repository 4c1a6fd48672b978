"""A page as a PDF, as the browser's own "Save as PDF" makes it, but with all that its panels hold."""

import re
from contextlib import suppress
from typing import NamedTuple

from ..cdp import CdpError, CdpTimeout, Disconnected, Json
from ..protocol.refusals import Refusal
from ..util.text import one_line
from ..util.urls import host_of
from .downloads import Download, Downloads
from .injected.api import PrintLayout
from .streams import read_stream
from .tab import DocumentChanged, Tab
from .world import FRAME_DEADLINE_S, World, worlds_read

PRINTING_S = 60.0
_MAIN_FRAME_SHARE = 0.25
_LANDSCAPE_WIDTH = 980
"""CSS pixels within the margins."""


class Printed(NamedTuple):
    data: bytes
    is_partial: bool
    """A list on it draws only the rows in view."""


async def save_printed(downloads: Downloads, tab: Tab, ref: str | None = None) -> Download:
    """Into the output folder. The step's reply tells of it in a `download:` line."""
    return await downloads.keep(f"{page_name(tab)}.pdf", (await print_to_pdf(tab, ref)).data)


def page_name(tab: Tab) -> str:
    return without_folders(one_line(tab.title, 100)) or host_of(tab.main.url) or "page"


def without_folders(name: str) -> str:
    return re.sub(r"[/\\]", "-", name)


async def print_to_pdf(tab: Tab, ref: str | None = None, *, width: int | None = None) -> Printed:
    """With a ref, only that element. With a `width`, it is laid out that wide and shrunk to fit a sheet on its side."""
    params: Json = {"transferMode": "ReturnAsStream", "printBackground": True, "preferCSSPageSize": True}
    if width:
        params |= {"landscape": True, "scale": max(0.1, min(1, _LANDSCAPE_WIDTH / width))}
    prepared: list[World] = []
    try:
        is_partial = await _prepare_all(tab, ref, prepared)
        printed = await tab.race(tab.session.send("Page.printToPDF", params, deadline=PRINTING_S))
        for world in prepared[::-1]:  # a frame can scroll back only once it has its own size again
            with suppress(DocumentChanged):
                await world.api.paint(2 * (not world.is_top))
                await world.api.finish_print()
    except (CdpTimeout, Disconnected):
        raise
    except CdpError as error:
        raise Refusal(
            "not_saved", f"the browser could not print this page ({one_line(str(error))})."
        ) from error
    finally:
        for world in prepared:
            await world.unanswered.finish_print()
    return Printed(await read_stream(tab.session, printed["stream"]), is_partial)


async def _prepare_all(tab: Tab, ref: str | None, prepared: list[World]) -> bool:
    """From the inside out, since a frame must be as tall as its document."""
    world = await World.holding(tab, ref or "")
    layout = await _prepare(world, ref, prepared)
    is_partial = layout.is_partial
    for outer, frame_ref in world.owners():
        prepared.append(outer)
        layout = await outer.api.prepare_print(frame_ref, [(frame_ref, layout.height)])
    for other in worlds_read(tab):  # any of them may show a secret
        if other not in prepared:
            prepared.append(other)
            with suppress(DocumentChanged):
                await other.api.prepare_print(None, [])
    return is_partial


async def _prepare(world: World, ref: str | None, prepared: list[World]) -> PrintLayout:
    frame_ref = await (world.api.as_frame(ref) if ref else world.api.main_frame(_MAIN_FRAME_SHARE))
    heights, is_partial = [], False
    if frame_ref and (frame := await world.child(frame_ref)) and not frame.shows_pdf:
        inner = await _prepare(await World.of(world.tab, frame, deadline=FRAME_DEADLINE_S), None, prepared)
        heights, is_partial = [(frame_ref, inner.height)], inner.is_partial
    prepared.append(world)
    layout = await world.api.prepare_print(ref, heights)
    return layout.model_copy(update={"is_partial": is_partial or layout.is_partial})
