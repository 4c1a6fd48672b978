"""The tools with which an agent hands work to helpers."""

import asyncio
import json
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from ...protocol.actions import Arguments
from ...protocol.events.model import ContextNote
from ...protocol.refusals import Refusal
from ...protocol.replies import REPLY_LIMIT, Reply
from ...tools.tool import AnyTool, Tool, ToolContext
from ...util.text import one_line, shortened
from ..helpers import Team

if TYPE_CHECKING:
    from ..runtime import Runtime

Words = Annotated[str, Field(max_length=100_000, pattern=r"\S")]
_ROOM = REPLY_LIMIT - 1000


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


def tools(runtime: "Runtime", context: ToolContext) -> list[AnyTool]:
    use = _Tools(Team(runtime, context))
    return [
        Tool(SpawnAgent, use.spawn, group="helpers"),
        Tool(WaitAgent, use.wait, group="helpers", interruptible=True),
        Tool(SendInput, use.steer, group="helpers"),
        Tool(SendMessage, use.message, group="helpers"),
        Tool(FollowupTask, use.follow_up, group="helpers"),
        Tool(ListAgents, use.survey, group="helpers"),
        Tool(CloseAgent, use.close, group="helpers"),
    ]


class _Tools:
    def __init__(self, team: Team) -> None:
        self._team = team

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

    async def close(self, context: ToolContext, call: CloseAgent) -> Reply:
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
