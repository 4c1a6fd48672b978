"""What a step showed, as lines of text without our own wording, refs and cursors."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import dropwhile
from urllib.parse import urljoin

from ...protocol import effects as fx
from ...protocol.events.tool import ToolFailed, ToolFinished
from ...protocol.nodes import SEPARATOR, Flash, Node, Passage
from ...protocol.sources import Origin

COMPUTATIONS = ("run_code", "browser_script", "exec_command", "write_stdin", "python")
_ORIGINS: dict[str, Origin] = {
    **dict.fromkeys(COMPUTATIONS, "computation"),
    **dict.fromkeys(("read_file", "search_files", "list_files"), "file"),
    **dict.fromkeys(("observe", "collect", "fetch", "research", "js", "cdp", "page_info"), "page"),
}
"""Of a tool's `Output`. Any other tool's is the tool's own word, as an MCP server's is."""
SILENT = (
    *("done", "update_plan", "ask_user", "load_tools", "connect_server", "browser", "remember", "view_image"),
    *(
        "spawn_agent",
        "wait_agent",
        "list_agents",
        "close_agent",
        "followup_task",
        "send_input",
        "send_message",
    ),
)
"""Their arguments reach no page or file, and their replies hold only our words and a model's."""
_WRITERS = ("write_file", "apply_patch")
_CUT = r"^\([\d,]+ characters left out; .*"
_FILE_WORDING = r"^\d+\t|^\(.*\)$"
_OWN_WORDING = {
    tool: re.compile(pattern, re.MULTILINE)
    for tools, pattern in {
        COMPUTATIONS: rf"\A(?:exit status -?\d+|still running .*)$|^saved: .*|^\(\d+ more files\)$|{_CUT}",
        ("read_file",): _FILE_WORDING,
        ("search_files", "list_files"): rf"\Ain .*:$|(?<=\S):\d+:|^\(.*\)$|{_CUT}",
        (
            "collect",
        ): r"^(?:row \d+|last row): |^(?:repeats left out|columns that|new columns).*| and [\d,]+ more$",
        ("fetch",): r'^> ?|"\(\d+ (?:more|keys|items)\)"',
        ("research",): r"\A.*|^source \S+ failed: .*|^source \S+:|^  (?:text:|link) ",
    }.items()
    for tool in tools
}
"""What the tools put around the text that they pass on."""
_TRACEBACK = re.compile(r'^\s*File ".*", line \d+.*', re.MULTILINE)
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
    if step.name in SILENT or step.name in _WRITERS:
        return
    yield _page(step.effects, url)
    if output := _output_in(step):
        tool = "collect" if fx.has(step.effects, fx.Collected) else step.name  # code's `page.table` too
        yield output_of(tool, output.text, output.summary, url)
    for effect in step.effects:
        match effect:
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


def printed_before(failure: ToolFailed) -> Shown:
    """By code that then failed. The first line is the refusal's own, and `run_code` quotes what was printed."""
    lines = failure.text.split("\n")[1:]
    if failure.name == "run_code":
        lines = [line[2:] for line in lines if line.startswith("> ")]
    return output_of(failure.name, _TRACEBACK.sub("", "\n".join(lines)))


def output_of(tool: str, text: str, about: str = "", url: str = "") -> Shown:
    """`about` names the file, if the text is one's."""
    shown = Shown(
        _ORIGINS.get(tool, "tool"), is_table=tool == "read_file" and about.lower().endswith((".csv", ".xlsx"))
    )
    if wording := _OWN_WORDING.get(tool):
        text = wording.sub(" ", text)
    for line in text.split("\n"):
        if row := tool == "collect" and _row_in(line):
            shown.columns[len(shown.lines)] = SEPARATOR.join(row)
            shown.add(" ".join(SEPARATOR.join(map(str, row.values())).split()) or SEPARATOR)
        else:
            shown.add(_with_whole_links(_ESCAPE.sub(" ", line), url))
    if shown.origin == "file":
        shown.headings = shown.lines[:1] * len(shown.lines)
    shown.is_pointed = shown.origin != "page" and sum(map(len, shown.lines)) <= 80
    return shown


def resolved(link: str, url: str) -> str:
    with suppress(ValueError):
        return urljoin(url, link)
    return ""


def _output_in(step: ToolFinished) -> fx.Output | None:
    """The tool's own text, which names the step if it can. Notes of ours, or on a site, stand around it."""
    outputs = [each for each in step.effects if isinstance(each, fx.Output)]
    if step.name != "observe" and (named := [each for each in outputs if each.summary]):
        return named[0]
    later = dropwhile(lambda each: isinstance(each, fx.Output), step.effects[:-1])
    return fx.find([*later, *step.effects[-1:]], fx.Output)


def _row_in(line: str) -> dict[str, object]:
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line), dict):
            return row
    return {}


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
