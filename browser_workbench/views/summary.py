"""How a session stands, as `--json` prints it."""

from collections.abc import Iterable

from ..protocol.base import Record
from ..protocol.events import Event, Payload
from ..protocol.events.browser import BrowserDownload
from ..protocol.events.model import ModelUsage
from ..protocol.events.routine import RoutineStep
from ..protocol.events.session import (
    STATUS_AFTER,
    SessionCancelled,
    SessionDone,
    SessionFailed,
    SessionStarted,
    ShownStatus,
)
from ..protocol.events.tool import ToolFinished
from ..protocol.messages import Usage
from ..protocol.sources import Source

SUMMARISED: tuple[type[Payload], ...] = (
    SessionStarted,
    SessionDone,
    SessionFailed,
    SessionCancelled,
    ModelUsage,
    ToolFinished,
    BrowserDownload,
    RoutineStep,
)


class Summary(Record):
    session_id: str
    status: ShownStatus
    result: str | None
    error: str | None
    files: list[str]
    usage: Usage
    sources: tuple[Source, ...] = ()
    """Of the result's values. They take the helpers' logs too, so the client adds them."""


def summarise(session_id: str, events: Iterable[Event]) -> Summary:
    status: ShownStatus = "created"
    result: str | None = None
    error: str | None = None
    files: list[str] = []
    usage = Usage()
    for event in events:
        status = STATUS_AFTER.get(event.type, status)
        match event.payload:
            case SessionStarted():
                result = error = None
            case SessionDone(result=result, result_file=file, unverified=doubt):
                status, error = ("unverified", doubt) if doubt else (status, error)
                files += [file] if file else []
            case SessionFailed(error=error):
                pass
            case ToolFinished(files=saved) | BrowserDownload(files=saved):
                files += saved
            case RoutineStep(discarded=copies) if copies:
                files = [file for file in files if file not in copies]
            case ModelUsage(usage=used):
                usage += used
    return Summary(
        session_id=session_id,
        status=status,
        result=result,
        error=error,
        files=[*dict.fromkeys(files)],
        usage=usage,
    )
