"""How the layers that do the work write to one session's log."""

from pathlib import Path
from typing import Protocol

from .events import Event, Payload


class Journal(Protocol):
    session_id: str

    async def record(self, *payloads: Payload) -> list[Event]:
        """Commit these events together."""

    async def read(self, after: int = 0, *, types: tuple[type[Payload], ...] = ()) -> list[Event]: ...

    async def keep(self, data: bytes, suffix: str, *, kind: str = "file") -> str:
        """Store an artifact, and return its name."""

    def artifact(self, name: str) -> Path: ...
