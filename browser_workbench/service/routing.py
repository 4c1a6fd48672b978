"""The client that front ends get. It sends live work to the service, or does it in this process.

The log, settings and routine files are always read here, so they stay in reach whatever becomes of the service.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from enum import Enum, auto
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..protocol.environment import Environment
from ..protocol.options import RunOptions
from ..protocol.tasks import AgentTask, BatchResumeTask, BatchTask, Caller, RoutineTask, Task
from ..util.background import in_background, logged
from ..util.errors import WorkbenchError
from . import address, lifecycle
from .calls import CONTROL, SECRETS, Call
from .connection import Connection, ServiceEnded

if TYPE_CHECKING:
    from .local import LocalClient


class ServiceUse(Enum):
    """When a client's tasks run in the service. Those in a profile or in the user's Chrome always do."""

    ALWAYS = auto()
    """They also outlive the client."""
    IF_RUNNING = auto()
    IF_SHARED = auto()
    """For servers and batches, which run for long, and need not end when the service is stopped."""
    NEVER = auto()
    """Not even those, as where the system has no service."""


_LIVE_PARTS = ("tasks", "browsers", "held", "permissions", CONTROL)
_STORED_CALLS = ("tasks.preview", "browsers.has_abandoned_rentals")
_STARTING_SCHEDULES = ("schedules.add", "schedules.resume", "schedules.run")
_LIVE_CALLS = (
    *_STARTING_SCHEDULES,
    "schedules.check",
    "schedules.check_resume",
    "secrets.keep_typed",
    "notices.test",
)
_ABOUT_ALL_TASKS = ("tasks.running", "tasks.hurry")
_STREAMS = ("tasks.events", "tasks.requests", "history.changes", "inbox.changes")
_OPENING_BROWSERS = (
    *("tasks.submit", "tasks.follow_up"),
    *("browsers.sign_in", "browsers.import_logins", "browsers.export_logins"),
    *("control.connect", "control.tabs", "control.cookies", "control.recover"),
)
_NEEDING_SERVICE = ("browsers.adopt_logins", *_STARTING_SCHEDULES, "held.hold", "notices.test")
"""Whatever the client's `ServiceUse`."""
_REPEATABLE = (
    *(
        "tasks.wait",
        "tasks.attach",
        "tasks.cancel",
        "tasks.has_sent_input",
        "tasks.redact",
        "browsers.problem",
    ),
    *(
        "browsers.pages",
        "browsers.picture",
        "browsers.record_pictures",
        "browsers.release",
        "browsers.login_offers",
    ),
    *("held.close", "control.options", "control.status", "control.logs", "permissions.grants"),
)
"""If the service ends during one of these, the answer that this process gives is true too."""


class _Part:
    """Any attribute is the method of that name."""

    def __init__(self, client: "RoutedClient", part: str, *first: Any) -> None:
        self._client, self._part, self._first = client, part, first

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            made = Call(self._part, method, (*self._first, *arguments), keywords)
            return self._client.stream(made) if made.name in _STREAMS else self._client.call(made)

        return call


class _Control(_Part):
    options: RunOptions


class _Browsers(_Part):
    async def control(self, caller: Caller, session_id: str = "") -> _Control:
        control = _Control(self._client, CONTROL, caller, session_id)
        control.options = await self._client.call(Call(CONTROL, "options", (caller, session_id)))
        return control


class RoutedClient:
    """`client.py` describes its methods. Neither the store nor the service is opened until a call needs it."""

    def __init__(
        self, state: Path, use: ServiceUse, *, lean: bool, on_service_end: Callable[[], None] = lambda: None
    ) -> None:
        self._on_service_end = on_service_end
        self.state_folder, self._use, self._lean = state, use, lean
        self.browsers = _Browsers(self, "browsers")
        self._local: LocalClient | None = None
        self._service: Connection | None = None
        self._opening, self._connecting = asyncio.Lock(), asyncio.Lock()
        self._watching: asyncio.Task[None] | None = None
        self._started_here: set[str] = set()
        address.own_build()

    def __getattr__(self, part: str) -> _Part:
        return _Part(self, part)

    def secrets(self, environment: Environment) -> _Part:
        return _Part(self, SECRETS, environment)

    async def prepare(self) -> None:
        """Opens the store and starts the service now, without holding up the event loop."""
        importing = asyncio.to_thread(import_module, ".local", __package__)
        await asyncio.gather(importing, self._connect(start=self._use is ServiceUse.ALWAYS))
        await self._here()

    async def call(self, call: Call) -> Any:
        if call.name == "tasks.submit" and await self._starts_cold():
            from .early_browser import early_browser

            async with early_browser(call.arguments[0], self.state_folder, self._here, lean=self._lean):
                return await self._route(call)
        return await self._route(call)

    async def _starts_cold(self) -> bool:
        """Whether a task in a throwaway browser would run here, with the store and the runtime yet to load."""
        if self._local or self._use is ServiceUse.ALWAYS:
            return False
        return self._use is ServiceUse.IF_SHARED or not await self._connect(start=False)

    async def _route(self, call: Call) -> Any:
        if call.name in _ABOUT_ALL_TASKS:
            return await self._call_both(call)
        if service := await self._service_for(call):
            try:
                return await service.call(call)
            except ServiceEnded:
                if call.name not in _REPEATABLE:
                    raise
        result = await call.made_on(await self._here())
        if call.name == "tasks.submit" or (call.name == "tasks.follow_up" and result):
            self._started_here.add(result if isinstance(result, str) else call.arguments[0])
        return result

    async def stream(self, call: Call) -> AsyncGenerator[Any]:
        method = getattr(getattr(await self._here(), call.part), call.method)
        async with aclosing(method(*call.arguments, **call.keywords)) as items:
            async for item in items:
                yield item

    async def close(self) -> None:
        if self._watching:
            self._watching.cancel()
        try:
            await self._leave_logins()
            if self._service:
                with suppress(ServiceEnded):
                    await self._service.call(Call("connection", "close"))
        finally:
            if self._service:
                await self._service.close()
            if self._local:
                await self._local.close()

    async def _leave_logins(self) -> None:
        """A sign-in that can still be kept would go with this process."""
        runtime = self._local.runtime.started if self._local else None
        if runtime and address.IS_SUPPORTED and (logins := runtime.browsers.offers.take_all()):
            with logged("Leaving logins with the service", WorkbenchError):
                await self.call(Call("browsers", "adopt_logins", (logins,)))

    async def _call_both(self, call: Call) -> list[str]:
        answers = [await call.made_on(self._local)] if self._local else []
        if self._service:
            with suppress(ServiceEnded):
                answers.append(await self._service.call(call))
        return [session_id for answer in answers for session_id in answer or ()]

    async def _service_for(self, call: Call) -> Connection | None:
        is_live = call.name in _LIVE_CALLS or (call.part in _LIVE_PARTS and call.name not in _STORED_CALLS)
        if not is_live or _session_of(call) in self._started_here:
            return None
        if call.name in _NEEDING_SERVICE or (call.name == "tasks.submit" and _held_session(call)):
            return await self._connect(start=True)
        if call.name not in _OPENING_BROWSERS:
            return await self._connect(start=False)
        if self._use is not ServiceUse.IF_SHARED and (
            service := await self._connect(start=self._use is ServiceUse.ALWAYS)
        ):
            return service
        is_shared = address.IS_SUPPORTED and await self._shares_a_browser(call)
        return await self._connect(start=True) if is_shared else None

    async def _shares_a_browser(self, call: Call) -> bool:
        """A profile opens in one process at a time, and the user's Chrome asks them at each connection."""
        local, first = await self._here(), call.arguments[0]
        caller = first.caller if isinstance(first, Task) else next(filter(_is_caller, call.arguments))
        with suppress(WorkbenchError):  # the call itself will say so
            if isinstance(first, RoutineTask | BatchTask) and isinstance(first.routine, str):
                routine = await local.routines.get(first.routine, caller)
                caller = caller.with_options(routine.options | caller.options)
            options = await local.settings.options(caller, _session_of(call))
            capabilities = options.capabilities
            return not capabilities.billed and (capabilities.has_user_logins or bool(options.profile))
        return False

    async def _here(self) -> "LocalClient":
        async with self._opening:
            if self._local is None:
                from .local import LocalClient

                self._local = await LocalClient.open(self.state_folder, lean=self._lean)
                self._watch()
        return self._local

    async def _connect(self, *, start: bool) -> Connection | None:
        async with self._connecting:
            if self._service and not self._service.is_open:
                await self._service.close()
                self._service = None
            if self._service is None and (service := await lifecycle.connect(self.state_folder, start=start)):
                self._service = service
                with suppress(ServiceEnded):  # the call that follows will find that out
                    await service.request("client.open", detached=self._use is ServiceUse.ALWAYS)
                self._watch()
            return self._service

    def _watch(self) -> None:
        """The service tells of its commits, which our store would only notice at its next look."""

        async def watch(service: Connection, local: "LocalClient") -> None:
            with suppress(ServiceEnded):
                await service.call(Call("connection", "watch", (local.store.database.look_for_changes,)))
            self._on_service_end()

        if self._service and self._local:
            self._watching = in_background("Watching the service", watch(self._service, self._local))


def _is_caller(value: object) -> bool:
    return isinstance(value, Caller)


def _held_session(call: Call) -> str | None:
    spec = call.arguments[0]
    return spec.held_session if isinstance(spec, AgentTask) else None


def _session_of(call: Call) -> str | None:
    """The session that a call is about, if one."""
    match call.arguments:
        case (AgentTask() as spec, *_):
            return spec.held_session or spec.resume
        case (BatchResumeTask(batch_id=session_id), *_) | (str(session_id), *_):
            return session_id
        case (Caller(), str(session_id), *_) if call.part == CONTROL:
            return session_id
    return None
