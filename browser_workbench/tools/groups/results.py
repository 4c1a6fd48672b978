"""`done` and `update_plan`."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from ...protocol.actions import Arguments
from ...protocol.events.session import SessionDone, SessionFailed
from ...protocol.events.tool import PlanStep, PlanUpdated
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...util.text import quoted
from ..results import checked_result
from ..tool import AnyTool, Tool, ToolContext


class Done(Arguments):
    tool = "done"
    # Text is asked for, since every provider can describe that, but many models send JSON as it is.
    result: Annotated[Any, WithJsonSchema({"type": "string"})] = ""
    result_file: str | None = None
    success: bool = True


class UpdatePlan(Arguments):
    tool = "update_plan"
    steps: tuple[PlanStep, ...] = Field(max_length=50)


def tools(context: ToolContext) -> list[AnyTool]:
    done = Tool(Done, _done)
    if (schema := context.options.output_schema) is not None:
        wanted = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
        description = (
            f"{done.definition.description} On success, `result` must be JSON that matches: {wanted}"
        )
        done = replace(done, described=done.definition.model_copy(update={"description": description}))
    return [done, Tool(UpdatePlan, _update_plan)]


async def _done(context: ToolContext, done: Done) -> Reply:
    text = checked_result(done.result, None).strip()
    if not done.success:
        if not text:
            raise Refusal("invalid_arguments", "say in `result` why the task could not be done.")
        return Reply(ending=SessionFailed(error=text, reason="gave_up"))
    file = await _readable(context, done.result_file) if done.result_file else None
    if not text and not file:
        raise Refusal("invalid_arguments", "give the answer in `result`, or name a `result_file`.")
    if context.options.output_schema is not None:
        text = checked_result(done.result, context.options.output_schema)
    return Reply(ending=SessionDone(result=text, result_file=str(file) if file else None))


async def _readable(context: ToolContext, written: str) -> Path:
    """A relative path is looked for in the output folder, then in the working folder."""
    saved = context.output.path / written
    path = await context.guard.check_path(saved if _can_read(saved) else written)
    if not _can_read(path):
        raise Refusal(
            "invalid_arguments",
            f"there is no readable file {quoted(written)}. Save it first, or use `result`.",
        )
    return path


def _can_read(path: Path) -> bool:
    return "\0" not in str(path) and os.access(path, os.R_OK) and path.is_file()


async def _update_plan(context: ToolContext, plan: UpdatePlan) -> Reply:
    await context.journal.record(PlanUpdated(steps=plan.steps))
    finished = sum(step.status == "done" for step in plan.steps)
    return Reply.plain(summary=f"Updated the plan: {finished} of {len(plan.steps)} done")
