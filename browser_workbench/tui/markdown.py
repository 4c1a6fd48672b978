"""Markdown that hides nothing: HTML stays text, and a link shows where it leads."""

from collections.abc import Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import (
    CodeBlock,
    Heading,
    Markdown,
    MarkdownContext,
    MarkdownElement,
    Paragraph,
    TableDataElement,
    TableElement,
)
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from ..util.text import printable
from .marks import drawn, in_address

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable("image")


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        yield drawn(self.text, console)


class _Paragraph(Paragraph):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text = drawn(self.text, console)
        return super().__rich_console__(console, options)


class _Cell(TableDataElement):
    def on_leave(self, context: MarkdownContext) -> None:
        self.content = drawn(self.content, context.console)


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Syntax]:
        code, band = drawn(Text(str(self.text).rstrip()), console), console.get_style("band").bgcolor
        syntax = Syntax(
            code.plain,
            self.lexer_name,
            theme=self.theme,
            word_wrap=True,
            background_color=band.name if band else None,
            padding=(0, 2),
        )
        for number, line in enumerate(code.split(allow_blank=True) if code.spans else (), 1):
            for value in line.spans:
                syntax.stylize_range(value.style, (number, value.start), (number, value.end))
        yield syntax


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Table]:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
                yield table


class LiteralMarkdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": _Heading,
        "paragraph_open": _Paragraph,
        "td_open": _Cell,
        "th_open": _Cell,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, source: str, *, dark: bool) -> None:
        super().__init__("", code_theme="github-dark" if dark else "friendly", hyperlinks=False)
        self.parsed = _PARSER.parse(source)
        for token in (child for block in self.parsed for child in block.children or ()):
            token.content = printable(token.content)  # an entity may have spelled a control character
            if token.type == "link_open":
                token.attrs["href"] = in_address(str(token.attrs["href"]))
            if token.type == "softbreak":
                token.type = "hardbreak"
