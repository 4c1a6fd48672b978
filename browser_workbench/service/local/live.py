"""The parts of the local client that work on this process's runtime. `client.py` describes their methods."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...protocol.effects import Output
from ...protocol.events import Event
from ...protocol.events.browser import BrowserNotice
from ...protocol.events.fanout import BatchStopping
from ...protocol.events.permission import Response
from ...protocol.events.recording import RecordingStopping
from ...protocol.events.session import Ending, SessionCancelled, SessionDone, SessionFailed, SessionStarted
from ...protocol.logins import HeldLogin
from ...protocol.messages import ToolDefinition
from ...protocol.options import Effort
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...protocol.sessions import CallerTool, CallResult, Grant, HeldBrowser, LoginOffer, OpenPages, OwnedTab
from ...protocol.tasks import BatchTask, Caller, EvaluationTask, TaskSpec
from ...store import Store
from ...util.background import logged
from ...util.errors import UsageError, WorkbenchError
from ...util.redaction import redacted
from ...util.text import one_line
from .stored import LocalHistory

if TYPE_CHECKING:
    from ...session.control import Control
    from ...session.held import HeldSession
    from ...session.runtime import Runtime
    from ...session.screencast import PageView
    from ...session.session import Session
    from ...tools.tool import AnyTool
    from ..runners import Notify, TaskRunner

OnNotice = Callable[[BrowserNotice], Awaitable[None]]
_ENDINGS = (SessionDone, SessionFailed, SessionCancelled)
_OFFERED_GROUPS = ("page", "code", "collect")
"""An outside client has its own files, shell and way to finish."""


class LazyRuntime:
    """Calling it gives the runtime, which takes longer to import than most commands take to run."""

    def __init__(self, store: Store, lean: bool) -> None:
        self.store, self._lean = store, lean
        self.started: Runtime | None = None
        self._runner: TaskRunner | None = None

    def __call__(self) -> "Runtime":
        if self.started is None:
            from ...session.runtime import Runtime

            self.started = Runtime(self.store, lean=self._lean)
        return self.started

    @property
    def live(self) -> dict[str, "Session"]:
        return self.started.live if self.started else {}

    @property
    def runner(self) -> "TaskRunner":
        from ..runners import TaskRunner

        self._runner = self._runner or TaskRunner(self())
        return self._runner

    def view(self, session_id: str) -> "PageView | None":
        return self.started.view(session_id) if self.started else None

    async def close(self) -> None:
        try:
            await self.stop_sessions()
            if self._runner:
                await self._runner.close()
        finally:
            await (self.started or self.store).close()

    async def stop_sessions(self) -> None:
        sessions = list(self.live.values())
        for session in sessions:
            session.cancel()
        await asyncio.gather(*(session.finished for session in sessions), return_exceptions=True)


class LocalTasks:
    def __init__(self, runtime: LazyRuntime, history: LocalHistory) -> None:
        self._runtime, self._store, self._history = runtime, runtime.store, history
        self.held: dict[str, HeldSession] = {}
        """Ended ones too, until they are released."""
        self._endings: dict[str, asyncio.Future[Ending]] = {}
        """Of each session's latest run from here, which may have failed to record its ending."""
        self._with_input: set[str] = set()

    async def submit(
        self, spec: TaskSpec, *, tools: Sequence[CallerTool] = (), notify: "Notify" = lambda _: None
    ) -> str:
        runner = self._runtime.runner
        session = await runner.submit(spec, tools=[*map(_as_tool, tools)], notify=notify)
        if held := runner.held.get(session.session_id):
            self.held[session.session_id] = held
        return self._track(session)

    async def preview(self, spec: BatchTask | EvaluationTask, notify: "Notify") -> Iterable[str]:
        from ..runners import preview

        return preview(spec, self._store.folder, notify)

    async def follow_up(self, session_id: str, text: str, caller: Caller) -> bool:
        session = await self._runtime().followup(session_id, text, caller)
        return bool(session and self._track(session))

    async def steer(self, session_id: str, text: str) -> bool:
        return await self._store.mailbox.post(session_id, "steer", text)

    async def change_model(self, session_id: str, model: str, base_url: str | None, caller: Caller) -> None:
        await self._runtime().change_model(session_id, model, base_url, caller)

    async def change_effort(self, session_id: str, effort: Effort) -> None:
        await self._runtime().change_effort(session_id, effort)

    async def pause(self, session_id: str, *, hand_over: bool = False, caller: Caller | None = None) -> str:
        return await self._runtime().pause(session_id, hand_over=hand_over, caller=caller)

    async def unpause(self, session_id: str) -> bool:
        return await self._runtime().unpause(session_id)

    async def cancel(self, session_id: str) -> bool:
        if session := self._runtime.live.get(session_id):
            session.cancel()  # this works even when the store cannot be written
        return bool(session) or await self._store.mailbox.post(session_id, "cancel")

    async def wind_down(self, session_id: str) -> None:
        is_recording = (await self._store.sessions.find(session_id)).kind == "recording"
        await self._store.events.append(session_id, RecordingStopping() if is_recording else BatchStopping())

    async def hurry(self) -> None:
        for session in self._runtime.live.values():
            session.hurry()

    async def running(self) -> list[str]:
        return [*self._runtime.live]

    async def attach(self, session_id: str, caller: Caller) -> bool:
        runtime = self._runtime.started
        return bool(runtime and (session_id in runtime.live or session_id in runtime.browsers.sessions))

    async def redact(self, texts: list[str]) -> list[str]:
        return redacted(texts)

    async def preload(self, model: str | None) -> None:
        from ...models.factory import preload

        await preload(model)

    async def events(self, session_id: str) -> AsyncGenerator[Event]:
        (start,) = await self._history.read(session_id, types=(SessionStarted,), last=1)
        after, ended = start.seq - 1, asyncio.create_task(self.wait(session_id))
        ended.add_done_callback(
            lambda _: ended.cancelled() or ended.exception()
        )  # `wait` tells the caller why
        try:
            while True:
                is_over, change = ended.done(), self._store.database.next_change()
                for event in await self._history.read(session_id, after):
                    after = event.seq
                    yield event
                    if isinstance(event.payload, Ending):
                        return
                if is_over:
                    return
                changed: asyncio.Future[Any] = asyncio.create_task(change.wait())
                try:
                    await asyncio.wait([changed, ended], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    changed.cancel()
        finally:
            ended.cancel()

    async def requests(self, session_id: str | None) -> AsyncGenerator[list[Event]]:
        while True:
            change = self._store.requests.next_change()
            with logged("Looking for requests", WorkbenchError):  # or a later one would never be shown
                yield await self._store.requests.pending(session_id)
            await change.wait()

    async def answer(self, session_id: str, reply: Response, caller: Caller) -> bool:
        return await self._store.requests.answer(session_id, reply, caller.environment)

    async def wait(self, session_id: str) -> Ending:
        session = self._runtime.live.get(session_id)
        ending = session.finished if session else self._endings.get(session_id)
        return await (asyncio.shield(ending) if ending else self._stored_ending(session_id))

    async def has_sent_input(self, session_id: str) -> bool:
        return session_id in self._with_input or session_id not in self._endings

    async def case_report(self, session_id: str) -> str:
        return await self._runtime.runner.case_report(session_id)

    def _track(self, session: "Session") -> str:
        def note_input(_: object) -> None:
            if session.dispatcher.has_sent_input:
                self._with_input.add(session.session_id)

        self._endings[session.session_id] = session.finished
        session.finished.add_done_callback(note_input)
        return session.session_id

    async def _stored_ending(self, session_id: str) -> Ending:
        async with aclosing(self._history.changes(session_id)) as changes:
            while True:
                await anext(changes)
                for event in await self._history.read(session_id, types=(SessionStarted, *_ENDINGS), last=1):
                    if isinstance(event.payload, _ENDINGS):
                        return event.payload


class LocalHeldBrowsers:
    def __init__(self, held: dict[str, "HeldSession"]) -> None:
        self._held = held

    async def hold(
        self, caller: Caller, close_after_s: float, folder: Path, notify: "Notify"
    ) -> dict[str, Any]:
        raise UsageError("Only the service holds a browser for shell commands. Use `browser session create`.")

    async def connect(self, session_id: str) -> None:
        await self._find(session_id).connect()

    async def describe(self, session_id: str) -> HeldBrowser:
        held = self._find(session_id)
        options, view = held.session.context.options, held.session.pages.view
        direct_url = view.direct_url if view else None
        return HeldBrowser(
            options.browser, options.profile, held.session.context.output.path, held.busy, direct_url
        )

    async def tools(self, session_id: str) -> list[ToolDefinition]:
        return [tool.definition for tool in self._offered(session_id).values()]

    async def call(self, session_id: str, name: str, arguments: dict[str, Any]) -> CallResult:
        if name not in (offered := self._offered(session_id)):
            refusal = Refusal(
                "unknown_tool", f"there is no {one_line(name)!r}. Use one of: {', '.join(offered)}."
            )
            return CallResult(str(refusal), refusal=(refusal.code, refusal.message))
        outcome = await self._find(session_id).call(name, arguments)
        refused = (outcome.refusal.code, outcome.refusal.message) if outcome.refusal else None
        return CallResult(outcome.text, outcome.body, outcome.reply, refused)

    async def reserve_file(self, session_id: str, name: str) -> Path:
        return self._find(session_id).session.context.output.reserve(name)

    async def close(self, session_id: str) -> None:
        if held := self._held.get(session_id):
            await held.close()

    def _offered(self, session_id: str) -> dict[str, "AnyTool"]:
        tools = self._find(session_id).session.dispatcher.tools.values()
        return {tool.name: tool for group in _OFFERED_GROUPS for tool in tools if tool.group == group}

    def _find(self, session_id: str) -> "HeldSession":
        if session_id not in self._held:
            raise WorkbenchError("This browser session has ended. Start another.")
        return self._held[session_id]


class LocalBrowsers:
    def __init__(self, runtime: LazyRuntime, held: dict[str, "HeldSession"]) -> None:
        self._runtime, self._held = runtime, held

    async def control(self, caller: Caller, session_id: str = "") -> "Control":
        from ...session.control import Control

        await self._runtime().approvals.prepare(caller.environment)
        return Control(
            self._runtime().browsers,
            await self._runtime().options(caller, session_id),
            caller.environment,
            session_id,
        )

    async def problem(self, caller: Caller, session_id: str | None = None) -> str | None:
        from ...browsers.backend import BrowserError

        try:
            self._runtime().browsers.find(
                await self._runtime().options(caller, session_id), caller.environment
            )
        except BrowserError as error:
            return str(error)
        return None

    async def pages(self, session_id: str) -> OpenPages | None:
        view = self._runtime.view(session_id)
        return view.pages() if view else None

    async def picture(self, session_id: str) -> bytes | None:
        view = self._runtime.view(session_id)
        return await view.picture() if view else None

    async def record_pictures(self, session_id: str, on_picture: Callable[[str, bytes], None]) -> None:
        if session := self._runtime.live.get(session_id):
            await session.screencast.watch(on_picture)

    async def give_tab(self, session_id: str, tab: OwnedTab) -> None:
        from ...session.control import Control

        if session := self._runtime.live.get(session_id):
            await Control(
                self._runtime().browsers,
                session.context.options,
                session.context.caller.environment,
                session_id,
            ).give(tab)

    async def hand_over(self, session_id: str, caller: Caller | None = None) -> str:
        return (
            await self._runtime()
            .browsers.of(session_id)
            .hand_over(caller.environment.screen if caller else None)
        )

    async def show_sign_in(self, session_id: str, caller: Caller) -> str:
        return await self._runtime().show_sign_in(session_id, caller)

    async def login_offers(self, session_id: str | None = None) -> list[LoginOffer]:
        offers = self._runtime.started.browsers.offers.all() if self._runtime.started else []
        return [offer for offer in offers if session_id in (None, offer.session_id)]

    async def keep_login(
        self, caller: Caller, session_id: str, profile: str, on_notice: OnNotice | None = None
    ) -> str:
        from ...setup.logins import keep_login

        runtime = self._runtime()
        if not caller.environment.is_users:
            raise UsageError("A task cannot keep its own login. Do that from another terminal.")
        options = await runtime.options(caller.with_options({"browser": "headless", "profile": profile}))
        return await keep_login(runtime.browsers, options, caller.environment, session_id, on_notice)

    async def drop_login(self, session_id: str) -> None:
        await self._runtime().browsers.offers.drop(session_id, "declined")

    async def adopt_logins(self, logins: Sequence[HeldLogin]) -> None:
        """For the service, from a command that ran their tasks itself and is about to end."""
        self._runtime().browsers.offers.adopt(logins)

    async def sign_in(
        self,
        caller: Caller,
        url: str | None,
        until: Callable[[str | None], Awaitable[object]],
        on_notice: OnNotice | None = None,
    ) -> None:
        from ...setup.logins import sign_in

        await sign_in(
            self._runtime().browsers,
            (await self.control(caller)).options,
            caller.environment,
            url,
            lambda shown: until(shown.live_url),
            on_notice,
        )

    async def require_profile(self, caller: Caller) -> None:
        self._runtime().browsers.find(
            await self._runtime().options(caller), caller.environment
        ).require_profile()

    async def import_logins(self, caller: Caller, path: Path, on_notice: OnNotice | None = None) -> list[str]:
        from ...setup.logins import import_state

        return await import_state(
            self._runtime().browsers,
            (await self.control(caller)).options,
            caller.environment,
            path,
            on_notice,
        )

    async def export_logins(
        self, caller: Caller, path: Path, on_notice: OnNotice | None = None
    ) -> tuple[int, int]:
        from ...setup.logins import export_state

        state = await export_state(
            self._runtime().browsers,
            (await self.control(caller)).options,
            caller.environment,
            path,
            on_notice,
        )
        return len(state.cookies), len(state.origins)

    async def has_abandoned_rentals(self) -> bool:
        from ...browsers.cloud import orphaned_browsers

        return bool(await orphaned_browsers(self._runtime.store))

    async def release(self, session_id: str) -> None:
        await self._runtime().browsers.release(session_id)
        self._held.pop(session_id, None)

    async def close(self) -> None:
        """Stops every task and browser. If a browser will not stop, this raises and can be tried again."""
        await self._runtime.stop_sessions()
        await self._runtime().browsers.close()


class LocalPermissions:
    def __init__(self, runtime: LazyRuntime) -> None:
        self._runtime = runtime

    async def revoke(self, kind: str, subject: str) -> None:
        await self._runtime().approvals.revoke(kind, subject)

    async def refresh(self) -> None:
        await self._runtime().refresh_rules()

    async def grants(self) -> list[Grant]:
        from ...policy.grants import lasting_grants

        lasting, by_task = await lasting_grants(self._runtime.store), self._runtime().approvals.grants_by_task
        for_now = {grant for grants in by_task.values() for grant in grants.permissions}
        return [Grant(*grant, is_lasting=grant in lasting) for grant in sorted(lasting | for_now)]


def _as_tool(tool: CallerTool) -> "AnyTool":
    from ...tools.tool import Tool

    async def call(context: object, arguments: Any) -> Reply:
        text = await tool.call(arguments)
        return Reply((Output(text=text, summary=f"Called {tool.definition.name}", origin="tool"),))

    return Tool(tool.arguments, call, described=tool.definition)
