"""Everything that happens is one of these events. Each module holds the payloads of one area."""

from . import browser, fanout, inbox, memory, model, permission, recording, routine, schedule, session, tool
from .base import Event, Payload, UnknownPayload, parse_payload

__all__ = [
    "Event",
    "Payload",
    "UnknownPayload",
    "browser",
    "fanout",
    "inbox",
    "memory",
    "model",
    "parse_payload",
    "permission",
    "recording",
    "routine",
    "schedule",
    "session",
    "tool",
]
