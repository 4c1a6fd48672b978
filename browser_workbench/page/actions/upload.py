"""`upload`: files and folders, through a field, a chooser or a drop zone."""

import asyncio
import shutil
import tempfile
import weakref
from pathlib import Path

from ...cdp import CdpSession, Json
from ...protocol.actions import Upload
from ...protocol.refusals import Refusal
from ...util.text import one_line
from .. import mouse
from ..actionability import describe
from ..driver import PageDriver
from ..file_contents import CarriedFiles, are_few_enough, named_files
from ..step import Step
from ..world import World
from .registry import handles

_CHOOSER_TIMEOUT_S = 0.5
_LISTING_S = 60.0
# The browser lists a folder in the background, and only then tells the page.
_HEAR_LISTING = """function () {
  const on = (type) => new Promise((resolve) => this.addEventListener(type, () => resolve(this.files.length), { once: true }));
  return [Promise.race([on("input"), on("cancel")])];
}"""


@handles(Upload)
async def upload(step: Step, action: Upload) -> None:
    """The paths are absolute, and the permission to read them, and all within them, has been checked."""
    paths = [Path(each) for each in action.paths]
    for path in paths:
        if not (path.is_file() or path.is_dir()):
            raise Refusal("no_such_file", f"{one_line(str(path))} is not a file or a folder. Check the path.")
    step.did("upload", one_line(", ".join(path.name for path in paths), 60))
    paths = [await asyncio.to_thread(_without_links, path, step.page) for path in paths]
    tab, browser = step.tab, step.page.context.browser
    world = await World.holding(tab, action.ref)
    if await world.api.file_input_kind(action.ref):
        step.targets.append(await describe(tab, action.ref))
        field = await _Field.of(step, world.context.session, await world.handle(action.ref))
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
        node = chooser and chooser[1].get("backendNodeId")
        opened = await _Field.of(step, chooser[0], {"backendNodeId": node}) if chooser and node else None
        # A zone's own chooser takes either files or a folder, and the zone takes both.
        if (opened is None or not opened.suits(paths)) and await world.api.takes_drops(action.ref):
            if browser.capabilities.is_tab_level:
                await _drop_contents(step, world, action.ref, paths)
                return
            data = {
                "items": [],
                "files": await browser.reachable([*map(str, paths)]),
                "dragOperationsMask": 1,
            }
            await step.begin()
            await mouse.drop(tab, aimed.x, aimed.y, data)
            return
        if opened is None:
            raise Refusal("no_chooser", f"clicking {action.ref} opened no file chooser.", "Call `observe`.")
        field = opened
    field.check(paths)
    await field.fill(paths)
    await world.api.paint(1)


async def _drop_contents(step: Step, world: World, ref: str, paths: list[Path]) -> None:
    if any(path.is_dir() for path in paths):
        cause = "Chrome lets no extension drop a folder."
        raise Refusal(
            "invalid_arguments", cause, "Give the path of each file, or use a field that takes a folder."
        )
    carried = await CarriedFiles.bring(
        step.tab, world.context.session, (await world.handle(ref))["objectId"], paths
    )
    await step.begin()
    await carried.deliver("drop")


def _without_links(path: Path, page: PageDriver) -> Path:
    """The browser would pass over a folder's links in silence. The copy lasts, since a page reads its files later."""
    if not (path.is_dir() and any(each.is_symlink() for each in path.rglob("*"))):
        return path
    holder = tempfile.mkdtemp(prefix="browser-workbench-upload-")
    weakref.finalize(page, shutil.rmtree, holder, ignore_errors=True)
    try:
        return Path(shutil.copytree(path, Path(holder, path.name)))
    except OSError as error:
        cause = f"the folder could not be copied for the browser ({one_line(str(error))})."
        raise Refusal("upload_failed", cause, "Tell the user.") from error


class _Field:
    """A file input."""

    def __init__(self, step: Step, session: CdpSession, node: Json) -> None:
        self._step, self._session, self._node = step, session, {"backendNodeId": node["backendNodeId"]}
        attributes = node["attributes"][::2]
        self._takes_folder, self._takes_several = "webkitdirectory" in attributes, "multiple" in attributes

    @classmethod
    async def of(cls, step: Step, session: CdpSession, element: Json) -> "_Field":
        return cls(step, session, (await step.tab.race(session.send("DOM.describeNode", element)))["node"])

    def suits(self, paths: list[Path]) -> bool:
        if self._takes_folder:
            return len(paths) == 1 and paths[0].is_dir()
        return not any(path.is_dir() for path in paths)

    def check(self, paths: list[Path]) -> None:
        if not self.suits(paths):
            fault = (
                "takes one folder. Give the folder's path."
                if self._takes_folder
                else "takes files, not a folder. Give the path of each file."
            )
        elif self._takes_folder and not any(each.is_file() for each in paths[0].rglob("*")):
            fault = f"takes a folder's files, and {one_line(str(paths[0]))} has none. Check the path."
        elif len(paths) > 1 and not self._takes_several:
            fault = "takes one file. Upload them one at a time."
        else:
            return
        raise Refusal("invalid_arguments", f"this field {fault}")

    async def fill(self, paths: list[Path]) -> None:
        step, browser = self._step, self._step.page.context.browser
        would_disturb = self._takes_folder and not browser.headless
        if browser.capabilities.is_tab_level or (would_disturb and are_few_enough(named_files(paths))):
            element = (await step.tab.race(self._session.send("DOM.resolveNode", self._node)))["object"]
            carried = await CarriedFiles.bring(step.tab, self._session, element["objectId"], paths)
            await step.begin()
            await carried.deliver("choose")
            return
        files = await browser.reachable([*map(str, paths)])
        await step.begin()
        if self._takes_folder:
            await self._fill_with_folder(files)
        else:
            await self._set(files)

    async def _set(self, files: list[str]) -> None:
        await self._step.tab.race(self._session.send("DOM.setFileInputFiles", self._node | {"files": files}))

    async def _fill_with_folder(self, files: list[str]) -> None:
        """The browser lists a folder only for the tab in front. The one that was there is put back."""
        tab, send, browser = self._step.tab, self._session.send, self._step.page.context.browser
        element = (await tab.race(send("DOM.resolveNode", self._node)))["object"]
        listening = await tab.race(send("Runtime.callFunctionOn", _call(element, _HEAR_LISTING)))
        waiting = _call(listening["result"], "function () { return this[0]; }") | {"awaitPromise": True}
        restore_focus = browser.save_focus(expires=False)
        try:
            await browser.bring_to_front(tab.target_id)
            await self._set(files)
            listed = await tab.race(send("Runtime.callFunctionOn", waiting, deadline=_LISTING_S), tab.main)
        finally:
            if restore_focus:
                await restore_focus()
        if not listed["result"].get("value"):
            raise Refusal("upload_failed", "the browser found no file in the folder.", "Tell the user.")


def _call(target: Json, function: str) -> Json:
    return {"objectId": target["objectId"], "functionDeclaration": function}
