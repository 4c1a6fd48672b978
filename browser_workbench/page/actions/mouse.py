"""`click` and `hover`."""

from ...protocol.actions import Click, Hover
from .. import mouse
from ..actionability import Aim, describe, reveal
from ..coordinates import point_in_view
from ..keys import modifier_bits
from ..readback import check_box
from ..step import Step
from ..tab import DocumentChanged
from ..world import World
from .registry import handles


@handles(Click)
async def click(step: Step, action: Click) -> None:
    step.did("right_click" if action.button == "right" else "double_click" if action.count == 2 else "click")
    details = (action.button, action.count, modifier_bits(action.modifiers), action.hold)
    if action.hold:
        step.did("hold", f"{action.hold:g}")
    if action.ref is None:
        x, y = await point_in_view(step, action.x or 0, action.y or 0)
        step.name_target(await (await World.of(step.tab)).api.describe_at(x, y))
        await step.begin()
        await mouse.click(step.tab, x, y, *details)
        return
    if action.button == "middle" or {"Control", "Meta"} & set(action.modifiers):
        await reveal(step.tab, action.ref, begins=True)
        step.tab.popups_promised += (await describe(step.tab, action.ref)).role == "link"
    aims: list[Aim] = []

    async def press(at: Aim) -> None:
        aims.append(at)
        await mouse.click(step.tab, at.x, at.y, *details)

    try:
        aimed = await step.press(action.ref, "click", press)
    except DocumentChanged:
        if not aims:
            raise
        aimed = aims[-1]  # a box may reload its page
    toggles = aimed.checked is not None and not (aimed.checked == "true" and "radio" in aimed.target.role)
    if toggles and action.button == "left" and action.count == 1 and not action.hold:
        await check_box(step, aimed, action.ref)


@handles(Hover)
async def hover(step: Step, action: Hover) -> None:
    aimed = await step.aim(action.ref, "hover")
    step.name_target(aimed.target)
    await mouse.move(step.tab, aimed.x, aimed.y)
