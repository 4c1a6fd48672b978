"""Version 0.1.0 stored replies only as English. This reads that English, once, into effects.

The database's migration and imports both use it. The patterns are that version's wording, and must
not follow later changes to `views/replies.py`.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, cast

from sqlalchemy import Connection

from ..protocol import effects as fx
from ..protocol.effects import Effect, Problem
from ..protocol.events.tool import ToolFailed, ToolFinished
from ..protocol.nodes import MAX_DEPTH, Flash, Gone, Item, Node, Passage, Remark, RemarkKind, States, nest
from .events import as_text

_ROWS_AT_ONCE = 200
_PAGE_TOOLS = (
    *("navigate", "observe", "screenshot", "click", "type", "select", "press", "hover", "drag", "scroll"),
    *("upload", "dialog", "tabs", "wait", "collect", "fetch", "browser"),
)
"""Any other tool's reply is plain output, whatever it looks like."""
_LONGEST_REPLY = 24_000
"""Twice that version's limit, since masks may have lengthened a reply."""
_LOOK_FIRST = "Look before repeating it: `observe`, or `navigate` to a page that would show its effect. "
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NODE = re.compile(
    rf"(?P<indent> *)- (?P<role>[^\s:\"]+)(?: (?P<name>{_QUOTED}))?"
    r"(?P<marks>(?: \[[^\]]*\])*)(?:: (?P<content>.*))?"
)
_HOLD_A_VALUE = (
    "textbox",
    "searchbox",
    "combobox",
    "listbox",
    "spinbutton",
    "slider",
    "progressbar",
    "meter",
)
_REMARKS: dict[RemarkKind, str] = {
    "in_front": "in front; .*",
    "too_large": "too large to show whole; in view: (.*)",
    "below_view": "below the view",
    "above_view": "above the view",
    "out_of_view": "out of view",
    "reordered": "the order has changed",
    "too_deep": "nested too deeply to show; .*",
    "more_options": r"(\d+) more options; .*",
    "in_frame": r"in the frame (\w+)",
    "more_of_frame": r"more of the frame (\w+)",
    "frame_unavailable": "this frame is loading or does not answer",
    "no_match": "nothing visible matches",
    "pdf_page": r"PDF page (\d+ of \d+)",
    "pdf_page_without_text": r"PDF page (\d+ of \d+) holds no text; .*",
}
_READS = rf"(?:; it reads (?P<found>{_QUOTED}))?"
_PROBLEMS: dict[Problem, str] = {
    "text_cut": rf"the field cut the text after (?P<count>\d+) characters{_READS}",
    "text_differs": rf"the field does not hold the text as typed{_READS}",
    "text_invalid": rf"the field finds this invalid: (?P<found>{_QUOTED})",
    "line_breaks_dropped": "this field holds one line, .*",
    "secret_not_sent": "the focus left the text fields, .*",
    "still_checked": r"the (?P<subject>\w+) is still checked",
    "still_unchecked": r"the (?P<subject>\w+) is still unchecked",
    "choice_changed": rf"the page changed the choice to (?P<found>{_QUOTED})",
    "choice_not_shown": rf"the list does not show (?P<found>{_QUOTED}) as chosen",
    "no_page": "that address gave no page, .*",
    "tab_replaced": r"the earlier tab was lost, so this is a new one \[tab=(?P<subject>\w+)\]",
    "picture_cut": r"the picture ends (?P<count>\d+) pixels down the page; .*",
    "scroll_at_end": "it is already at the (?P<subject>.*)",
    "wheel_only": "nothing here has a scroll bar, .*",
    "interrupted": "cut short by a message from the user",
    "site_needs_approval": "`navigate` asks for (?P<subject>.*)",
    "form_not_sent": r"nothing was sent to (?P<subject>\S+), which .*",
    "rows_missing": r"the page says that the list has (?P<count>[\d,]+) rows",
    "columns_missing": r"columns that the grid declares but does not draw were left out: (?P<count>\d+)",
    "fields_missing": "the answer has none of those fields",
    "answer_cut": r"not all is shown; the whole answer \((?P<count>[\d,]+) bytes\) is in (?P<subject>.*)",
}
_DOWNLOAD = rf"download: (?:(?P<name>{_QUOTED})|a file) "
_POPUP = r"popup: (?P<url>.*) \[tab=(?P<tab>\w+)\] "
_COLLECTED = r"collected (?P<rows>[\d,]+) rows?(?: from (?P<pages>[\d,]+) pages)? into (?P<path>.*)\n"
_LINE_BREAK = re.compile("\n(?!stopped at the end: |note: there may be more: )")
"""But for the one inside what `collect` says."""
_LINES: list[tuple[str, Callable[..., Effect], dict[str, Any]]] = [
    (rf"page (?P<title>{_QUOTED}) ?(?P<url>.*)", fx.Location, {}),
    (r"\(the page is empty\)", fx.Snapshot, {}),
    ("no change in the page's text or controls", fx.Unchanged, {}),
    (r"picture of (?P<width>\d+) by (?P<height>\d+) pixels", fx.Picture, {}),
    (rf"focus: (?P<role>\S*) (?P<name>{_QUOTED})", fx.Focused, {}),
    ("position: (?P<position>.*)", fx.Scrolled, {}),
    ("pending: the page keeps reloading; .*", fx.Pending, {"reloading": True}),
    ("pending: (?P<work>.*); `wait` for what you expect", fx.Pending, {}),
    ("pending: (?P<work>.*); `wait` for what you expect, and .*", fx.Pending, {"unanswered_write": True}),
    *((f"note: {pattern}", fx.Mismatch, {"problem": problem}) for problem, pattern in _PROBLEMS.items()),
    ("note: a request was stopped: (?P<reason>.*)", fx.Blocked, {}),
    (r"note: (?P<method>\w+) (?P<url>\S+) lost its answer \((?P<reason>.*)\), and .*", fx.AnswerLost, {}),
    (r"http error: (?P<status>\d+) for (?P<method>\S+) (?P<url>.*)", fx.HttpError, {}),
    (r"http(?: error)?: (?P<status>\d+) (?P<media_type>\S*) (?P<url>.*)", fx.Fetched, {}),
    (rf"dialog: (?P<type>\w+) (?P<message>{_QUOTED}) is open; .*", fx.DialogShown, {}),
    ("file chooser: .*", fx.FileChooser, {}),
    (_DOWNLOAD + r"saved as (?P<path>.*) \((?P<size>\d+) bytes\)", fx.Download, {"state": "saved"}),
    (_DOWNLOAD + "failed: (?P<reason>.*)", fx.Download, {"state": "lost"}),
    (_DOWNLOAD + "is still coming: .*", fx.Download, {"state": "asking"}),
    (_DOWNLOAD + "is still coming; .*", fx.Download, {"state": "coming"}),
    ("popup: a new tab is loading; .*", fx.Popup, {"state": "opening"}),
    (_POPUP + "could not be loaded.*", fx.Popup, {"state": "failed"}),
    (_POPUP + "opened; `tabs switch` goes there", fx.Popup, {"state": "loaded"}),
    (_POPUP + "opened; .*", fx.Popup, {"state": "loading"}),
    (r"\((?P<more>\d+) more tabs that .*\)", fx.TabsListed, {}),
    (r"\(no tab is current; .*\)", fx.TabsListed, {"none_current": True}),
    (_COLLECTED + "stopped at the end: (?P<reason>.*)", fx.Collected, {"end": "complete"}),
    (_COLLECTED + "note: there may be more: (?P<reason>the limit .*)", fx.Collected, {"end": "limit"}),
    (_COLLECTED + "note: there may be more: (?P<reason>.*)", fx.Collected, {"end": "unsure"}),
]
"""A line's pattern, its effect, and the fields that the pattern's groups do not give."""
_QUOTED_FIELDS = ("title", "name", "message", "found")
_NUMBER_FIELDS = ("count", "rows", "pages")
_TAB = re.compile(
    rf"- (?P<title>{_QUOTED}) (?P<url>.*) \[tab=(?P<tab>\w+)\] \[owner=(?P<owner>\w+)\]( \[current\])?"
)


def upgrade_in(sql: Connection) -> None:
    """Upgrades every stored reply that has the old form, within the caller's transaction."""
    # Neither type is in the search index, and an update fires no trigger.
    run = sql.exec_driver_sql
    run("PRAGMA secure_delete=ON")  # or the old rows would outlast the removal of a password from the new
    ids = run("SELECT id FROM old_replies").scalars().all()
    read = "SELECT rowid, type, payload FROM events WHERE rowid IN (SELECT value FROM json_each(?))"
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        rows = run(read, (json.dumps(ids[start : start + _ROWS_AT_ONCE]),)).all()
        changes = [(as_text(upgraded(row.type, json.loads(row.payload))), row.rowid) for row in rows]
        run("UPDATE events SET payload = ? WHERE rowid = ?", changes)


def upgraded(event_type: str, payload: dict[str, Any]) -> dict[str, Any]:
    """The payload in today's form. One that has that form already, or was never valid, is left as it is."""
    text = payload.get("text")
    if not isinstance(text, str):
        return payload
    if event_type == ToolFailed.type and "reason" not in payload:
        reason = text.removeprefix(f"refused: {payload.get('code')}: ").replace(_LOOK_FIRST, "")
        return payload | {"reason": reason}
    if event_type == ToolFinished.type and "effects" not in payload:
        body = re.sub(r"\Aok(\n|\Z)", "", text)
        tool, summary = str(payload.get("name")), str(payload.get("summary") or "")
        effects = _effects(tool, body, summary, bool(payload.get("new_document")))
        return payload | {"effects": [effect.model_dump() for effect in effects]}
    return payload


def _effects(tool: str, body: str, summary: str, new_document: bool) -> Iterator[Effect]:
    if tool == "read_value" and (read := re.fullmatch(r"Read (\w+): ?(.*)", summary)):
        yield fx.ValueRead(name=read[1], text=read[2])
    elif tool == "dialog" and (answer := re.fullmatch("(Accepted|Dismissed) “(.*)”", summary)):
        yield fx.DialogAnswered(accepted=answer[1] == "Accepted", message=answer[2])
    elif tool not in _PAGE_TOOLS or len(body) > _LONGEST_REPLY:
        yield fx.Output(text=body, summary=summary)
        return
    is_look = tool in ("observe", "screenshot", "collect")
    is_whole = new_document or tool in ("navigate", "tabs") or (is_look and summary == "Read the page")
    for effect in _grouped(body, tool, is_whole):
        if isinstance(effect, fx.Location) and (new_document or not is_look):
            effect = fx.Navigated(url=effect.url, title=effect.title)
        yield effect


def _grouped(body: str, tool: str, is_whole: bool) -> Iterator[Effect]:
    """Neighbouring lines of one sort become one effect."""
    cursor = None
    if more := re.search(r"\n\[more cursor=(\w+)\]\Z", body):
        body, cursor = body[: more.start()], more[1]
    lines = [_parsed(line) for line in _LINE_BREAK.split(body)] if body else []
    # Without a page line, the reply continued another. Passages are Markdown, which is not a snapshot.
    is_whole &= any(isinstance(line, fx.Location) for line in lines)
    is_whole &= not (tool == "observe" and any(isinstance(line, Passage) for line in lines))
    shown = fx.Snapshot if is_whole else fx.Excerpt if tool in ("observe", "fetch") else fx.Changed
    for sort, run in groupby(lines, _sort_of):
        same: list[Any] = list(run)
        match sort:
            case "item":
                yield shown(nodes=nest(same), cursor=cursor)
            case "tab":
                yield fx.TabsListed(tabs=tuple(same))
            case "text":
                yield fx.Output(text="\n".join(same))
            case _:
                yield from same


def _sort_of(line: object) -> str:
    if isinstance(line, Node | Remark | Passage | Flash | Gone):
        return "item"
    return "tab" if isinstance(line, fx.ListedTab) else "text" if isinstance(line, str) else "effect"


def _parsed(line: str) -> Effect | Item | fx.ListedTab | str:
    """A line that is unknown, cut short or otherwise damaged stays text."""
    with suppress(ValueError):
        if tab := _TAB.fullmatch(line):
            return fx.ListedTab(**_fields(tab), current=bool(tab[5]))
        if item := _item(line):
            return item
        if line.startswith("the tab closed itself; "):
            others = re.findall(r"(?:back to| or) (\S*) \[tab=(\w+)\]", line)
            return fx.TabClosed(others=tuple(fx.ListedTab(url=url, tab=name) for url, name in others))
        for pattern, effect, given in _LINES:
            if found := re.fullmatch(pattern, line):
                return effect(**_fields(found), **given)
    return line


def _fields(found: re.Match[str]) -> dict[str, Any]:
    return {
        name: json.loads(text)
        if name in _QUOTED_FIELDS
        else text.replace(",", "")
        if name in _NUMBER_FIELDS
        else text
        for name, text in found.groupdict().items()
        if text is not None
    }


def _item(line: str) -> Item | None:
    if node := _NODE.fullmatch(line):
        return _node(node)
    if line == ">" or line.startswith("> "):
        return Passage(passage=line[2:])
    if flash := re.fullmatch(f"came and went: ({_QUOTED})", line):
        return Flash(flash=json.loads(flash[1]))
    if gone := re.fullmatch(r'gone: (".*")(?: and (\d+) more)?', line):
        mentions = map(json.loads, re.findall(_QUOTED, gone[1]))
        return Gone(gone=tuple(map(_mentioned, mentions)), more=int(gone[2] or 0))
    for kind, pattern in _REMARKS.items() if line.endswith(")") else ():
        if remark := re.fullmatch(rf"( *)\({pattern}\)", line):
            return Remark(remark=kind, detail="".join(remark.groups()[1:]), depth=_depth(remark[1]))
    return None


def _node(found: re.Match[str]) -> Node:
    marks: dict[str, Any] = {
        name.replace("-", "_"): value if equals else True
        for name, equals, value in re.findall(r" \[([^\]=]*)(=?)([^\]]*)\]", found["marks"])
    }
    ref, url, content = marks.pop("ref", ""), marks.pop("url", ""), found["content"] or ""
    is_value = found["role"] in _HOLD_A_VALUE
    return Node(
        role=found["role"],
        name=json.loads(found["name"] or '""'),
        states=cast(States, marks),
        ref=ref,
        url=url,
        value=content if is_value else "",
        text="" if is_value else content,
        depth=_depth(found["indent"]),
    )


def _mentioned(words: str) -> Node:
    """A node that has gone was told as `role 'name': text`, cut at 70 characters."""
    found = re.fullmatch(r"([^\s:]*)(?: '(.*?)(?:'(?=: |\Z)|(?<=…)\Z))?(?:: (.*))?", words)
    return (
        Node(role=found[1], name=found[2] or "", text=found[3] or "")
        if found
        else Node(role="text", text=words)
    )


def _depth(indent: str) -> int:
    return min(len(indent) // 2, MAX_DEPTH)
