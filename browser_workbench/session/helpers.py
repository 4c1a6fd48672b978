"""The helpers of one run: child sessions that spend from its limit, and end when it does."""

import asyncio
import json
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from pydantic import Field

from ..agent.limits import cost_left
from ..browsers.storage import StorageState
from ..cdp import CdpError
from ..models.keys import check_choice
from ..page.driver import PageDriver
from ..protocol.actions import Arguments
from ..protocol.events.fanout import HelperEnded, HelperSpawned
from ..protocol.events.model import ContextNote, ModelUsage
from ..protocol.events.session import Ending, SessionStarted
from ..protocol.refusals import Refusal
from ..protocol.replies import REPLY_LIMIT, Reply
from ..protocol.tasks import Caller
from ..tools.tool import AnyTool, Tool, ToolContext, Toolset
from ..util.background import gather_logged, in_background, logged
from ..util.bundled import prompt
from ..util.errors import WorkbenchError
from ..util.text import one_line, quoted, shortened
from ..util.urls import is_web, origin_of
from ..views.summary import SUMMARISED, Summary, summarise
from .pool import BrowserPool
from .session import AgentWork, Session, SessionConfig

KIND = "helper"
MAX_DEPTH = 2
MAX_AT_ONCE = 8
"""Under one task, at any depth."""
MAX_FOR_A_SESSION = 50
MAX_UNREAD = 20
_ROOM = REPLY_LIMIT - 1000


class Launcher(Protocol):
    async def start(
        self, task: str, caller: Caller, config: SessionConfig, *, kind: str, parent_id: str
    ) -> Session: ...

    async def resume(
        self, session_id: str, caller: Caller, followup: str, config: SessionConfig
    ) -> Session: ...


class HelperWork(AgentWork):
    """A helper begins told what it is, and signed in where its parent is."""

    def __init__(self, logins: StorageState | None) -> None:
        super().__init__()
        self._logins, self._has_begun = logins, False

    async def __call__(self, session: Session) -> Ending:
        if not self._has_begun:
            self._has_begun = True
            await session.context.journal.record(ContextNote(text=prompt("helper"), topic="helper"))
            if self._logins:
                # Its first action will meet the fault, and can say so.
                with logged("Signing a helper in", CdpError, Refusal):
                    context = (await session.context.driver(leaving=True)).context
                    await self._logins.load(context.browser, context.context_id)
        return await super().__call__(session)


@dataclass
class Working:
    session: Session
    followed: "asyncio.Task[None]"
    """Ends once the helper's cost and outcome are in the parent's log."""


class Team:
    def __init__(
        self, context: ToolContext, launcher: Launcher, browsers: BrowserPool, teams: dict[str, "Team"]
    ) -> None:
        """`teams` holds those of the live sessions by id, so that a helper can find its parent's."""
        self._context, self._journal = context, context.journal
        self._launcher, self._browsers, self._teams = launcher, browsers, teams
        self.working: dict[str, Working] = {}
        self.inbox: list[tuple[str, str]] = []
        """Messages from helpers, by session id. They are not steers, which count as the user's words."""
        self.news = asyncio.Event()
        self._started: set[str] = set()
        self._starting: asyncio.Future[Any] | None = None
        self._places: set[object] = set()
        """One for each helper at work. The topmost team's counts for all."""
        teams[self._journal.session_id] = self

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
            working.session.cancel()
            await asyncio.wait([working.followed])
        await self._browsers.release(helper_id)

    async def tell_parent(self, text: str) -> None:
        parent = next(iter(await self._ancestors()), None)
        if parent is None:
            raise Refusal("unknown_agent", "no parent is listening. Put it in your result.")
        if len(parent.inbox) >= MAX_UNREAD:
            raise Refusal("helper_limit", "the parent has not read its messages. Put this in your result.")
        parent.inbox.append((self._journal.session_id, text))
        parent.news.set()

    async def close(self) -> None:
        self._teams.pop(self._journal.session_id, None)
        if self._starting:
            await asyncio.wait([self._starting])
        await gather_logged("Dismissing a helper", map(self.dismiss, self._started))

    async def _ancestors(self) -> list["Team"]:
        record = await self._context.store.sessions.find(self._journal.session_id)
        parent = self._teams.get(record.parent_id or "") if record.kind == KIND else None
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
        check_choice(self._context.options, caller.environment)
        has_own_logins = helper_id in self._browsers.sessions  # until it is dismissed
        logins = None if has_own_logins else await _logins_of(self._context.pages.connected)
        config = SessionConfig(HelperWork(logins))
        if helper_id:
            session = await self._launcher.resume(helper_id, caller, task, config)
        else:
            session = await self._launcher.start(
                task, caller, config, kind=KIND, parent_id=self._journal.session_id
            )
        spawned = HelperSpawned(helper_id=session.session_id, name=name, task=task)
        announced = asyncio.ensure_future(self._journal.record(spawned))
        followed = in_background("Following a helper", self._follow(name, session))
        self.working[session.session_id] = Working(session, followed)
        self._started.add(session.session_id)
        await announced
        return followed

    async def _follow(self, name: str, session: Session) -> None:
        events, helper_id = self._context.store.events, session.session_id
        try:
            (start,) = await events.read(helper_id, types=(SessionStarted,), last=1)
            seen, has_ended = start.seq, False
            async with aclosing(events.subscribe(helper_id, seen)) as batches:
                while not has_ended:
                    batch = await anext(batches)
                    seen, has_ended = batch[-1].seq, any(isinstance(e.payload, Ending) for e in batch)
                    await self._charge(helper_id, [event.payload for event in batch])
            await session.wait()
            # Its own helpers are stopped, and charged to it, only after its ending.
            await self._charge(helper_id, [event.payload for event in await events.read(helper_id, seen)])
            found = await self.standing(helper_id)
            result = found.result or found.error or ""
            await self._journal.record(
                HelperEnded(helper_id=helper_id, name=name, status=found.status, result=result)
            )
        finally:
            session.cancel()
            del self.working[helper_id]
            self.news.set()

    async def _charge(self, helper_id: str, payloads: list[Any]) -> None:
        if charges := [
            ModelUsage(usage=p.usage, helper=helper_id) for p in payloads if isinstance(p, ModelUsage)
        ]:
            await self._journal.record(*charges)
            if await cost_left(self._journal, self._context.options) <= 0:
                for working in self.working.values():
                    working.session.cancel()


Words = Annotated[str, Field(max_length=100_000, pattern=r"\S")]


class SpawnAgent(Arguments):
    tool = "spawn_agent"
    task: Words
    name: str | None = Field(None, pattern=r"^[\w-]{1,40}$")


class WaitAgent(Arguments):
    tool = "wait_agent"
    targets: tuple[str, ...] = ()
    first: bool = False
    seconds: float = Field(600, ge=0, le=3600)


class SendInput(Arguments):
    tool = "send_input"
    target: str
    text: Words


class SendMessage(Arguments):
    tool = "send_message"
    target: str
    text: Words = Field(max_length=2000)


class FollowupTask(Arguments):
    tool = "followup_task"
    target: str
    task: Words


class ListAgents(Arguments):
    tool = "list_agents"


class CloseAgent(Arguments):
    tool = "close_agent"
    target: str


class HelperTools(Toolset):
    def __init__(self, team: Team) -> None:
        self._team = team
        tools: list[AnyTool] = [
            Tool(SpawnAgent, self.spawn, group="helpers"),
            Tool(WaitAgent, self.wait, group="helpers", interruptible=True),
            Tool(SendInput, self.steer, group="helpers"),
            Tool(SendMessage, self.message, group="helpers"),
            Tool(FollowupTask, self.follow_up, group="helpers"),
            Tool(ListAgents, self.survey, group="helpers"),
            Tool(CloseAgent, self.dismiss, group="helpers"),
        ]
        super().__init__(tools)

    async def close(self) -> None:
        await self._team.close()

    async def spawn(self, context: ToolContext, call: SpawnAgent) -> Reply:
        name = await self._team.spawn(call.task, call.name)
        return Reply.plain(f"{name} is at work.", f"Started {name}: {one_line(call.task, 80)}")

    async def follow_up(self, context: ToolContext, call: FollowupTask) -> Reply:
        await self._team.follow_up(call.target, call.task)
        return Reply.plain(f"{call.target} is at work.", f"Asked {call.target}: {one_line(call.task, 80)}")

    async def steer(self, context: ToolContext, call: SendInput) -> Reply:
        if not await context.store.mailbox.post(await self._team.find(call.target), "steer", call.text):
            raise Refusal("agent_idle", f"{call.target} is not at work. Use `wait_agent` or `followup_task`.")
        return Reply.plain(summary=f"Steered {call.target}")

    async def message(self, context: ToolContext, call: SendMessage) -> Reply:
        if call.target == "parent":
            await self._team.tell_parent(call.text)
        else:
            note = ContextNote(text=f"A message from your parent: {call.text}")
            await context.store.events.append(await self._team.find(call.target), note)
        return Reply.plain(summary=f"Told {call.target}: {one_line(call.text, 80)}")

    async def wait(self, context: ToolContext, call: WaitAgent) -> Reply:
        team = self._team
        members = await team.members()
        targets = {name: await team.find(name) for name in call.targets} or members
        # Without targets, a helper that ended earlier must not end every wait for the `first`.
        awaited = {each for each in targets.values() if call.targets or each in team.working}
        with suppress(TimeoutError):
            async with asyncio.timeout(call.seconds):
                while not team.inbox and (busy := awaited & team.working.keys()):
                    if call.first and busy != awaited:
                        break
                    team.news.clear()
                    await team.news.wait()
        return Reply.plain(
            await self._report(targets, _ROOM), f"Waited for {', '.join(targets) or 'helpers'}"
        )

    async def survey(self, context: ToolContext, call: ListAgents) -> Reply:
        members = await self._team.members()
        return Reply.plain(await self._report(members, 150 * len(members)), "Listed the helpers")

    async def dismiss(self, context: ToolContext, call: CloseAgent) -> Reply:
        await self._team.dismiss(await self._team.find(call.target))
        return Reply.plain(summary=f"Closed {call.target}")

    async def _report(self, targets: dict[str, str], room: int) -> str:
        """What helpers say came from pages, so it is quoted and cannot start a line."""
        names = {helper_id: name for name, helper_id in (await self._team.members()).items()}
        standings = {name: await self._team.standing(helper_id) for name, helper_id in targets.items()}
        # No await from here on: a steer must not end the call once the messages are taken.
        lines = [
            f"- message from {names.get(sender)}: {_quoted(text)}" for sender, text in self._team.inbox[:2]
        ]
        del self._team.inbox[:2]
        share = max((room - sum(map(len, lines))) // max(len(targets), 1) - 50, 100)
        for name, found in standings.items():
            said = _quoted(found.result or found.error or "")
            files = f" files={shortened(json.dumps(found.files), share // 2)}" if found.files else ""
            lines.append(f"- {name} [{found.status}]{files}: {shortened(said, share - len(files))}")
        if any(line.endswith("…") for line in lines):
            lines.append("note: cut to fit. `wait_agent` for one helper shows more of its result.")
        if self._team.inbox:
            lines.append("note: more messages wait. Call again for them.")
        return "\n".join(line.removesuffix(': ""') for line in lines) or "There are no helpers."


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


async def _logins_of(driver: PageDriver | None) -> StorageState | None:
    """Cookies, and the local storage of the open sites. Tabs in a shared profile have them already."""
    if driver and driver.context.isolated:
        origins = [origin_of(tab.main.url) for tab in driver.tabs.values() if is_web(tab.main.url)]
        with logged("Reading the logins for a helper", CdpError, WorkbenchError):
            found = await StorageState.capture(driver.context.browser, driver.context.context_id, origins)
            return found if found.cookies or found.origins else None
    return None
