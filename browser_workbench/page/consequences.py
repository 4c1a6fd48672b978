"""The controls that an action would set off. Nothing here changes the page."""

from collections.abc import Sequence

from ..cdp import Json
from ..protocol.controls import Control
from .world import World


async def set_off_by_press(world: World, ref: str) -> list[Control]:
    return _controls(await world.call("describe", ref))


async def set_off_at(world: World, x: float, y: float) -> list[Control]:
    """By a press at a point of the view."""
    return _controls(await world.call("describeAimedAt", x, y))


async def set_off_by_key(world: World, ref: str | None, key: str) -> list[Control]:
    """By a key such as `Enter` or `Control+Enter`, on an element or else on the focused one."""
    if key != " " and not key.endswith("Enter"):
        return []
    names = await world.call("setOffByKey", ref, key.rpartition("+")[2])
    return [Control(role="button", name=name) for name in names]


async def set_off_by_choice(world: World, ref: str, values: Sequence[str]) -> list[Control]:
    return [Control(role="option", name=value) for value in values] + await set_off_by_press(world, ref)


async def set_off_by_drop(world: World, ref: str) -> list[Control]:
    return await set_off_by_press(world, ref)


def _controls(target: Json) -> list[Control]:
    return [Control.model_validate(target)]
