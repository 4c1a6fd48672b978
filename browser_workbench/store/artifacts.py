"""Pictures and long output: files beside the database, named in events."""

import hashlib
from pathlib import Path

from sqlalchemy.dialects.sqlite import insert

from .database import Database, StoreError, now_ms
from .tables import artifacts


class Artifacts:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database, self.folder = database, folder

    def path(self, session_id: str, name: str) -> Path:
        return self.folder / session_id / Path(name).name

    async def keep(self, session_id: str, data: bytes, suffix: str, kind: str) -> str:
        """Named by content, so that the same picture is stored once."""
        name = hashlib.sha256(data).hexdigest()[:16] + suffix
        path = self.path(session_id, name)
        try:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(data)
        except OSError as error:
            raise StoreError(f"Cannot write {path}: {error.strerror}. Free some disk space.") from error
        row = {
            "session_id": session_id,
            "name": name,
            "kind": kind,
            "size": len(data),
            "created_ms": now_ms(),
        }
        await self._database.write(lambda sql: sql.execute(insert(artifacts).on_conflict_do_nothing(), row))
        return name
