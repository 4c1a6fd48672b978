"""`check`: a box, a radio button or a switch, brought to a state rather than turned."""

from ...protocol.actions import Check, Click
from ...protocol.refusals import Refusal
from ..actionability import describe
from ..step import Step
from ..world import World
from .mouse import click
from .registry import handles


@handles(Check)
async def check(step: Step, action: Check) -> None:
    target = await describe(step.tab, action.ref)
    world = await World.holding(step.tab, action.ref)
    state, wanted = await world.api.checked(action.ref), "true" if action.checked else "false"
    if state is None:
        raise Refusal("not_editable", f"{action.ref} shows no checked state.", "Use `click`.")
    if state == "true" and wanted == "false" and "radio" in target.role:
        raise Refusal("not_editable", f"{action.ref} is a radio button.", "Check another in its group.")
    if state == wanted:
        step.name_target(target)
    else:
        await click(step, Click(ref=action.ref))
        # A box that was partly checked goes to either state first.
        if state == "mixed" and await world.api.checked(action.ref) not in (wanted, state, None):
            await click(step, Click(ref=action.ref))
    step.did("check" if action.checked else "uncheck")
