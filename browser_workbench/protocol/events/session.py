"""What the user said, how each run began and ended, and what was done to the log itself."""

from typing import Any, Literal

from .base import Payload

Status = Literal["created", "running", "done", "failed", "cancelled"]
ShownStatus = Status | Literal["unverified"]
"""An `unverified` run is stored as `done`."""
AGENT_KINDS = ("agent", "helper", "demo")
"""The kinds of session that a model drives from the start."""


class SessionInput(Payload):
    type = "session.input"
    text: str


class SessionFollowup(Payload):
    """A steer or a follow-up, recorded when the model is given it."""

    type = "session.followup"
    text: str


class FileAttached(Payload):
    """A file that the user named with `@`, as the model was given it."""

    type = "file.attached"
    said_seq: int
    """The event that holds the user's words."""
    path: str
    summary: str = ""
    """What it is, in people's words, such as `PDF, 3 pages`."""
    text: str = ""
    """Its start, as `read_file` shows it."""
    images: tuple[str, ...] = ()
    """Names of artifacts."""
    error: str = ""
    """Why it could not be attached."""
    wording: tuple[str, ...] = ()
    is_table: bool = False
    """These two say of `text` what they say of an `Output`'s."""


class SessionStarted(Payload):
    """A run begins: the first, a resume or a follow-up."""

    type = "session.started"
    options: dict[str, Any]
    """Those that stay with the session. Never a grant or a key."""


class SessionPaused(Payload):
    """The run takes no further step until it is unpaused."""

    type = "session.paused"


class SessionHandedOver(Payload):
    """A paused run has put its page before the user, or could not."""

    type = "session.handed_over"
    text: str
    """Where the page is, or why it is not shown."""
    is_shown: bool = True


class SessionUnpaused(Payload):
    type = "session.unpaused"


class SessionDone(Payload):
    type = "session.done"
    result: str = ""
    result_file: str | None = None
    unverified: str = ""
    """Says which steps of a replay sent something with no proof that the site took it."""


class SessionFailed(Payload):
    type = "session.failed"
    error: str
    reason: Literal["error", "setup", "limit", "gave_up", "interrupted", "outcome_unknown", "unanswered"] = (
        "error"
    )


class SessionCancelled(Payload):
    type = "session.cancelled"


class SessionImported(Payload):
    """The events before this one came from outside. They are not the user's words, and grant nothing."""

    type = "session.imported"
    source: str
    """The name of the folder or zip."""
    options: dict[str, Any]
    """What the next run keeps, in place of the options that the imported runs recorded."""
    missing: tuple[str, ...] = ()
    """The saved files that the export listed and did not hold."""


class SessionRedacted(Payload):
    """A password was taken out of earlier events. Whatever has folded them must read them again."""

    type = "session.redacted"
    secret: str
    """The name that stands in its place."""


Ending = SessionDone | SessionFailed | SessionCancelled

STATUS_AFTER: dict[str, Status] = {
    SessionStarted.type: "running",
    SessionDone.type: "done",
    SessionFailed.type: "failed",
    SessionCancelled.type: "cancelled",
}
