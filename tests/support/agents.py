"""The agent at work in this process, with a few tools that need no page."""

import asyncio
import io
import os

from PIL import Image as Pictures

from browser_workbench.protocol.actions import Arguments
from browser_workbench.protocol.messages import Image, ToolDefinition
from browser_workbench.protocol.replies import Reply
from browser_workbench.service.caller import current_caller
from browser_workbench.session.session import SessionConfig
from browser_workbench.tools.tool import Tool
from browser_workbench.util.validation import compact_schema

ENDINGS = ("session.done", "session.failed", "session.cancelled")


class Words(Arguments):
    text: str = ""
    times: int = 1


def tool(name, run, **traits):
    described = ToolDefinition(name=name, description=f"The {name} tool.", parameters=compact_schema(Words))
    return Tool(Words, run, described=described, **traits)


async def echo(context, words):
    return Reply.plain(words.text * words.times)


async def picture(context, words):
    """A PNG, `times` hundred pixels wide."""
    Pictures.new("RGB", (100 * words.times, 40), "teal").save(data := io.BytesIO(), "PNG")
    return Reply(images=(Image(data=data.getvalue()),))


class Agents:
    def __init__(self, runtime):
        self.runtime, self.run = runtime, None
        self.tools = [tool("echo", echo), tool("picture", picture)]
        self.started = []

    async def start(self, task="Do the chores", **given):
        self.run = await self.runtime.start(task, current_caller(given), SessionConfig(tools=self.tools))
        self.started.append(self.run)
        return self.run

    async def finish(self, task="Do the chores", **given):
        await self.start(task, **given)
        return await self.ending()

    async def go_on(self, followup=None, **given):
        self.run = await self.runtime.resume(
            self.run.session_id, current_caller(given), followup, SessionConfig(tools=self.tools)
        )
        return await self.ending()

    async def steer(self, text):
        assert await self.runtime.followup(self.run.session_id, text, current_caller()) is None
        await self.run.context.steered.wait()

    async def ending(self):
        ending = await asyncio.wait_for(self.run.wait(), 120)
        events = await self.runtime.store.events.read(self.run.session_id)
        bounds = [event.type in ENDINGS for event in events if event.type in ("session.started", *ENDINGS)]
        assert bounds == [False, True] * (len(bounds) // 2), "each run has exactly one ending"
        return ending

    async def logged(self, kind):
        return [e.payload for e in await self.runtime.store.events.read(self.run.session_id, types=(kind,))]

    async def until_logged(self, kind, count=1):
        async with asyncio.timeout(60):
            while len(await self.logged(kind)) < count:
                await asyncio.sleep(0.01)

    async def close(self):
        for run in {*self.started, self.run} - {None}:
            run.cancel()
            await asyncio.wait([run.finished])
            await self.runtime.browsers.release(run.session_id)


def without_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
