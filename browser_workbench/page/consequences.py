"""The controls that an action would set off. Nothing here changes the page."""

from collections.abc import Sequence
from typing import Any

from ..protocol.controls import Control
from .world import World


async def set_off_by_press(world: World, ref: str) -> list[Control]:
    """The element, and any control inside or around it that a press of the mouse would work."""
    return await _controls(world, "controlsPressed", ref)


async def set_off_at(world: World, x: float, y: float) -> list[Control]:
    """By a press at a point of the view."""
    return await _controls(world, "controlsAt", x, y)


async def set_off_by_key(world: World, ref: str | None, key: str) -> list[Control]:
    """By a key such as `Enter` or `Control+Enter`, on an element or else on the focused one."""
    *held, last = key.split("+")
    if last in ("Delete", "Backspace"):
        gesture = "delete_key"
    elif last == "Enter":
        gesture = "control_enter" if {"Control", "Meta"} & set(held) else "enter"
    elif last == " ":
        gesture = "press"
    elif len(last) == 1 or last.startswith(("Arrow", "Page", "Home", "End")):
        return await _controls(world, "controlsSteppedTo")
    else:
        return []
    return await _controls(world, "controlsKeyed", ref, gesture)


async def set_off_by_choice(world: World, ref: str, values: Sequence[str]) -> list[Control]:
    """The options and, for a list that the page draws itself, the press that opens it."""
    return await _controls(world, "controlsChosen", ref, values)


async def set_off_by_drop(world: World, ref: str) -> list[Control]:
    return await _controls(world, "controlsDroppedOn", ref)


async def _controls(world: World, entry: str, *args: Any) -> list[Control]:
    return [Control.model_validate(each) for each in await world.call(entry, *args)]
