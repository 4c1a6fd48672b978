"""The whole of a panel that scrolls, joined from pictures of its parts.

It is scrolled and not stretched, so a list that draws only the rows in view comes out whole too.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from statistics import mode
from typing import TYPE_CHECKING

from ..cdp import CdpError
from .injected.api import View
from .pictures import Box, Picture, Style, expose, in_tab, overlap, placed
from .settle import settle
from .tab import DocumentChanged, Tab
from .world import FRAME_DEADLINE_S, World

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_TILES = 120
_SLACK = 2
"""Scroll offsets and sizes are rounded."""


@dataclass(frozen=True, slots=True)
class Panel:
    world: World
    box: Box
    """Where it lay in the view when it was chosen."""
    frames: list[tuple[World, str]]
    """Those that it lies in, outermost first."""


@asynccontextmanager
async def chosen_panel(tab: Tab, ref: str | None) -> AsyncIterator[Panel | None]:
    """The element of the ref, or else what scrolls in place of the page. All is scrolled back afterwards."""
    world = await World.holding(tab, ref or "")
    touched, panel = [], None
    try:
        for outer, frame_ref in world.owners():
            touched.append(outer)
            await outer.api.choose_panel(frame_ref, outer.is_top)
        while True:
            touched.append(world)
            chosen = await world.api.choose_panel(ref, world.is_top)
            if chosen.corners and (ref or not chosen.frame):
                panel = Panel(world, await in_tab(world, chosen.corners), [*world.owners()][::-1])
            if not (chosen.frame and (frame := await world.child(chosen.frame))):
                break
            world, ref = await World.of(tab, frame, deadline=FRAME_DEADLINE_S), None
        yield panel
        if panel:  # a list that draws only the rows in view has yet to draw the first ones again
            async with _redrawing(panel.world):
                await panel.world.api.release_panel()
    finally:
        for each in touched:
            await each.unanswered.release_panel()


async def whole_panel(panel: Panel, view: View, style: Style, *, in_place: bool) -> Picture:
    """`in_place`, it keeps its width and what floats over it."""
    from PIL import Image

    world, tab = panel.world, panel.world.tab
    for outer, frame_ref in panel.frames:
        await outer.api.reveal(frame_ref)
    parts: list[tuple[Image.Image, tuple[int, int]]] = []
    labels: dict[str, Box] = {}
    x = y = right = bottom = 0
    zoom, row_end, cut = 1.0, math.inf, True
    for _ in range(_MOST_TILES):
        async with _redrawing(world):
            await world.api.scroll_panel(x / zoom, y / zoom)
        corners = await world.api.tile(in_place)
        content = await in_tab(world, corners[2:])
        zoom = (content[2] - content[0]) / ((corners[3]["x"] - corners[2]["x"]) or 1) or 1
        origin = (round(content[0]), round(content[1]))
        visible = overlap(await in_tab(world, corners[:2]), (0, 0, view.width, view.height))
        seen = [round(edge) for edge in placed(visible, origin)]
        if not (seen[0] - _SLACK <= x < seen[2] and seen[1] - _SLACK <= y < seen[3]):
            break  # it will not scroll there
        _, _, width, height = placed(content, origin)
        is_last_row = seen[3] >= height - _SLACK
        # The last row also gives its lower half, where whatever floats at the bottom stands.
        top = min(y, (seen[1] + seen[3]) // 2) if is_last_row else y
        left, top = max(x, seen[0]), max(top, seen[1])
        picture = await expose(tab, view, style)
        box = placed((left, top, seen[2], seen[3]), (-origin[0], -origin[1]))
        parts.append((await asyncio.to_thread(picture.part, box), (left, top)))
        labels |= {ref: placed(at, origin) for ref, at in picture.labels.items() if _meets(at, visible)}
        right, row_end = max(right, seen[2]), min(row_end, seen[3])
        if not in_place and seen[2] < min(width - _SLACK, style.tallest):
            x = seen[2]
            continue
        x, y, row_end = 0, int(row_end), math.inf
        bottom = y
        if is_last_row or y >= style.tallest:
            cut = not is_last_row or y > style.tallest or (not in_place and right < width - _SLACK)
            break
    size = (max(1, right), max(1, min(bottom, style.tallest)))
    image = Image.new("RGB", size, "white")
    for part, corner in parts:
        image.paste(part, corner)
    return Picture(image, (0, 0, *size), labels, cut)


def with_panel(page: Picture, box: Box, panel: Picture, tallest: int) -> Picture:
    """The page as if the panel were as tall as what it holds."""
    from PIL import Image

    flat = page.part(page.area)
    left, top, right, bottom = (round(edge) for edge in placed(overlap(box, page.area), page.area))
    extra = max(0, panel.image.height - (bottom - top))
    height = flat.height + extra
    image = Image.new("RGB", (flat.width, min(height, tallest)))
    image.paste(flat)
    if extra:
        backdrop = _column_colours(flat.crop((0, top, flat.width, bottom)))
        image.paste(backdrop.resize((flat.width, extra), Image.Resampling.NEAREST), (0, bottom))
        image.paste(flat.crop((0, bottom, *flat.size)), (0, bottom + extra))
    image.paste(panel.image, (left, top))
    labels = {}
    for ref, at in page.labels.items():
        if not _meets(at := placed(at, page.area), (left, top, right, bottom)):
            labels[ref] = placed(at, (0, -extra * (at[1] >= bottom)))
    labels |= {ref: placed(at, (-left, -top)) for ref, at in panel.labels.items()}
    return Picture(image, (0, 0, *image.size), labels, page.cut or panel.cut or height > tallest)


@asynccontextmanager
async def _redrawing(world: World) -> AsyncIterator[None]:
    """Waits for the rows that the block's scrolling makes the page fetch or draw."""
    started = time.monotonic()
    await world.api.begin_action()
    yield
    await world.api.paint(2)
    with suppress(DocumentChanged, CdpError):
        await settle(world.tab, started, world)


def _meets(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def _column_colours(image: "Image") -> "Image":
    """One row, with the commonest colour of each column."""
    row = image.crop((0, 0, image.width, 1))
    for x in range(image.width):
        column = image.crop((x, 0, x + 1, image.height)).tobytes()
        row.putpixel((x, 0), mode(zip(column[::3], column[1::3], column[2::3], strict=True)))
    return row
