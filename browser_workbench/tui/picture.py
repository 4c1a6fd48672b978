"""A picture in the terminal: with its graphics where it has some, and in half blocks elsewhere."""

import asyncio
import io
import itertools
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

_FEATURES, _SIXEL = re.compile(r"\x1b\[\?([\d;]*)c"), "4"
_TIMEOUT_S = 2


class HalfBlocks(Widget):
    """Each cell shows two pixels."""

    ALLOW_SELECT = False
    CELL_SHAPE = 2

    def __init__(self) -> None:
        super().__init__()
        self._strips: list[Strip] = []

    async def paint(self, data: bytes, columns: int, rows: int) -> None:
        """Every canvas has this, and does its slow part off the loop that the agent's steps run on."""
        draw = _shades if self.app.no_color else _half_blocks
        self._strips = await asyncio.to_thread(draw, data, columns, rows)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.crop_extend(0, self.size.width, self.rich_style)


canvas: Callable[[], Any] = HalfBlocks


def probe_terminal() -> str:
    """Asks the terminal what it can draw, which works only before the app reads the keyboard.

    Gives what the user had typed meanwhile.
    """
    global canvas
    if os.environ.keys() & {"TMUX", "STY", "NO_COLOR"}:
        return ""
    answers = _ask_terminal()
    kitty, features = re.search(r"kitty\((\d+)\.(\d+)", answers), _FEATURES.search(answers)
    # Others answer to kitty's protocol too, yet print as junk the cells that stand for a picture.
    if "ghostty" in answers or (kitty and (int(kitty[1]), int(kitty[2])) >= (0, 28)):
        from .graphics import Kitty

        canvas = Kitty
    elif features and _SIXEL in features[1].split(";"):
        from .graphics import Sixels

        canvas = Sixels
    return re.sub(r"\x1bP.*?\x1b\\", "", _FEATURES.sub("", answers)).rstrip("\r\n")


def _ask_terminal() -> str:
    """Its name, then its features. Every terminal answers the second, so the first is never waited for."""
    from textual_image._terminal import capture_mode, read  # type: ignore[attr-defined]

    answers = ""
    with suppress(TimeoutError), capture_mode():
        print("\x1b[>0q\x1b[c", end="", flush=True)
        while not _FEATURES.search(answers):
            answers += read(sys.stdin.fileno(), 1024, _TIMEOUT_S)
    return answers


def fitted(data: bytes, columns: int, rows: int, shape: float) -> tuple[int, int]:
    """The cells that a picture takes at its largest, where a cell is `shape` times as tall as wide."""
    from PIL import Image

    width, height = Image.open(io.BytesIO(data)).size
    scale = min(columns / width, shape * rows / height)
    return max(1, round(width * scale)), max(1, round(height * scale / shape))


def _shades(data: bytes, columns: int, rows: int) -> list[Strip]:
    """For a terminal with no colour. The darker the page, the more ink."""
    from PIL import Image

    greys = Image.open(io.BytesIO(data)).convert("L").resize((columns, rows), Image.Resampling.BOX).tobytes()
    text = "".join("█▓▒░ "[grey * 5 // 256] for grey in greys)
    return [Strip([Segment(text[at : at + columns], Style())]) for at in range(0, len(text), columns)]


def _half_blocks(data: bytes, columns: int, rows: int) -> list[Strip]:
    from PIL import Image

    pixels = Image.open(io.BytesIO(data)).convert("RGB").resize((columns, 2 * rows), Image.Resampling.HAMMING)
    # Fewer shades turn a JPEG's noise into runs of one colour, which are far cheaper to draw.
    raw = pixels.point(lambda value: min(255, (value + 4) // 8 * 8)).tobytes()
    colours = [raw[at : at + 3] for at in range(0, len(raw), 3)]
    lines = [colours[at : at + columns] for at in range(0, len(colours), columns)]
    return [
        Strip(
            Segment(
                (" " if upper == lower else "▀") * len(list(run)),
                Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower)),
            )
            for (upper, lower), run in itertools.groupby(zip(above, below, strict=True))
        )
        for above, below in zip(lines[::2], lines[1::2], strict=True)
    ]
