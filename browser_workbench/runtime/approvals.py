"""Asking the person, through whichever door they are at."""

import secrets
from dataclasses import dataclass
from typing import Protocol

from ..protocol.events.permission import (
    Answer,
    PermissionAnswered,
    PermissionRequested,
    QuestionAnswered,
    QuestionAsked,
)
from ..protocol.journal import Journal
from ..protocol.options import RunOptions
from ..protocol.refusals import Refusal
from ..store import Store


@dataclass(frozen=True, slots=True)
class Decision:
    answer: Answer
    reason: str = ""


class Asker(Protocol):
    """Supplied by a door that has a person at it."""

    async def permission(self, session_id: str, request: PermissionRequested) -> Decision: ...

    async def question(self, session_id: str, question: QuestionAsked) -> str | None: ...


class Approvals:
    def __init__(self, store: Store, asker: Asker | None) -> None:
        self.store, self.asker = store, asker
        self.granted: set[tuple[str, str, str]] = set()
        """Session, kind and subject. Held in memory only: a grant is never restored from a log."""

    def person(self, journal: Journal, options: RunOptions, parent_id: str | None) -> "SessionPerson":
        return SessionPerson(self, journal, options)


@dataclass
class SessionPerson:
    approvals: Approvals
    journal: Journal
    options: RunOptions

    async def approve(self, kind: str, detail: str, subject: str = "") -> None:
        session_id, asker = self.journal.session_id, self.approvals.asker
        if kind in self.options.allow or (session_id, kind, subject) in self.approvals.granted:
            return
        if asker is None:
            raise Refusal(
                "approval_required", f"this needs the `{kind}` permission. The user can pass --allow {kind}."
            )
        request = PermissionRequested(
            request_id=secrets.token_hex(6), kind=kind, subject=subject, detail=detail
        )
        await self.journal.record(request)
        decision = await asker.permission(session_id, request)
        await self.journal.record(
            PermissionAnswered(
                request_id=request.request_id, kind=kind, answer=decision.answer, reason=decision.reason
            )
        )
        if decision.answer == "no":
            raise Refusal("approval_denied", f"the user said no. {decision.reason}".strip())
        if decision.answer != "once":
            self.approvals.granted.add((session_id, kind, subject))

    async def ask(self, question: str, choices: tuple[str, ...] = ()) -> str | None:
        if self.approvals.asker is None:
            return None
        asked = QuestionAsked(request_id=secrets.token_hex(6), question=question, choices=choices)
        await self.journal.record(asked)
        answer = await self.approvals.asker.question(self.journal.session_id, asked)
        await self.journal.record(QuestionAnswered(request_id=asked.request_id, answer=answer or ""))
        return answer
