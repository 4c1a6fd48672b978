"""Turning text and Markdown into lines of a given width, in the theme's colours."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from io import StringIO

from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.text import Text
from rich.theme import Theme
from textual.color import Color
from textual.strip import Strip

from ..protocol.sources import Source
from ..util.text import printable
from .marks import marked

_GAP = Strip([Segment("   ")])
_FENCE = re.compile(r"\s*(```|~~~)")
_LINK_DEFINITION = re.compile(r"^\[[^\]\n]+\]: ", re.MULTILINE)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text).expandtabs(4), style)


class Renderer:
    def __init__(self, colours: dict[str, str], width: int, *, dark: bool) -> None:
        ink, paper = Color.parse(colours["foreground"]), Color.parse(colours["background"])
        muted, faint = paper.blend(ink, 0.6).hex6, paper.blend(ink, 0.28).hex6
        tones = {name: Color.parse(colours[name]).hex6 for name in ("primary", "success", "warning", "error")}
        styles = tones | {
            "muted": muted,
            "faint": faint,
            "soft": paper.blend(ink, 0.82).hex6,
            "thought": f"italic {muted}",
            "key": f"bold {tones['primary']}",
            "file": f"underline {tones['primary']}",
            "sourced": "underline",
            "unsourced": f"bold {tones['warning']}",
            "band": f"on {paper.blend(ink, 0.07).hex6}",
            "helper": Color.parse(colours["secondary"]).hex6,
            "markdown.code": Color.parse(colours["secondary"]).hex6,
            "markdown.block_quote": muted,
            "markdown.hr": faint,
            "markdown.link": tones["primary"],
            "markdown.link_url": f"underline {muted}",
            "markdown.list": "none",
            "markdown.item.bullet": muted,
            "markdown.item.number": muted,
            "markdown.table.border": faint,
            "markdown.table.header": "bold",
            **{
                f"markdown.h{level}": f"bold {tones['primary']}" if level < 3 else "bold"
                for level in range(1, 7)
            },
        }
        self.width, self._dark = max(width, 12), dark
        self._console = Console(
            file=StringIO(), theme=Theme(styles), color_system="truecolor", width=self.width
        )
        # A streaming reply changes only its last paragraph.
        self._paragraph = lru_cache(maxsize=512)(self._lay_out_markdown)

    def hang(self, mark: str, tone: str, text: Text, *, indent: int = 0, fill: str = "") -> list[Strip]:
        """Wrapped text, whose first line has a mark in the margin."""
        return self._beside(mark, tone, self._lines(text, self.width - indent - 4), indent, fill)

    def line(self, mark: str, tone: str, text: Text, *, indent: int = 0) -> list[Strip]:
        text.truncate(max(1, self.width - indent - 4), overflow="ellipsis")
        return self.hang(mark, tone, text, indent=indent)[:1]

    def markdown(
        self, source: str, mark: str = "", tone: str = "muted", values: Sequence[Source] = ()
    ) -> list[Strip]:
        """The `values` of a result are marked in it."""
        strips: list[Strip] = []
        for paragraph in _paragraphs(printable(marked(source, values))):
            strips += (
                [_GAP, *self._paragraph(paragraph, "", tone)]
                if strips
                else self._paragraph(paragraph, mark, tone)
            )
        return strips

    def _lay_out_markdown(self, source: str, mark: str, tone: str) -> list[Strip]:
        from .markdown import LiteralMarkdown

        lines = self._lines(LiteralMarkdown(source, dark=self._dark), self.width - 4)
        written = [at for at, line in enumerate(lines) if any(segment.text.strip() for segment in line)]
        return (
            self._beside(mark, tone if mark else "", lines[written[0] : written[-1] + 1], 0, "")
            if written
            else []
        )

    def _lines(self, renderable: RenderableType, width: int) -> list[list[Segment]]:
        options = self._console.options.update(width=max(width, 4), overflow="fold")
        return self._console.render_lines(renderable, options, pad=False)

    def _beside(
        self, mark: str, tone: str, lines: list[list[Segment]], indent: int, fill: str
    ) -> list[Strip]:
        first = Segment(f"{' ' * indent} {mark:1} ", self._console.get_style(tone or "none"))
        later = Segment(" " * (indent + 3))
        strips = [Strip([later if at else first, *line]) for at, line in enumerate(lines)]
        if fill:
            return [
                strip.extend_cell_length(self.width).apply_style(self._console.get_style(fill))
                for strip in strips
            ]
        return strips


def _paragraphs(source: str) -> Iterator[str]:
    """Pieces that can be laid out apart: split at blank lines, but not within code or an indented item."""
    held: list[str] = []
    fenced, linked = False, _LINK_DEFINITION.search(source)
    for line in source.split("\n"):
        if held and not (fenced or linked) and not held[-1].strip() and line[:1].strip():
            yield "\n".join(held)
            held = []
        fenced ^= bool(_FENCE.match(line))
        held.append(line)
    yield "\n".join(held)
