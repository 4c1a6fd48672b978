"""What an MCP client can call: the page tools, the saved routines, and the agent."""

import base64
import json
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..models.providers import check_choice
from ..protocol.attempts import outcome_unknown
from ..protocol.events.session import SessionDone
from ..protocol.messages import Image, ToolDefinition
from ..protocol.refusals import Refusal
from ..service.offered import call_offered, offered
from ..service.rpc import Json
from ..session.clients import events_of, stop, summary_of
from ..session.hosted import HostedSession
from ..session.run import Run
from ..session.runtime import Given, Runtime
from ..util.bundled import prompt
from ..util.errors import UsageError, WorkbenchError
from ..views.plain import plain_line

if TYPE_CHECKING:
    from ..routines.routine import Routine

Progress = Callable[[str], None]
_ROUTINE = "routine_"
_TASK = {"type": "object", "properties": {"task": {"type": "string"}}, "required": ["task"]}


class McpTools:
    def __init__(self, runtime: Runtime, session: HostedSession, given: Given) -> None:
        self._runtime, self._session, self._given = runtime, session, given

    async def definitions(self) -> list[ToolDefinition]:
        definitions = [tool.definition for tool in offered(self._session).values()]
        definitions += [_described(name, routine) for name, routine in self._routines().items()]
        if self._has_model():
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
            outcome = await call_offered(self._session, name, arguments)
        except WorkbenchError as error:
            return _result(
                str(error if isinstance(error, Refusal) else Refusal("unavailable", str(error))), failed=True
            )
        return _result(outcome.text, outcome.reply.images, failed=bool(outcome.refusal))

    def _routines(self) -> dict[str, "Routine"]:
        """By tool name, which providers allow to be 64 ASCII characters."""
        if not (self._runtime.store.folder / "routines").exists():
            return {}  # spares most start-ups the import
        from ..routines.library import Library

        routines = Library(self._runtime.store.folder).all()
        return {re.sub(r"[^\w-]", "_", _ROUTINE + each.name, flags=re.ASCII)[:64]: each for each in routines}

    async def _run_routine(self, routine: "Routine", arguments: Json, progress: Progress) -> Json:
        from ..session.routines import start_routine

        values = {
            name: each if isinstance(each, str) else json.dumps(each)
            for name, each in arguments.items()
            if each is not None
        }
        try:
            routine.bind(values, flag="")
        except UsageError as error:
            raise Refusal("invalid_arguments", str(error)) from None
        run = await start_routine(self._runtime, routine, values, self._given)
        try:
            return await _outcome(run, progress)
        finally:
            await self._runtime.browsers.release(run.session_id)

    def _has_model(self) -> bool:
        try:
            check_choice(self._session.run.context.options)
        except UsageError:
            return False
        return True

    async def _run_task(self, arguments: Json, progress: Progress) -> Json:
        if not isinstance(task := arguments.get("task"), str) or not task.strip():
            raise Refusal("invalid_arguments", "`run_task` takes: task, the text of what to do.")
        return await _outcome(await self._session.lend(task, {}), progress)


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


async def _outcome(run: Run, progress: Progress) -> Json:
    """A client that cancels the call stops the run."""
    try:
        async for event in events_of(run):
            if (line := plain_line(event)) and not isinstance(event.payload, SessionDone):
                progress(line.strip())
        summary = await summary_of(run)
    finally:
        await stop(run)
    if summary.status != "done":
        cause = summary.error or "the user stopped it."
        refusal = outcome_unknown(cause) if run.dispatcher.has_sent_input else Refusal(summary.status, cause)
        return _result(str(refusal), failed=True)
    return _result("\n".join(["ok", summary.result or "", *(f"file: {path}" for path in summary.files)]))


def _result(text: str, images: Sequence[Image] = (), *, failed: bool = False) -> Json:
    pictures = [
        {"type": "image", "data": base64.b64encode(image.data).decode(), "mimeType": image.media_type}
        for image in images
    ]
    return {"content": [{"type": "text", "text": text}, *pictures], "isError": failed}
