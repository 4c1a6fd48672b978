"""What a tool answers when it did not refuse."""

from dataclasses import dataclass
from pathlib import Path

from .actions import Target
from .events.session import SessionDone, SessionFailed
from .messages import Image

REPLY_LIMIT = 12_000


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    """What follows the line `ok`."""
    summary: str = ""
    """The step in people's words."""
    images: tuple[Image, ...] = ()
    files: tuple[Path, ...] = ()
    targets: tuple[Target, ...] = ()
    new_document: bool = False
    """Calls planned for the earlier document must not run."""
    ending: SessionDone | SessionFailed | None = None
    """The tool ends the task."""
