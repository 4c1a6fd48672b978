"""Approvals, questions and sign-ins that wait for an answer. Each is an event, answered by the mailbox."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from ..protocol.environment import Environment
from ..protocol.events import Event, parse_payload
from ..protocol.events.permission import (
    RESPONSE_TO,
    PermissionAnswered,
    PermissionRequested,
    Request,
    RequestWithdrawn,
    Response,
)
from ..util.errors import UsageError, WorkbenchError
from ..util.redaction import redacted
from .database import Database
from .events import append_in, as_text
from .mailbox import Mailbox, MailboxMessage, is_running_in, post_in

_TOPIC = "requests"
# Only the run that is under way waits for anything. An earlier run's request, or an imported one, is history.
_PENDING = """
    WITH RECURSIVE family(id) AS (
        SELECT session_id FROM runs WHERE ended_ms IS NULL AND session_id = coalesce(:session, session_id)
        UNION SELECT sessions.id FROM sessions JOIN family ON parent_id = family.id WHERE status = 'running'
    )
    SELECT session_id, seq, ts_ms, type, payload FROM family CROSS JOIN events AS asked INDEXED BY events_by_type
    WHERE session_id = family.id AND type IN ('permission.requested', 'question.asked', 'sign_in.requested')
    AND family.id IN (SELECT session_id FROM runs WHERE ended_ms IS NULL)
    AND seq > (SELECT max(seq) FROM events WHERE session_id = family.id AND type = 'session.started')
    AND json_extract(payload, '$.request_id') NOT IN (
        SELECT json_extract(payload, '$.request_id') FROM events INDEXED BY events_by_type
        WHERE session_id = family.id AND seq > asked.seq
        AND type IN ('permission.answered', 'question.answered', 'sign_in.answered', 'request.withdrawn')
        UNION ALL
        SELECT json_extract(text, '$.request_id') FROM mailbox WHERE session_id = family.id AND kind = 'answer'
    )
    ORDER BY ts_ms, seq"""
_LINEAGE = """
    WITH RECURSIVE lineage(id) AS (
        SELECT value FROM json_each(:sessions)
        UNION SELECT parent_id FROM sessions JOIN lineage USING (id) WHERE parent_id IS NOT NULL
    )
    SELECT id FROM lineage"""


def _events(rows: Iterable[Sequence[Any]]) -> list[Event]:
    return [Event(session, seq, ts, kind, parse_payload(kind, text)) for session, seq, ts, kind, text in rows]


def _lineage(sql: Connection, *session_ids: str) -> set[str]:
    return set(sql.exec_driver_sql(_LINEAGE, {"sessions": json.dumps(session_ids)}).scalars())


def _is_outside(sql: Connection, session_id: str, environment: Environment) -> bool:
    enclosing = environment.enclosing_sessions
    return not enclosing or _lineage(sql, session_id).isdisjoint(_lineage(sql, *enclosing))


class Requests:
    def __init__(self, database: Database, mailbox: Mailbox) -> None:
        self._database, self._mailbox = database, mailbox

    async def pending(self, session_id: str | None = None) -> list[Event]:
        """Those of a session and its descendants, or of every session. Oldest first."""
        return _events(await self._database.rows(_PENDING, {"session": session_id}))

    def next_change(self) -> asyncio.Event:
        """Set when `pending` may have changed. Take it before looking."""
        return self._database.next_change(_TOPIC)

    async def may_answer(self, session_id: str, environment: Environment) -> bool:
        """False for a process that the session, or another of its task, started."""
        return await self._database.read(lambda sql: _is_outside(sql, session_id, environment))

    async def answer(self, session_id: str, response: Response, environment: Environment) -> bool:
        """From any process, whose `environment` it is. False if the request no longer waits: the first answer wins."""

        def answer_in(sql: Connection) -> bool:
            if not _is_outside(sql, session_id, environment):
                raise UsageError("A task cannot answer its own request. Answer it from another terminal.")
            pending = _events(sql.exec_driver_sql(_PENDING, {"session": session_id}))
            if not any(e.session_id == session_id and _answers(response, e.payload) for e in pending):
                return False
            return post_in(sql, session_id, "answer", as_text(redacted(response).model_dump()))

        return await self._database.write(answer_in, "mailbox", _TOPIC)

    async def ask(self, session_id: str, request: Request) -> Response:
        """For the session's own run: records the request, waits for its answer, and records that."""
        try:
            await self._record(session_id, request)
            message = await self._answer_to(session_id, request)
        except asyncio.CancelledError:
            with suppress(WorkbenchError):
                await self._record(session_id, RequestWithdrawn(request_id=request.request_id))
            raise
        response = RESPONSE_TO[request.type].model_validate_json(message.text)
        await self._mailbox.settle(message, response)
        return response

    async def _answer_to(self, session_id: str, request: Request) -> MailboxMessage:
        while True:
            change = self._mailbox.next_message()
            for message in await self._mailbox.waiting(session_id):
                if message.kind == "answer" and json.loads(message.text)["request_id"] == request.request_id:
                    return message
            await change.wait()

    async def _record(self, session_id: str, payload: Request | RequestWithdrawn) -> None:
        def record_in(sql: Connection) -> None:
            if is_running_in(sql, session_id):  # an ending has closed every request
                append_in(sql, session_id, [payload])

        await self._database.write(record_in, _TOPIC)


def _answers(response: Response, request: object) -> bool:
    if not (isinstance(request, Request) and isinstance(response, RESPONSE_TO[request.type])):
        return False
    if isinstance(request, PermissionRequested) and isinstance(response, PermissionAnswered):
        return (response.request_id, response.kind) == (request.request_id, request.kind)
    return response.request_id == request.request_id
