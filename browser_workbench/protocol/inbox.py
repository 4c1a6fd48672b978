"""What waits for the user, in any task."""

from .base import Record
from .events.permission import Request


class InboxEntry(Record):
    session_id: str
    """The session that asks: the task itself, or a helper or a row of it."""
    seq: int
    """Of the event that asks."""
    task_id: str
    """The session that the user or a schedule started."""
    task: str
    part: str = ""
    """What the helper or the row was told to do, if one of those asks."""
    request: Request
    asked_ms: int
    gives_up_ms: int | None = None
    """None while someone attends the task."""

    @property
    def id(self) -> str:
        """It names this one request for good, where a session's id names whichever waits."""
        return f"{self.session_id}.{self.seq}"
