"""What a step showed, as lines of text without our own wording, refs and cursors."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urljoin

from ...protocol import effects as fx
from ...protocol.events.tool import ToolFinished
from ...protocol.nodes import SEPARATOR, Flash, Node, Passage
from ...protocol.sources import Origin

_TRACEBACK = re.compile(r'^ *File ".*", line \d+.*', re.MULTILINE)
"""Python's own line numbers."""
_ESCAPE = re.compile(r"\\[nrt]|\\(?=[\"/])")
_RELATIVE_LINK = re.compile(r"(?<=\]\()[/#.][^\s)]*")


@dataclass
class Shown:
    origin: Origin
    lines: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    """For each line: the heading above it."""
    columns: dict[int, str] = field(default_factory=dict)
    """For each line that is a row: its table's first row."""
    links: list[tuple[int, str]] = field(default_factory=list)
    """Each address as the page gave it, with the line of its link."""
    is_pointed: bool = False
    """It is the answer to a question, and not a page among whose values one might be there by chance."""
    is_table: bool = False
    """Its commas stand between fields."""

    def add(self, text: str, heading: str = "") -> None:
        lines = [line for line in map(str.strip, text.split("\n")) if line]
        self.lines += lines
        self.headings += [heading] * len(lines)


def shown_by(step: ToolFinished, url: str) -> Iterator[Shown]:
    """`url` is that of the page that it ended on."""
    yield _page(step.effects, url)
    for effect in step.effects:
        match effect:
            case fx.Output(origin=str()):
                yield passed_on_by(effect, url)
            case fx.ValueRead(name=name, text=text):
                yield _answer("page", text, name)
            case fx.Collected(rows=rows, pages=pages):
                yield _answer("computation", f"{rows:,} rows")
                yield _answer("computation", f"{pages:,} pages", is_pointed=False)
            case fx.Searched(results=results):
                for each in results:
                    found = _answer("page", f"{each.title}\n{each.snippet}", is_pointed=False)
                    found.links.append((0, each.url))
                    yield found
            case fx.Download(state="saved", name=name, size=size):
                yield _answer("file", f"{name}, {size:,} bytes", is_pointed=False)


def passed_on_by(output: fx.Output, url: str = "") -> Shown:
    shown = Shown("page" if output.origin == "web" else output.origin or "tool", is_table=output.is_table)
    for row in output.rows:
        shown.columns[len(shown.lines)] = SEPARATOR.join(cell.name for cell in row)
        shown.add(" ".join(SEPARATOR.join(cell.text for cell in row).split()) or SEPARATOR)
    text = _TRACEBACK.sub("", output.passed_on) if shown.origin == "computation" else output.passed_on
    shown.add(_with_whole_links(_ESCAPE.sub(" ", text), url))
    if shown.origin == "file":
        shown.headings = shown.lines[:1] * len(shown.lines)
    shown.is_pointed = shown.origin != "page" and sum(map(len, shown.lines)) <= 80
    return shown


def resolved(link: str, url: str) -> str:
    with suppress(ValueError):
        return urljoin(url, link)
    return ""


def _answer(origin: Origin, text: str, heading: str = "", *, is_pointed: bool = True) -> Shown:
    shown = Shown(origin, is_pointed=is_pointed)
    shown.add(text, heading)
    return shown


def _with_whole_links(markdown: str, url: str) -> str:
    return _RELATIVE_LINK.sub(lambda link: resolved(link[0], url), markdown) if "](" in markdown else markdown


def _page(effects: fx.Effects, url: str) -> Shown:
    shown, heading, columns = Shown("page"), "", ""
    for effect in effects:
        shown.add(_said_by_page(effect))
    for item in fx.items_in(effects):
        first, is_row = len(shown.lines), False
        match item:
            case Node():
                words = " ".join(filter(None, (item.name, item.value, item.text)))
                shown.add(
                    words.replace("\\n", "\n").replace("\\t", " "), heading
                )  # as preformatted text is kept
                heading = (item.name or item.text) if item.role == "heading" else heading
                is_row, columns = item.role == "row", "" if item.role in ("table", "grid") else columns
                if item.url:
                    shown.links.append((max(0, len(shown.lines) - 1), item.url))
            case Passage(passage=text):
                shown.add(_with_whole_links(re.sub(r"^\s*\d+\. |\\(?=\W|_)", "", text), url), heading)
                heading = text if text.startswith("#") else heading
                is_row = text.startswith("|")
                columns = columns if is_row else ""
            case Flash(flash=text):
                shown.add(text)
        if is_row and len(shown.lines) > first and SEPARATOR in shown.lines[first]:
            columns = shown.columns[first] = columns or shown.lines[first]
    return shown


def _said_by_page(effect: fx.Effect) -> str:
    match effect:
        case (
            fx.Location(title=text)
            | fx.Navigated(title=text)
            | fx.TextSelected(text=text)
            | fx.Copied(text=text)
        ):
            return text
        case fx.DialogShown(message=text) | fx.DialogAnswered(message=text) | fx.Focused(name=text):
            return text
        case fx.Mismatch(found=str(text)):
            return text
        case fx.HttpError(status=status) | fx.Fetched(status=status) if status >= 400:
            return f"HTTP error {status}"
        case fx.TabsListed(tabs=tabs):
            return "\n".join(f"{tab.title} {tab.url}" for tab in tabs)
    return ""
