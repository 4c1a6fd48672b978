"""Agents and browsers for a program in any language, over JSON-RPC."""

import asyncio
import base64
import json
import secrets
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import ConfigDict, Field

from .. import __version__
from ..models.providers import with_choice
from ..protocol.base import Record
from ..session.clients import begin_task, events_of, stop, summary_of
from ..session.hosted import HostedSession
from ..session.run import Run
from ..session.runtime import Given, Runtime
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line
from .offered import call_offered
from .rpc import Json, Peer, taking

T = TypeVar("T")
_LAST_ANSWERS_S = 5


class Params(Record):
    model_config = ConfigDict(extra="forbid")


class BrowserId(Params):
    browser_id: str


class BrowserAction(BrowserId):
    name: str
    arguments: Json = Field(default_factory=dict)


class AgentCreate(Params):
    task: str = Field(pattern=r"\S")
    cwd: str | None = None


class AgentId(Params):
    agent_id: str


class Llm(Params):
    provider: str | None = None
    model: str
    base_url: str | None = None


class AgentRun(AgentId):
    browser_id: str | None = None
    llm: str | Llm | None = None
    max_steps: int | None = Field(None, ge=1)
    output_schema: Json | None = None
    follow_up: str = ""
    options: Json = Field(default_factory=dict)

    @property
    def given(self) -> Json:
        llm = Llm(model=self.llm) if isinstance(self.llm, str) else self.llm
        named: Json = {"max_turns": self.max_steps, "output_schema": self.output_schema}
        if llm:
            named |= {
                "model": f"{llm.provider}:{llm.model}" if llm.provider else llm.model,
                "base_url": llm.base_url,
            }
        return self.options | {name: value for name, value in named.items() if value is not None}


@dataclass
class _Agent:
    task: str
    given: Json
    run: Run | None = None
    """The latest."""
    working: asyncio.Lock = field(default_factory=asyncio.Lock)
    stopping: bool = False

    def stop(self) -> bool:
        self.stopping = True
        if self.run:
            self.run.cancel()
        return self.working.locked()


class SdkServer:
    def __init__(self, runtime: Runtime, given: Given, peer: Peer) -> None:
        self._runtime, self._given, self._peer = runtime, given, peer
        self._browsers: dict[str, HostedSession] = {}
        self._agents: dict[str, _Agent] = {}

    async def serve(self) -> None:
        await self._peer.listen(
            {
                "runtime.ping": self._ping,
                "browser.create": self._create_browser,
                "browser.action": taking(BrowserAction, self._act),
                "browser.close": taking(BrowserId, self._close_browser),
                "agent.create": taking(AgentCreate, self._create_agent),
                "agent.run": taking(AgentRun, self._run),
                "agent.stop": taking(AgentId, self._stop),
                "agent.close": taking(AgentId, self._close_agent),
            }
        )
        await asyncio.sleep(0)  # the last requests begin, so that their runs are stopped too
        for agent in self._agents.values():
            agent.stop()
        await asyncio.gather(*(session.close() for session in self._browsers.values()))
        await self._peer.finish(_LAST_ANSWERS_S)

    async def _ping(self, _: Json) -> Json:
        return {"ok": True, "version": __version__}

    async def _create_browser(self, options: Json) -> Json:
        title = "A browser driven over JSON-RPC"
        session = await HostedSession.start(
            self._runtime, title, with_choice(self._given, options), kind="sdk"
        )
        browser_id = session.run.session_id
        try:
            await session.connect()
        except BaseException:
            await stop(session.run)
            await self._runtime.browsers.release(browser_id)
            raise
        self._browsers[browser_id] = session
        return {"browser_id": browser_id}

    async def _act(self, action: BrowserAction) -> Json:
        outcome = await call_offered(
            _known(self._browsers, action.browser_id, "browser"), action.name, action.arguments
        )
        return {
            "text": outcome.text,
            "refusal": outcome.refusal and outcome.refusal.code,
            "images": [base64.b64encode(image.data).decode() for image in outcome.reply.images],
            "files": [*map(str, outcome.reply.files)],
        }

    async def _close_browser(self, params: BrowserId) -> Json:
        session = _known(self._browsers, params.browser_id, "browser")
        await session.close()
        await self._runtime.browsers.release(params.browser_id)
        self._browsers.pop(params.browser_id, None)
        summary = await summary_of(session.run)
        return {"ok": summary.error is None, "error": summary.error, "files": summary.files}

    async def _create_agent(self, params: AgentCreate) -> Json:
        agent_id = f"agent-{secrets.token_hex(4)}"
        self._agents[agent_id] = _Agent(params.task, {"cwd": params.cwd} if params.cwd else {})
        return {"agent_id": agent_id}

    async def _run(self, params: AgentRun) -> Json:
        agent = _known(self._agents, params.agent_id, "agent")
        if agent.working.locked():
            raise WorkbenchError("That agent is already running. Wait for its answer, or stop it.")
        if params.follow_up and agent.run is None:
            raise UsageError("There is nothing to follow up yet. Run the agent with no follow_up first.")
        async with agent.working:
            agent.stopping = False
            given = with_choice(agent.given, params.given)
            text, going_on = (params.follow_up, agent.run.session_id) if agent.run else (agent.task, None)
            if params.browser_id is None:
                run = await begin_task(
                    self._runtime, text, with_choice(self._given, given), going_on=going_on
                )
            else:
                run = await _known(self._browsers, params.browser_id, "browser").lend(
                    text, given, going_on=going_on
                )
            agent.run, agent.given = run, given
            if agent.stopping:
                run.cancel()
            async for event in events_of(run):
                self._peer.notify("agent.event", {"agent_id": params.agent_id, "event": event.as_json()})
            summary = await summary_of(run)
        output = json.loads(summary.result) if "output_schema" in given and summary.result else None
        return summary.model_dump(mode="json") | {"output": output}

    async def _stop(self, params: AgentId) -> Json:
        return {"stopped": _known(self._agents, params.agent_id, "agent").stop()}

    async def _close_agent(self, params: AgentId) -> Json:
        agent = _known(self._agents, params.agent_id, "agent")
        agent.stop()
        async with agent.working:
            if agent.run:
                await self._runtime.browsers.release(agent.run.session_id)
        self._agents.pop(params.agent_id, None)
        return {"ok": True}


def _known(things: dict[str, T], key: str, what: str) -> T:
    if key not in things:
        raise UsageError(f"There is no {what} {one_line(key)!r}. `{what}.create` makes one.")
    return things[key]
