"""What a tool answers when it did not refuse."""

from dataclasses import dataclass
from pathlib import Path

from .effects import Effects, Output
from .elements import Target
from .events.session import SessionDone, SessionFailed
from .evidence import Evidence
from .messages import Image

REPLY_LIMIT = 12_000


@dataclass(frozen=True, slots=True)
class Reply:
    effects: Effects = ()
    images: tuple[Image, ...] = ()
    files: tuple[Path, ...] = ()
    targets: tuple[Target, ...] = ()
    new_document: bool = False
    """Calls planned for the earlier document must not run."""
    ending: SessionDone | SessionFailed | None = None
    """The tool ends the task."""
    evidence: Evidence | None = None
    value: object = None
    """For `run_code`: what the effects tell, whole and as plain data. It is neither stored nor redacted."""

    @classmethod
    def plain(
        cls, text: str = "", summary: str = "", images: tuple[Image, ...] = (), files: tuple[Path, ...] = ()
    ) -> "Reply":
        """For a tool that answers in its own words. `summary` is the step in people's words."""
        return cls((Output(text=text, summary=summary),), images, files)
