"""HTML as Markdown. The library is slow to import, so this module is loaded on first use."""

from markdownify import MarkdownConverter


class _Converter(MarkdownConverter):
    def convert_div(self, el: object, text: str, parent_tags: set[str]) -> str:
        """A box takes a line, and no blank one: an application has hundreds."""
        edge = " " if "_inline" in parent_tags else "\n"
        return f"{edge}{text.strip()}{edge}" if text.strip() else ""


def markdown_of(html: str) -> str:
    converter = _Converter(
        heading_style="ATX",
        bullets="-",
        escape_underscores=False,
        escape_asterisks=False,
        table_infer_header=True,
    )
    return converter.convert(html)
