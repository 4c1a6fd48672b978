"""A picture in the terminal: with its graphics where it has some, and in half blocks elsewhere."""

import asyncio
import io
import itertools
import os
import re
import struct
import sys
from collections.abc import Callable
from functools import partial
from select import select
from typing import Any

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

_FEATURES, _SIXEL = re.compile(r"\x1b\[\?([\d;]*)c"), "4"
_TIMEOUT_S = 2
_USUAL_CELL = Size(10, 20)


class HalfBlocks(Widget):
    """Each cell shows two pixels."""

    ALLOW_SELECT = False
    cell = Size(1, 2)
    """The pixels that a cell shows. Every canvas has this."""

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
    if sys.platform == "win32":
        from textual_image import renderable  # asks the console as it is imported

        from .graphics import Sixels

        if renderable.Image is renderable.SixelImage:
            canvas = partial(Sixels, _USUAL_CELL)
        return ""
    answers = _ask_terminal("\x1b[>0q")  # its name
    kitty, features = re.search(r"kitty\((\d+)\.(\d+)", answers), _FEATURES.search(answers)
    # Others answer to kitty's protocol too, yet print as junk the cells that stand for a picture.
    if "ghostty" in answers or (kitty and (int(kitty[1]), int(kitty[2])) >= (0, 28)):
        from .graphics import Kitty

        canvas = partial(Kitty, _cell_size())
    elif features and _SIXEL in features[1].split(";"):
        from .graphics import Sixels

        canvas = partial(Sixels, _cell_size())
    return re.sub(r"\x1bP.*?\x1b\\", "", _FEATURES.sub("", answers)).rstrip("\r\n")


def _ask_terminal(question: str) -> str:
    """Also asks for its features. Every terminal answers that, so the first answer is never waited for."""
    import termios
    import tty

    answers, keyboard = b"", sys.stdin.fileno()
    mode = termios.tcgetattr(keyboard)
    tty.setcbreak(keyboard, termios.TCSANOW)
    try:
        print(f"{question}\x1b[c", end="", flush=True)
        while not _FEATURES.search(answers.decode("latin-1")) and select([keyboard], [], [], _TIMEOUT_S)[0]:
            if not (more := os.read(keyboard, 1024)):
                break
            answers += more
    finally:
        termios.tcsetattr(keyboard, termios.TCSANOW, mode)
    return answers.decode(errors="replace")


def _cell_size() -> Size:
    """In pixels."""
    import fcntl
    import termios

    rows, columns, width, height = struct.unpack("4H", fcntl.ioctl(sys.stdout, termios.TIOCGWINSZ, bytes(8)))
    if width >= columns > 0 and height >= rows > 0:
        return Size(width // columns, height // rows)
    told = re.search(r"\x1b\[6;([1-9]\d*);([1-9]\d*)t", _ask_terminal("\x1b[16t"))
    return Size(int(told[2]), int(told[1])) if told else _USUAL_CELL


def fitted(data: bytes, columns: int, rows: int, cell: Size) -> tuple[int, int]:
    """The cells that a picture takes at its largest."""
    from PIL import Image

    width, height = Image.open(io.BytesIO(data)).size
    shape = cell.height / cell.width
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
