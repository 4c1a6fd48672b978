"""From a ref to a point in the tab at which real input reaches it, through any frames."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ..cdp import Json
from ..protocol.actions import Target
from ..protocol.refusals import Refusal
from .frames import Frame
from .tab import Tab
from .world import World

Purpose = Literal["click", "type", "append", "choose", "hover", "drop"]
_ROUNDS = 4


@dataclass(frozen=True, slots=True)
class Aim:
    world: World
    x: float
    y: float
    target: Target
    checked: str | None
    field: Json | None
    needs_press: bool


def owners(frame: Frame) -> Iterator[tuple[World, str]]:
    """The iframe elements around a frame, innermost first."""
    while frame.owner:
        yield frame.owner
        frame = frame.owner[0].frame


async def describe(tab: Tab, ref: str) -> Target:
    world = await World.holding(tab, ref)
    around = [(await outer.call("describe", frame_ref))["name"] for outer, frame_ref in owners(world.frame)]
    return Target(**await world.call("describe", ref), frames=tuple(reversed(around)))


async def aim(tab: Tab, ref: str, purpose: Purpose, *, begins: bool) -> Aim:
    """With `begins`, the element's document starts counting the work that follows."""
    world = await World.holding(tab, ref)
    for _ in range(_ROUNDS):
        found = point = await world.call("aim", ref, purpose, begins)
        scrolled, names = found["scrolled"], []
        for outer, frame_ref in owners(world.frame):
            point = await outer.call("aimThroughFrame", frame_ref, {"x": point["x"], "y": point["y"]})
            scrolled |= point["scrolled"]
            names.append(point["name"])
        if not (names and scrolled):
            target = Target(**found["target"], frames=tuple(reversed(names)))
            return Aim(
                world, point["x"], point["y"], target, found["checked"], found["field"], found["needsPress"]
            )
        # The browser routes input by where frames were last painted.
        await (await World.of(tab)).call("paint", 3)
    raise Refusal("not_visible", f"{ref} keeps moving out of view. Call `wait`, then try again.")


async def guard_frames_around(aimed: Aim) -> None:
    await asyncio.gather(*(outer.call("armAgainstAll") for outer, _ in owners(aimed.world.frame)))


async def press_missed(aimed: Aim) -> bool:
    """True if a guard swallowed the press because it was about to land on something else."""
    worlds = [aimed.world, *(outer for outer, _ in owners(aimed.world.frame))]
    return any([await world.call("missed") for world in worlds])
