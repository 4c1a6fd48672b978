"""The one change that is ever made to stored events."""

from .base import Payload


class SessionRedacted(Payload):
    """A password was taken out of earlier events. Whatever has folded them must read them again."""

    type = "session.redacted"
    secret: str
    """The name that stands in its place."""
