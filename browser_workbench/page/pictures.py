"""One exposure of a tab, with secrets blanked, and how it becomes a file."""

import asyncio
import base64
import io
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..cdp import CdpError, Json
from .injected.api import Point, View
from .tab import DocumentChanged, Tab
from .world import World, worlds_read

if TYPE_CHECKING:
    from PIL.Image import Image

Box = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True)
class Style:
    marks: bool = False
    lossless: bool = False
    tallest: int = 8000
    """CSS pixels of a page that one picture covers."""


@dataclass(frozen=True, slots=True)
class Picture:
    image: "Image"
    area: Box
    """What it covers, in CSS pixels. The image may have more than one of its own for each."""
    labels: dict[str, Box]
    cut: bool = False

    def part(self, box: Box, scale: float = 1) -> "Image":
        from PIL.Image import Resampling

        density = self.image.width / (self.area[2] - self.area[0])
        source = overlap(placed(box, self.area, density), (0, 0, *self.image.size))
        size = (max(1, round((box[2] - box[0]) * scale)), max(1, round((box[3] - box[1]) * scale)))
        return self.image.resize(size, Resampling.BICUBIC, box=source)


async def expose(tab: Tab, view: View, style: Style, *, full_page: bool = False) -> Picture:
    """Its coordinates are the view's."""
    params: Json = {"format": "png"} if style.lossless else {"format": "jpeg", "quality": 85}
    area: Box = (0, 0, view.width, view.height)
    if full_page := full_page and view.full_height > view.height:
        height = min(view.full_height, style.tallest)
        area = (-view.x, -view.y, view.width - view.x, height - view.y)
        clip = {"x": 0, "y": 0, "width": view.width, "height": height, "scale": 1}
        params |= {"clip": clip, "captureBeyondViewport": True}
    labels = await _marks(tab, full_page) if style.marks else {}
    blanks = await _secret_boxes(tab)
    with tab.painting():
        shot = await tab.race(tab.session.send("Page.captureScreenshot", params | {"optimizeForSpeed": True}))
    blanks += await _secret_boxes(tab) if blanks else []  # in case the page scrolled meanwhile
    image = await asyncio.to_thread(_blanked, shot["data"], area, blanks)
    return Picture(image, area, labels, cut=full_page and view.full_height > style.tallest)


def encode(picture: Picture, shown: Box, scale: float, *, lossless: bool) -> tuple[bytes, tuple[int, int]]:
    from PIL import ImageDraw

    image = picture.part(shown, scale)
    pen = ImageDraw.Draw(image)
    for label, box in picture.labels.items():
        frame = placed(box, shown, scale)
        corner = (max(0, frame[0]), max(0, frame[1] - 12))
        pen.rectangle(frame, outline="#d0f")
        pen.rectangle(pen.textbbox(corner, label, font_size=12, stroke_width=1), fill="#d0f")
        pen.text(corner, label, fill="white", font_size=12)
    output = io.BytesIO()
    image.save(output, "PNG" if lossless else "JPEG", quality=80)
    return output.getvalue(), image.size


def placed(box: Box, origin: tuple[float, ...], factor: float = 1) -> Box:
    left, top, right, bottom = ((edge - origin[n % 2]) * factor for n, edge in enumerate(box))
    return left, top, right, bottom


def overlap(a: Box, b: Box) -> Box:
    """At least one pixel of `b`."""
    left, top = min(max(a[0], b[0]), b[2] - 1), min(max(a[1], b[1]), b[3] - 1)
    return left, top, max(left + 1, min(a[2], b[2])), max(top + 1, min(a[3], b[3]))


async def in_tab(world: World, corners: list[Point]) -> Box:
    for outer, frame_ref in world.owners():
        corners = await outer.api.out_of_frame(frame_ref, corners)
    xs, ys = [corner["x"] for corner in corners], [corner["y"] for corner in corners]
    return min(xs), min(ys), max(xs), max(ys)


async def _marks(tab: Tab, full_page: bool) -> dict[str, Box]:
    marks: dict[str, Box] = {}
    for world in {await World.of(tab), *worlds_read(tab)}:
        with suppress(DocumentChanged, CdpError):
            marks |= {ref: await in_tab(world, corners) for ref, corners in await world.api.marks(full_page)}
    return marks


async def _secret_boxes(tab: Tab) -> list[Box]:
    boxes = []
    for world in {await World.of(tab), *worlds_read(tab)}:
        with suppress(DocumentChanged, CdpError):
            boxes += [await in_tab(world, corners) for corners in await world.api.secret_boxes()]
    return boxes


def _blanked(encoded: str, area: Box, blanks: list[Box]) -> "Image":
    from PIL import Image, ImageDraw

    image = Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB")
    for box in blanks:
        ImageDraw.Draw(image).rectangle(placed(box, area, image.width / (area[2] - area[0])), fill="#444")
    return image
