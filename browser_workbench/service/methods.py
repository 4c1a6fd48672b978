"""The JSON-RPC methods: one table, served by `browser sdk-server` and on a held session's socket."""

import asyncio
import base64
import json
import os
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from ..models.providers import with_choice
from ..protocol.base import Record
from ..protocol.browsers import backend_names
from ..protocol.events.browser import BrowserNotice
from ..protocol.refusals import Refusal
from ..protocol.tasks import AgentTask, Caller, Given, HeldBrowserTask
from ..util.errors import BrowserBusy, UsageError, WorkbenchError
from ..util.text import one_line
from ..util.version import __version__
from .client import Client, stop_task
from .connection import ServiceEnded
from .renewal import RenewedSession
from .rpc import FAILED, INVALID_PARAMS, Json, Method, Peer, RpcError, taking
from .shell_calls import run_words

_LAST_ANSWERS_S = 5


class Params(Record):
    model_config = ConfigDict(extra="forbid")


class BrowserId(Params):
    browser_id: str


class BrowserAction(BrowserId):
    name: str
    arguments: Json = Field(default_factory=dict)


class BrowserCommand(BrowserId):
    """The words of `browser action` or `browser do`, with their paths relative to `cwd`."""

    words: list[str] = Field(min_length=1)
    cwd: str
    quiet: bool = False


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
    session_id: str | None = None
    working: asyncio.Lock = field(default_factory=asyncio.Lock)
    stopping: bool = False


class RpcServer:
    """Its browsers and agents are shared by all its connections."""

    def __init__(
        self,
        client: Client,
        caller: Caller,
        *,
        close_after_s: float | None = None,
        release: Callable[[str], Awaitable[None]] | None = None,
    ) -> None:
        """`release` gives back what a closed browser had, in place of the client's own."""
        self._client, self._caller, self._close_after_s = client, caller, close_after_s
        self._release = release or client.browsers.release
        self._browsers: dict[str, RenewedSession] = {}
        """By the id of the first session, which stays the browser's."""
        self.closing: set[str] = set()
        """The browsers whose `browser.close` has begun, and not succeeded."""
        self._agents: dict[str, _Agent] = {}
        self._requests, self._used_at = 0, time.monotonic()

    def methods(self, peer: Peer) -> dict[str, Method]:
        work: dict[str, Method] = {
            "browser.create": self._create_browser,
            "browser.action": taking(BrowserAction, self._act),
            "browser.command": taking(BrowserCommand, self._command),
            "browser.do": taking(BrowserCommand, partial(self._command, is_script=True)),
            "browser.direct_url": taking(BrowserId, self._direct_url),
            "browser.close": taking(BrowserId, self._close_browser),
            "agent.create": taking(AgentCreate, self._create_agent),
            "agent.run": taking(AgentRun, partial(self._run_agent, peer)),
            "agent.stop": taking(AgentId, self._stop_agent),
            "agent.close": taking(AgentId, self._close_agent),
        }
        looks = {"runtime.ping": self._ping, "browser.get": taking(BrowserId, self.describe)}
        return looks | {name: partial(self._work, method) for name, method in work.items()}

    async def serve(self, peer: Peer) -> None:
        """For a sole connection, whose end stops everything."""
        await peer.listen(self.methods(peer))
        await asyncio.sleep(0)  # the last requests begin, so that their runs are stopped too
        await self.stop()
        await peer.finish(_LAST_ANSWERS_S)

    async def stop(self) -> None:
        await asyncio.gather(*map(self._stop, self._agents.values()))
        await asyncio.gather(*(self._client.held.close(each.id) for each in self._browsers.values()))

    @property
    def closes_in_s(self) -> float | None:
        idle_s = 0 if self._requests else time.monotonic() - self._used_at
        return None if self._close_after_s is None else self._close_after_s - idle_s

    async def hold(self, spec: HeldBrowserTask, notify: Callable[[str], None] | None = None) -> str:
        """Returns once its browser is connected. `notify` hears if that waits for the user."""
        client = self._client
        browser_id = await client.tasks.submit(spec)

        async def pass_on_notices(notify: Callable[[str], None]) -> None:
            async for event in client.tasks.events(browser_id):
                if isinstance(event.payload, BrowserNotice) and event.payload.state == "awaiting_approval":
                    notify(event.payload.text)

        notices = asyncio.create_task(pass_on_notices(notify)) if notify else None
        try:
            await client.held.connect(browser_id)
        except BaseException:
            await stop_task(client, browser_id)
            await client.browsers.release(browser_id)
            raise
        finally:
            if notices:
                notices.cancel()
        self._browsers[browser_id] = RenewedSession(client, spec, browser_id)
        self._used_at = time.monotonic()
        return browser_id

    async def describe(self, params: BrowserId) -> Json:
        browser_id = await self._browser(params.browser_id).current()
        held, left_s = await self._client.held.describe(browser_id), self.closes_in_s
        pages = await self._client.browsers.pages(browser_id)
        return {
            "session_id": browser_id,
            "status": "closing" if browser_id in self.closing else "busy" if held.is_busy else "active",
            "browser": held.browser,
            "profile": held.profile or None,
            "live_url": pages.live_url if pages else None,
            **await self._place(browser_id),
            "folder": str(self._caller.environment.folder),
            "output_dir": str(held.output_dir),
            "closes_in_s": None if left_s is None else round(left_s),
            "pid": os.getpid(),
        }

    async def _work(self, method: Method, params: Json) -> Any:
        """Counts as use, and gives the errors that a program would tell apart a code as their `data`."""
        self._requests += 1
        try:
            return await method(params)
        except ServiceEnded as error:
            raise RpcError(FAILED, error.refusal.message, error.refusal.code) from None
        except Refusal as refusal:
            raise RpcError(FAILED, refusal.message, refusal.code) from None
        except BrowserBusy as error:
            raise RpcError(INVALID_PARAMS, str(error), "busy") from None
        finally:
            self._requests, self._used_at = self._requests - 1, time.monotonic()

    async def _ping(self, _: Json) -> Json:
        return {"ok": True, "version": __version__}

    async def _create_browser(self, options: Json) -> Json:
        spec = HeldBrowserTask(
            caller=self._caller_with(options), title="A browser driven over JSON-RPC", session_kind="sdk"
        )
        return {"browser_id": await self.hold(spec)}

    async def _act(self, action: BrowserAction) -> Json:
        session = self._browser(action.browser_id)
        result = await self._client.held.call(await session.current(), action.name, action.arguments)
        return {
            "text": session.noted(result.text),
            "refusal": result.refusal and result.refusal[0],
            "images": [base64.b64encode(image.data).decode() for image in result.reply.images],
            "files": [*map(str, result.reply.files)],
        }

    async def _command(self, command: BrowserCommand, *, is_script: bool = False) -> Json:
        browser_id = await (session := self._browser(command.browser_id)).current()
        reply = await run_words(
            self._client,
            browser_id,
            command.words,
            Path(command.cwd),
            is_script=is_script,
            quiet=command.quiet,
        )
        return {"text": session.noted(reply.pop("text")), **await self._place(browser_id), **reply}

    async def _direct_url(self, params: BrowserId) -> str:
        browser_id = await self._browser(params.browser_id).current()
        if not await self._client.browsers.pages(browser_id):
            raise UsageError("The session has let go of its browser. Any action connects it again.")
        if not (url := (await self._client.held.describe(browser_id)).direct_url):
            reachable = backend_names(
                lambda info: info.capabilities.shares_profile and "cdp" not in info.options
            )
            raise UsageError(
                f"This session's browser opens no port. Create one with --cdp, or --browser {reachable}."
            )
        return url

    async def _close_browser(self, params: BrowserId) -> Json:
        """If the browser will not stop, its id stays valid, so that this can be asked again."""
        self.closing.add(browser_id := self._browser(params.browser_id).id)
        await self._client.held.close(browser_id)
        await self._release(browser_id)
        self._browsers.pop(params.browser_id, None)
        self.closing.discard(browser_id)
        summary = await self._client.history.summary(browser_id)
        return {"ok": summary.error is None, "error": summary.error, "files": summary.files}

    async def _create_agent(self, params: AgentCreate) -> Json:
        agent_id = f"agent-{secrets.token_hex(4)}"
        self._agents[agent_id] = _Agent(params.task, {"cwd": params.cwd} if params.cwd else {})
        return {"agent_id": agent_id}

    async def _run_agent(self, peer: Peer, params: AgentRun) -> Json:
        agent, tasks = self._agent(params), self._client.tasks
        if agent.working.locked():
            raise WorkbenchError("That agent is already running. Wait for its answer, or stop it.")
        if params.follow_up and agent.session_id is None:
            raise UsageError("There is nothing to follow up yet. Run the agent with no follow_up first.")
        async with agent.working:
            agent.stopping = False
            given = with_choice(agent.given, params.given)
            held = None if params.browser_id is None else await self._browser(params.browser_id).current()
            spec = AgentTask(
                caller=self._caller.with_options(given) if held else self._caller_with(given),
                text=params.follow_up if agent.session_id else agent.task,
                resume=agent.session_id,
                held_session=held,
            )
            session_id = agent.session_id = await tasks.submit(spec)
            agent.given = given
            try:
                if agent.stopping:
                    await tasks.cancel(session_id)
                async with aclosing(tasks.events(session_id)) as events:
                    async for event in events:
                        peer.notify("agent.event", {"agent_id": params.agent_id, "event": event.as_json()})
                await tasks.wait(session_id)
            finally:
                await stop_task(self._client, session_id)
            summary = await self._client.history.summary(session_id, with_sources=True)
        output = json.loads(summary.result) if "output_schema" in given and summary.result else None
        return summary.model_dump(mode="json") | {"output": output}

    async def _stop_agent(self, params: AgentId) -> Json:
        return {"stopped": await self._stop(self._agent(params))}

    async def _close_agent(self, params: AgentId) -> Json:
        await self._stop(agent := self._agent(params))
        async with agent.working:
            if agent.session_id:
                await self._client.browsers.release(agent.session_id)
        self._agents.pop(params.agent_id, None)
        return {"ok": True}

    async def _stop(self, agent: _Agent) -> bool:
        agent.stopping, was_running = True, agent.working.locked()
        if was_running and agent.session_id:
            await self._client.tasks.cancel(agent.session_id)
        return was_running

    async def _place(self, browser_id: str) -> Json:
        pages = await self._client.browsers.pages(browser_id)
        tab = pages.current if pages else None
        return {"url": tab.url if tab else None, "title": tab.title if tab else None}

    def _caller_with(self, options: Given) -> Caller:
        return self._caller.with_options(with_choice(self._caller.options, options))

    def _browser(self, browser_id: str) -> RenewedSession:
        if browser_id not in self._browsers:
            raise UsageError(f"There is no browser {one_line(browser_id)!r}. `browser.create` makes one.")
        return self._browsers[browser_id]

    def _agent(self, params: AgentId) -> _Agent:
        if params.agent_id not in self._agents:
            raise UsageError(f"There is no agent {one_line(params.agent_id)!r}. `agent.create` makes one.")
        return self._agents[params.agent_id]
