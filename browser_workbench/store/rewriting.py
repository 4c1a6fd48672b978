"""Taking text out of what is already stored, so that no copy stays in the database's files."""

import asyncio
import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from ..protocol.events import Event, Payload, parse_payload
from ..protocol.events.fanout import BatchPlanned
from ..protocol.events.session import SessionInput
from ..protocol.sessions import SessionRecord
from ..util.background import in_background, logged
from ..util.errors import StoreError
from ..util.redaction import redact, redacted
from ..util.text import well_formed
from .artifacts import Artifacts
from .database import Database
from .events import append_in, as_text

_LARGEST_REBUILT = 32_000_000
"""Bytes. A larger database would hold up other processes, and relies on `secure_delete` alone."""
_PURGING_SHARE = 0.05
"""Of the time, when one password follows another."""
_SEARCHED = "('session.input', 'session.followup', 'session.done', 'browser.state')"
_OF_ROWS = ("batch", "worker")
"""Their logs grow with every row, and hold no words but these."""
_OF_ROWS_ONLY = f"AND type IN ('{SessionInput.type}', '{BatchPlanned.type}')"


@dataclass(frozen=True)
class Rewrite:
    sessions: Sequence[SessionRecord]
    marker: Payload
    """Added to each log that changes."""
    value: str
    text: Callable[[str], str]
    events: Callable[[list[Event]], list[Payload]]
    cells: Callable[[dict[str, str]], dict[str, str]]
    """For the batch row that ran as one of the sessions."""
    folders: Mapping[str, str]
    """Output folders' old and new names."""


class Rewriter:
    def __init__(self, database: Database, artifacts: Artifacts) -> None:
        self._database, self._artifacts = database, artifacts
        self._has_remains = False
        self._next_purge = 0.0
        self._purging: asyncio.Task[None] | None = None

    async def mentioning(self, value: str) -> dict[str, str]:
        """By session, the searchable text of those that hold `value` where it would be redacted."""
        query = """SELECT session_id, search_texts.text FROM search_texts JOIN search_index
            ON search_index.rowid = id WHERE search_index MATCH :phrase"""
        phrase = '"' + well_formed(value).replace('"', '""').replace("\0", " ") + '"'
        found = await self._database.rows(query, {"phrase": phrase})
        return {session_id: text for session_id, text in found if redact(text) != text}

    async def apply(self, rewrite: Rewrite) -> None:
        await asyncio.to_thread(self._rewrite_files, rewrite)
        if await self._database.write(lambda sql: _rewrite_in(sql, rewrite)):
            await self.purge()

    async def purge(self) -> None:
        """Clears deleted text out of the files: now or, just after another purge, soon."""
        self._has_remains = True
        if time.monotonic() >= self._next_purge:
            await self._purge()
        if self._has_remains and (self._purging is None or self._purging.done()):
            self._purging = in_background("Purging the database", self._purge_later())

    async def close(self) -> None:
        if self._purging:
            self._purging.cancel()
        await self._purge()

    async def _purge_later(self) -> None:
        while self._has_remains:
            await asyncio.sleep(max(1, self._next_purge - time.monotonic()))
            await self._purge()

    async def _purge(self) -> None:
        def purge(sql: Connection) -> None:
            self._has_remains = not _purge_in(sql)

        if self._has_remains:
            began = time.monotonic()
            with logged("Purging the database", StoreError):
                await self._database.read(purge)
            self._next_purge = began + (time.monotonic() - began) / _PURGING_SHARE

    def _rewrite_files(self, rewrite: Rewrite) -> None:
        for session in rewrite.sessions:
            for path in (self._artifacts.folder / session.id).glob("*"):
                with suppress(UnicodeError, FileNotFoundError):
                    if path.suffix != ".jpg" and (new := redact(old := path.read_bytes().decode())) != old:
                        path.write_bytes(new.encode())


def _purge_in(sql: Connection) -> bool:
    """False if a reader kept the write-ahead log from being emptied."""
    run = sql.exec_driver_sql
    # The index only notes a deletion, until its segments are merged.
    run("INSERT INTO search_index (search_index) VALUES ('optimize')")
    # Freed space is zeroed, but a page that was split can keep a copy of a row in its unused middle.
    if (
        run("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").one()[0]
        <= _LARGEST_REBUILT
    ):
        run("VACUUM")
    return not run("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]


def _rewrite_in(sql: Connection, rewrite: Rewrite) -> bool:
    before = sql.exec_driver_sql("SELECT total_changes()").scalar()
    for session in rewrite.sessions:
        if _rewrite_log(sql, session, rewrite):
            append_in(sql, session.id, [rewrite.marker])
        for table, column, owner in (("sessions", "task", "id"), ("mailbox", "text", "session_id")):
            query = f"SELECT rowid, {column} FROM {table} WHERE {owner} = ?"
            for rowid, text in sql.exec_driver_sql(query, (session.id,)).all():
                if (new := rewrite.text(text)) != text:
                    sql.exec_driver_sql(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (new, rowid))
        if session.kind == "batch":
            _rewrite_rows(sql, session.id, rewrite)
    return bool(sql.exec_driver_sql("SELECT total_changes()").scalar() != before)


def _rewrite_log(sql: Connection, session: SessionRecord, rewrite: Rewrite) -> bool:
    run, only = sql.exec_driver_sql, _OF_ROWS_ONLY if session.kind in _OF_ROWS else ""
    query = f"SELECT seq, ts_ms, type, payload FROM events WHERE session_id = ? {only} ORDER BY seq"
    rows = run(query, (session.id,)).all()
    texts = [_renamed(row.payload, rewrite.folders) for row in rows]
    events = [
        Event(session.id, row.seq, row.ts_ms, row.type, parse_payload(row.type, text))
        for row, text in zip(rows, texts, strict=True)
    ]
    changes = []
    for row, text, event, new in zip(rows, texts, events, rewrite.events(events), strict=True):
        if new != event.payload:
            text = as_text(json.loads(text) | new.model_dump())  # a newer version's fields stay
        if text != row.payload:
            changes.append((text, session.id, row.seq))
    if changes:
        run("UPDATE events SET payload = ? WHERE session_id = ? AND seq = ?", changes)
        # Triggers index an event as it is added, so these are added again.
        run("UPDATE search_texts SET text = '' WHERE session_id = ?", (session.id,))
        query = f"DELETE FROM events WHERE session_id = ? AND type IN {_SEARCHED} RETURNING *"
        if searched := sorted(map(tuple, run(query, (session.id,)))):
            run("INSERT INTO events VALUES (?, ?, ?, ?, ?)", searched)
    return bool(changes)


def _rewrite_rows(sql: Connection, batch_id: str, rewrite: Rewrite) -> None:
    ours = {session.id for session in rewrite.sessions}
    query = """SELECT number, session_id, cells, outcome FROM batch_rows WHERE batch_id = :batch
        AND (instr(cells, :escaped) OR instr(cells, :plain) OR instr(outcome, :escaped))"""
    spelled = {"escaped": json.dumps(rewrite.value)[1:-1], "plain": as_text(rewrite.value)[1:-1]}
    for row in sql.exec_driver_sql(query, {"batch": batch_id, **spelled}).all():
        cells: dict[str, str] = json.loads(row.cells)
        outcome: Any = json.loads(row.outcome or "null")
        new = redacted(rewrite.cells(cells) if row.session_id in ours else cells), redacted(outcome)
        if new != (cells, outcome):
            sql.exec_driver_sql(
                "UPDATE batch_rows SET cells = ?, outcome = ? WHERE batch_id = ? AND number = ?",
                (json.dumps(new[0]), new[1] and json.dumps(new[1]), batch_id, row.number),
            )


def _renamed(text: str, folders: Mapping[str, str]) -> str:
    for old, new in folders.items():
        text = text.replace(old, new)
    return text
