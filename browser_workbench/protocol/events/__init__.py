"""Everything that happens is one of these events. Each module holds the payloads of one area."""

from . import browser, fanout, model, permission, routine, session, tool
from .base import Event, Payload, UnknownPayload, parse_payload

__all__ = [
    "Event",
    "Payload",
    "UnknownPayload",
    "browser",
    "fanout",
    "model",
    "parse_payload",
    "permission",
    "routine",
    "session",
    "tool",
]
