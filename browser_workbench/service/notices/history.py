"""`notices.json` in the state folder: the latest notices, and how each channel took them."""

from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from ...protocol.notices import SentNotice
from ...util.files import write_atomically

KEPT = 100
_LOCK_TIMEOUT_S = 5


class NoticeHistory:
    def __init__(self, state: Path) -> None:
        self._path, self._lock = state / "notices.json", state / "locks" / "notices.lock"
        self._format = TypeAdapter(list[SentNotice])

    def read(self) -> list[SentNotice]:
        """Oldest first. Nothing depends on it, so a damaged file counts as empty."""
        try:
            return self._format.validate_json(self._path.read_bytes())
        except (FileNotFoundError, ValueError):
            return []

    def keep(self, changed: list[SentNotice]) -> None:
        with FileLock(self._lock, timeout=_LOCK_TIMEOUT_S):  # a replaced service may still be at work
            by_id = {each.id: each for each in (*self.read(), *changed)}
            write_atomically(
                self._path, self._format.dump_json([*by_id.values()][-KEPT:]).decode(), private=True
            )
