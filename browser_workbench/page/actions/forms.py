"""`select`, for native lists and for those that a page draws itself, and `upload`."""

from pathlib import Path

from ...protocol.actions import Select, Upload
from ...protocol.refusals import Refusal
from ...util.text import one_line
from .. import mouse
from ..actionability import describe
from ..choices import ScriptedList
from ..step import Step
from ..world import World
from .keyboard import enter_text
from .registry import handles

_CHOOSER_TIMEOUT_S = 0.5


@handles(Select)
async def select(step: Step, action: Select) -> None:
    chosen = one_line(", ".join(action.values), 60)
    step.did("select" if chosen else "deselect", chosen)
    world = await World.holding(step.tab, action.ref)
    kind = await world.api.list_kind(action.ref)
    if kind == "native":
        await _choose_natively(step, world, action)
    elif kind == "suggested":
        if len(action.values) != 1:
            raise Refusal("invalid_arguments", "this list takes exactly one value.")
        await enter_text(step, action.ref, action.values[0])
    else:
        step.name_target(await describe(step.tab, action.ref))
        await ScriptedList(step, world, kind, enter_text).choose(action.values)


async def _choose_natively(step: Step, world: World, action: Select) -> None:
    step.name_target((await step.aim(action.ref, "choose")).target)
    chosen = await world.api.choose(action.ref, action.values)
    await step.settle()
    now = await world.api.after_choosing(action.ref, chosen)
    if widget := now.deaf:
        await ScriptedList(step, world, await world.api.list_kind(widget), enter_text).choose(
            chosen["labels"]
        )
    elif now.holds not in (None, ", ".join(chosen["labels"])):
        step.note("choice_changed", found=now.holds)


@handles(Upload)
async def upload(step: Step, action: Upload) -> None:
    """The paths are absolute, and the permission to read them has been checked."""
    tab, files = step.tab, list(action.paths)
    for path in files:
        if not Path(path).is_file():
            raise Refusal("no_such_file", f"{one_line(path)} is not a file. Check the path.")
    step.did("upload", one_line(", ".join(Path(path).name for path in files), 60))
    files = await step.page.context.browser.reachable(files)
    world = await World.holding(tab, action.ref)
    if kind := await world.api.file_input_kind(action.ref):
        step.targets.append(await describe(tab, action.ref))
        session, element, multiple = world.context.session, await world.handle(action.ref), kind == "multiple"
    else:
        await world.api.expect_chooser(True)
        try:
            with step.preparing():
                aimed = await step.click(action.ref)
            await step.settle()
            await tab.until(lambda: tab.chooser, _CHOOSER_TIMEOUT_S)
        finally:
            await world.unanswered.expect_chooser(False)
        chooser, tab.chooser = tab.chooser, None
        if chooser is None or "backendNodeId" not in chooser[1]:
            if not await world.api.takes_drops(action.ref):
                raise Refusal(
                    "no_chooser", f"clicking {action.ref} opened no file chooser.", "Call `observe`."
                )
            await step.begin()
            await mouse.drop(tab, aimed.x, aimed.y, {"items": [], "files": files, "dragOperationsMask": 1})
            return
        session, opened = chooser
        element, multiple = {"backendNodeId": opened["backendNodeId"]}, opened["mode"] == "selectMultiple"
    if len(files) > 1 and not multiple:
        raise Refusal("invalid_arguments", "this field takes one file. Upload them one at a time.")
    await step.begin()
    await tab.race(session.send("DOM.setFileInputFiles", element | {"files": files}))
    await world.api.paint(1)
