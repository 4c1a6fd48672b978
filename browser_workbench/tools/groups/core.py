"""The tools that are always offered beside the page actions: ending, planning, asking and reading a value."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from ...cdp import CdpError
from ...page.locator import find_value
from ...page.step import browser_fault, refusing
from ...protocol.actions import Arguments, Ref
from ...protocol.effects import ValueRead
from ...protocol.events.session import SessionDone, SessionFailed
from ...protocol.events.tool import PlanStep, PlanUpdated
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...util.bundled import prompt
from ...util.text import quoted
from ..acting import check_shown
from ..results import checked_result
from ..tool import AnyTool, Tool, ToolContext
from . import memory


class AskUser(Arguments):
    tool = "ask_user"
    question: str = Field(min_length=1, max_length=4000)
    choices: tuple[str, ...] = Field((), max_length=12)
    sign_in: bool = False


class Done(Arguments):
    tool = "done"
    # Text is asked for, since every provider can describe that, but many models send JSON as it is.
    result: Annotated[Any, WithJsonSchema({"type": "string"})] = ""
    result_file: str | None = None
    success: bool = True


class UpdatePlan(Arguments):
    tool = "update_plan"
    steps: tuple[PlanStep, ...] = Field(max_length=50)


class ReadValue(Arguments):
    """By this a routine learns where a value comes from."""

    tool = "read_value"
    changes_site = False
    name: str = Field(pattern=r"^\w{1,40}$")
    text: str = Field(max_length=10_000)
    near: str | None = None
    ref: Ref | None = None


def tools(context: ToolContext) -> list[AnyTool]:
    return [
        Tool(AskUser, _ask, is_offered=context.approver.can_ask),
        Tool(Done, _done),
        Tool(UpdatePlan, _update_plan),
        Tool(ReadValue, _read_value),
        *memory.tools(),
    ]


async def _ask(context: ToolContext, ask: AskUser) -> Reply:
    if ask.sign_in and context.sign_ins:
        await context.sign_ins.ask(ask.question)
        return Reply.plain(prompt("signed-in"), "Asked you to sign in")
    answer = await context.approver.ask(ask.question, ask.choices)
    if answer is None:
        raise Refusal(
            "no_one_to_ask",
            "no one can be asked in this run. Go on if the task allows a safe choice, and say which you made. "
            "Otherwise call done with success=false, and say what you need.",
        )
    return Reply.plain(f"The user answered: {answer}", "Asked you a question")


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


async def _read_value(context: ToolContext, read: ReadValue) -> Reply:
    try:
        driver = await context.driver()
        await check_shown(context, driver)
        tab = await driver.tab()
        async with refusing(tab):
            target = await find_value(tab, " ".join(read.text.split()), read.near, read.ref)
    except CdpError as error:
        raise browser_fault(error) from error
    return Reply((ValueRead(name=read.name, text=read.text),), targets=(target,))
