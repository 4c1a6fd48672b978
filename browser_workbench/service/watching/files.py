"""What a watch remembers. It lies among the files of the schedule's entry, so it outlasts the runs and goes with that."""

import hashlib
from pathlib import Path
from typing import TypeVar

from pydantic import Field

from ...protocol.base import Record
from ...store import Store
from ...store.schedules import StoredSchedule
from ...util.files import write_atomically

R = TypeVar("R", bound=Record)


class LastResults(Record):
    by_task: dict[str, str] = Field(default_factory=dict)
    """A batch has one for each row."""


class WatchFiles:
    """One for each type of record, so that a list of schedules reads no rows."""

    def __init__(self, store: Store, stored: StoredSchedule) -> None:
        self._store, self._schedule_id = store, stored.session_id
        watched = stored.definition.proposal.model_dump_json(include={"work", "watch"}, exclude_defaults=True)
        self._heading = f"{hashlib.sha256(watched.encode()).hexdigest()}\n"
        """A schedule that is replaced by other work, or by another watch, starts afresh."""

    def read(self, kind: type[R]) -> R:
        try:
            text = self._path(kind).read_text(encoding="utf-8")
            return kind.model_validate_json(text.partition(self._heading)[2])
        except (FileNotFoundError, ValueError):
            return kind()

    def write(self, record: Record) -> None:
        path, text = self._path(type(record)), self._heading + record.model_dump_json()
        path.parent.mkdir(mode=0o700, exist_ok=True)
        if not (path.exists() and path.read_bytes() == text.encode()):
            write_atomically(path, text, private=True)

    def _path(self, kind: type[Record]) -> Path:
        return self._store.artifacts.path(self._schedule_id, kind.__name__)
