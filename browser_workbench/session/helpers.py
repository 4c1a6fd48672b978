"""The helpers of one run: child sessions that spend from its limit, and end when it does."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from ..agent.limits import cost_left
from ..models.providers import check_choice
from ..protocol.events.fanout import HelperEnded, HelperSpawned
from ..protocol.events.model import ModelUsage
from ..protocol.events.session import Ending, SessionStarted
from ..protocol.refusals import Refusal
from ..tools.tool import ToolContext
from ..util.background import gather_logged, in_background
from ..util.text import quoted
from ..views.summary import SUMMARISED, Summary, summarise
from .helper_work import HelperWork, logins_of
from .run import Run

if TYPE_CHECKING:
    from .runtime import Runtime

KIND = "helper"
MAX_DEPTH = 2
MAX_AT_ONCE = 8
"""Under one task, at any depth."""
MAX_FOR_A_SESSION = 50
MAX_UNREAD = 20

_teams: WeakValueDictionary[str, "Team"] = WeakValueDictionary()
"""By session id, so that a helper can find its parent's."""


@dataclass
class Working:
    run: Run
    followed: "asyncio.Task[None]"
    """Ends once the helper's cost and outcome are in the parent's log."""


class Team:
    def __init__(self, runtime: "Runtime", context: ToolContext) -> None:
        self._runtime, self._context, self._journal = runtime, context, context.journal
        self.working: dict[str, Working] = {}
        self.inbox: list[tuple[str, str]] = []
        """Messages from helpers, by session id. They are not steers, which count as the user's words."""
        self.news = asyncio.Event()
        self._started: set[str] = set()
        self._starting: asyncio.Future[Any] | None = None
        self._places: set[object] = set()
        """One for each helper at work. The topmost team's counts for all."""
        _teams[self._journal.session_id] = self
        context.closers.append(self._disband)

    async def members(self) -> dict[str, str]:
        """Session ids by name, from the log, so that they outlive a resume."""
        children = await self._context.store.sessions.newest(parent_id=self._journal.session_id)
        ours = {child.id for child in children}  # an imported log may name any session
        spawned = [event.payload for event in await self._journal.read(types=(HelperSpawned,))]
        return {p.name: p.helper_id for p in spawned if isinstance(p, HelperSpawned) and p.helper_id in ours}

    async def find(self, name: str) -> str:
        members = await self.members()
        if name not in members:
            known = f"Yours are: {', '.join(members)}." if members else "Start one with `spawn_agent`."
            raise Refusal("unknown_agent", f"there is no helper {quoted(name)}. {known}")
        return members[name]

    async def standing(self, helper_id: str) -> Summary:
        return summarise(helper_id, await self._context.store.events.read(helper_id, types=SUMMARISED))

    async def spawn(self, task: str, name: str | None) -> str:
        members = await self.members()
        name = name or next(n for i in range(1, len(members) + 2) if (n := f"helper-{i}") not in members)
        if name in members or name == "parent":
            raise Refusal("name_taken", f"{name} is taken. Choose another name, or use `followup_task`.")
        if len(members) >= MAX_FOR_A_SESSION:
            raise Refusal(
                "helper_limit", f"you have had {len(members)} helpers. Reuse one with `followup_task`."
            )
        await self._set_to_work(name, task, None)
        return name

    async def follow_up(self, name: str, task: str) -> None:
        helper_id = await self.find(name)
        if helper_id in self.working or (await self.standing(helper_id)).status == "running":
            raise Refusal(
                "agent_busy", f"{name} is at work. Steer it with `send_input`, or `wait_agent` first."
            )
        await self._set_to_work(name, task, helper_id)

    async def dismiss(self, helper_id: str) -> None:
        if working := self.working.get(helper_id):
            working.run.cancel()
            await asyncio.wait([working.followed])
        await self._runtime.browsers.release(helper_id)

    async def tell_parent(self, text: str) -> None:
        parent = next(iter(await self._ancestors()), None)
        if parent is None:
            raise Refusal("unknown_agent", "no parent is listening. Put it in your result.")
        if len(parent.inbox) >= MAX_UNREAD:
            raise Refusal("helper_limit", "the parent has not read its messages. Put this in your result.")
        parent.inbox.append((self._journal.session_id, text))
        parent.news.set()

    async def _ancestors(self) -> list["Team"]:
        session = await self._context.store.sessions.find(self._journal.session_id)
        parent = _teams.get(session.parent_id or "") if session.kind == KIND else None
        return [parent, *await parent._ancestors()] if parent else []

    async def _set_to_work(self, name: str, task: str, helper_id: str | None) -> None:
        above = await self._ancestors()
        places = (above[-1] if above else self)._places
        if len(above) >= MAX_DEPTH:
            raise Refusal("helper_limit", "helpers this deep cannot have helpers. Do the work yourself.")
        if await cost_left(self._journal, self._context.options) <= 0:
            raise Refusal("helper_limit", "the cost limit is spent. Finish with what you have.")
        if len(places) >= MAX_AT_ONCE:
            raise Refusal("helper_limit", f"{MAX_AT_ONCE} helpers are at work. `wait_agent` for one first.")
        places.add(place := object())
        starting = self._starting = asyncio.ensure_future(self._start(name, task, helper_id))
        try:
            # Shielded, so that a stop at this moment cannot leave a helper that no one follows.
            followed = await asyncio.shield(starting)
        except BaseException:
            places.discard(place)
            raise
        followed.add_done_callback(lambda _: places.discard(place))

    async def _start(self, name: str, task: str, helper_id: str | None) -> "asyncio.Task[None]":
        given: dict[str, Any] = dict(self._context.options)
        given |= {"output_schema": None, "output_dir": self._context.output.path}
        if "max_cost" not in self._context.options.model_fields_set:
            del given["max_cost"]  # the default limit lets a model with no price go on
        caller = self._context.caller.with_options(given)
        check_choice(self._context.options)
        has_own_logins = helper_id in self._runtime.browsers.sessions  # until it is dismissed
        work = HelperWork(None if has_own_logins else await logins_of(self._context.pages.connected))
        if helper_id:
            run = await self._runtime.resume(helper_id, caller, task, work=work)
        else:
            run = await self._runtime.start(
                task, caller, work=work, kind=KIND, parent_id=self._journal.session_id
            )
        spawned = HelperSpawned(helper_id=run.session_id, name=name, task=task)
        announced = asyncio.ensure_future(self._journal.record(spawned))
        followed = in_background("Following a helper", self._follow(name, run))
        self.working[run.session_id] = Working(run, followed)
        self._started.add(run.session_id)
        await announced
        return followed

    async def _follow(self, name: str, run: Run) -> None:
        events, helper_id = self._context.store.events, run.session_id
        try:
            (start,) = await events.read(helper_id, types=(SessionStarted,), last=1)
            seen, has_ended = start.seq, False
            async with aclosing(events.subscribe(helper_id, seen)) as batches:
                while not has_ended:
                    batch = await anext(batches)
                    seen, has_ended = batch[-1].seq, any(isinstance(e.payload, Ending) for e in batch)
                    await self._charge(helper_id, [event.payload for event in batch])
            await run.wait()
            # Its own helpers are stopped, and charged to it, only after its ending.
            await self._charge(helper_id, [event.payload for event in await events.read(helper_id, seen)])
            found = await self.standing(helper_id)
            result = found.result or found.error or ""
            await self._journal.record(
                HelperEnded(helper_id=helper_id, name=name, status=found.status, result=result)
            )
        finally:
            run.cancel()
            del self.working[helper_id]
            self.news.set()

    async def _charge(self, helper_id: str, payloads: list[Any]) -> None:
        if charges := [
            ModelUsage(usage=p.usage, helper=helper_id) for p in payloads if isinstance(p, ModelUsage)
        ]:
            await self._journal.record(*charges)
            if await cost_left(self._journal, self._context.options) <= 0:
                for working in self.working.values():
                    working.run.cancel()

    async def _disband(self) -> None:
        _teams.pop(self._journal.session_id, None)
        if self._starting:
            await asyncio.wait([self._starting])
        await gather_logged("Dismissing a helper", map(self.dismiss, self._started))
