"""`select`, for native lists and for those that a page draws itself."""

from ...cdp import Json
from ...protocol.actions import Select
from ...protocol.refusals import Refusal
from ...protocol.text import one_line, quoted
from ..aim import describe
from ..step import Step
from ..world import World
from .registry import handles
from .typing import enter_text

_MOST_SCROLLS = 200


@handles(Select)
async def select(step: Step, action: Select) -> None:
    step.summary = f"Chose {one_line(', '.join(action.values), 60) or 'nothing'} in {{}}"
    world = await World.holding(step.tab, action.ref)
    kind = await world.call("listKind", action.ref)
    if kind == "native":
        step.name_target((await step.aim(action.ref, "choose")).target)
        wanted = await world.call("choose", action.ref, action.values)
        await step.settle()
        if (now := await world.call("chosen", action.ref)) not in (None, wanted):
            step.notes.append(f"the page changed the choice to {quoted(now)}")
    elif not action.values:
        raise Refusal("invalid_arguments", "this list needs at least one value.")
    elif kind == "suggested":
        await enter_text(step, action.ref, action.values[0])
    else:
        step.name_target(await describe(step.tab, action.ref))
        for value in action.values:
            option = await _find_option(step, world, action.ref, value, searchable=kind == "searchable")
            if not option["selected"]:
                await step.click(option["ref"])
                await step.settle()


async def _find_option(step: Step, world: World, ref: str, value: str, *, searchable: bool) -> Json:
    """Open the list if it is closed, then search it or scroll through it."""
    option: Json = await world.call("findOption", ref, value)
    if not (option["ref"] or option["isOpen"]):
        await step.click(await world.call("freshRef", ref))
        await step.settle()
        option = await world.call("findOption", ref, value)
    search = await world.call("freshRef", ref) if searchable else await world.call("searchBoxOf", ref)
    if not option["ref"] and search:
        await enter_text(step, search, value)
        option = await world.call("findOption", ref, value)
    for _ in range(_MOST_SCROLLS):
        if option["ref"] or not await world.call("scrollOptions", ref):
            break
        await world.call("paint", 2)
        option = await world.call("findOption", ref, value)
    if not option["ref"]:
        raise Refusal("no_such_option", option["complaint"])
    return option
