"""`click`, `hover`, `drag` and `scroll`."""

from ...cdp import Json
from ...protocol.actions import Click, Drag, Hover, Scroll
from ...protocol.effects import Scrolled
from ...protocol.refusals import Refusal
from .. import mouse
from ..actionability import describe
from ..keys import modifier_bits
from ..step import Step
from ..world import World
from .registry import handles

_MOST_LOADS = 20
_ENDS = {"down": "bottom", "up": "top", "left": "left edge", "right": "right edge"}
_DRAG_STEPS = 6
_DRAG_THRESHOLD = 8


@handles(Click)
async def click(step: Step, action: Click) -> None:
    step.did("right_click" if action.button == "right" else "double_click" if action.count == 2 else "click")
    details = (action.button, action.count, modifier_bits(action.modifiers))
    if action.ref is None:
        x, y = await point_in_view(step, action.x or 0, action.y or 0)
        step.name_target(await (await World.of(step.tab)).api.describe_at(x, y))
        await step.begin()
        await mouse.click(step.tab, x, y, *details)
        return
    if action.button == "middle" or {"Control", "Meta"} & set(action.modifiers):
        step.tab.popups_promised += (await describe(step.tab, action.ref)).role == "link"
    aimed = await step.click(action.ref, "click", *details)
    toggles = aimed.checked is not None and not (aimed.checked == "true" and "radio" in aimed.target.role)
    if toggles and action.button == "left" and action.count == 1:
        await step.settle()
        if await aimed.world.api.checked(action.ref) == aimed.checked:
            step.note("still_unchecked" if aimed.checked == "false" else "still_checked", aimed.target.role)


async def point_in_view(step: Step, x: float, y: float) -> tuple[float, float]:
    """From the last screenshot's pixels, or with none from the view's, to the view as it is now."""
    framing, world = step.page.framing, await World.of(step.tab)
    view = await world.api.view()
    width, height = framing.size if framing else (view.width, view.height)
    if framing and (framing.tab, framing.documents) != (step.tab, step.tab.main.documents):
        raise Refusal("stale_ref", "the last screenshot shows another page. Take a new `screenshot`.")
    if framing and framing.is_joined:
        cause = "the last screenshot was joined from parts of a panel, so its points are not the page's."
        raise Refusal("invalid_arguments", cause, "Use a ref, or take a `screenshot` of the view.")
    if not (0 <= x < width and 0 <= y < height):
        raise Refusal("invalid_arguments", f"x and y must lie within the {width} by {height} picture.")
    if framing is None:
        return x, y
    x, y = framing.left + x / framing.scale, framing.top + y / framing.scale
    view = await world.api.bring_into_view(x, y)
    return x - view.x, y - view.y


@handles(Hover)
async def hover(step: Step, action: Hover) -> None:
    aimed = await step.aim(action.ref, "hover")
    step.name_target(aimed.target)
    await mouse.move(step.tab, aimed.x, aimed.y)


@handles(Drag)
async def drag(step: Step, action: Drag) -> None:
    tab = step.tab
    if action.to:
        await step.aim(action.to, "drop")  # refuses before anything is picked up, and brings both into view
    source = await step.aim(action.ref, "hover")
    step.name_target(source.target)
    native: list[Json] = []
    stop_listening = tab.session.on("Input.dragIntercepted", lambda event: native.append(event["data"]))
    tab.session.send("Input.setInterceptDrags", {"enabled": True})
    x, y = source.x, source.y
    try:
        await mouse.move(tab, x, y)
        await mouse.dispatch(tab, [mouse.event("mousePressed", x, y, button="left", buttons=1, clickCount=1)])
        end = (x + (action.dx or 0), y + (action.dy or 0))
        if action.to:
            # The drag must have begun before aiming at the destination scrolls its source away.
            await mouse.move(tab, x + _DRAG_THRESHOLD, y + 1, held=True)
            await mouse.move(tab, x + 1, y, held=True)
            await source.world.api.paint(1)
            destination = await step.aim(action.to, "drop")
            step.did("drag_to")
            step.name_target(destination.target)
            end = (destination.x, destination.y)
        for share in (n / _DRAG_STEPS for n in (*range(1, _DRAG_STEPS + 1), _DRAG_STEPS)):
            if not native:
                x, y = source.x + (end[0] - source.x) * share, source.y + (end[1] - source.y) * share
                await mouse.move(tab, x, y, held=True)
        await step.settle()  # sortable lists make room on a timer
        if native:
            x, y = end
            await mouse.drop(tab, x, y, native[0])
    finally:
        stop_listening()
        tab.session.send("Input.setInterceptDrags", {"enabled": False})
        released = tab.session.send(
            *mouse.event("mouseReleased", x, y, button="left", buttons=0, clickCount=1)
        )
        step.is_settled = False
    await tab.race(released)


@handles(Scroll)
async def scroll(step: Step, action: Scroll) -> None:
    direction = action.direction
    step.did("scroll", direction)
    if action.ref:
        step.targets.append(await describe(step.tab, action.ref))
    world = await World.holding(step.tab, action.ref or "")
    choice = await world.api.choose_scroller(action.ref, direction)
    while choice.frame and (frame := await world.child(choice.frame)):
        world = await World.of(step.tab, frame)
        choice = await world.api.choose_scroller(None, direction)
    step.acted_in = world
    await step.begin()
    if not choice.found:
        await _turn_wheel(step, action)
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


async def _turn_wheel(step: Step, action: Scroll) -> None:
    """Nothing scrolls natively, but a map or a script's own scroller may follow the wheel."""
    top = await World.of(step.tab)
    view = await top.api.view()
    x, y = view.width / 2, view.height / 2
    if action.ref:
        aimed = await step.aim(action.ref, "hover")
        x, y = aimed.x, aimed.y
    sideways = action.direction in ("left", "right")
    distance = (
        action.pages
        * (view.width if sideways else view.height)
        * (-1 if action.direction in ("up", "left") else 1)
    )
    await mouse.dispatch(
        step.tab,
        [mouse.event("mouseWheel", x, y, deltaX=distance * sideways, deltaY=distance * (not sideways))],
    )
    await top.api.paint(2)
    step.note("wheel_only")
