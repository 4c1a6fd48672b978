"""When a person showed a task, and the secrets that they typed meanwhile."""

from typing import Literal

from .base import Payload


class RecordingStarted(Payload):
    """From here on, what the user does in the session's tabs is logged as calls."""

    type = "recording.started"


class RecordingStopping(Payload):
    """The user has finished showing the task."""

    type = "recording.stopping"


class RecordingSecret(Payload):
    """The user typed a password or a one-time code that no stored secret stands for."""

    type = "recording.secret"
    typed: str
    """What the log calls it."""
    name: str
    """What a routine calls it. No stored secret had that name."""
    domain: str
    kind: Literal["password", "totp"] = "password"
