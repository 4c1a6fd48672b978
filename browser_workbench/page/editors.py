"""Writing into fields of several lines. An editor indents what is typed and closes its brackets, but takes a paste as it is."""

from dataclasses import dataclass

from . import keyboard, keys
from .injected.api import TextField, TypedValue
from .mouse import dispatch
from .readback import is_exact, read_back
from .step import Step
from .world import World


@dataclass(frozen=True, slots=True)
class Editor:
    step: Step
    world: World
    field: TextField

    async def whole_text(self) -> str | None:
        """Of a code editor, which draws only some of its lines. It is left with the caret at the end."""
        await keyboard.press(self.step.tab, "ControlOrMeta+a")
        await self.world.api.paint(1)
        text = await self.world.api.copied_text()
        await keyboard.go_to_end(self.step.tab)
        return text

    async def write(self, text: str, *, after: str | None) -> TypedValue | None:
        """In place of all that it holds, or else `after` it. Answers with what it holds then."""
        field, wanted = self.field, (after or "") + text
        pastes = field.kind == "code" or "\n" in text
        appends = after is not None
        await self._make_room(text, appends=appends, held=field.value, selected=field.selected)
        if after is not None and field.one_block and "\n" in text:
            rest = text[text.index("\n") :]  # a paste would start a new block
            await self._key(text.removesuffix(rest))
            after, text = wanted.removesuffix(rest), rest
        await (self._paste(text, as_paragraphs=field.one_block) if text and pastes else self._key(text))
        typed = await self._read(wanted)
        if not (typed and text) or is_exact(typed, wanted) or typed.spread:
            return typed
        is_unchanged = typed.value == (field.value if after is None else after)
        is_full = field.max_length is not None and len(wanted) > field.max_length
        takes_markup = field.kind == "prose" and not field.one_block
        # A code editor may still be at work on the paste, and keys would be indented.
        if (
            is_full
            or field.kind == "code"
            or not (is_unchanged or (not appends and (takes_markup or not pastes)))
        ):
            return typed
        await self.step.begin()
        await self._make_room(text, appends=appends, held=typed.value)
        if pastes and is_unchanged:  # the page forbids pasting
            await self._key(text)
        else:  # as markup, blank lines are kept and signs are not read as Markdown
            await self._paste(text, as_paragraphs=pastes)
        return await self._read(wanted)

    async def _make_room(self, text: str, *, appends: bool, held: str, selected: bool = False) -> None:
        # In an empty block, an editor of blocks would select all the others.
        if not held and (self.field.editable or self.field.kind != "code"):
            return
        if appends:
            await keyboard.go_to_end(self.step.tab)
        elif not selected:
            await keyboard.press(self.step.tab, "ControlOrMeta+a")
        if not (text or appends):
            await self._catch_up()
            await keyboard.press(self.step.tab, "Backspace")

    async def _catch_up(self) -> None:
        """An editor's model follows the selection and the text a moment later."""
        if self.field.kind != "plain":
            await self.world.api.paint(1)

    async def _paste(self, text: str, *, as_paragraphs: bool) -> None:
        await self._catch_up()
        self.step.tab.inputs += 1
        await self.world.api.paste(text, as_paragraphs)
        await keyboard.press(self.step.tab, "Shift")  # for a page that checks when a key comes up

    async def _key(self, text: str) -> None:
        if not self.field.editable:
            await keyboard.key_in(self.step.tab, text)
            return
        lines = text.split("\n")
        pieces = [
            piece for line in lines for piece in (keys.new_paragraph(), [keys.inserted(line)] * bool(line))
        ][1:]
        if lines[-1]:
            pieces[-1:] = [[keys.inserted(lines[-1][:-1])] * (len(lines[-1]) > 1), keys.character(text[-1])]
        for piece in filter(None, pieces):
            await self._catch_up()
            await dispatch(self.step.tab, piece)

    async def _read(self, wanted: str) -> TypedValue | None:
        typed = await read_back(self.step, self.world)
        if self.field.kind != "code" or (typed and (is_exact(typed, wanted) or typed.spread)):
            return typed
        await self.step.begin()
        text = await self.whole_text()
        if text is None:
            return typed
        concealed = await self.world.api.is_typed_field_concealed()
        return TypedValue(
            value=text, across=text, concealed=concealed, problem="", rebuilt=False, spread=False
        )
