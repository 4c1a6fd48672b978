"""Canvases for terminals that draw pixels. Importing this asks the terminal for the size of its cells."""

import asyncio
import io
import re

from PIL import Image
from rich.console import Console
from rich.control import Control
from rich.segment import ControlType, Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget
from textual_image import renderable, widget

_COLOUR_DEFINED = re.compile(r"(#\d+);2;\d+;\d+;\d+")


def _scaled(data: bytes, columns: int, rows: int, cell: Size) -> Image.Image:
    size = (columns * cell.width, rows * cell.height)
    return Image.open(io.BytesIO(data)).convert("RGB").resize(size, Image.Resampling.LANCZOS)


def _sixels(data: bytes, columns: int, rows: int, cell: Size) -> str:
    picture = renderable.SixelImage(_scaled(data, columns, rows, cell), columns, rows)
    segments = Console(file=io.StringIO(), width=columns, height=rows).render(picture)
    # xterm does not take defining a colour as choosing it.
    return _COLOUR_DEFINED.sub(r"\g<0>\1", max((segment.text for segment in segments), key=len))


class Kitty(widget.TGPImage, Renderable=renderable.TGPImage):
    def __init__(self, cell: Size) -> None:
        super().__init__()
        self.cell = cell

    async def paint(self, data: bytes, columns: int, rows: int) -> None:
        self.image = await asyncio.to_thread(_scaled, data, columns, rows, self.cell)


class Sixels(Widget):
    """The library's widget encodes as it renders, and again for each line that the mouse crosses."""

    ALLOW_SELECT = False

    def __init__(self, cell: Size) -> None:
        super().__init__()
        self.cell = cell
        self._drawing, self._cells = "", (0, 0)

    async def paint(self, data: bytes, columns: int, rows: int) -> None:
        self._drawing = await asyncio.to_thread(_sixels, data, columns, rows, self.cell)
        self._cells = (columns, rows)
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        lines = [Strip.blank(crop.width, self.rich_style)] * crop.height
        # It can be neither dimmed behind a surface nor cut to a smaller place.
        if (
            lines
            and self.screen.is_active
            and self.screen.find_widget(self).visible_region.size == self._cells
        ):
            corner = Control.move_to(*self.region.offset)
            drawn = Segment(f"\x1b7{corner}{self._drawing}\x1b8", Style(), [(ControlType.HOME,)])
            # After the last blank, which would rub it out.
            lines[-1] = Strip([*lines[-1], drawn], crop.width)
        return lines
