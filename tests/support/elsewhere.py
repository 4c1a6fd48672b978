"""A second process on the same state folder, which answers or pauses what the test's own process runs."""

import asyncio
import json
import sys

from browser_workbench.protocol.events.permission import PermissionAnswered, QuestionAnswered
from browser_workbench.service.caller import current_environment
from browser_workbench.session.runtime import Runtime
from browser_workbench.util.errors import WorkbenchError

COMMAND = (sys.executable, __file__)


async def elsewhere(*words):
    """Gives what the other process found, or the error that it met."""
    process = await asyncio.create_subprocess_exec(*COMMAND, *words, stdout=asyncio.subprocess.PIPE)
    return json.loads((await process.communicate())[0])


async def _do(runtime, verb, session_id, request_id="", kind="", answer=""):
    if verb == "pending":
        return [event.as_json() for event in await runtime.store.requests.pending(session_id or None)]
    if verb == "unpause":
        return await runtime.unpause(session_id)
    if verb in ("pause", "hand_over"):
        return await runtime.pause(session_id, hand_over=verb == "hand_over")
    response = (
        PermissionAnswered(request_id=request_id, kind=kind, answer=answer)
        if kind
        else QuestionAnswered(request_id=request_id, answer=answer)
    )
    return await runtime.store.requests.answer(session_id, response, current_environment())


async def _main():
    async with Runtime.open(current_environment().state_folder) as runtime:
        try:
            print(json.dumps(await _do(runtime, *sys.argv[1:])))
        except WorkbenchError as error:
            print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    asyncio.run(_main())
