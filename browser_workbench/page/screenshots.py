"""Pictures of a tab, with secrets blanked."""

import asyncio
import base64
import io
from contextlib import suppress
from dataclasses import dataclass

from ..cdp import CdpError, Json
from ..protocol.messages import Image
from .injected.api import Point
from .tab import DocumentChanged, Tab
from .world import World, worlds_read

Box = tuple[float, float, float, float]
LONGEST_SIDE = 2000
"""Providers reject, or shrink, larger images."""
TALLEST_PAGE = 8000
"""CSS pixels of a page that one picture covers."""


@dataclass(frozen=True, slots=True)
class Framing:
    """Where a picture lies on its page."""

    tab: Tab
    documents: int
    left: float
    top: float
    """The page coordinates of its corner."""
    scale: float
    """Its pixels for each CSS pixel."""
    size: tuple[int, int]
    cut: bool


async def capture(
    tab: Tab,
    *,
    ref: str | None = None,
    full_page: bool = False,
    marks: bool = False,
    longest: int = LONGEST_SIDE,
) -> tuple[Image, Framing]:
    """One pixel is at most one CSS pixel, whatever the device's scale. With no options, the page is untouched."""
    top, crop = await World.of(tab), None
    if ref:
        world = await World.holding(tab, ref)
        await world.api.reveal(ref)
        await top.api.paint(2)
        crop = await _in_tab(world, await world.api.corners(ref))
    view = await top.api.view()
    params: Json = {"format": "jpeg", "quality": 85, "optimizeForSpeed": True}
    area: Box = (0, 0, view.width, view.height)
    if full_page and not ref:
        height = min(view.full_height, TALLEST_PAGE)
        area = (-view.x, -view.y, view.width - view.x, height - view.y)
        clip = {"x": 0, "y": 0, "width": view.width, "height": height, "scale": 1}
        params |= {"clip": clip, "captureBeyondViewport": True}
    labels = await _marks(tab, full_page) if marks else []
    blanks = await _secret_boxes(tab)
    with tab.painting():
        shot = await tab.race(tab.session.send("Page.captureScreenshot", params))
    blanks += await _secret_boxes(tab) if blanks else []  # in case the page scrolled meanwhile
    shown = _overlap(crop, area) if crop else area
    data, scale, size = await asyncio.to_thread(_develop, shot["data"], area, shown, blanks, labels, longest)
    cut = full_page and view.full_height > TALLEST_PAGE
    return Image(data=data), Framing(
        tab, tab.main.documents, shown[0] + view.x, shown[1] + view.y, scale, size, cut
    )


def _overlap(a: Box, b: Box) -> Box:
    left, top = min(max(a[0], b[0]), b[2] - 1), min(max(a[1], b[1]), b[3] - 1)
    return left, top, max(left + 1, min(a[2], b[2])), max(top + 1, min(a[3], b[3]))


async def _in_tab(world: World, corners: list[Point]) -> Box:
    for outer, frame_ref in world.owners():
        corners = await outer.api.out_of_frame(frame_ref, corners)
    xs, ys = [corner["x"] for corner in corners], [corner["y"] for corner in corners]
    return min(xs), min(ys), max(xs), max(ys)


async def _marks(tab: Tab, full_page: bool) -> list[tuple[str, Box]]:
    marks = []
    for world in {await World.of(tab), *worlds_read(tab)}:
        with suppress(DocumentChanged, CdpError):
            marks += [
                (ref, await _in_tab(world, corners)) for ref, corners in await world.api.marks(full_page)
            ]
    return marks


async def _secret_boxes(tab: Tab) -> list[Box]:
    boxes = []
    for world in {await World.of(tab), *worlds_read(tab)}:
        with suppress(DocumentChanged, CdpError):
            boxes += [await _in_tab(world, corners) for corners in await world.api.secret_boxes()]
    return boxes


def _develop(
    encoded: str,
    area: Box,
    shown: Box,
    blanks: list[Box],
    labels: list[tuple[str, Box]],
    longest: int,
) -> tuple[bytes, float, tuple[int, int]]:
    from PIL import Image as Pillow
    from PIL import ImageDraw

    def placed(box: Box, origin: Box, factor: float) -> Box:
        left, top, right, bottom = ((edge - origin[n % 2]) * factor for n, edge in enumerate(box))
        return left, top, right, bottom

    raw = Pillow.open(io.BytesIO(base64.b64decode(encoded)))
    width, height = shown[2] - shown[0], shown[3] - shown[1]
    scale = min(1, longest / max(width, height))
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    source = _overlap(placed(shown, area, raw.width / (area[2] - area[0])), (0, 0, raw.width, raw.height))
    picture = raw.resize(size, Pillow.Resampling.BICUBIC, box=source)
    pen = ImageDraw.Draw(picture)
    for box in blanks:
        pen.rectangle(placed(box, shown, scale), fill="#444")
    for label, box in labels:
        frame = placed(box, shown, scale)
        corner = (max(0, frame[0]), max(0, frame[1] - 12))
        pen.rectangle(frame, outline="#d0f")
        pen.rectangle(pen.textbbox(corner, label, font_size=12, stroke_width=1), fill="#d0f")
        pen.text(corner, label, fill="white", font_size=12)
    output = io.BytesIO()
    picture.save(output, "JPEG", quality=80)
    return output.getvalue(), scale, size
