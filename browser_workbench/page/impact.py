"""What an action would affect on the page as it is now: which sites, and which controls. No button or key is pressed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..protocol.actions import (
    AtDialog,
    AtDropZone,
    AtElement,
    AtKeys,
    AtOptions,
    AtPage,
    AtPoint,
    AtScript,
    PageAim,
)
from ..protocol.elements import Control, Target
from ..protocol.refusals import Refusal
from . import keys
from .actionability import describe, reveal
from .actions.keyboard import focused
from .coordinates import point_in_view
from .driver import PageDriver
from .injected.api import KeyGesture
from .step import Step
from .tab import Tab
from .world import World

_ACTIVATING = ("Enter", " ")


@dataclass(frozen=True, slots=True)
class Impact:
    urls: list[str]
    target: Target | None = None
    controls: list[Control] = field(default_factory=list)
    """Those that would be triggered."""
    doubt: str | None = None
    """Why it may do more than its controls tell, for the user who is asked."""


async def impact_of(page: PageDriver, tab: Tab, aim: PageAim) -> Impact:
    if isinstance(aim, AtElement | AtOptions):
        await reveal(tab, aim.ref, begins=True)  # a hidden control tells nothing of itself
    match aim:
        case AtElement(ref):
            world = await World.holding(tab, ref)
            return await _of_element(tab, ref, await triggered_by_press(world, ref))
        case AtOptions(ref, values):
            world = await World.holding(tab, ref)
            return await _of_element(tab, ref, await triggered_by_choice(world, ref, values))
        case AtDropZone(ref, None):
            world = await World.holding(tab, ref)
            return await _of_element(tab, ref, await triggered_by_drop(world, ref))
        case AtDropZone(ref, (dx, dy)):
            world = await World.holding(tab, ref)
            await world.api.reveal(ref)
            start, end = await world.api.corners(ref)
            point = (start["x"] + end["x"]) / 2 + dx, (start["y"] + end["y"]) / 2 + dy
            return await _of_point(world, *point, urls=_every_site(tab))
        case AtPoint(x, y):
            return await _of_point(await World.of(tab), *await point_in_view(Step(page, tab), x, y), urls=[])
        case AtKeys():
            return await _of_keys(Step(page, tab), aim)
        case AtDialog():
            return _of_dialog(tab)
        case AtScript():
            return Impact(_every_site(tab))
    assert isinstance(aim, AtPage)
    return Impact(_every_site(tab), doubt="may work any control on the page")


async def triggered_by_press(world: World, ref: str) -> list[Control]:
    """The element, and any control inside or around it that a press of the mouse would work."""
    return await world.api.controls_pressed(ref)


async def triggered_at(world: World, x: float, y: float) -> list[Control]:
    """By a press at a point of the view."""
    return await world.api.controls_at(x, y)


async def triggered_by_key(world: World, ref: str | None, key: str) -> list[Control]:
    """By a key such as `Enter` or `Control+Enter`, on an element or else on the focused one."""
    *held, last = key.split("+")
    gesture: KeyGesture
    if last in ("Delete", "Backspace"):
        gesture = "delete_key"
    elif last == "Enter":
        gesture = "control_enter" if {"Control", "Meta"} & set(held) else "enter"
    elif last == " ":
        gesture = "press"
    elif len(last) == 1 or last.startswith(("Arrow", "Page", "Home", "End")):
        return await world.api.controls_stepped_to()
    else:
        return []
    return await world.api.controls_keyed(ref, gesture)


async def triggered_by_choice(world: World, ref: str, values: Sequence[str]) -> list[Control]:
    """The options and, for a list that the page draws itself, the press that opens it."""
    return await world.api.controls_chosen(ref, values)


async def triggered_by_drop(world: World, ref: str) -> list[Control]:
    return await world.api.controls_dropped_on(ref)


def _every_site(tab: Tab) -> list[str]:
    return [frame.url for frame in tab.frames.values()]


async def _of_element(tab: Tab, ref: str, controls: list[Control]) -> Impact:
    return _of_target(await World.holding(tab, ref), await describe(tab, ref), controls, [])


async def _of_point(world: World, x: float, y: float, urls: list[str]) -> Impact:
    target = await world.api.describe_aimed_at(x, y)
    return _of_target(world, target, await triggered_at(world, x, y), urls)


def _of_target(world: World, target: Target, controls: list[Control], urls: list[str]) -> Impact:
    if target.role == "iframe":
        return Impact(_every_site(world.tab), target, doubt="may work any control inside a frame")
    # A frame that was written in place has no address, and belongs to the site around it.
    around = [frame.url for frame in world.tab.lineage(world.frame)]
    return Impact([target.url, *around, *urls, *(each.writes_to for each in controls)], target, controls)


async def _of_keys(step: Step, aim: AtKeys) -> Impact:
    tab, strokes = step.tab, keys.strokes_of(aim.keys)
    if any(key in _ACTIVATING for key, _ in strokes[1:]):  # the earlier keys may have moved the focus
        raise Refusal("invalid_arguments", "here Enter and Space need a `press` of their own.")
    target = await describe(tab, aim.ref) if aim.ref else await focused(step)
    world = step.acted_in or await World.holding(tab, aim.ref or "")
    chords = dict.fromkeys("+".join([*sorted(held & {"Control", "Meta"}), key]) for key, held in strokes)
    controls = [each for chord in chords for each in await triggered_by_key(world, aim.ref, chord)]
    may_leave_the_frame = any(key == "Tab" for key, _ in strokes[:-1])
    return _of_target(world, target, controls, _every_site(tab) if may_leave_the_frame else [])


def _of_dialog(tab: Tab) -> Impact:
    if (shown := tab.open_dialog) is None:
        return Impact([])
    target = Target(role="dialog", name=shown["message"])
    if tab.open_prompt:  # its words are ours, and none of them pays, sends or deletes
        return Impact([shown["url"]], target)
    if shown is tab.resubmission.prompt:
        return Impact([shown["url"]], target, doubt="sends a form again")
    return Impact([shown["url"]], target, [Control(role="dialog", name=shown["message"])])
