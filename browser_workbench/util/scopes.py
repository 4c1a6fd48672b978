"""Keeping callers apart in a process that serves several: what each has concealed, typed or read from the keyring.

Work that says nothing of its scope sees every scope's masks. So a slip hides too much, and never too little.
"""

import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, TypeVar

T = TypeVar("T")
_alive: set["weakref.ref[Scope]"] = set()
"""Not a `WeakSet`, which threads cannot read while it changes."""


class Scope:
    """What a caller's own process would hold. It lasts for as long as that caller's client, tasks or pages do."""

    def __init__(self, *, is_shared: bool = False) -> None:
        """Every task masks what a shared one conceals, such as the token of a browser that they all use."""
        self.is_shared = is_shared
        self._parts: dict[object, Any] = {}
        _alive.add(weakref.ref(self, _alive.discard))

    def part(self, kind: Callable[[], T]) -> T:
        """Its one value of that kind, made at first use."""
        found: T = self._parts[kind] if kind in self._parts else self._parts.setdefault(kind, kind())
        return found


PROCESS = Scope(is_shared=True)
"""The only caller's, outside the service."""


@dataclass(frozen=True, slots=True)
class Scoping:
    own: Scope = PROCESS
    """Whatever the work learns goes here."""
    others: Collection[Scope] | None = None
    """Those whose masks apply too, beside the shared ones. None is all."""
    zone: tzinfo | None = None
    """The caller's time zone, where that may not be the process's."""

    def visible(self) -> list[Scope]:
        """Its own comes last."""
        alive = (scope for each in tuple(_alive) if (scope := each()) and scope is not self.own)
        others = self.others
        return [*(each for each in alive if others is None or each.is_shared or each in others), self.own]


_UNSCOPED = Scoping()
_current = ContextVar("scoping", default=_UNSCOPED)
current = _current.get


@contextmanager
def within(scoping: Scoping = _UNSCOPED) -> Iterator[None]:
    """Tasks and threads that the block starts stay within it."""
    token = _current.set(scoping)
    try:
        yield
    finally:
        _current.reset(token)


def local_time(ms: int | None = None) -> datetime:
    """Now, or that moment, as the caller's clock shows it."""
    return datetime.now(current().zone) if ms is None else datetime.fromtimestamp(ms / 1000, current().zone)
