"""One SQLite connection: transactions that a cancellation cannot tear, and news of commits."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from sqlalchemy import URL, Connection, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.util import greenlet_spawn

from ..util.background import in_background
from ..util.errors import StoreError

T = TypeVar("T")
POLL_S = 0.2
"""How soon a commit by another process is noticed."""


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Database:
    def __init__(self, path: Path | None) -> None:
        """Without a path, the database lives in memory."""
        self.path = path
        # `greenlet_spawn` drives it, as in `sqlalchemy.ext.asyncio`, which would import the whole ORM.
        # Transactions are begun by hand, as IMMEDIATE: a deferred one fails instead of waiting its turn.
        self._engine = create_engine(
            URL.create("sqlite+aiosqlite", database=str(path) if path else None),
            poolclass=StaticPool,
            isolation_level="AUTOCOMMIT",
            connect_args={"timeout": 30},
            hide_parameters=True,
        )
        self._connection: Connection | None = None
        self._driver: Any = None
        self._turn = asyncio.Lock()
        self._changes: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self._seen_version: object = None
        self._watcher: asyncio.Task[None] | None = None

    async def read(self, query: Callable[[Connection], T]) -> T:
        return await asyncio.shield(self._run(lambda connection: greenlet_spawn(query, connection)))

    async def write(self, change: Callable[[Connection], T], *topics: str) -> T:
        def transaction(connection: Connection) -> T:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            try:
                result = change(connection)
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                with suppress(DBAPIError):  # after a full disk, SQLite has rolled back by itself
                    connection.exec_driver_sql("ROLLBACK")
                raise
            self._announce("", *topics)
            return result

        return await self.read(transaction)

    async def rows(self, statement: str, values: Mapping[str, Any], *, writes: bool = False) -> list[Any]:
        """For what every step runs: one statement is one trip to SQLite's thread, where `write` takes a dozen."""

        async def fetch(connection: Connection) -> list[Any]:
            self._driver = self._driver or connection.connection.driver_connection
            found = list(await self._driver.execute_fetchall(statement, values))
            if writes:
                self._announce("")
            return found

        return await asyncio.shield(self._run(fetch))

    def next_change(self, topic: str = "") -> asyncio.Event:
        """Set by the next commit of any process. Take it before reading, so that none is missed.

        With a topic, our own commits count only if they name it.
        """
        if self._watcher is None and self.path:
            self._watcher = in_background("Watching the database", self._watch_other_processes())
        return self._changes.setdefault(topic, asyncio.Event())

    async def look_for_changes(self) -> None:
        """Notices another process's commit now, and not at the next poll."""
        with suppress(StoreError):
            version = await self.rows("PRAGMA data_version", {})
            if version != self._seen_version:
                self._seen_version = version
                self._announce(*self._changes)

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        async with self._turn:
            if self._connection:
                await greenlet_spawn(self._connection.close)
            self._driver = None
            await greenlet_spawn(self._engine.dispose)

    async def _run(self, work: Callable[[Connection], Awaitable[T]]) -> T:
        async with self._turn:
            try:
                self._connection = self._connection or await greenlet_spawn(self._engine.connect)
                return await work(self._connection)
            except (DBAPIError, sqlite3.Error) as error:
                cause = getattr(error, "orig", error)
                raise StoreError(
                    f"Cannot use {self.path or 'the database'}: {cause}. Check the disk's free space "
                    "and the file, or set BROWSER_WORKBENCH_STATE_DIR to another folder."
                ) from error

    def _announce(self, *topics: str) -> None:
        for topic in topics:
            if change := self._changes.pop(topic, None):
                change.set()

    async def _watch_other_processes(self) -> None:
        """Only while someone waits for a change, so that an idle service does no work."""
        while self._changes:
            await self.look_for_changes()
            await asyncio.sleep(POLL_S)
        self._watcher = None
