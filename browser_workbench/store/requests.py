"""Approvals, questions and sign-ins that wait for an answer. Each is an event, answered by the mailbox."""

import asyncio
import json
from collections.abc import Callable, Coroutine, Iterable, Sequence
from contextlib import suppress
from typing import Any, cast

from sqlalchemy import Connection

from ..protocol.environment import Environment
from ..protocol.events import Event, Payload, parse_payload
from ..protocol.events.permission import (
    RESPONSE_TO,
    PermissionAnswered,
    PermissionRequested,
    Request,
    RequestWithdrawn,
    Response,
)
from ..util.attempts import unsent_call, waiting_for_user
from ..util.background import in_background
from ..util.errors import WorkbenchError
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
_DROP_ANSWER = """DELETE FROM mailbox WHERE session_id = :session
    AND CASE kind WHEN 'answer' THEN json_extract(text, '$.request_id') = :request END"""


def _events(rows: Iterable[Sequence[Any]]) -> list[Event]:
    return [Event(session, seq, ts, kind, parse_payload(kind, text)) for session, seq, ts, kind, text in rows]


class Requests:
    def __init__(self, database: Database, mailbox: Mailbox) -> None:
        self._database, self._mailbox = database, mailbox
        self.supervise: Callable[[Event], Coroutine[Any, Any, None]] | None = None
        """If set, it runs beside each request of this process's runs, and is cancelled when that closes."""

    async def pending(self, session_id: str | None = None) -> list[Event]:
        """Those of a session and its descendants, or of every session. Oldest first."""
        return _events(await self._database.rows(_PENDING, {"session": session_id}))

    def next_change(self) -> asyncio.Event:
        """Set when `pending` may have changed. Take it before looking."""
        return self._database.next_change(_TOPIC)

    async def answer(self, session_id: str, response: Response, environment: Environment) -> bool:
        """From any process, whose `environment` it is. False if the request no longer waits: the first answer wins."""
        environment.require_users()

        def answer_in(sql: Connection) -> bool:
            pending = _events(sql.exec_driver_sql(_PENDING, {"session": session_id}))
            if not any(e.session_id == session_id and _answers(response, e.payload) for e in pending):
                return False
            return post_in(sql, session_id, "answer", as_text(redacted(response).model_dump()))

        return await self._database.write(answer_in, "mailbox", _TOPIC)

    async def ask(self, session_id: str, request: Request) -> Response:
        """For the session's own run: records the request, waits for its answer, and records that."""
        request, supervising = request.model_copy(update={"call_id": unsent_call(session_id)}), None
        try:
            for asked in await self.record(session_id, request):
                if self.supervise:
                    supervising = in_background("Supervising a request", self.supervise(asked))
            with waiting_for_user():
                message = await self._answer_to(session_id, request)
        except asyncio.CancelledError:
            with suppress(WorkbenchError):
                await self.withdraw(session_id, request, even_if_answered=True)
            raise
        finally:
            if supervising:
                supervising.cancel()
        response = RESPONSE_TO[request.type].model_validate_json(message.text)
        await self._mailbox.settle(message, response)
        return response

    async def withdraw(self, session_id: str, request: Request, *, even_if_answered: bool = False) -> bool:
        """False if an answer came first, or it is closed already."""

        def withdraw_in(sql: Connection) -> bool:
            if even_if_answered:
                sql.exec_driver_sql(_DROP_ANSWER, {"session": session_id, "request": request.request_id})
            pending = _events(sql.exec_driver_sql(_PENDING, {"session": session_id}))
            if is_open := any(cast(Request, e.payload).request_id == request.request_id for e in pending):
                append_in(sql, session_id, [RequestWithdrawn(request_id=request.request_id)])
            return is_open

        return await self._database.write(withdraw_in, _TOPIC)

    async def record(self, session_id: str, payload: Payload) -> list[Event]:
        """A request, or news of one. Nothing is recorded after the ending, which has closed every request."""
        return await self._database.write(
            lambda sql: append_in(sql, session_id, [payload]) if is_running_in(sql, session_id) else [],
            _TOPIC,
        )

    async def _answer_to(self, session_id: str, request: Request) -> MailboxMessage:
        while True:
            change = self._mailbox.next_message()
            for message in await self._mailbox.waiting(session_id):
                if message.kind == "answer" and json.loads(message.text)["request_id"] == request.request_id:
                    return message
            await change.wait()


def _answers(response: Response, request: object) -> bool:
    if not (isinstance(request, Request) and isinstance(response, RESPONSE_TO[request.type])):
        return False
    if isinstance(request, PermissionRequested) and isinstance(response, PermissionAnswered):
        return (response.request_id, response.kind) == (request.request_id, request.kind)
    return response.request_id == request.request_id
