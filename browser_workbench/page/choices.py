"""Choosing in a list that a page draws itself, as a person would: open it, press the options, and close it."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..protocol.refusals import Refusal
from ..util.attempts import note_input_sent
from . import keyboard
from .injected.api import Chip, HeldChoice, ListKind, Option
from .step import Step
from .world import World

_MOST_SCROLLS = 200


@dataclass(frozen=True, slots=True)
class ScriptedList:
    """The list that `list_kind` was last asked about."""

    step: Step
    world: World
    kind: ListKind
    search: Callable[[Step, str, str], Awaitable[None]]
    """Types a text into the field of a ref."""

    async def choose(self, values: Sequence[str]) -> None:
        """As in a native list, the values take the place of those chosen before."""
        try:
            wanted = await (self._take_all(values) if values else self._drop_all())
        except Refusal as refusal:
            if refusal.code in ("no_such_option", "invalid_arguments"):
                with self.step.preparing(), suppress(Refusal):
                    await self._close(commits=False)
            raise
        held = await self._held(*wanted)
        await self._close(is_done=not wanted or any(each.chosen or each.shown for each in held))
        await self._remove_other_chips(wanted)
        for label, before, now in zip(wanted, held, await self._held(*wanted), strict=True):
            was_refused = before.chosen is False and not now.chosen
            if not now.shown and (was_refused or now.chosen is False or (before.shown and not before.chosen)):
                self.step.note("choice_not_shown", found=label)

    async def _take_all(self, values: Sequence[str]) -> list[str]:
        """Answers with their labels."""
        wanted: list[str] = []
        earlier: dict[str, None] = {}
        chips = {chip.label.casefold(): chip.label for chip in await self.world.api.chips()}
        for value, before in zip(values, await self._held(*values), strict=True):
            if label := chips.get(value.strip().casefold()):
                wanted.append(label)
                continue
            offered = await self._offered(value)
            option = offered if offered.ref else await self._seek(value)
            wanted.append(option.label)
            earlier |= dict.fromkeys([*offered.others, *option.others])
            await self._take(option, was_shown=before.shown)
        for label in earlier:
            if label not in wanted and label.casefold() not in chips:
                await self._drop(label, beside=wanted[-1])
        return wanted

    async def _drop_all(self) -> list[str]:
        if not await self.world.api.chips():
            offered = await self._offered("")
            if not offered.several:
                raise Refusal("invalid_arguments", "this list needs at least one value.")
            for label in offered.others:
                await self._click((await self._find(label)).ref)
        return []

    async def _take(self, option: Option, *, was_shown: bool) -> None:
        if option.chosen and option.several and (was_shown or not option.doubtful):
            return
        await self._click(option.ref)
        if option.chosen:
            # Many lists take several choices without saying so. There, that click took one back.
            [now] = await self._held(option.label)
            if not now.shown and (
                was_shown or (now.chosen is False and (option.several or self.kind == "scripted"))
            ):
                await self._click((await self._find(option.label)).ref)

    async def _drop(self, label: str, beside: str) -> None:
        old, new = await self._held(label, beside)
        if (old.chosen is not False and new.chosen) or (old.shown and new.shown):
            option = await self._offered(label)
            if not option.ref and option.several:  # a search hides it
                option = await self._seek(label)
            if option.chosen and option.several:
                await self._click(option.ref)
                if (await self._held(label))[0].chosen:
                    self.step.note("choice_kept", found=label)

    async def _remove_other_chips(self, wanted: Sequence[str]) -> None:
        async def others() -> list[Chip]:
            chips = await self.world.api.chips()
            kinds = {chip.kind for chip in chips if chip.label in wanted or not wanted}
            return [chip for chip in chips if chip.kind in kinds and chip.label not in wanted]

        for label in [chip.label for chip in await others()]:
            if chip := next((chip for chip in await others() if chip.label == label), None):
                await self._click(chip.remover)
                await self._close()
            if any(chip.label == label for chip in await others()):
                self.step.note("choice_kept", found=label)

    async def _close(self, *, is_done: bool = True, commits: bool = True) -> None:
        """Many lists save as they close. Escape comes last, as it may cancel the choice or the dialog around it."""
        api = self.world.api
        popup = await api.open_popup()
        # Without roles, a menu that stays open and marks nothing may be showing its next step.
        if not popup or not (popup.declared or is_done):
            return
        if button := (popup.commit if commits else None) or popup.toggle:
            await self._click(button)
        else:
            await self.step.begin()
            await api.leave_field()
            await self.step.settle()
        if await api.open_popup():
            await self.step.begin()
            await api.focus_list()
            await keyboard.press(self.step.tab, "Escape")
            await self.step.settle()
            if await api.open_popup():
                self.step.note("list_open")

    async def _held(self, *labels: str) -> list[HeldChoice]:
        return await self.world.api.choices_held(labels)

    async def _click(self, ref: str | None) -> None:
        assert ref
        notes = len(self.step.notes)
        await self.step.click(ref)
        # Many lists act as the button goes down. What they hold is read back.
        del self.step.notes[notes:]
        await self.step.settle()

    async def _offered(self, value: str) -> Option:
        """Opens the list if it is closed."""
        option = await self.world.api.find_option(value)
        if not (option.ref or option.is_open):
            opener = await self.world.api.fresh_ref()
            url = self.world.frame.url
            with self.step.preparing():
                aimed = await self.step.click(opener)
                await self.step.settle()
            has_moved = self.world.frame.url.removesuffix("#") != url.removesuffix("#")
            if has_moved and aimed.target.role != "combobox" and not await self.world.api.open_popup():
                note_input_sent()
                raise Refusal("no_such_option", "it opened no list, but led to another page.")
            option = await self.world.api.find_option(value)
            if not (option.is_open or aimed.target.role in ("combobox", "listbox")):
                note_input_sent()  # it was no list, so the press did something else
        return option

    async def _find(self, value: str) -> Option:
        option = await self._offered(value)
        return option if option.ref else await self._seek(value)

    async def _seek(self, value: str) -> Option:
        """Searches the open list, or scrolls through it."""
        api = self.world.api
        if box := await (api.fresh_ref() if self.kind == "searchable" else api.search_box()):
            await self._search(box, value)
        option = await api.find_option(value)
        for scrolls in range(_MOST_SCROLLS):
            if option.ref or not (await api.scroll_options(scrolls == 0) or scrolls == 0):
                break
            await api.paint(2)
            option = await api.find_option(value)
        if not option.ref:
            if box and self.kind != "searchable":
                await self._search(box, "")  # a list may keep its filter while it is closed
            raise Refusal("no_such_option", option.complaint)
        return option

    async def _search(self, box: str, text: str) -> None:
        """What the list makes of the text is its own affair."""
        notes = len(self.step.notes)
        with self.step.preparing():
            await self.search(self.step, box, text)
        del self.step.notes[notes:]
