"""`select_text`."""

from ...protocol.actions import SelectText
from ...protocol.effects import TextSelected
from ...protocol.refusals import Refusal
from ...util.text import one_line, quoted
from ..actionability import Aim, describe, through_frames
from ..dragging import dragging
from ..injected.api import Point
from ..step import Step
from ..world import World, worlds_read
from .registry import handles


@handles(SelectText)
async def select_text(step: Step, action: SelectText) -> None:
    step.did("select_text", one_line(action.text, 80))
    world, holder, is_field = await _find(step, action)
    if action.ref:
        step.name_target(await describe(step.tab, action.ref))
    if is_field:
        await _select_in_field(step, world, holder)
    else:
        await _select_with_mouse(step, world, holder)
    step.is_settled = False
    await step.settle()
    selected = await world.api.selected_text()
    if selected is not None and _letters(selected) != _letters(action.text):
        step.note("selection_differs", found=one_line(selected, 200))
    else:
        step.remarks.append(TextSelected(text=one_line(selected or action.text, 80)))


def _letters(text: str) -> str:
    return "".join(text.replace("\u200b", "").split()).casefold()


async def _find(step: Step, action: SelectText) -> tuple[World, str, bool]:
    """The document with the one place that is meant, the ref of what holds it, and whether that is a field."""
    top = await World.holding(step.tab, action.ref or "")
    worlds = [top] if action.ref else [top, *(each for each in worlds_read(step.tab) if each != top)]
    count, chosen = 0, None
    contexts: list[str] = []
    for world in worlds:
        nth = action.nth and action.nth - count
        if nth is not None and nth < 1:
            break
        found = await world.api.find_text(action.ref, action.text, nth)
        count, contexts = count + found.count, [*contexts, *found.contexts]
        if found.holder:
            chosen = (world, found.holder, found.is_field)
    if chosen and (action.nth or count == 1):
        return chosen
    wanted = quoted(action.text, 80)
    if not count:
        raise Refusal("not_found", f"{wanted} is not in the text there.", "Call `observe` to read it.")
    places = ", ".join(f"{number} {quoted(text, 120)}" for number, text in enumerate(contexts[:5], 1))
    raise Refusal(
        "not_found" if action.nth else "ambiguous",
        f"{wanted} stands in {count} place{'s' * (count > 1)}: {places}.",
        "Give `nth` to choose one.",
    )


async def _select_in_field(step: Step, world: World, field: str) -> None:
    """A field does not tell where its letters are. Its selection is set while the button is down on it."""
    async with dragging(step.tab) as drag:

        async def press(aimed: Aim) -> None:
            await drag.arrive(aimed.x, aimed.y)
            await drag.press()

        await step.press(field, "drag", press)
        await world.api.fix_selection()
    await world.api.fix_selection()  # a press inside an earlier selection clears it as the button comes up


async def _select_with_mouse(step: Step, world: World, holder: str) -> None:
    tab = step.tab
    if step.check_press:
        await step.check_press(holder)
    x, y = await _edge(world, is_end=False)
    step.acted_in = world
    await step.begin()
    async with dragging(tab) as drag:
        await drag.arrive(x, y)
        await drag.press()
        await drag.travel(*await _edge(world, is_end=True), steps=3)
        await drag.cancel_native()
        await world.api.fix_selection()
        await world.api.paint(1)


async def _edge(world: World, *, is_end: bool) -> tuple[float, float]:
    spot = await world.api.text_edge(is_end)
    point, names, scrolled = await through_frames(world, Point(x=spot.x, y=spot.y))
    if names and (scrolled or spot.scrolled):
        await (await World.of(world.tab)).api.paint(3)
    return point["x"], point["y"]
