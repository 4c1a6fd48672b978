"""`upload`."""

from pathlib import Path

from ...protocol.actions import Upload
from ...protocol.refusals import Refusal
from ...util.text import one_line
from .. import mouse
from ..actionability import describe
from ..step import Step
from ..world import World
from .registry import handles

_CHOOSER_TIMEOUT_S = 0.5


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
    if field := await world.call("isFileInput", action.ref):
        step.targets.append(await describe(tab, action.ref))
        session, element, multiple = world.session, await world.handle(action.ref), field["multiple"]
    else:
        await world.call("expectChooser", True)
        try:
            with step.preparing():
                aimed = await step.click(action.ref)
            await step.settle()
            await tab.until(lambda: tab.chooser, _CHOOSER_TIMEOUT_S)
        finally:
            world.tell("expectChooser", False)
        chooser, tab.chooser = tab.chooser, None
        if chooser is None or "backendNodeId" not in chooser[1]:
            if not await world.call("takesDrops", action.ref):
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
    await world.call("paint", 1)
