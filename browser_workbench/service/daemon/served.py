"""One client's share of the service: the runtime is everyone's, and the tasks are its own."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from ...models.factory import check_saved_key
from ...models.keys import check_choice
from ...models.providers import split_choice, url_of
from ...protocol.events.session import Ending, SessionCancelled
from ...protocol.sessions import CallerTool
from ...protocol.tasks import AgentTask, Caller, TaskSpec
from ...session.session import Session
from ...util import scopes
from ..local import LocalClient
from ..local.live import LazyRuntime, LocalTasks
from ..local.stored import LocalHistory
from ..notices.endings import EndingNotices
from ..runners import Notify
from . import callers
from .attachments import Attachments


class ServedTasks(LocalTasks):
    def __init__(
        self,
        runtime: LazyRuntime,
        attachments: Attachments,
        endings: EndingNotices,
        *,
        detached: bool,
        has_person: bool,
    ) -> None:
        super().__init__(runtime, LocalHistory(runtime.store))
        self._attachments, self._has_person = attachments, has_person
        self._ending_notices, self._is_detached = endings, detached
        self.has_left = False
        self.scope = scopes.Scope()

    async def submit(
        self, spec: TaskSpec, *, tools: Sequence[CallerTool] = (), notify: Notify = lambda _: None
    ) -> str:
        with self._acting_for(spec.caller):
            if isinstance(spec, AgentTask) and spec.held_session and spec.held_session not in self.held:
                spec = spec.model_copy(update={"caller": await self._with_own_model(spec.caller)})
            return await super().submit(spec, tools=tools, notify=notify)

    async def follow_up(self, session_id: str, text: str, caller: Caller) -> bool:
        with self._acting_for(caller):
            return await super().follow_up(session_id, text, caller)

    async def attach(self, session_id: str, caller: Caller) -> bool:
        if is_here := await super().attach(session_id, caller):
            self._attachments.add(
                session_id, self, can_ask=self._has_person and caller.can_ask and caller.environment.is_users
            )
        return is_here

    async def running(self) -> list[str]:
        attached = {*self._attachments.of(self)}
        return [
            each for each, run in self._runtime.live.items() if each in attached or run.root_id in attached
        ]

    async def hurry(self) -> None:
        for session in self._own_runs():
            session.hurry()

    async def stop_own(self, ending: Ending) -> None:
        runs = self._own_runs()
        for session in runs:
            session.cancel(ending)
        await asyncio.gather(*(session.wait() for session in runs), return_exceptions=True)

    @contextmanager
    def _acting_for(self, caller: Caller) -> Iterator[None]:
        def use_umask() -> None:
            live = (run.context.caller.environment for run in self._runtime.live.values())
            callers.use_strictest_umask([caller.environment, *live])

        callers.forget_lost_temp_folder()
        use_umask()
        with scopes.within(scopes.Scoping(self.scope, (), callers.zone_of(caller.environment))):
            yield
        use_umask()  # another caller may have come meanwhile

    def _own_runs(self) -> list[Session]:
        """A session that it started may since have been resumed by another client."""
        return [run for each, run in self._runtime.live.items() if run.finished is self._endings.get(each)]

    def _track(self, session: Session) -> str:
        caller = session.context.caller
        is_users = caller.environment.enclosing_sessions == [session.session_id]
        can_ask = self._has_person and caller.can_ask and is_users
        self._attachments.add(session.session_id, self, can_ask=can_ask)
        # Work that the service starts itself has its own rules for notices.
        if self._has_person and session.root_id == session.session_id and session.session_id not in self.held:
            followers = partial(self._followers, session.session_id)
            self._ending_notices.follow(session, followers, self if self._is_detached else None)
        return super()._track(session)

    def _followers(self, session_id: str) -> set[object]:
        following = self._attachments.following(session_id)
        return {each for each in following if isinstance(each, ServedTasks) and not each.has_left}

    async def _with_own_model(self, caller: Caller) -> Caller:
        """Its options go resolved, so that none of a held session's own chooses the server that gets its key."""
        options, environment = await self._runtime().options(caller), caller.environment
        check_choice(options, environment)
        await check_saved_key(options, environment)
        base_url = url_of(split_choice(options.model)[0], options.base_url, environment)
        return caller.with_options(
            options.model_dump(mode="json", exclude_unset=True) | {"base_url": base_url}
        )


class ServedClient(LocalClient):
    tasks: ServedTasks

    def __init__(
        self,
        runtime: LazyRuntime,
        attachments: Attachments,
        endings: EndingNotices,
        *,
        detached: bool,
        has_person: bool,
    ) -> None:
        """Unless it is `detached`, its tasks end with it. Without a person, their requests go to the inbox."""
        super().__init__(
            runtime, ServedTasks(runtime, attachments, endings, detached=detached, has_person=has_person)
        )
        self._attachments, self._is_detached = attachments, detached

    async def close(self, ending: Ending | None = None) -> None:
        """`ending` is for the tasks that this stops."""
        self.tasks.has_left = True
        if not self._is_detached:
            await self.tasks.stop_own(ending or SessionCancelled())
        await self._attachments.remove(self.tasks)
        await self.runtime().browsers.close_unused()
