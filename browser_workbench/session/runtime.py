"""The owner of this process's live sessions: it starts and resumes them, and steers those of any process."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from ..agent.budget import LocalBudget, daily_limit
from ..models.factory import check_saved_key
from ..models.keys import check_choice
from ..policy import passwords
from ..policy.mcp_servers import read_servers
from ..policy.secrets import Vault
from ..protocol.events.model import EffortChosen, ModelChosen, ModelConfig
from ..protocol.events.session import (
    AGENT_KINDS,
    SessionCancelled,
    SessionFollowup,
    SessionHandedOver,
    SessionInput,
    SessionStarted,
)
from ..protocol.options import BrowserOptions, Effort, RunOptions
from ..protocol.sessions import SessionRecord
from ..protocol.tasks import Caller
from ..research.search.tool import search_tools
from ..research.tool import research_tool
from ..routines.tool import routine_tool
from ..store import Store
from ..store.mailbox import Kind
from ..tools.code.tool import Code
from ..tools.dispatcher import Dispatcher
from ..tools.groups import built_in_toolsets
from ..tools.interceptor import RequestInterceptor
from ..tools.passwords import note_logins_said
from ..tools.tool import ToolContext, Toolset
from ..util import scopes
from ..util.background import gather_logged
from ..util.errors import UsageError, WorkbenchError
from ..util.mentions import with_full_paths
from ..util.passwords import PLACEHOLDER, TYPED_NAME
from ..util.redaction import redact
from .approvals import Approvals
from .browser_session import BrowserSession, RunConfig
from .control import browser_tool
from .helpers import HelperTools, Team
from .options import (
    check_redirected,
    check_resumed,
    kept_by,
    kept_options,
    output_root,
    recorded_checks,
    resolve_options,
)
from .pool import BrowserPool
from .screencast import PageView
from .session import AgentWork, Session, SessionConfig, failure
from .typed_items import conceal_typed_items

MAX_TASK_CHARACTERS = 500_000
_REAP_EVERY_S = 1
_AGENT = SessionConfig()
_NOT_FOR_THE_AGENT = {
    "batch": "`browser batch resume {id}` goes on with it.",
    "worker": "`browser worker` starts another.",
    "schedule": "Go on with one of its runs, or begin another with `browser schedule run NAME`.",
}


class Runtime:
    def __init__(self, store: Store, *, lean: bool = False) -> None:
        self.store = store
        self.browsers = BrowserPool(store, lean=lean)
        self.live: dict[str, Session] = {}
        """The runs of this process, by session id."""
        self.approvals = Approvals(store, self.live)
        self._teams: dict[str, Team] = {}
        self._forgetting: dict[str, asyncio.Task[None]] = {}
        self._scopes_in: WeakKeyDictionary[BrowserSession, set[scopes.Scope]] = WeakKeyDictionary()

    @classmethod
    @asynccontextmanager
    async def open(cls, state: Path | None, *, lean: bool = False) -> AsyncIterator["Runtime"]:
        runtime = cls(await Store.open(state), lean=lean)
        try:
            yield runtime
        finally:
            await runtime.close()

    async def options(self, caller: Caller, session_id: str | None = None) -> RunOptions:
        kept = await kept_by(self.store, session_id) if session_id else {}
        options = resolve_options(caller.options, await self.store.settings.all(), kept, caller.environment)
        await self.browsers.read_keys(options, caller.environment)
        return options

    async def start(
        self,
        task: str,
        caller: Caller,
        config: SessionConfig = _AGENT,
        *,
        kind: str = "agent",
        parent_id: str | None = None,
    ) -> Session:
        """Begin a session. By default the agent does the task, on the chosen model."""
        vault = await self.approvals.prepare(caller.environment)
        options = await self._checked(caller, None, config, kind)
        task = _worded(task, "task")
        if kind != "helper":
            await _require_secrets(vault, task, is_new=True)
        session_id = ""
        if caller.scheduled and not parent_id:
            session_id, parent_id = caller.scheduled.session_id, caller.scheduled.schedule_id
            config = replace(config, budget=LocalBudget(daily_limit(caller.scheduled.dollars_left)))
        session_id = await self.store.runs.begin_new(
            task, _started(options, caller), kind=kind, parent_id=parent_id, session_id=session_id
        )
        return await self._launch(session_id, caller, options, config)

    async def resume(
        self,
        session_id: str,
        caller: Caller,
        followup: str | None = None,
        config: SessionConfig = _AGENT,
    ) -> Session:
        record = await self.store.sessions.find(session_id)
        kind, work = record.kind, config.work
        if work is None and kind in _NOT_FOR_THE_AGENT:
            raise UsageError(f"That session is a {kind}. {_NOT_FOR_THE_AGENT[kind].format(id=session_id)}")
        vault = await self.approvals.prepare(caller.environment)
        options = await self._checked(caller, session_id, config, kind)
        if options.model and (work is None or kind == "batch"):
            own_url = (
                await self.options(caller.with_options({**caller.options, "model": options.model}))
            ).base_url
            check_resumed(options, await kept_by(self.store, session_id), own_url, caller.environment)
        await _require_secrets(vault, followup or record.task)
        followup = followup and await _as_meant(followup, caller, options)
        with scopes.within(self._scoping_for(self.browsers.sessions.get(session_id))):
            await conceal_typed_items(self.store, vault, session_id)
            await self.store.runs.begin(session_id, _started(options, caller), followup)
        return await self._launch(session_id, caller, options, config)

    async def followup(self, session_id: str, text: str, caller: Caller) -> Session | None:
        """Steers a live session, in any process, and returns None. Goes on with an ended one."""
        await self.approvals.prepare(caller.environment)
        text = _worded(text, "follow-up")
        await self.store.runs.reap()
        record = await self.store.sessions.find(session_id)
        if record.status == "running" and not await self._has_model(record):
            raise UsageError(
                f"No model reads the messages of a {record.kind} session. Start a task beside it, or stop it first."
            )
        if "@" in text:
            text = await _as_meant(text, caller, await self.options(caller, session_id))
        if await self.store.mailbox.post(session_id, "steer", text):
            return None
        return await self.resume(session_id, caller, text)

    async def change_model(self, session_id: str, model: str, base_url: str | None, caller: Caller) -> None:
        """Holds from the session's next request on, in whichever process it runs or goes on."""
        options = await self.options(caller.with_options({"model": model, "base_url": base_url}), session_id)
        check_choice(options, caller.environment)
        if (await self.store.sessions.find(session_id)).status == "running":
            check_redirected(options, await kept_by(self.store, session_id), caller.environment)
        await self.store.events.append(session_id, ModelChosen(model=model, base_url=options.base_url))

    async def change_effort(self, session_id: str, effort: Effort) -> None:
        """Holds as a change of model does."""
        await self.store.events.append(session_id, EffortChosen(effort=effort))

    async def cancel(self, session_id: str) -> bool:
        """False if the session was not running."""
        return await self.store.mailbox.post(session_id, "cancel")

    async def pause(self, session_id: str, *, hand_over: bool = False, caller: Caller | None = None) -> str:
        """Holds a session of any process before its next step.

        With `hand_over`, it puts its page before the user, and this says where. If that fails, it stays paused.
        """
        if (kind := (await self.store.sessions.find(session_id)).kind) == "recording":
            raise UsageError("A recording cannot be paused: the browser is yours already.")
        if kind in _NOT_FOR_THE_AGENT:
            raise UsageError(f"A {kind} cannot be paused, since its rows would go on. Stop it instead.")
        if not await self._tell_run(session_id, "pause"):
            raise UsageError(f"The session {session_id} is not running, so there is nothing to pause.")
        return await self._show(session_id, "hand_over", caller) if hand_over else ""

    async def show_sign_in(self, session_id: str, caller: Caller) -> str:
        """For a session of any process that waits for a sign-in: puts its page before the caller, and says where."""
        caller.environment.require_users()
        return await self._show(session_id, "show_sign_in", caller)

    async def _show(self, session_id: str, kind: Kind, caller: Caller | None) -> str:
        before = (await self.store.sessions.find(session_id)).last_seq
        await self._tell_run(session_id, kind, json.dumps(caller.environment.screen if caller else None))
        for event in await self.store.events.read(session_id, before, types=(SessionHandedOver,), last=1):
            assert isinstance(event.payload, SessionHandedOver)
            if event.payload.is_shown:
                return event.payload.text
            raise WorkbenchError(event.payload.text)
        raise WorkbenchError("The task ended before it could hand its page over.")

    async def unpause(self, session_id: str) -> bool:
        """False if the session was not running."""
        return await self._tell_run(session_id, "unpause")

    def view(self, session_id: str) -> PageView | None:
        """The session's page, if this process has it open. It may be in a browser that was lent."""
        pages = (
            session.pages
            if (session := self.live.get(session_id))
            else self.browsers.sessions.get(session_id)
        )
        return pages.view if pages else None

    async def refresh_rules(self) -> None:
        """Brings live sessions up to date with the settings. A rule that was removed still binds them."""
        rules = [session.context.interceptor for session in self.live.values()]
        await self.approvals.follow_settings([each.guard for each in rules])
        for each in rules:
            each.rules_changed()

    async def forget(self, session_ids: list[str]) -> None:
        """Gives up what ended tasks and their helpers keep for a follow-up, as the end of the process would."""
        ended = {each for each in session_ids if each not in self.live}
        for session_id in ended:
            self.approvals.grants_by_task.pop(session_id, None)
        releasing = []
        for each, pages in self.browsers.sessions.items():
            if each not in self.live and not ended.isdisjoint((each, pages.run.root_id)):
                if each not in self._forgetting:
                    self._forgetting[each] = asyncio.create_task(self._release(each))
                releasing.append(self._forgetting[each])
        for error in await gather_logged("Releasing a session's pages", map(asyncio.shield, releasing)):
            if isinstance(error, WorkbenchError):
                raise error

    async def _release(self, session_id: str) -> None:
        try:
            await self.browsers.release(session_id, keep_page=True)
        finally:  # a cloud browser that would not stop stays in the pool, to be tried again
            self.browsers.sessions.pop(session_id, None)
            del self._forgetting[session_id]

    async def close(self) -> None:
        """Stops what is live, leaving it resumable."""
        sessions = list(self.live.values())
        for session in sessions:
            session.cancel()
        await asyncio.gather(*(session.finished for session in sessions), return_exceptions=True)
        try:
            await self.browsers.close()
        finally:
            await self.store.close()

    async def _tell_run(self, session_id: str, kind: Kind, text: str = "") -> bool:
        """Returns once the run has done it, or has ended. False if it was not running."""
        if not await self.store.mailbox.post(session_id, kind, text):
            return False
        while True:
            change = self.store.database.next_change()
            if not any(message.kind == kind for message in await self.store.mailbox.waiting(session_id)):
                return True
            try:
                await asyncio.wait_for(change.wait(), _REAP_EVERY_S)
            except TimeoutError:  # its process may have died
                await self.store.runs.reap()

    async def _has_model(self, record: SessionRecord) -> bool:
        """A routine gets one when it heals, and a batch's row when it runs a task."""
        return record.kind in AGENT_KINDS or bool(
            await self.store.events.read(record.id, types=(ModelConfig,), last=1)
        )

    async def _checked(
        self, caller: Caller, session_id: str | None, config: SessionConfig, kind: str
    ) -> RunOptions:
        options = await self.options(caller, session_id)
        read_servers(options.mcp_config, self.store.folder)  # a bad file must not leave a session half begun
        if config.work is None:
            check_choice(options, caller.environment)
            await check_saved_key(options, caller.environment)
        if config.lender:  # its browser is chosen, and paid for, already
            theirs = config.lender.context.options
            options = options.model_copy(
                update={name: getattr(theirs, name) for name in BrowserOptions.model_fields}
            )
        elif kind != "batch":  # its rows may run on other machines
            self.browsers.find(options, caller.environment)
        return options.model_copy(update={"output_dir": output_root(options, caller.environment)})

    def _scoping_for(self, pages: BrowserSession | None) -> scopes.Scoping:
        """Pages may show what any caller has typed into them, so whoever works there masks it all."""
        ours = scopes.current()
        if pages is None or ours.others is None:
            return ours
        (callers := self._scopes_in.setdefault(pages, set())).update([ours.own, *ours.others])
        return replace(ours, others=callers)

    async def _launch(
        self, session_id: str, caller: Caller, options: RunOptions, config: SessionConfig
    ) -> Session:
        try:
            return await self._build(session_id, caller, options, config)
        except BaseException as error:
            # Without an ending, the session would read as running for as long as this process does.
            ending = failure(error) if isinstance(error, Exception) else SessionCancelled()
            await self.store.runs.end(session_id, ending)
            await self.browsers.release(session_id)
            raise

    async def _build(
        self, session_id: str, caller: Caller, options: RunOptions, config: SessionConfig
    ) -> Session:
        if earlier := self.live.get(session_id):  # it has ended, but its tidying up would undo our set-up
            await asyncio.wait([earlier.finished])
        for said in await self.store.events.read(session_id, types=(SessionInput, SessionFollowup)):
            await note_logins_said(self.store, said)
        record = await self.store.sessions.find(session_id)
        root = output_root(options, caller.environment)
        journal, output = self.store.journal(session_id), self.store.outputs.open(record, root)
        parent, lender = self.live.get(record.parent_id or ""), config.lender
        guard = await self.approvals.guard(
            record,
            caller,
            options,
            output,
            scripted=config.scripted,
            parent=parent.context.guard if parent else None,
            lender=lender.context.guard if lender else None,
        )
        root_id = parent.root_id if parent else session_id
        if releasing := self._forgetting.get(session_id):
            await asyncio.wait([releasing])
        caller = caller.model_copy(update={"environment": caller.environment.inside(session_id)})
        rules = RequestInterceptor(guard)
        if lender:
            await self.browsers.release(session_id)
            pages = lender.pages
        else:
            pages = self.browsers.begin_run(
                journal,
                RunConfig(
                    options,
                    caller.environment,
                    output,
                    rules,
                    config.is_busy,
                    root_id,
                    leaves_page=not caller.scheduled,
                ),
            )
            if record.kind == "recording":
                pages.want_window()
            if record.kind not in _NOT_FOR_THE_AGENT:
                self.browsers.warm(pages)
        context = ToolContext(self.store, journal, caller, options, output, pages, rules)

        def toolsets(dispatcher: Dispatcher) -> list[Toolset]:
            return [
                *built_in_toolsets(dispatcher),
                Code(dispatcher),
                Toolset([routine_tool(dispatcher)]),
                Toolset([browser_tool(self.browsers, pages.session_id)]),
                HelperTools(Team(context, self, self.browsers, self._teams)),
                Toolset([*search_tools(context), research_tool(), *config.tools]),
            ]

        work = config.work or AgentWork()
        with scopes.within(self._scoping_for(pages)):
            passwords.begin(session_id)
            session = Session(
                context,
                pages,
                toolsets,
                work,
                steerable=isinstance(work, AgentWork),
                gate=config.gate,
                budget=config.budget,
                leader=parent if record.kind == "helper" else None,
                root_id=root_id,
            )
            self.live[session_id] = session
            session.finished.add_done_callback(lambda _: passwords.release(session_id))
        session.finished.add_done_callback(
            lambda _: self.live.get(session_id) is session and self.live.pop(session_id)
        )
        return session


async def _require_secrets(vault: Vault, text: str, *, is_new: bool = False) -> None:
    """A session that goes on may be signed in already, so only a new one must have its typed passwords."""
    names = [name.lower() for name in PLACEHOLDER.findall(text)]
    await vault.require(names)
    for name in filter(TYPED_NAME.fullmatch, names if is_new else ()):
        if not passwords.named(name) and name not in vault.secrets:
            raise UsageError(passwords.forgotten(name))


async def _as_meant(words: str, caller: Caller, options: RunOptions) -> str:
    """A session keeps its working folder, but `@file` means the file where the user now is."""
    if options.cwd == caller.environment.folder or "cwd" in caller.options:
        return words
    return await asyncio.to_thread(with_full_paths, words, caller.environment.path)


def _started(options: RunOptions, caller: Caller) -> SessionStarted:
    return SessionStarted(options=kept_options(options) | recorded_checks(caller.environment))


def _worded(text: str, what: str) -> str:
    if not text.strip():
        raise UsageError(f"The {what} is empty. Say what the browser should do.")
    if len(text) > MAX_TASK_CHARACTERS:
        raise UsageError(
            f"The {what} is over {MAX_TASK_CHARACTERS:,} characters. Put it in a file, and name that."
        )
    return redact(text.strip())
