"""One HTML file for reading. It is built as a tree, so that no text can become markup."""

import base64
import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from ..protocol.events import Event, parse_payload
from ..protocol.events.model import ModelMessage
from ..protocol.events.session import (
    SessionCancelled,
    SessionDone,
    SessionFailed,
    SessionFollowup,
    SessionInput,
    SessionRedacted,
)
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ..store.artifacts import by_step
from ..store.copies import SessionCopy
from ..store.upgrade_outputs import with_origin
from ..util.text import one_line, printable
from ..views.plain import plain_line
from ..views.sources.lookup import Log, sources_of
from ..views.summary import summarise
from .report_sources import add_result, drop_dead_links, picture_anchor, step_anchor

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PICTURES = {".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".webp": "image/webp"}


def report(copies: Sequence[SessionCopy]) -> str:
    main, *helpers = copies
    html = Element("html", lang="en")
    head, body = SubElement(html, "head"), SubElement(html, "body")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": _POLICY})
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    _add(head, "title", one_line(main.session.task, 80))
    _add(head, "style", Path(__file__).with_suffix(".css").read_text(encoding="utf-8"))
    _add(body, "h1", one_line(main.session.task, 160))
    logs = {copy.session.id: _log_of(copy) for copy in copies}
    _session(body, main, _family(main, copies, logs))
    if helpers:
        _add(body, "h2", "Helpers")
    for helper in helpers:
        box = _add(body, "details", style="helper")
        _add(box, "summary", f"{one_line(helper.session.task, 120)} ({helper.session.shown_status})")
        _session(box, helper, _family(helper, copies, logs))
    drop_dead_links(body)
    return "<!doctype html>\n" + tostring(html, encoding="unicode", method="html")


def _log_of(copy: SessionCopy) -> Log:
    session = copy.session
    events = [
        Event(session.id, seq, entry.ts_ms, entry.type, parse_payload(entry.type, entry.payload))
        for seq, entry in enumerate(copy.entries, 1)
    ]
    return Log(
        session.id, session.kind, [*map(with_origin, events)], by_step(each.name for each in copy.artifacts)
    )


def _family(head: SessionCopy, copies: Sequence[SessionCopy], logs: dict[str, Log]) -> list[Log]:
    """A session's log, and those of the helpers below it. Parents come first among the copies."""
    family = {head.session.id: logs[head.session.id]}
    for copy in copies:
        if copy.session.parent_id in family and copy.session.kind == "helper":
            family[copy.session.id] = logs[copy.session.id]
    return [*family.values()]


def _session(parent: Element, copy: SessionCopy, family: list[Log]) -> None:
    session, events = copy.session, family[0].events
    summary = summarise(session.id, events)
    tokens = summary.usage.input_tokens + summary.usage.output_tokens
    facts = [
        "Unverified" if summary.status == "unverified" else session.status.capitalize(),
        f"{datetime.fromtimestamp(session.created_ms / 1000, UTC):%Y-%m-%d %H:%M} UTC",
        f"took {_elapsed(session.updated_ms - session.created_ms)}",
        f"{tokens:,} tokens" if tokens else "",
        f"${summary.usage.cost:,.2f}" if summary.usage.cost else "",
        f"session {session.id}",
    ]
    _add(parent, "p", " · ".join(filter(None, facts)), "facts")
    if outcome := summary.result or summary.error:
        _add(parent, "h2", "Result")
        ends = [event.seq for event in events if isinstance(event.payload, SessionDone)]
        sources = sources_of(ends[-1], family) if summary.result else []
        add_result(parent, outcome, sources, f"ending {session.status}")
    if summary.status == "unverified":
        _add(parent, "p", summary.error or "", "ending failed")
    if summary.files:
        _add(parent, "h2", "Files")
        files = _add(parent, "ul")
        for path in summary.files:
            _add(files, "li", Path(path).name)
    _add(parent, "h2", "Steps")
    _steps(parent, copy, family)


def _steps(parent: Element, copy: SessionCopy, family: list[Log]) -> None:
    calls: dict[str, ToolStarted] = {}
    pictures = {each.name: each for each in copy.artifacts if Path(each.name).suffix in _PICTURES}
    last, frame = "", parent

    def show(name: str, box: Element) -> None:
        nonlocal last, frame
        if picture := pictures.pop(name, None):
            with picture.open() as file:
                data = base64.b64encode(file.read()).decode()
            if data != last or box is not parent:  # otherwise the step changed nothing that can be seen
                last, frame = data, SubElement(box, "figure")
                SubElement(
                    frame, "img", src=f"data:{_PICTURES[Path(name).suffix]};base64,{data}", alt="The page"
                )
            frame.insert(0, Element("span", id=picture_anchor(copy.session.id, name)))

    events = [event for event in family[0].events if not isinstance(event.payload, SessionRedacted)]
    for event in events:
        line, count = (plain_line(event) or "").strip(), len(parent)
        match event.payload:
            case SessionInput(text=text) | SessionFollowup(text=text):
                _add(parent, "p", text, "user")
            case ToolStarted() as call:
                calls[call.call_id] = call
            case ToolFinished() | ToolFailed() as answer if line or answer.name != "done":
                box = _add(parent, "div", style="step refused" if isinstance(answer, ToolFailed) else "step")
                details = SubElement(box, "details")
                title = _add(details, "summary", one_line(line.partition("\n")[0] or answer.name, 300))
                _add(title, "time", _elapsed(event.ts_ms - copy.session.created_ms))
                if started := calls.pop(answer.call_id, None):
                    _add(
                        details, "pre", f"{started.name} {json.dumps(started.arguments, ensure_ascii=False)}"
                    )
                _add(details, "pre", answer.text)
                for name in answer.images if isinstance(answer, ToolFinished) else ():
                    show(name, box)
            case SessionDone() | SessionFailed() if event is events[-1]:
                pass  # it stands at the top
            case SessionDone(result=result, unverified="") if result:
                add_result(parent, result, sources_of(event.seq, family), "ending done")
            case SessionDone() | SessionFailed() | SessionCancelled():
                _add(
                    parent,
                    "p",
                    line,
                    "ending done" if isinstance(event.payload, SessionDone) else "ending failed",
                )
            case payload if line:
                _add(parent, "p", line, "" if isinstance(payload, ModelMessage) else "note")
        if len(parent) > count:
            parent[count].set("id", step_anchor(event.session_id, event.seq))
        if not (isinstance(event.payload, ToolFinished) and event.payload.images):
            show(family[0].pictures.get(event.seq, ""), parent)


def _add(parent: Element, tag: str, text: str = "", style: str = "") -> Element:
    element = SubElement(parent, tag, {"class": style} if style else {})
    element.text = printable(text)
    return element


def _elapsed(milliseconds: int) -> str:
    return str(timedelta(seconds=max(0, round(milliseconds / 1000)))).removeprefix("0:")
