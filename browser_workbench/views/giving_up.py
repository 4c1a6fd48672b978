"""What is said of a request that no one answers: in its notice, in its task's ending, and on resume."""

from collections.abc import Iterable
from typing import NamedTuple, get_args

from ..protocol.events import Event, Payload
from ..protocol.events.inbox import RequestDequeued, RequestQueued, RoutineWaiting
from ..protocol.events.permission import Request, Response
from ..protocol.events.session import AGENT_KINDS
from ..protocol.inbox import InboxEntry
from ..protocol.notices import Notice
from ..protocol.sessions import SessionRecord
from .inbox import awaited, body, clock_time, headline, type_of
from .notices import task_title
from .wording import counted

REQUEST_EVENTS: tuple[type[Payload], ...] = (
    *get_args(Request),
    *get_args(Response),
    RequestQueued,
    RequestDequeued,
)
_RESUMED_KINDS = (*AGENT_KINDS, "row", "routine")


class Wait(NamedTuple):
    """For the user's answer, or for the turn to ask."""

    request_id: str
    call_id: str | None
    awaited: str
    """It follows "waited for"."""

    @classmethod
    def of(cls, asking: Request | RequestQueued) -> "Wait":
        words = "the user to answer another request" if isinstance(asking, RequestQueued) else awaited(asking)
        return cls(asking.request_id, asking.call_id, words)


def unanswered(events: Iterable[Event]) -> list[Wait]:
    """The waits that never came to their end, whether the call was stopped or its process died."""
    waits: dict[str, Wait] = {}
    for event in events:
        if isinstance(event.payload, Request | RequestQueued):
            waits[event.payload.request_id] = Wait.of(event.payload)
        elif isinstance(event.payload, Response | RequestDequeued):
            waits.pop(event.payload.request_id, None)
    return [*waits.values()]


def span(minutes: float) -> str:
    seconds = max(round(minutes * 60), 1)
    length, unit = next(
        each for each in ((3600, "hour"), (60, "minute"), (1, "second")) if seconds % each[0] == 0
    )
    return counted(seconds // length, unit)


def notice_of(entry: InboxEntry, task: SessionRecord, schedule: str | None, minutes: float) -> Notice:
    """A notice may be cut short, so its command is the one that shows the whole request."""
    kind = type_of(entry.request)
    until = f" ({clock_time(entry.gives_up_ms)})" if entry.gives_up_ms else ""
    return Notice(
        kind=kind,
        title=f"{schedule or 'A task'} {headline(entry.request)}",
        text=f"Request {entry.id} gives up in {span(minutes)}{until}.\n{body(entry.request)}\n\nTask: {task_title(task)}",
        command=f"browser answer {entry.id}" if kind == "sign_in" else "browser inbox",
        session_id=entry.task_id,
        schedule=schedule,
    )


def ending_text(
    request: Request, session: SessionRecord, minutes: float, replay: RoutineWaiting | None, *, is_row: bool
) -> str:
    """A row's batch says how to go on."""
    said = f"Gave up after {span(minutes)} of waiting for {awaited(request)}."
    said += " That did not run." if type_of(request) == "approval" else ""
    resume = f"`browser resume {session.id}`"
    if replay and replay.has_sent_input:
        return f"{said} Earlier steps have acted, so do not run it again blindly. {resume} has a model go on from that step."
    if is_row:
        return said
    if replay:
        return f"{said} No step has changed a site, so run the routine again, and it asks again."
    return (
        f"{said} {resume} goes on, and asks again."
        if session.kind in _RESUMED_KINDS
        else f"{said} Run it again."
    )
