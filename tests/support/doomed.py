"""A run, in a process of its own, that is killed at a chosen point."""

import asyncio
import json
import os
import shutil
import signal

from sqlalchemy import Engine, event

from browser_workbench.models.model import Response
from browser_workbench.protocol.messages import AssistantMessage, Text, ToolCall, ToolResult, Usage
from browser_workbench.protocol.replies import Reply
from browser_workbench.service.caller import current_caller
from browser_workbench.session.runtime import Runtime
from browser_workbench.session.session import AgentWork, SessionConfig
from tests.support.agents import tool


class Payer:
    """Pays two new bills a turn, or finishes."""

    name = "payer"

    def __init__(self, finishing):
        self.finishing = finishing

    async def respond(self, request, on_delta):
        paid = sum(isinstance(message, ToolResult) for message in request.messages)
        calls = [
            ToolCall(id=f"bill{n}", name="pay", arguments={"text": f"bill{n}"}) for n in (paid, paid + 1)
        ]
        return Response(AssistantMessage(parts=[Text(text="All paid")] if self.finishing else calls), Usage())

    async def close(self):
        pass


def work_until(folder, fatal_point):
    """A point is either side of an SQL statement, or of a payment. Without one, the task is finished."""
    points = iter(range(10**6))

    def point(*_):
        if next(points) == fatal_point:
            os.kill(os.getpid(), signal.SIGKILL)

    def write(name, line):
        with (folder / name).open("a") as file:
            print(line, file=file)

    async def pay(context, words):
        for _ in range(3):
            point()
        write("payments", words.text)
        for _ in range(3):
            point()
        return Reply.plain("paid")

    async def main():
        async with Runtime.open(folder / "state") as runtime:
            append = runtime.store.events.append

            async def append_and_witness(*arguments):
                events = await append(*arguments)
                write("committed", "\n".join(json.dumps(each.as_json()) for each in events))
                return events

            runtime.store.events.append = append_and_witness
            rows = runtime.store.database.rows

            async def rows_between_points(*arguments, **keywords):
                point()
                found = await rows(*arguments, **keywords)
                point()
                return found

            runtime.store.database.rows = rows_between_points
            for moment in ("before_cursor_execute", "after_cursor_execute"):
                event.listen(Engine, moment, point)
            # No page is opened, so fifty browsers need not start.
            given = {"chromium": shutil.which("true")}
            config = SessionConfig(AgentWork(Payer(fatal_point is None)), tools=[tool("pay", pay)])
            sessions = await runtime.store.sessions.newest()
            begin = (
                runtime.resume(sessions[0].id, current_caller(given), config=config)
                if sessions
                else runtime.start("Pay", current_caller(given), config=config)
            )
            await (await begin).wait()

    asyncio.run(main())
