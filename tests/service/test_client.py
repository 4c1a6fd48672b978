"""The client interface, from a client other than the one that runs the task."""

import asyncio
import subprocess
import sys

from browser_workbench.protocol.sessions import Decision
from browser_workbench.protocol.tasks import AgentTask
from browser_workbench.service.caller import current_caller
from browser_workbench.service.client import answering, open_client
from browser_workbench.service.routing import ServiceUse
from browser_workbench.util.errors import StoreError
from tests.support.chat import call, tool_replies


class Absent:
    """Someone who is asked, and never answers."""

    def __init__(self):
        self.asked, self.withdrawn = asyncio.Event(), asyncio.Event()

    async def permission(self, session_id, request):
        self.asked.set()
        try:
            await asyncio.Future()
        finally:
            self.withdrawn.set()


class Refuser:
    async def permission(self, session_id, request):
        return Decision("no", f"Not {request.kind}")


async def test_a_request_that_another_client_answers_is_taken_off_the_screen(chat):
    chat.script(call("exec_command", cmd="ls"), "Finished")
    async with open_client() as owner, open_client() as other:
        session_id = await owner.tasks.submit(AgentTask(caller=current_caller(can_ask=True), text="List"))
        with answering(owner, session_id, absent := Absent()):
            await absent.asked.wait()
            assert (await owner.tasks.running(), await other.tasks.running()) == ([session_id], [])
            with answering(other, session_id, Refuser()):
                assert (await other.tasks.wait(session_id)).result == "Finished"
            await absent.withdrawn.wait()
        types = [event.type async for event in other.tasks.events(session_id)]
    assert (types[0], types[-1]) == ("session.started", "session.done")
    assert tool_replies(chat.requests[-1])[0].endswith("They said: Not shell")


async def test_a_task_whose_answer_cannot_be_stored_stops_and_does_not_wait(chat, monkeypatch):
    async def full_disk(*_):
        raise StoreError("The disk is full.")

    chat.script(call("exec_command", cmd="ls"))
    async with open_client(service=ServiceUse.NEVER) as client:
        monkeypatch.setattr(client.tasks, "answer", full_disk)
        session_id = await client.tasks.submit(AgentTask(caller=current_caller(can_ask=True), text="List"))
        with answering(client, session_id, Refuser()):
            assert (await asyncio.wait_for(client.tasks.wait(session_id), 30)).type == "session.cancelled"


def test_reading_history_and_cancelling_load_no_runtime():
    code = """
import asyncio, sys
from browser_workbench.service.client import open_client

async def main():
    async with open_client() as client:
        print(await client.history.search(), await client.tasks.cancel("none"))

asyncio.run(main())
print([name for name in ("session", "page", "browsers") if f"browser_workbench.{name}" in sys.modules])
"""
    done = subprocess.run([sys.executable, "-c", code], text=True, capture_output=True)
    assert done.stdout == "[] False\n[]\n", done.stderr
