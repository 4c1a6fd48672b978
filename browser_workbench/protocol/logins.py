"""Logins as data. They pass between a command and the service, and never into an event or the log."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Logins:
    """What sites have stored in a browser's context, or the part of it that has changed."""

    cookies: list[dict[str, Any]] = field(default_factory=list, repr=False)
    """As CDP's `Network.Cookie`."""
    storage: dict[str, str] = field(default_factory=dict, repr=False)
    """Each origin's local storage and IndexedDB, as JSON."""

    def __bool__(self) -> bool:
        return bool(self.cookies or self.storage)


@dataclass(frozen=True, slots=True)
class HeldLogin:
    """A sign-in by hand, in memory until the user says whether to keep it."""

    session_id: str
    sites: tuple[str, ...]
    own: Logins
    """Of the sites that were signed in to. In a profile, they replace what has the same name."""
    others: Logins
    """What else changed meanwhile. The sign-in may need it, but it replaces nothing."""
    expires_ms: int | None = None
