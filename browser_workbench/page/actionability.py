"""From a ref to a point in the tab at which real input reaches it, through any frames."""

import asyncio
from dataclasses import dataclass

from ..protocol.elements import Target
from ..protocol.refusals import Refusal
from . import mouse
from .injected.api import Point, Purpose, TextField, Verdict
from .tab import Tab
from .world import World

_ROUNDS = 4
_MOST_HOVERS = 4
"""For menus within menus, and for a row that moves as the one before it folds up."""
_HOVER_MS = 1200


@dataclass(frozen=True, slots=True)
class Aim:
    world: World
    x: float
    y: float
    target: Target
    checked: str | None
    field: TextField | None
    needs_press: bool
    is_undrawn: bool
    inner: Point
    """The point in the element's own document."""


async def describe(tab: Tab, ref: str) -> Target:
    world = await World.holding(tab, ref)
    names = await frame_names(world)
    return in_frames(await world.api.describe(ref), names)


async def frame_names(world: World) -> list[str]:
    """Of the frames around a document, outermost first."""
    return [(await outer.api.describe(ref)).name for outer, ref in world.owners()][::-1]


def in_frames(target: Target, names: list[str]) -> Target:
    return target.model_copy(update={"frames": tuple(names)})


async def aim(tab: Tab, ref: str, purpose: Purpose, *, begins: bool) -> Aim:
    """With `begins`, the element's document starts counting the work that follows."""
    try:
        return await _aim(tab, ref, purpose, begins, may_hover=True)
    except Refusal as refusal:
        if refusal.code != "needs_hover":
            raise
    await reveal(tab, ref, begins=begins)
    return await _aim(tab, ref, purpose, begins, may_hover=False)


async def reveal(tab: Tab, ref: str, *, begins: bool) -> None:
    """Puts the pointer on the row of a control that shows only then."""
    world = await World.holding(tab, ref)
    for _ in range(_MOST_HOVERS):
        if not (host := await world.api.hover_host(ref)):
            return
        try:
            await hover(tab, host, ref, begins=begins)
        except Refusal as refusal:
            if refusal.code not in ("covered", "not_visible", "stale_ref"):
                raise
            return  # aiming at the control itself will say what is wrong


async def hover(tab: Tab, ref: str, awaited: str | None, *, begins: bool) -> None:
    aimed = await _aim(tab, ref, "hover", begins, may_hover=False)
    await mouse.move(tab, aimed.x, aimed.y)
    await aimed.world.api.dwell(_HOVER_MS, awaited)


async def _aim(tab: Tab, ref: str, purpose: Purpose, begins: bool, *, may_hover: bool) -> Aim:
    world = await World.holding(tab, ref)
    for _ in range(_ROUNDS):
        found = await world.api.aim(ref, purpose, begins, may_hover)
        inner = Point(x=found.x, y=found.y)
        point, names, scrolled = await through_frames(world, inner)
        if not (names and (scrolled or found.scrolled)):
            facts = (found.checked, found.field, found.needs_press, found.is_undrawn)
            return Aim(world, point["x"], point["y"], in_frames(found.target, names), *facts, inner)
        # The browser routes input by where frames were last painted.
        await (await World.of(tab)).api.paint(3)
    raise Refusal("not_visible", f"{ref} keeps moving out of view. Call `wait`, then try again.")


async def through_frames(world: World, point: Point) -> tuple[Point, list[str], bool]:
    """The point in the tab, the names of the frames around it, and whether anything was scrolled to reach it."""
    names: list[str] = []
    scrolled = False
    for outer, frame_ref in world.owners():
        around = await outer.api.aim_through_frame(frame_ref, point)
        point, scrolled = Point(x=around.x, y=around.y), scrolled or around.scrolled
        names.insert(0, around.name)
    return point, names, scrolled


async def guard_frames_around(aimed: Aim) -> None:
    await asyncio.gather(*(outer.api.arm_against_all() for outer, _ in aimed.world.owners()))


async def press_verdict(aimed: Aim) -> Verdict:
    """What the guards made of the press: see `pressGuard.ts`."""
    own = await aimed.world.api.press_verdict()
    around = [await outer.api.press_verdict() for outer, _ in aimed.world.owners()]
    return "missed" if "missed" in around else own
