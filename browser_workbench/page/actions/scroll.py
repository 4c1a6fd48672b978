"""`scroll`: a list by its scroll bar, or a map by the mouse wheel."""

import math
from contextlib import suppress

from ...protocol.actions import Scroll
from ...protocol.effects import Scrolled
from ...protocol.refusals import Refusal
from .. import mouse
from ..actionability import describe
from ..coordinates import point_in_view
from ..keys import modifier_bits
from ..step import Step
from ..world import World
from .registry import handles

_MOST_LOADS = 20
_MOST_TURNS = 20
_ENDS = {"down": "bottom", "up": "top", "left": "left edge", "right": "right edge"}


@handles(Scroll)
async def scroll(step: Step, action: Scroll) -> None:
    direction = action.direction
    step.did("scroll", direction)
    if action.ref:
        step.targets.append(await describe(step.tab, action.ref))
    if action.x is not None or action.modifiers:
        await _turn_wheel(step, action, await _wheel_point(step, action))
        return
    world = await World.holding(step.tab, action.ref or "")
    if action.ref and await world.api.may_take_wheel(action.ref) and await _offer_wheel(step, action):
        return
    choice = await world.api.choose_scroller(action.ref, direction)
    while choice.frame and (frame := await world.child(choice.frame)):
        world = await World.of(step.tab, frame)
        choice = await world.api.choose_scroller(None, direction)
    step.acted_in = world
    await step.begin()
    if not choice.found:  # but a script's own scroller may follow the wheel
        await _turn_wheel(step, action, await _wheel_point(step, action))
        step.note("wheel_only")
        return
    left = action.pages
    # An endless feed grows as its end is reached, so go on for as long as it does.
    for _ in range(_MOST_LOADS):
        await step.begin()
        moved = await world.api.scroll(direction, left)
        await world.api.paint(2)
        await step.settle()
        left -= moved
        if left < 0.01 or moved == 0:
            break
    if left == action.pages:
        step.note("scroll_at_end", _ENDS[direction])
    step.remarks.append(Scrolled(position=await world.api.scroll_position(direction)))


async def _wheel_point(step: Step, action: Scroll) -> tuple[float, float]:
    if action.ref:
        aimed = await step.aim(action.ref, "hover")
        return aimed.x, aimed.y
    if action.x is not None:
        return await point_in_view(step, action.x, action.y or 0)
    view = await (await World.of(step.tab)).api.view()
    return view.width / 2, view.height / 2


async def _offer_wheel(step: Step, action: Scroll) -> bool:
    """True if the element took the wheel for itself. If not, nothing has scrolled."""
    aimed = None
    with suppress(Refusal):  # what is covered can still name the list to scroll
        aimed = await step.aim(action.ref or "", "hover")
    if not aimed:
        return False
    await aimed.world.api.watch_wheel(aimed.inner["x"], aimed.inner["y"])
    await aimed.world.api.paint(1)  # the browser learns with the next frame that there is a listener
    first = min(action.pages, 1)
    await _turn_wheel(step, action, (aimed.x, aimed.y), first)
    if not await aimed.world.api.took_wheel():
        return False
    if action.pages > first:
        await _turn_wheel(step, action, (aimed.x, aimed.y), action.pages - first)
    step.note("wheel_taken")
    return True


async def _turn_wheel(step: Step, action: Scroll, point: tuple[float, float], pages: float = 0) -> None:
    """A turn for each page, since many a map zooms by one step however far the wheel went."""
    top, pages = await World.of(step.tab), pages or action.pages
    view = await top.api.view()
    sideways = action.direction in ("left", "right")
    turns = min(math.ceil(pages), _MOST_TURNS)
    distance = pages / turns * (view.width if sideways else view.height)
    distance *= -1 if action.direction in ("up", "left") else 1
    deltas = {"deltaX": distance * sideways, "deltaY": distance * (not sideways)}
    await step.begin()
    await mouse.move(step.tab, *point)
    for _ in range(turns):
        wheel = mouse.event("mouseWheel", *point, modifiers=modifier_bits(action.modifiers), **deltas)
        await mouse.dispatch(step.tab, [wheel])
        await top.api.paint(2)
