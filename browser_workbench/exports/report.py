"""One HTML file for reading. It is built as a tree, so that no text can become markup."""

import base64
import json
import re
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
from ..store.copies import SessionCopy
from ..util.text import one_line, printable
from ..views.plain import plain_line
from ..views.summary import summarise

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STEP_PICTURE = re.compile(r"step-(\d+)\.jpg")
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
    _session(body, main)
    if helpers:
        _add(body, "h2", "Helpers")
    for helper in helpers:
        box = _add(body, "details", style="helper")
        _add(box, "summary", f"{one_line(helper.session.task, 120)} ({helper.session.shown_status})")
        _session(box, helper)
    return "<!doctype html>\n" + tostring(html, encoding="unicode", method="html")


def _session(parent: Element, copy: SessionCopy) -> None:
    session = copy.session
    events = [
        Event(session.id, seq, entry.ts_ms, entry.type, parse_payload(entry.type, entry.payload))
        for seq, entry in enumerate(copy.entries, 1)
    ]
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
        _add(parent, "p", outcome, f"ending {session.status}")
    if summary.status == "unverified":
        _add(parent, "p", summary.error or "", "ending failed")
    if summary.files:
        _add(parent, "h2", "Files")
        files = _add(parent, "ul")
        for path in summary.files:
            _add(files, "li", Path(path).name)
    _add(parent, "h2", "Steps")
    _steps(parent, copy, events)


def _steps(parent: Element, copy: SessionCopy, events: list[Event]) -> None:
    calls: dict[str, ToolStarted] = {}
    pictures = {each.name: each for each in copy.artifacts if Path(each.name).suffix in _PICTURES}

    after_event = {int(found[1]): name for name in pictures if (found := _STEP_PICTURE.fullmatch(name))}

    last = ""

    def show(name: str, box: Element) -> None:
        nonlocal last
        if picture := pictures.pop(name, None):
            with picture.open() as file:
                data = base64.b64encode(file.read()).decode()
            if data == last and box is parent:
                return  # the step changed nothing that can be seen
            last = data
            SubElement(box, "img", src=f"data:{_PICTURES[Path(name).suffix]};base64,{data}", alt="The page")

    events = [event for event in events if not isinstance(event.payload, SessionRedacted)]
    for event in events:
        line = (plain_line(event) or "").strip()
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
            case SessionDone() | SessionFailed() | SessionCancelled():
                _add(
                    parent,
                    "p",
                    line,
                    "ending done" if isinstance(event.payload, SessionDone) else "ending failed",
                )
            case payload if line:
                _add(parent, "p", line, "" if isinstance(payload, ModelMessage) else "note")
        if not (isinstance(event.payload, ToolFinished) and event.payload.images):
            show(after_event.get(event.seq, ""), parent)


def _add(parent: Element, tag: str, text: str = "", style: str = "") -> Element:
    element = SubElement(parent, tag, {"class": style} if style else {})
    element.text = printable(text)
    return element


def _elapsed(milliseconds: int) -> str:
    return str(timedelta(seconds=max(0, round(milliseconds / 1000)))).removeprefix("0:")
