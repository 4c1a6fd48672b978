"""The store: one object that holds each part of the state folder."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.dialects.sqlite import insert

from ..protocol.events import Event, Payload
from ..util.errors import UsageError
from . import schema
from .artifacts import Artifacts
from .database import Database
from .events import Events
from .mailbox import Mailbox
from .output import OutputFolders
from .requests import Requests
from .rewriting import Rewriter
from .runs import Runs
from .sessions import Sessions
from .tables import settings


def make_private(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("artifacts", "locks"):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        if not (folder / "state.db").exists():
            folder.chmod(0o700)
            (folder / "state.db").touch(mode=0o600)
    except OSError as error:
        raise UsageError(
            f"Cannot write to the state folder {folder}: {error.strerror}. "
            "Mend its permissions, or set BROWSER_WORKBENCH_STATE_DIR to another folder."
        ) from error


class Settings:
    """The user's stored choices."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> dict[str, Any]:
        return await self._database.read(
            lambda sql: {row.key: row.value for row in sql.execute(select(settings))}
        )

    async def set(self, key: str, value: Any) -> None:
        upsert = insert(settings).values(key=key, value=value)
        change = upsert.on_conflict_do_update(index_elements=["key"], set_={"value": upsert.excluded.value})
        await self._database.write(lambda sql: sql.execute(change))

    async def unset(self, key: str) -> None:
        await self._database.write(lambda sql: sql.execute(settings.delete().where(settings.c.key == key)))


class Store:
    def __init__(self, folder: Path, database: Database) -> None:
        self.folder, self.database = folder, database
        self.sessions = Sessions(database)
        self.events = Events(database)
        self.runs = Runs(database, folder / "locks")
        self.mailbox = Mailbox(database)
        self.requests = Requests(database, self.mailbox)
        self.settings = Settings(database)
        self.artifacts = Artifacts(database, folder / "artifacts")
        self.outputs = OutputFolders()
        self.rewriter = Rewriter(database, self.artifacts)

    @classmethod
    async def open(cls, folder: Path | None) -> "Store":
        """Without a folder, the log lives in memory and its artifacts go when it closes."""
        if folder:
            make_private(folder)
            store = cls(folder, Database(folder / "state.db"))
        else:
            store = cls(Path(tempfile.mkdtemp(prefix="browser-workbench-state-")), Database(None))
            store.artifacts.folder.mkdir()
        try:
            await schema.prepare(store.database)
            await store.runs.reap()
        except BaseException:
            await store.close()
            raise
        return store

    def journal(self, session_id: str) -> "SessionJournal":
        return SessionJournal(self, session_id)

    async def delete(self, session_id: str) -> list[str]:
        """With all but its output files. Returns its id and those of its descendants, which went with it."""
        gone = await self.sessions.delete(session_id)
        self.runs.discard(gone)
        await self.artifacts.discard(gone)
        return gone

    async def close(self) -> None:
        await self.rewriter.close()
        await self.database.close()
        if self.database.path is None:
            shutil.rmtree(self.folder, ignore_errors=True)


@dataclass
class SessionJournal:
    """The store as one session's work sees it."""

    store: Store
    session_id: str

    async def record(self, *payloads: Payload) -> list[Event]:
        return await self.store.events.append(self.session_id, *payloads)

    async def read(self, after: int = 0, *, types: tuple[type[Payload], ...] = ()) -> list[Event]:
        return await self.store.events.read(self.session_id, after, types=types)

    async def keep(self, data: bytes, suffix: str, *, kind: str = "file") -> str:
        return await self.store.artifacts.keep(self.session_id, data, suffix, kind)

    def artifact(self, name: str) -> Path:
        return self.store.artifacts.path(self.session_id, name)
