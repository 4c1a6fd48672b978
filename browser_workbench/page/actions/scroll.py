"""`scroll`."""

from ...protocol.actions import Scroll
from ...protocol.effects import Scrolled
from .. import mouse
from ..actionability import describe
from ..step import Step
from ..world import World
from .registry import handles

_MOST_LOADS = 20
_ENDS = {"down": "bottom", "up": "top", "left": "left edge", "right": "right edge"}


@handles(Scroll)
async def scroll(step: Step, action: Scroll) -> None:
    direction = action.direction
    step.did("scroll", direction)
    if action.ref:
        step.targets.append(await describe(step.tab, action.ref))
    world = await World.holding(step.tab, action.ref or "")
    choice = await world.call("chooseScroller", action.ref, direction)
    while "frame" in choice and (frame := await world.child(choice["frame"])):
        world = await World.of(step.tab, frame)
        choice = await world.call("chooseScroller", None, direction)
    step.acted_in = world
    await step.begin()
    if not choice.get("found"):
        await _turn_wheel(step, action)
        return
    left = action.pages
    # An endless feed grows as its end is reached, so go on for as long as it does.
    for _ in range(_MOST_LOADS):
        await step.begin()
        moved = await world.call("scroll", direction, left)
        await world.call("paint", 2)
        await step.settle()
        left -= moved
        if left < 0.01 or moved == 0:
            break
    if left == action.pages:
        step.note("scroll_at_end", _ENDS[direction])
    step.remarks.append(Scrolled(position=await world.call("scrollPosition", direction)))


async def _turn_wheel(step: Step, action: Scroll) -> None:
    """Nothing scrolls natively, but a map or a script's own scroller may follow the wheel."""
    top = await World.of(step.tab)
    view = await top.call("view")
    x, y = view["width"] / 2, view["height"] / 2
    if action.ref:
        aimed = await step.aim(action.ref, "hover")
        x, y = aimed.x, aimed.y
    sideways = action.direction in ("left", "right")
    distance = (
        action.pages
        * view["width" if sideways else "height"]
        * (-1 if action.direction in ("up", "left") else 1)
    )
    await mouse.dispatch(
        step.tab,
        [mouse.event("mouseWheel", x, y, deltaX=distance * sideways, deltaY=distance * (not sideways))],
    )
    await top.call("paint", 2)
    step.note("wheel_only")
