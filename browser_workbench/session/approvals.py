"""Asking the user for permissions and answers, and remembering what they granted."""

import asyncio
import re
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from ..policy.file_access import FileAccess
from ..policy.grants import grant_always, lasting_grants, revoke_always
from ..policy.guard import Grants, Guard
from ..policy.memory.files import MemoryFiles
from ..policy.naming import sites_named
from ..policy.private_network import Exposure, PrivateNetwork
from ..policy.restrictions import Restrictions, domains_in
from ..policy.secrets import Vault
from ..protocol.environment import Environment
from ..protocol.events.base import Journal
from ..protocol.events.browser import BrowserState
from ..protocol.events.inbox import RequestDequeued, RequestQueued
from ..protocol.events.permission import (
    GrantSource,
    PermissionAnswered,
    PermissionGranted,
    PermissionRefused,
    PermissionRequested,
    PublicPageRead,
    QuestionAnswered,
    QuestionAsked,
    Request,
    Response,
)
from ..protocol.events.session import (
    FileAttached,
    SessionFollowup,
    SessionImported,
    SessionInput,
    SessionStarted,
)
from ..protocol.events.tool import ToolFailed, ToolFinished
from ..protocol.options import RunOptions
from ..protocol.refusals import Refusal
from ..protocol.sessions import SessionRecord
from ..protocol.tasks import Caller
from ..store import Store
from ..store.output import OutputFolder
from ..tools.passwords import note_logins
from ..util.attempts import unsent_call, waiting_for_user
from ..util.passwords import without_logins
from ..util.redaction import conceal, conceal_url, redact, redacted
from ..util.text import one_line
from ..views.giving_up import Wait
from .browser_session import BrowserSession
from .staying_put import staying_put

_INVISIBLE = re.compile(r"[^\n\t -~]")
_ROW_KINDS = ("row", "routine")
"""A batch's sessions, whose words come from the user's table."""
_READING_NOTHING = ("update_plan", "load_tools", "ask_user", "remember")
_SAID = (SessionInput, SessionFollowup, QuestionAsked, QuestionAnswered)


def _spelled_out(text: str) -> str:
    """What is approved must be seen whole, so characters that hide or rewrite others are shown as escapes."""
    return _INVISIBLE.sub(lambda c: c[0] if c[0].isprintable() else ascii(c[0])[1:-1], redact(text))


@dataclass
class Turns:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    askers: list[str] = field(default_factory=list)
    """The sessions that hold the lock or wait for it."""


class LiveRun(Protocol):
    """What asking the user needs of a `Session`."""

    @property
    def pages(self) -> BrowserSession: ...
    @property
    def before_request(self) -> Callable[[Wait], Awaitable[None]] | None: ...
    def standing_by(self) -> AbstractContextManager[None]: ...


class Approvals:
    def __init__(self, store: Store, live: Mapping[str, LiveRun]) -> None:
        self.store, self.live = store, live
        self.always: set[tuple[str, str]] = set()
        self.grants_by_task: defaultdict[str, Grants] = defaultdict(Grants)
        """By the id of the session that the user started. A grant is never restored from a log."""

    async def prepare(self, environment: Environment) -> Vault:
        """Conceals a caller's keys and secrets, before anything of its task is recorded, and gives the secrets."""
        for key in environment.api_keys():
            conceal(key)
        await (vault := self.vault(environment)).load()
        Restrictions().tighten(await self.store.settings.all())  # a bad rule is refused before a run begins
        return vault

    def vault(self, environment: Environment) -> Vault:
        return Vault(self.store, environment)

    async def guard(
        self,
        session: SessionRecord,
        caller: Caller,
        options: RunOptions,
        output: OutputFolder,
        *,
        scripted: bool,
        parent: Guard | None,
        lender: Guard | None,
    ) -> Guard:
        """A run's rules. `parent` is that of a live session above it, and `lender` of one whose browser it uses."""
        lineage = await self.store.sessions.lineage(session.id) if session.parent_id else [session]
        above = parent.approver if parent and isinstance(parent.approver, SessionApprover) else None
        restrictions = Restrictions()
        for each in lineage:
            for event in await self.store.events.read(each.id, types=(SessionStarted, SessionImported)):
                if isinstance(event.payload, SessionStarted | SessionImported):
                    restrictions.tighten(event.payload.options)
        if lender:
            restrictions.add_domains(lender.restrictions)

        # A helper's task was written by a model, so its words do not count.
        task_ids = [each.id for each in lineage if each is lineage[-1] or each.kind in _ROW_KINDS]
        users_words = partial(self._users_words, task_ids)
        granting = above.granting if above else options
        grants = self.grants_by_task[lineage[-1].id]
        if caller.scheduled and caller.scheduled.session_id == session.id:
            grants.permissions.update(caller.scheduled.grants)
        exposure = grants.exposures.get(task_ids[0]) or await self._exposure(task_ids[0])
        network = PrivateNetwork(
            grants.exposures.setdefault(task_ids[0], exposure), users_words, grants.sites, not options.proxy
        )
        journal, asking = self.store.journal(session.id), above.asking if above else Turns()
        file_access = FileAccess(
            caller.environment,
            working=parent.file_access.working if parent else options.cwd,
            output=output,
            state=self.store.folder,
            artifacts=self.store.artifacts.folder / session.id,
            readable=[lender.file_access.output] if lender else [],  # where its downloads go
        )
        # A process that a task started may not answer, so without the inbox it would wait for ever.
        is_heard = caller.environment.is_users or self.store.requests.supervise is not None
        can_ask = caller.can_ask and (above.can_ask if above else is_heard)
        # An outside client's calls, a helper's task and a watch's last result may come of a page's words.
        is_users_own = not (
            scripted or session.kind == "helper" or (caller.scheduled and caller.scheduled.last_results)
        )
        guard = Guard(
            restrictions,
            file_access,
            await self.prepare(caller.environment),
            SessionApprover(self, journal, can_ask, granting, grants, restrictions, asking),
            users_words,
            grants,
            network,
            in_users_browser=options.capabilities.has_user_logins,
            named_domains=set(granting.allow_domain),
            scripted=scripted,
            standing_sites=partial(self._standing_sites, session.id) if is_users_own else None,
        )
        conceal_url(options.proxy or "")
        for header in options.cdp_header:
            conceal(header.partition(":")[2].rpartition(" ")[2])  # without a scheme such as `Bearer`
        if address := options.cdp:
            conceal_url(address)
            guard.add_endpoint(address)
        await self.follow_settings([guard])
        return guard

    async def revoke(self, kind: str, subject: str) -> None:
        await revoke_always(self.store, kind, subject)
        self.always.discard((kind, subject))
        for grants in self.grants_by_task.values():
            grants.permissions.discard((kind, subject))
            if kind == "site":
                grants.sites.discard(subject)

    async def _users_words(self, session_ids: list[str]) -> str:
        """What the user wrote in these sessions. An imported log's words, and a model's choices, are not theirs."""
        said: list[str] = []
        for session_id in session_ids:
            imports = await self.store.events.read(session_id, types=(SessionImported,), last=1)
            offered: set[str] = set()
            for event in await self.store.events.read(
                session_id, imports[0].seq if imports else 0, types=_SAID
            ):
                match event.payload:
                    case SessionInput(text=text) | SessionFollowup(text=text):
                        said.append(text)
                    case QuestionAsked(choices=choices):
                        offered.update(choices)
                    case QuestionAnswered(answer=answer) if answer not in offered:
                        said.append(answer)
        return without_logins("\n".join(said))

    async def _standing_sites(self, session_id: str) -> set[str]:
        """Instructions serve every task, and may name a site only to forbid it. So no page may lead there unasked."""
        types = (ToolFinished, ToolFailed, BrowserState, FileAttached, SessionImported)
        for event in await self.store.events.read(session_id, types=types):
            if not (
                isinstance(step := event.payload, ToolFinished | ToolFailed) and step.name in _READING_NOTHING
            ):
                return set()
        instructions = await asyncio.to_thread(MemoryFiles(self.store.folder).instructions)
        return sites_named(without_logins(instructions.text))

    async def _exposure(self, session_id: str) -> Exposure:
        events = self.store.events
        return Exposure(
            lambda host: events.append(session_id, PublicPageRead(host=host)),
            is_exposed=bool(await events.read(session_id, types=(PublicPageRead, SessionImported), last=1)),
        )

    async def follow_settings(self, guards: list[Guard]) -> None:
        self.always = await lasting_grants(self.store)
        settings = await self.store.settings.all()
        # An option replaces the stored allow list, but adds to the other stored lists.
        lists = {
            name: domains_in(settings, name) for name in ("block_domain", "read_only_domain", "ask_domain")
        }
        for guard in guards:
            guard.restrictions.tighten(lists)


@dataclass
class SessionApprover:
    """One run's permissions. What it lacks, it asks for through the store, where any process can answer."""

    approvals: Approvals
    journal: Journal
    can_ask: bool
    granting: RunOptions
    """A helper has its parent's, whatever it was given."""
    grants: Grants
    restrictions: Restrictions
    asking: Turns
    """Shared with its helpers, so that the user is asked one thing at a time."""
    _recorded: set[PermissionGranted] = field(default_factory=set)

    def holds(self, kind: str, subject: str = "") -> bool:
        return self._source(kind, subject) is not None

    def may_get(self, kind: str) -> bool:
        return self.holds(kind) or (self.can_ask and not self._is_out_of_bounds(kind))

    async def approve(self, kind: str, detail: str, subject: str = "") -> None:
        if (kind, subject) in self.approvals.always:  # another process may have revoked it
            self.approvals.always = await lasting_grants(self.approvals.store)
        if not self.holds(kind, subject):
            with staying_put(self._run.pages, kind) if self._run else nullcontext():
                async with self.turn():
                    if not self.holds(kind, subject):
                        return await self._ask_for(kind, detail, subject)
        granted = PermissionGranted(
            kind=kind, subject=subject, source=self._source(kind, subject) or "session"
        )
        if granted not in self._recorded:
            self._recorded.add(granted)
            await self.journal.record(granted)
        return None

    async def ask(self, question: str, choices: tuple[str, ...] = ()) -> str | None:
        if not self.can_ask:
            return None
        asked = QuestionAsked(request_id=secrets.token_hex(6), question=redact(question), choices=choices)
        response = await self.response_to(asked)
        assert isinstance(response, QuestionAnswered)
        return response.answer or None

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """To ask. Behind another's request, it waits for the user as much as that one does."""
        async with AsyncExitStack() as stack:
            stack.callback(self.asking.askers.remove, self.journal.session_id)
            self.asking.askers.append(self.journal.session_id)
            async with self._queued() if len(self.asking.askers) > 1 else nullcontext():
                await stack.enter_async_context(self.asking.lock)
            yield

    @asynccontextmanager
    async def _queued(self) -> AsyncIterator[None]:
        queued = RequestQueued(request_id=secrets.token_hex(6), call_id=unsent_call(self.journal.session_id))
        await self._before(queued)
        await self.journal.record(queued)
        with self._run.standing_by() if self._run else nullcontext(), waiting_for_user():
            yield
        await self.journal.record(RequestDequeued(request_id=queued.request_id))

    async def _before(self, asking: Request | RequestQueued) -> None:
        if self._run and self._run.before_request:
            await self._run.before_request(Wait.of(asking))

    @property
    def _run(self) -> LiveRun | None:
        return self.approvals.live.get(self.journal.session_id)

    async def response_to(self, request: Request) -> Response:
        store = self.approvals.store
        await self._before(request)
        response = await store.requests.ask(self.journal.session_id, request)
        if not isinstance(response, QuestionAnswered):  # whose tool sees to this
            await note_logins(store, self.journal.session_id, response.reason, from_user=True)
        if redacted(response) != response:  # whoever answered did not know that for a secret
            await store.rewriter.purge()
        return response

    def _is_out_of_bounds(self, kind: str) -> bool:
        return self.restrictions.bounded and (kind in ("script", "shell") or kind.startswith("mcp:"))

    def _source(self, kind: str, subject: str) -> GrantSource | None:
        if self._is_out_of_bounds(kind):
            return None
        if kind in self.granting.allow:
            return "option"
        if self.granting.dangerously_unrestricted and kind != "act":
            return "unrestricted"
        if (kind, subject) in self.approvals.always:
            return "always"
        return "session" if (kind, subject) in self.grants.permissions else None

    async def _ask_for(self, kind: str, detail: str, subject: str) -> None:
        bounded = self._is_out_of_bounds(kind)
        if bounded or not self.can_ask:
            await self.journal.record(PermissionRefused(kind=kind, subject=subject, detail=detail))
            needs = f"this needs the `{kind}` permission" + (f" ({one_line(subject)})" if subject else "")
            hint = (
                "which bounded mode never gives" if bounded else f"and the user has not passed --allow {kind}"
            )
            raise Refusal("approval_required", f"{needs}, {hint}.", "Do without it, or tell the user.")
        request = PermissionRequested(
            request_id=secrets.token_hex(6),
            kind=kind,
            subject=_spelled_out(subject),
            detail=_spelled_out(detail),
        )
        decision = await self.response_to(request)
        assert isinstance(decision, PermissionAnswered)
        if decision.answer == "session":
            self.grants.permissions.add((kind, subject))
        elif decision.answer == "always":
            await grant_always(self.approvals.store, kind, subject)
            self.approvals.always.add((kind, subject))
        elif decision.answer != "once":
            reason = f" They said: {one_line(decision.reason, 2000)}" if decision.reason else ""
            raise Refusal("approval_denied", f"the user said no. Do not try another way.{reason}")
