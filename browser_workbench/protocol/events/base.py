"""The envelope of an event, the registry of payload types, and the interface of a log."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol

from pydantic import ConfigDict, ValidationError

from ..base import Record

_PAYLOADS: dict[str, type["Payload"]] = {}


class Payload(Record):
    """Subclasses name their event with `type`, which registers them."""

    type: ClassVar[str]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "type" in vars(cls):
            _PAYLOADS[cls.type] = cls


class UnknownPayload(Payload):
    """An event of a type that this program does not know, kept whole."""

    model_config = ConfigDict(extra="allow")


def parse_payload(event_type: str, json_text: str) -> Payload:
    try:
        return _PAYLOADS.get(event_type, UnknownPayload).model_validate_json(json_text)
    except ValidationError:  # an import may have used this type before we gave it a meaning
        return UnknownPayload.model_validate_json(json_text)


def payload_types() -> Mapping[str, type[Payload]]:
    return _PAYLOADS


@dataclass(frozen=True, slots=True)
class Event:
    session_id: str
    seq: int
    """Counts from 1 within the session, without gaps."""
    ts_ms: int
    type: str
    payload: Payload

    def as_json(self) -> dict[str, Any]:
        return {
            "session_id": self.session_id,
            "seq": self.seq,
            "ts_ms": self.ts_ms,
            "type": self.type,
            "payload": self.payload.model_dump(mode="json"),
        }


class Journal(Protocol):
    """How the layers that do the work write to one session's log."""

    session_id: str

    async def record(self, *payloads: Payload) -> list[Event]:
        """Commit these events together."""

    async def read(self, after: int = 0, *, types: tuple[type[Payload], ...] = ()) -> list[Event]: ...

    async def keep(self, data: bytes, suffix: str, *, kind: str = "file") -> str:
        """Store an artifact, and return its name."""

    def artifact(self, name: str) -> Path: ...
