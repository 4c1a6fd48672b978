"""`select`, for native lists and for those that a page draws itself."""

from ...protocol.actions import Select
from ...protocol.refusals import Refusal
from ...util.text import one_line
from ..actionability import describe
from ..choices import ScriptedList
from ..step import Step
from ..world import World
from .keyboard import enter_text
from .registry import handles


@handles(Select)
async def select(step: Step, action: Select) -> None:
    chosen = one_line(", ".join(action.values), 60)
    step.did("select" if chosen else "deselect", chosen)
    world = await World.holding(step.tab, action.ref)
    kind = await world.api.list_kind(action.ref)
    if kind == "native":
        await _choose_natively(step, world, action)
    elif kind == "suggested":
        if len(action.values) != 1:
            raise Refusal("invalid_arguments", "this list takes exactly one value.")
        await enter_text(step, action.ref, action.values[0])
    else:
        step.name_target(await describe(step.tab, action.ref))
        await ScriptedList(step, world, kind, enter_text).choose(action.values)


async def _choose_natively(step: Step, world: World, action: Select) -> None:
    step.name_target((await step.aim(action.ref, "choose")).target)
    chosen = await world.api.choose(action.ref, action.values)
    await step.settle()
    now = await world.api.after_choosing(action.ref, chosen)
    if widget := now.deaf:
        await ScriptedList(step, world, await world.api.list_kind(widget), enter_text).choose(
            chosen["labels"]
        )
    elif now.holds not in (None, ", ".join(chosen["labels"])):
        step.note("choice_changed", found=now.holds)
