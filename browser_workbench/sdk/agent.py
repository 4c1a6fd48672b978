"""A task, and its follow-ups."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, Self

from pydantic import TypeAdapter, ValidationError

from ..protocol.events import Event
from ..protocol.events.session import SessionFailed
from ..protocol.tasks import AgentTask
from ..service.caller import current_caller
from ..service.client import Client, answering, stop_task
from ..service.local import LocalClient
from ..util.background import in_background, uninterrupted
from ..util.errors import UsageError
from ..util.validation import explained
from .browser import Browser, Folder, Host, Started, checked_options
from .callables import Approve, CallbackAsker, function_tools
from .results import Output, Result, TaskFailed


class Agent(Generic[Output]):
    """`options` are those of `browser run`, such as `max_turns` or `allow_domain`.

    Without a `Browser`, it starts its own for each run or, inside `async with`, one for all of them.
    """

    def __init__(
        self,
        task: str,
        *,
        model: str | None = None,
        browser: Browser | str | None = None,
        output_model: type[Output] | None = None,
        tools: Iterable[Callable[..., Any]] = (),
        approve: Approve | None = None,
        state_dir: Folder | None = None,
        service: bool = False,
        **options: Any,
    ) -> None:
        self.task = task
        self.result: Result[Output] | None = None
        """Of the last run, however it ended."""
        self._browser = browser if isinstance(browser, Browser) else None
        if self._browser and state_dir:
            raise UsageError(
                "An agent keeps its state where its Browser does. Give state_dir to the Browser."
            )
        if self._browser and service and not self._browser._host.uses_service:
            raise UsageError("An agent runs where its Browser does. Give service=True to the Browser.")
        self._given = checked_options(
            {"model": model, "browser": None if self._browser else browser, **options}
        )
        if isinstance(output_model, dict):
            raise UsageError(
                "output_model is a type, such as a pydantic model. Give a JSON Schema as output_schema."
            )
        self._output = TypeAdapter(output_model) if output_model else None
        if self._output:
            self._given["output_schema"] = self._output.json_schema()
        service = self._browser._host.uses_service if self._browser else service
        self._tools, self._approve, self._host = (
            function_tools(tools),
            approve,
            Host(state_dir, service=service),
        )
        if self._tools and service:
            raise UsageError(
                "The service cannot run this program's functions as tools. Drop service=True, "
                "or offer them through an MCP server with mcp_config."
            )
        self._session_id: str | None = None
        self._memory: list[Any] = []
        """The session, while no store in memory holds it."""
        self._run: Started | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        """Set while it works."""
        self._entered = self._stopping = False

    async def __aenter__(self) -> Self:
        self._entered = True
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def run(self, follow_up: str = "") -> Result[Output]:
        """Do the task. Called again, it goes on with the same session, and with `follow_up` if given."""
        async with self._working(follow_up) as run:
            return await self._conclude(*run)

    def run_sync(self, follow_up: str = "") -> Result[Output]:
        """`run`, for a program with no event loop. It closes the browser afterwards."""
        with suppress(RuntimeError):
            asyncio.get_running_loop()
            raise UsageError("run_sync() would block the running event loop. Use `await agent.run()`.")
        if self._browser and self._browser._host.client:
            raise UsageError("That Browser is open in an event loop. Use `await agent.run()` there.")

        async def run_and_close() -> Result[Output]:
            async with self._browser or self:
                return await self.run(follow_up)

        return asyncio.run(run_and_close())

    async def stream(self, follow_up: str = "") -> AsyncGenerator[Event]:
        """`run`, giving each event as it happens. Closing the generator early stops the task."""
        async with (
            self._working(follow_up) as (client, session_id),
            aclosing(client.tasks.events(session_id)) as events,
        ):
            async for event in events:
                yield event
            await self._conclude(client, session_id)

    async def steer(self, text: str) -> None:
        """The running agent reads `text` before its next step."""
        if not text.strip():
            raise UsageError("The steer is empty. Say what the agent should do.")
        if not (self._run and await self._run.client.tasks.steer(self._run.id, text)):
            raise UsageError("The agent is not running. Pass a follow-up to run() instead.")

    def stop(self) -> None:
        """From any thread. The run returns with the status `cancelled`, and can go on later."""
        if loop := self._loop:
            self._stopping = True
            loop.call_soon_threadsafe(
                lambda: self._run and in_background("Stopping an agent", stop_task(*self._run))
            )

    async def close(self) -> None:
        """Stops the task and the agent's own browser. If this raises, call it again."""
        self._entered = False
        self.stop()
        if self._loop is None:
            await uninterrupted(self._shut())
        elif run := self._run:
            await stop_task(*run)  # whoever awaits the run closes the rest

    @asynccontextmanager
    async def _working(self, follow_up: str) -> AsyncIterator[Started]:
        if self._loop:
            raise UsageError("This agent is already running. Steer it, or wait for it to end.")
        if follow_up and self._session_id is None:
            raise UsageError("There is nothing to follow up yet. Call run() with no text first.")
        self._loop, self._stopping = asyncio.get_running_loop(), False
        try:
            if self._browser:
                await self._browser._opened()
            approve = self._approve or (self._browser._approve if self._browser else None)
            run = await uninterrupted(
                self._begin(follow_up if self._session_id else self.task, bool(approve))
            )
            with answering(*run, approve and CallbackAsker(approve)):
                yield run
        finally:
            await uninterrupted(self._end())

    async def _begin(self, text: str, can_ask: bool) -> Started:
        client: Client
        if self._browser:
            client, held = await self._browser._opened()
        else:
            is_new = self._host.client is None
            client, held = await self._host.open(), None
            if is_new and isinstance(client, LocalClient):
                await client.history.copy_in(self._memory)
        caller = current_caller(self._host.portable(self._given), can_ask=can_ask)
        spec = AgentTask(caller=caller, text=text, resume=self._session_id, held_session=held)
        self._session_id = await client.tasks.submit(spec, tools=self._tools)
        self._run = Started(client, self._session_id)
        if self._stopping:
            await client.tasks.cancel(self._session_id)
        return self._run

    async def _conclude(self, client: Client, session_id: str) -> Result[Output]:
        ending = await client.tasks.wait(session_id)
        summary = await client.history.summary(session_id, with_sources=True)
        files = tuple(map(Path, summary.files))
        result: Result[Output] = Result(
            session_id,
            summary.status,
            summary.result or "",
            None,
            files,
            summary.usage,
            summary.sources,
        )
        self.result = result
        if isinstance(ending, SessionFailed):
            raise TaskFailed(ending.error, ending.reason, result)
        if self._output and result.status == "done":
            try:
                self.result = replace(result, output=self._output.validate_json(result.text))
            except ValidationError as error:
                raise TaskFailed(
                    f"The result does not fit output_model: {explained(error)}", "output", result
                ) from error
        return self.result

    async def _end(self) -> None:
        try:
            if self._run:
                await stop_task(*self._run)
            if not self._entered:
                await self._shut()
        finally:
            self._run = self._loop = None

    async def _shut(self) -> None:
        try:
            if (
                isinstance(client := self._host.client, LocalClient)
                and self._host.state is None
                and self._session_id
            ):
                self._memory = await client.history.copy_out(self._session_id)
        finally:
            await self._host.close()
