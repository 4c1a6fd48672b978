"""`select`, for native lists and for those that a page draws itself, and `upload`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...protocol.actions import Select, Upload
from ...protocol.refusals import Refusal
from ...util.attempts import note_input_sent
from ...util.text import one_line
from .. import mouse
from ..actionability import describe
from ..injected.api import HeldChoice, ListKind, Option
from ..step import Step
from ..world import World
from .keyboard import enter_text
from .registry import handles

_MOST_SCROLLS = 200
_CHOOSER_TIMEOUT_S = 0.5


@handles(Select)
async def select(step: Step, action: Select) -> None:
    chosen = one_line(", ".join(action.values), 60)
    step.did("select" if chosen else "deselect", chosen)
    world = await World.holding(step.tab, action.ref)
    kind = await world.api.list_kind(action.ref)
    if kind == "native":
        await _choose_natively(step, world, action)
    elif not action.values:
        raise Refusal("invalid_arguments", "this list needs at least one value.")
    elif kind == "suggested":
        await enter_text(step, action.ref, action.values[0])
    else:
        step.name_target(await describe(step.tab, action.ref))
        await _ScriptedList(step, world, action.ref, kind).choose(action.values)


async def _choose_natively(step: Step, world: World, action: Select) -> None:
    step.name_target((await step.aim(action.ref, "choose")).target)
    chosen = await world.api.choose(action.ref, action.values)
    await step.settle()
    now = await world.api.after_choosing(action.ref, chosen)
    if widget := now.deaf:
        await _ScriptedList(step, world, widget, await world.api.list_kind(widget)).choose(chosen["labels"])
    elif now.holds not in (None, ", ".join(chosen["labels"])):
        step.note("choice_changed", found=now.holds)


@dataclass(frozen=True, slots=True)
class _ScriptedList:
    step: Step
    world: World
    ref: str
    kind: ListKind

    async def choose(self, values: Sequence[str]) -> None:
        """As in a native list, the values take the place of those chosen before."""
        wanted: list[str] = []
        earlier: dict[str, None] = {}
        for value, before in zip(values, await self._held(*values), strict=True):
            option = await self._find(value)
            wanted.append(option.label)
            earlier |= dict.fromkeys(option.others)
            await self._take(option, was_shown=before.shown)
        for label in (label for label in earlier if label not in wanted):
            await self._drop(label, beside=wanted[-1])
        for label, held in zip(wanted, await self._held(*wanted), strict=True):
            if held.chosen is False and not held.shown:
                self.step.note("choice_not_shown", found=label)

    async def _take(self, option: Option, *, was_shown: bool) -> None:
        if option.chosen and option.several:
            return
        await self._click(option)
        if option.chosen:
            # Many lists take several choices without saying so. There, that click took one back.
            [now] = await self._held(option.label)
            if not now.shown and (was_shown or (now.chosen is False and self.kind == "scripted")):
                await self._click(await self._find(option.label))

    async def _drop(self, label: str, beside: str) -> None:
        old, new = await self._held(label, beside)
        if (old.chosen and new.chosen) or (old.chip and old.chip == new.chip):
            option = await self._offered(label)
            if option.chosen and option.several:
                await self._click(option)

    async def _held(self, *labels: str) -> list[HeldChoice]:
        return await self.world.api.choices_held(self.ref, labels)

    async def _click(self, option: Option) -> None:
        assert option.ref
        await self.step.click(option.ref)
        await self.step.settle()

    async def _offered(self, value: str) -> Option:
        """Opens the list if it is closed."""
        option = await self.world.api.find_option(self.ref, value)
        if not (option.ref or option.is_open):
            opener = await self.world.api.fresh_ref(self.ref)
            with self.step.preparing():
                aimed = await self.step.click(opener)
                await self.step.settle()
            option = await self.world.api.find_option(self.ref, value)
            if not (option.is_open or aimed.target.role in ("combobox", "listbox")):
                note_input_sent()  # it was no list, so the press did something else
        return option

    async def _find(self, value: str) -> Option:
        """Searches the list, or scrolls through it, if it does not offer the value at once."""
        api, ref = self.world.api, self.ref
        option = await self._offered(value)
        if not option.ref and (
            search := await (api.fresh_ref(ref) if self.kind == "searchable" else api.search_box())
        ):
            with self.step.preparing():
                await enter_text(self.step, search, value)
            option = await api.find_option(ref, value)
        for scrolls in range(_MOST_SCROLLS):
            if option.ref or not (await api.scroll_options(ref, scrolls == 0) or scrolls == 0):
                break
            await api.paint(2)
            option = await api.find_option(ref, value)
        if not option.ref:
            raise Refusal("no_such_option", option.complaint)
        return option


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
