"""What an MCP client can call: the page tools, the saved routines, and the agent."""

import base64
import json
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..protocol.events.session import SessionDone
from ..protocol.messages import Image, ToolDefinition
from ..protocol.refusals import OutcomeUnknown, Refusal
from ..protocol.tasks import AgentTask, Caller, RoutineTask
from ..service.client import Client, stop_task
from ..service.connection import ServiceEnded
from ..service.renewal import RenewedSession
from ..service.rpc import Json
from ..setup import library
from ..util.bundled import prompt
from ..util.errors import UsageError, WorkbenchError
from ..views.plain import plain_line

if TYPE_CHECKING:
    from ..setup.library import Routine


Progress = Callable[[str], None]
_ROUTINE = "routine_"
_TASK = {"type": "object", "properties": {"task": {"type": "string"}}, "required": ["task"]}


class McpTools:
    def __init__(self, client: Client, caller: Caller, session: RenewedSession) -> None:
        self._client, self._caller, self._session = client, caller, session

    async def definitions(self) -> list[ToolDefinition]:
        definitions = await self._client.held.tools(await self._session.current())
        definitions += [_described(name, routine) for name, routine in self._routines().items()]
        if await self._client.settings.has_model(self._caller):
            definitions.append(
                ToolDefinition(name="run_task", description=prompt("run-task"), parameters=_TASK)
            )
        return definitions

    async def call(self, name: str, arguments: Json, progress: Progress) -> Json:
        try:
            if name == "run_task":
                return await self._run_task(arguments, progress)
            if name.startswith(_ROUTINE) and (routine := self._routines().get(name)):
                return await self._run_routine(routine, arguments, progress)
            result = await self._client.held.call(await self._session.current(), name, arguments)
        except ServiceEnded as error:
            return _result(str(error.refusal), failed=True)
        except WorkbenchError as error:
            return _result(
                str(error if isinstance(error, Refusal) else Refusal("unavailable", str(error))), failed=True
            )
        return _result(self._session.noted(result.text), result.reply.images, failed=bool(result.refusal))

    def _routines(self) -> dict[str, "Routine"]:
        """By tool name, which providers allow to be 64 ASCII characters."""
        state = self._client.state_folder
        routines = library.routines(state).all() if library.has_routines(state) else []
        return {re.sub(r"[^\w-]", "_", _ROUTINE + each.name, flags=re.ASCII)[:64]: each for each in routines}

    async def _run_routine(self, routine: "Routine", arguments: Json, progress: Progress) -> Json:

        values = {
            name: each if isinstance(each, str) else json.dumps(each)
            for name, each in arguments.items()
            if each is not None
        }
        try:
            routine.bind(values, flag="")
        except UsageError as error:
            raise Refusal("invalid_arguments", str(error)) from None
        spec = RoutineTask(caller=self._caller, routine=routine.name, values=values)
        session_id = await self._client.tasks.submit(spec)
        try:
            return await _outcome(self._client, session_id, progress)
        finally:
            await self._client.browsers.release(session_id)

    async def _run_task(self, arguments: Json, progress: Progress) -> Json:
        if not isinstance(task := arguments.get("task"), str) or not task.strip():
            raise Refusal("invalid_arguments", "`run_task` takes: task, the text of what to do.")
        spec = AgentTask(
            caller=self._caller.with_options({}), text=task, held_session=await self._session.current()
        )
        return await _outcome(self._client, await self._client.tasks.submit(spec), progress)


def _described(name: str, routine: "Routine") -> ToolDefinition:
    properties = {}
    for key, parameter in routine.parameters.items():
        notes = {
            "description": parameter.description,
            "default": parameter.default,
            "examples": parameter.example and [parameter.example],
        }
        properties[key] = {"type": "string"} | {word: note for word, note in notes.items() if note}
    required = [key for key, parameter in routine.parameters.items() if parameter.required]
    return ToolDefinition(
        name=name,
        description=f"Replay the user's saved routine {routine.name}, in tabs of its own. {routine.description}".strip(),
        parameters={"type": "object", "properties": properties, "required": required},
    )


async def _outcome(client: Client, session_id: str, progress: Progress) -> Json:
    """A client that cancels the call stops the run."""
    try:
        async for event in client.tasks.events(session_id):
            if (line := plain_line(event)) and not isinstance(event.payload, SessionDone):
                progress(line.strip())
        await client.tasks.wait(session_id)
    finally:
        await stop_task(client, session_id)
    summary = await client.history.summary(session_id)
    if summary.status == "unverified":
        lines = [str(OutcomeUnknown(summary.error or "")), summary.result or ""]
        return _result("\n".join([*lines, *(f"file: {path}" for path in summary.files)]), failed=True)
    if summary.status != "done":
        cause = summary.error or "the user stopped it."
        has_acted = await client.tasks.has_sent_input(session_id)
        refusal = OutcomeUnknown(cause) if has_acted else Refusal(summary.status, cause)
        return _result(str(refusal), failed=True)
    return _result("\n".join(["ok", summary.result or "", *(f"file: {path}" for path in summary.files)]))


def _result(text: str, images: Sequence[Image] = (), *, failed: bool = False) -> Json:
    pictures = [
        {"type": "image", "data": base64.b64encode(image.data).decode(), "mimeType": image.media_type}
        for image in images
    ]
    return {"content": [{"type": "text", "text": text}, *pictures], "isError": failed}
