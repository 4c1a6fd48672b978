"""From a ref to a point in the tab at which real input reaches it, through any frames."""

import asyncio
from dataclasses import dataclass

from ..protocol.elements import Target
from ..protocol.refusals import Refusal
from .injected.api import Point, Purpose, TextField
from .tab import Tab
from .world import World

_ROUNDS = 4


@dataclass(frozen=True, slots=True)
class Aim:
    world: World
    x: float
    y: float
    target: Target
    checked: str | None
    field: TextField | None
    needs_press: bool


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
    world = await World.holding(tab, ref)
    for _ in range(_ROUNDS):
        found = await world.api.aim(ref, purpose, begins)
        point, scrolled = Point(x=found.x, y=found.y), found.scrolled
        names: list[str] = []
        for outer, frame_ref in world.owners():
            around = await outer.api.aim_through_frame(frame_ref, point)
            point, scrolled = Point(x=around.x, y=around.y), scrolled or around.scrolled
            names.insert(0, around.name)
        if not (names and scrolled):
            target = in_frames(found.target, names)
            return Aim(world, point["x"], point["y"], target, found.checked, found.field, found.needs_press)
        # The browser routes input by where frames were last painted.
        await (await World.of(tab)).api.paint(3)
    raise Refusal("not_visible", f"{ref} keeps moving out of view. Call `wait`, then try again.")


async def guard_frames_around(aimed: Aim) -> None:
    await asyncio.gather(*(outer.api.arm_against_all() for outer, _ in aimed.world.owners()))


async def press_missed(aimed: Aim) -> bool:
    """True if a guard swallowed the press because it was about to land on something else."""
    worlds = [aimed.world, *(outer for outer, _ in aimed.world.owners())]
    return any([await world.api.missed() for world in worlds])
