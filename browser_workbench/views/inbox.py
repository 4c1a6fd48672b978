"""Words for a request that waits: in the inbox, in a notice, and once it has been given up."""

from datetime import datetime
from typing import Any, Literal

from ..protocol.events.permission import PermissionRequested, QuestionAsked, Request, SignInRequested
from ..protocol.inbox import InboxEntry
from ..protocol.options import KINDS
from ..util.text import one_line, printable
from .wording import ago

RequestType = Literal["approval", "question", "sign_in"]


def type_of(request: Request) -> RequestType:
    if isinstance(request, PermissionRequested):
        return "approval"
    return "question" if isinstance(request, QuestionAsked) else "sign_in"


def wish_of(kind: str) -> str:
    """What a kind of permission lets the agent do."""
    return KINDS.get(kind, f"use the server {kind.removeprefix('mcp:')}")


def headline(request: Request) -> str:
    """It follows the name of whoever asks."""
    match request:
        case PermissionRequested(kind=kind):
            return f"asks to {one_line(wish_of(kind))}"
        case QuestionAsked():
            return "has a question"
        case SignInRequested(site=site):
            return f"needs you to sign in to {one_line(site)}"


def body(request: Request) -> str:
    """Whole: what would run, the question with its choices, or why a sign-in is needed."""
    match request:
        case PermissionRequested(detail=detail):
            return printable(detail)
        case QuestionAsked(question=question, choices=choices):
            listed = (f"{n}. {' '.join(choice.split())}" for n, choice in enumerate(choices, 1))
            return printable("\n".join([question, *listed]))
        case SignInRequested(reason=reason):
            return printable(reason)


def awaited(request: Request) -> str:
    """It follows "waited for"."""
    match request:
        case PermissionRequested(kind=kind, detail=detail):
            return f"approval to {one_line(wish_of(kind))}: “{one_line(detail, 300)}”"
        case QuestionAsked(question=question):
            return f"an answer to “{one_line(question, 300)}”"
        case SignInRequested(site=site):
            return f"a sign-in to {one_line(site)}"


def set_off(text: str) -> str:
    """Behind a bar, so that none of its lines can pass for one of ours."""
    return "\n".join(f"  │ {line}" for line in text.splitlines())


def commands(entry: InboxEntry) -> str:
    return {
        "approval": f"browser approve {entry.id}   or   browser deny {entry.id} [REASON]",
        "question": f"browser answer {entry.id} TEXT",
        "sign_in": f"browser answer {entry.id}   or   browser deny {entry.id} [REASON]",
    }[type_of(entry.request)]


def clock_time(ms: int) -> str:
    """In this process's time zone, which it names."""
    return f"{datetime.fromtimestamp(ms / 1000).astimezone():%a %d %b %H:%M %Z}"


def listed(entry: InboxEntry, now_ms: int) -> str:
    until = (
        f"It gives up on {clock_time(entry.gives_up_ms)}."
        if entry.gives_up_ms
        else "It waits for as long as a terminal follows it."
    )
    lines = [
        f"{entry.id}  {one_line(entry.task, 100)}",
        f"  Its part “{one_line(entry.part, 100)}” {headline(entry.request)}:"
        if entry.part
        else f"  It {headline(entry.request)}:",
        set_off(body(entry.request)),
        f"  Asked {ago(now_ms - entry.asked_ms)}. {until}",
        f"  {commands(entry)}",
    ]
    return "\n".join(filter(None, lines))


def as_data(entry: InboxEntry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "type": type_of(entry.request),
        **entry.model_dump(exclude={"seq", "request"}),
        **entry.request.model_dump(exclude={"request_id", "call_id"}),
    }
