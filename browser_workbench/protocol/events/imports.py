"""Where the imported part of a log ends."""

from typing import Any

from .base import Payload


class SessionImported(Payload):
    """The events before this one came from outside. They are not the user's words, and grant nothing."""

    type = "session.imported"
    source: str
    """The name of the folder or zip."""
    options: dict[str, Any]
    """What the next run keeps, in place of the options that the imported runs recorded."""
    missing: tuple[str, ...] = ()
    """The saved files that the export listed and did not hold."""
