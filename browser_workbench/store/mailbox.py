"""Steers, answers and requests to pause or stop, left for whichever process runs the session."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, select

from ..protocol.events import Event, Payload
from ..protocol.events.session import SessionFollowup
from ..util.text import well_formed
from .database import Database
from .events import append_in
from .tables import mailbox, sessions

Kind = Literal["steer", "cancel", "answer", "pause", "hand_over", "unpause", "show_sign_in", "shown"]
PAUSE_KINDS = ("pause", "hand_over", "unpause", "show_sign_in")

_WAITING = "SELECT id, session_id, kind, text FROM mailbox WHERE session_id = :session ORDER BY id"


@dataclass(frozen=True, slots=True)
class MailboxMessage:
    id: int
    session_id: str
    kind: Kind
    text: str


def _messages_in(sql: Connection, session_id: str) -> list[MailboxMessage]:
    return [MailboxMessage(*row) for row in sql.exec_driver_sql(_WAITING, {"session": session_id})]


def has_steers_in(sql: Connection, session_id: str) -> bool:
    return any(message.kind == "steer" for message in _messages_in(sql, session_id))


def is_running_in(sql: Connection, session_id: str) -> bool:
    return bool(sql.scalar(select(sessions.c.status).where(sessions.c.id == session_id)) == "running")


def post_in(sql: Connection, session_id: str, kind: Kind, text: str) -> bool:
    if running := is_running_in(sql, session_id):
        sql.execute(mailbox.insert(), {"session_id": session_id, "kind": kind, "text": well_formed(text)})
    return running


def discard_in(sql: Connection, session_id: str) -> None:
    """A run is over. Steers wait for the next one, but all else was meant for this one alone."""
    sql.execute(mailbox.delete().where(mailbox.c.session_id == session_id, mailbox.c.kind != "steer"))


def deliver_in(sql: Connection, session_id: str, newest: str | None = None) -> list[Event]:
    """Move waiting steers into the log."""
    texts = [message.text for message in _messages_in(sql, session_id) if message.kind == "steer"]
    sql.execute(mailbox.delete().where(mailbox.c.session_id == session_id, mailbox.c.kind == "steer"))
    followups = [SessionFollowup(text=text) for text in [*texts, newest] if text]
    return append_in(sql, session_id, followups) if followups else []


class Mailbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def post(self, session_id: str, kind: Kind, text: str = "") -> bool:
        """False, with nothing stored, if the session is not running."""
        return await self._database.write(lambda sql: post_in(sql, session_id, kind, text), "mailbox")

    async def settle(self, message: MailboxMessage, *outcome: Payload) -> None:
        """Removes a message and records what came of it, unless its run has ended meanwhile."""
        is_it = (mailbox.c.id == message.id) & (mailbox.c.session_id == message.session_id)

        def settle_in(sql: Connection) -> None:
            if (
                sql.execute(mailbox.delete().where(is_it, mailbox.c.kind == message.kind)).rowcount
                and outcome
            ):
                append_in(sql, message.session_id, outcome)

        await self._database.write(settle_in, "mailbox")

    def next_message(self) -> asyncio.Event:
        """Set when one may have come. Take it before looking."""
        return self._database.next_change("mailbox")

    async def waiting(self, session_id: str) -> list[MailboxMessage]:
        return [MailboxMessage(*row) for row in await self._database.rows(_WAITING, {"session": session_id})]

    async def deliver(self, session_id: str) -> list[Event]:
        if not any(message.kind == "steer" for message in await self.waiting(session_id)):
            return []
        return await self._database.write(lambda sql: deliver_in(sql, session_id))
