"""`drag`."""

from ...protocol.actions import Drag
from ..actionability import Aim, through_frames
from ..coordinates import in_view, on_page
from ..dragging import Dragging, dragging
from ..injected.api import Point
from ..keys import modifier_bits
from ..step import Step
from ..world import World
from .registry import handles

_LIFT = (6, 12)
"""Libraries wait for a few pixels of movement, and some count the way only from there."""
_PRESS_DELAY_MS = 400
"""Some pick a thing up only after the button has been down for a moment."""
_REST_MS = 400
"""Lists make room on a timer. A folder that the pointer rests on for much longer springs open."""


@handles(Drag)
async def drag(step: Step, action: Drag) -> None:
    tab = step.tab
    points = await on_page(step, action.points)  # refuses before anything is picked up
    zone = await step.aim(action.to, "drop") if action.to else None
    async with dragging(tab, modifier_bits(action.modifiers)) as carried:
        world = await _pick_up(step, action, carried, points)
        if action.hold:
            await tab.until(lambda: False, action.hold)
        else:
            await world.api.dwell(_PRESS_DELAY_MS, None)
        for point in points:
            await carried.travel(*await in_view(step, point), lift=_LIFT)
        if zone:
            step.did("drag_to")
            step.targets.append(zone.target)
            await _carry_to(zone, action, carried, world)
        elif action.ref and not action.path:
            await carried.travel(carried.x + (action.dx or 0), carried.y + (action.dy or 0), lift=_LIFT)
        await world.api.dwell(_REST_MS, None)
        await carried.travel(
            carried.x, carried.y
        )  # a list that was making room has passed over the last move
        await world.api.paint(1)
        await carried.drop()
    step.is_settled = False
    await step.settle()
    has_asked = tab.traffic.since(step.started, "XHR", "Fetch", "Document")
    is_elsewhere = zone and zone.world != world
    if not (has_asked or is_elsewhere) and await world.api.is_layout_unchanged(not zone):
        step.note("drag_had_no_effect")


async def _pick_up(step: Step, action: Drag, carried: Dragging, points: list[Point]) -> World:
    """Puts the button down on the ref, or else on the first point, which it takes from `points`."""

    async def press(aimed: Aim) -> None:
        await carried.arrive(aimed.x, aimed.y)
        await aimed.world.api.note_layout(aimed.inner["x"], aimed.inner["y"])
        await carried.press()

    if action.ref:
        return (await step.press(action.ref, "drag", press)).world
    world = await World.of(step.tab)
    x, y = await in_view(step, points.pop(0))
    step.name_target(await world.api.describe_at(x, y))
    await step.begin()
    await carried.arrive(x, y)
    await world.api.note_layout(x, y)
    await carried.press()
    return world


async def _carry_to(zone: Aim, action: Drag, carried: Dragging, source: World) -> None:
    async def place() -> tuple[float, float, float]:
        found = await zone.world.api.drop_point(action.to or "", action.has_offset)
        point, names, scrolled = await through_frames(zone.world, Point(x=found.x, y=found.y))
        if names and scrolled:
            await source.api.paint(3)
        return point["x"] + (action.dx or 0), point["y"] + (action.dy or 0), found.approach

    if not action.path:
        # The drag must have begun before the way to the zone scrolls its source away.
        x, y = carried.x, carried.y
        for distance in _LIFT:
            await carried.travel(x + distance, y, steps=1)
        await source.api.paint(2)
    x, y, approach = await place()
    await carried.travel(x, y - approach)
    await source.api.paint(1)
    x, y, _ = await place()  # the page may have scrolled, or made room, meanwhile
    await carried.travel(x, y, steps=2)
