"""The variables of ended runs, which wait in memory for a follow-up by the same caller. They are never stored."""

from ...util import scopes

_LARGEST = 4 * 1024 * 1024
_MOST_SESSIONS = 4


class _Kept(dict[str, bytes]):
    """By session id, the oldest first."""


def keep_variables(session_id: str, saved: bytes) -> None:
    kept = scopes.current().own.part(_Kept)
    if len(saved) <= _LARGEST:
        kept[session_id] = saved
    if len(kept) > _MOST_SESSIONS:
        del kept[next(iter(kept))]


def take_variables(session_id: str) -> bytes | None:
    return scopes.current().own.part(_Kept).pop(session_id, None)


def has_variables(session_id: str) -> bool:
    return session_id in scopes.current().own.part(_Kept)
