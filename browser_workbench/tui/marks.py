"""Carrying a result's values through Markdown, so that each is drawn as one and can be clicked."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from rich.console import Console
from rich.style import Style
from rich.text import Text

from ..protocol.sources import Source
from ..views.sources.wording import MARK

VALUE = "value"
"""The key, in a style's `meta`, of a value's place among the sources."""

# Unicode keeps these for a program's own use, and Markdown takes them for letters.
_OPEN, _OPENED, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_FORGED = re.compile(f"[{_OPEN}-{_CLOSE}]")
_ESCAPED = re.compile("|".join(map(quote, (_OPEN, _OPENED, _CLOSE))))
_MARK = re.compile(rf"{_OPEN}(?P<number>\d{{1,9}})(?P<is_sourced>[yn]){_OPENED}|[{_OPEN}-{_CLOSE}]")


def marked(text: str, sources: Sequence[Source]) -> str:
    """`text` may be only the start of the result."""
    text = _ESCAPED.sub(lambda escape: escape[0].lower(), _FORGED.sub("\ufffd", text))
    pieces, at = [], 0
    for number, source in enumerate(sources):
        if source.end <= len(text):
            opening = f"{_OPEN}{number}{'y' if source.origin else 'n'}{_OPENED}"
            pieces += [text[at : source.start], opening, text[source.start : source.end], _CLOSE]
            at = source.end
    return "".join([*pieces, text[at:]])


def drawn(text: Text, console: Console) -> Text:
    """With a style in place of each pair of marks. One that has no source also gets a sign, for those without colours."""
    if not _FORGED.search(text.plain):
        return text
    marks = [*_MARK.finditer(text.plain)]
    pieces = text.divide([at for mark in marks for at in mark.span()])
    whole, opened, start = pieces[0], None, 0
    for mark, following in zip(marks, pieces[2::2], strict=True):
        if mark["number"]:
            opened, start = mark, len(whole)
        elif opened:
            is_sourced = opened["is_sourced"] == "y"
            whole.append("" if is_sourced else MARK)
            style = console.get_style("sourced" if is_sourced else "unsourced")
            whole.stylize(style + Style(meta={VALUE: int(opened["number"])}), start)
            opened = None
        whole.append_text(following)
    return whole


def in_address(address: str) -> str:
    """Markdown's parser escapes the marks in a link's address. The text's own escapes are in lower case by now."""
    return _ESCAPED.sub(lambda escape: unquote(escape[0]), address)
