"""`type` and `press`."""

import re
from dataclasses import dataclass

from ...protocol.actions import Press, Type
from ...protocol.effects import Focused
from ...protocol.elements import Target
from ...protocol.refusals import Refusal
from ...util.passwords import PLACEHOLDER
from ...util.text import one_line
from .. import keys
from ..actionability import describe, in_frames
from ..injected.api import TextField, TypedValue
from ..mouse import dispatch
from ..step import Field, Step
from ..world import World
from .registry import handles

_SPACING = re.compile(r"[\s\u200b\ufeff()/]|(?<=[\w) ])-")
LONGEST_KEYED = 64
"""Longer text goes in as one insertion, followed by its last key."""


@dataclass(frozen=True, slots=True)
class Appended(Field):
    """The text goes after what the field holds."""

    value: str


@dataclass(frozen=True, slots=True)
class Keyed(Field):
    """A password field is about to get one key of a `press`."""

    keys: tuple[str, ...]
    place: int


@handles(Type)
async def type_text(step: Step, action: Type) -> None:
    step.did("type" if action.text else "clear", one_line(action.text, 40))
    await enter_text(step, action.ref, action.text, append=action.append)
    if action.submit:
        await step.begin()
        await _press(step, "Enter")


async def enter_text(step: Step, ref: str, written: str, *, append: bool = False) -> None:
    aimed = await step.click(ref, "append" if append else "type")
    world = aimed.world
    if aimed.field and aimed.field.picked:
        await world.api.pick(written)
        _note_difference(step, re.sub(r"(?<=\d) (?=\d)", "T", written.strip()), await _read_back(step, world))
        return
    field = aimed.field if aimed.field and not aimed.needs_press else await _focus(step, world, ref, append)
    if field.password and written:
        step.did("type_password")
    await _fill(step, world, field, written, append)


async def _fill(step: Step, world: World, field: TextField, written: str, append: bool) -> None:
    text, is_secret = await _text_for(step, world, field, written, append)
    wanted = field.value * append + text
    in_boxes = field.boxes > 1 and len(text) > (field.max_length or len(text)) and not append
    is_exposed = is_secret and len(step.tab.frames) > 1
    if in_boxes or is_exposed:
        if is_exposed:
            await world.api.insert_secret(text, append, in_boxes)
            await _press(step, "End")  # for a page that checks its fields when a key comes up
        else:
            await _key_into_boxes(step, world, text)
        _note_difference(step, wanted, await _read_back(step, world))
        return
    await _make_room(step, field, text, append)
    if field.rich:
        await _key_into_editor(step, world, text)
    else:
        await dispatch(step.tab, _keystrokes(text) if field.hears_keys or not text else [keys.inserted(text)])
    typed = await _read_back(step, world)
    if typed and not append and not _holds(typed, wanted):
        await _try_another_way(step, world, field.model_copy(update={"selected": False}), typed.value, text)
        typed = await world.api.typed_value()
    _note_difference(step, wanted, typed)


async def _focus(step: Step, world: World, ref: str, append: bool) -> TextField:
    try:
        return await world.api.focus_field(ref, not append)
    except Refusal:
        await step.settle()  # the click may be opening the real field
        await step.begin()
        return await world.api.focus_field(ref, not append)


async def _read_back(step: Step, world: World) -> TypedValue | None:
    """The field once the page has settled. Only a frame's own wait may end before that."""
    await step.settle(last=True)
    settled = world.context.settled if world.context is step.tab.main.context else None
    return settled.typed if settled else await world.api.typed_value()


async def _text_for(
    step: Step, world: World, field: TextField, written: str, append: bool
) -> tuple[str, bool]:
    """With whether it holds a secret."""
    text, is_secret = re.sub("\r\n?", "\n", written), False
    if step.reveal:
        about = field.origin, field.password
        revealed = await step.reveal(
            text, Appended(*about, field.value) if append and field.value else Field(*about)
        )
        if is_secret := revealed != text:
            await world.api.conceal_field()
        text = revealed
    if not field.multiline and "\n" in text:
        text = " ".join(text.split("\n")).strip()
        step.note("line_breaks_dropped")
    return text, is_secret


async def _try_another_way(step: Step, world: World, field: TextField, value: str, text: str) -> None:
    if field.counts and value == field.value and re.fullmatch(r"-?\d+(\.\d+)?", text):
        # A spinner that ignores keys still takes a pasted number.
        await step.begin()
        await _make_room(step, field, text, append=False)
        await dispatch(step.tab, [keys.inserted(text)])
        await step.settle()
    elif _is_scrambled(value, text) and not field.multiline and len(text) <= LONGEST_KEYED:
        # A mask that moves the caret from a timer needs a person's pace.
        await step.begin()
        await world.api.focus_box(0)
        await _make_room(step, field.model_copy(update={"value": value}), "", append=False)
        await _key_slowly(step, world, text)
        await step.settle()


def _keystrokes(text: str) -> list[keys.Call]:
    if len(text) > LONGEST_KEYED or "\n" in text:
        return [keys.inserted(text[:-1]), *keys.character(text[-1])]
    return [call for character in text for call in keys.character(character)]


async def _make_room(step: Step, field: TextField, text: str, append: bool) -> None:
    """Select what is there, so that the first key replaces it; or go to its end."""
    if not (field.value or field.relay):
        return
    if append:
        await _press(step, "Meta+ArrowDown" if step.tab.is_mac else "Control+End")
        return
    if not field.selected:
        await _press(step, "ControlOrMeta+a")
    if not text:
        await _press(step, "Backspace")


async def _key_slowly(step: Step, world: World, text: str) -> None:
    for character in text:
        await world.api.breathe()
        await dispatch(step.tab, keys.character(character))
    await world.api.breathe()


async def _key_into_editor(step: Step, world: World, text: str) -> None:
    """Editors keep a model of their own, which follows the selection and the text a moment later."""
    lines = text.split("\n")
    pieces = [
        piece for line in lines for piece in (keys.new_paragraph(), [keys.inserted(line)] * bool(line))
    ][1:]
    if lines[-1]:
        pieces[-1:] = [[keys.inserted(lines[-1][:-1])] * (len(lines[-1]) > 1), keys.character(text[-1])]
    for piece in filter(None, pieces):
        await world.api.paint(1)
        await dispatch(step.tab, piece)


async def _key_into_boxes(step: Step, world: World, text: str) -> None:
    rest = re.sub(r"[\s/.-]", "", text)
    index = 0
    while rest and (room := await world.api.focus_box(index)):
        await _press(step, "ControlOrMeta+a")
        await _key_slowly(step, world, rest[:room])
        rest, index = rest[room:], index + 1


def _essence(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _holds(typed: TypedValue, wanted: str) -> bool:
    """In the field itself or, where the page moves the focus along, in the row of boxes that it starts."""
    in_boxes = typed.across != typed.value and _essence(typed.across) == _essence(wanted)
    # A mask's spacing changes nothing, but a point or a sign that it adds or drops may.
    spaced = [_SPACING.sub("", text) for text in (typed.value, wanted)]
    return spaced[0] == spaced[1] or in_boxes


def _is_scrambled(value: str, wanted: str) -> bool:
    """Characters were lost or reordered, rather than cut, refused or decorated."""
    got, asked = _essence(value), _essence(wanted)
    return bool(got) and asked not in got and not asked.startswith(got) and len(got) <= len(asked)


def _note_difference(step: Step, wanted: str, typed: TypedValue | None) -> None:
    if typed is None:
        return
    value = typed.across if wanted.startswith(typed.across) else typed.value
    if not _holds(typed, wanted):
        found = None if typed.concealed else value
        if value and wanted.startswith(value):
            step.note("text_cut", found=found, count=len(value))
        else:
            step.note("text_differs", found=found)
    elif typed.problem and value and not typed.concealed:
        step.note("text_invalid", found=typed.problem)


async def _press(step: Step, chords: str) -> None:
    await dispatch(
        step.tab, [call for chord in keys.chords(chords, is_mac=step.tab.is_mac) for call in chord]
    )


@handles(Press)
async def press(step: Step, action: Press) -> None:
    step.did("press", one_line(action.keys, 40))
    chords = keys.chords(action.keys, is_mac=step.tab.is_mac)
    before = await focused(step)
    step.targets.append(before)
    written = tuple(keys.split(action.keys))
    for place, chord in enumerate(chords):
        character, is_secret = keys.typed_by(chord), PLACEHOLDER.fullmatch(written[place])
        if place and (is_secret or character is not None):
            await focused(step)  # an earlier key may have moved it to another frame
        world = step.acted_in
        field = await world.api.focused_field() if world and (is_secret or character is not None) else None
        if is_secret and not (world and field):
            if not place:
                raise Refusal("not_editable", "no text field has the focus. Use `type` for a secret.")
            step.note("secret_not_sent")
            break
        if world and field and is_secret:
            await step.begin()
            await _fill(step, world, field, written[place], append=True)
            continue
        if field and field.password and character is not None:
            step.did("press_password")
            if step.reveal:
                await step.reveal(character, Keyed(field.origin, True, written, place))
        await step.begin()
        await dispatch(step.tab, chord)
        await step.settle()
    if (
        (now := await focused(step)) != before
        and now.name
        and step.tab.main.documents == step.tab.shown_documents
    ):
        step.remarks.append(Focused(role=now.role, name=one_line(now.name)))


async def focused(step: Step) -> Target:
    """The element that keys would go to, in whichever frame."""
    world = await World.of(step.tab)
    names = []
    while (ref := await world.api.focused_frame()) and (frame := await world.child(ref)):
        names.append((await describe(step.tab, ref)).name)
        world = await World.of(step.tab, frame)
    step.acted_in = world
    return in_frames(await world.api.describe_focused(), names)
