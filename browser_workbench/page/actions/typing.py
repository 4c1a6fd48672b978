"""`type` and `press`."""

import re

from ...cdp import Json
from ...protocol.actions import Press, Target, Type
from ...protocol.refusals import Refusal
from ...protocol.text import one_line, quoted
from .. import keys
from ..aim import describe
from ..mouse import dispatch
from ..step import Field, Step
from ..world import World
from .registry import handles

LONGEST_KEYED = 64
"""Longer text goes in as one insertion, followed by its last key."""


@handles(Type)
async def type_text(step: Step, action: Type) -> None:
    world = await World.holding(step.tab, action.ref)
    field: Json = await world.call("fieldFacts", action.ref)
    shown = "a password" if field["password"] else f"“{one_line(action.text, 40)}”"
    step.summary = f"Typed {shown} into {{}}" if action.text else "Cleared {}"
    if field["picked"]:
        step.name_target((await step.aim(action.ref, "type")).target)
        await world.call("missed")
        await world.call("pick", action.text)
        await step.settle()
        _note_difference(step, field, action.text, await world.call("typedValue", 1))
    else:
        await enter_text(step, action.ref, action.text, append=action.append)
    if action.submit:
        await step.begin()
        await _press(step, "Enter")


async def enter_text(step: Step, ref: str, written: str, *, append: bool = False) -> None:
    world = (await step.click(ref, "type")).world
    try:
        field: Json = await world.call("focusField", ref)
    except Refusal:
        await step.settle()  # the click may be opening the real field
        field = await world.call("focusField", ref)
    text = written.replace("\r\n", "\n")
    if step.reveal:
        revealed = await step.reveal(text, Field(field["origin"], field["password"], field["oneTimeCode"]))
        if revealed != text:
            await world.call("concealField")
        text = revealed
    if not field["multiline"] and "\n" in text:
        text = " ".join(text.split("\n")).strip()
        step.notes.append("this field holds one line, so line breaks were left out; `submit` presses Enter")
    wanted = field["value"] * append + text
    is_split = field["boxes"] > 1 and len(text) > (field["maxLength"] or len(text)) and not append

    await _make_room(step, field, text, append)
    if is_split:
        await _key_into_boxes(step, world, text)
    else:
        await dispatch(step.tab, _keystrokes(text))
    await step.settle()
    typed = await world.call("typedValue", field["boxes"])
    if (
        typed
        and _is_scrambled(typed["value"], wanted)
        and not (is_split or append)
        and len(text) <= LONGEST_KEYED
    ):
        # A mask that moves the caret from a timer needs a person's pace.
        await world.call("focusBox", 0)
        await _make_room(step, field | {"value": typed["value"]}, "", append=False)
        await _key_slowly(step, text)
        typed = await world.call("typedValue", field["boxes"])
    if typed and not is_split and not _same(typed["value"], wanted):
        alone = await world.call("typedValue", 1)
        typed = alone if _same(alone["value"], wanted) or field["maxLength"] else typed
    _note_difference(step, field, wanted, typed)


def _keystrokes(text: str) -> list[keys.Call]:
    if len(text) > LONGEST_KEYED or "\n" in text:
        return [keys.inserted(text[:-1]), *keys.character(text[-1])]
    return [call for character in text for call in keys.character(character)]


async def _make_room(step: Step, field: Json, text: str, append: bool) -> None:
    """Select what is there, so that the first key replaces it; or go to its end."""
    if not field["value"]:
        return
    if append:
        await _press(step, "Meta+ArrowDown" if step.tab.is_mac else "Control+End")
    else:
        await _press(step, "ControlOrMeta+a" if text else "ControlOrMeta+a Backspace")


async def _key_slowly(step: Step, text: str) -> None:
    for character in text:
        await step.settle()
        await step.begin()
        await dispatch(step.tab, keys.character(character))
    await step.settle()


async def _key_into_boxes(step: Step, world: World, text: str) -> None:
    rest = re.sub(r"[\s/.-]", "", text)
    index = 0
    while rest and (room := await world.call("focusBox", index)):
        await _press(step, "ControlOrMeta+a")
        await _key_slowly(step, rest[:room])
        rest, index = rest[room:], index + 1


def _essence(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _same(value: str, wanted: str) -> bool:
    return value.split() == wanted.split()


def _is_scrambled(value: str, wanted: str) -> bool:
    """Characters were lost or reordered, rather than cut, refused or decorated."""
    got, asked = _essence(value), _essence(wanted)
    return bool(got) and asked not in got and not asked.startswith(got) and len(got) <= len(asked)


def _note_difference(step: Step, field: Json, wanted: str, typed: Json | None) -> None:
    if typed is None:
        return
    value = typed["value"]
    in_boxes = field["boxes"] > 1 and _essence(value) == _essence(wanted)
    if not (
        _same(value, wanted) or in_boxes or (field["picked"] and value == wanted.strip().replace(" ", "T"))
    ):
        cut = value and wanted.startswith(value)
        what = f"cut the text after {len(value)} characters" if cut else "does not hold the text as typed"
        step.notes.append(f"the field {what}" + ("" if typed["concealed"] else f"; it reads {quoted(value)}"))
    elif typed["problem"] and value and not typed["concealed"]:
        step.notes.append(f"the field finds this invalid: {quoted(typed['problem'])}")


async def _press(step: Step, chords: str) -> None:
    await dispatch(
        step.tab, [call for chord in keys.chords(chords, is_mac=step.tab.is_mac) for call in chord]
    )


@handles(Press)
async def press(step: Step, action: Press) -> None:
    step.summary = f"Pressed {one_line(action.keys, 40)}"
    chords = keys.chords(action.keys, is_mac=step.tab.is_mac)
    before = await focused(step)
    step.targets.append(before)
    for chord in chords:
        await step.begin()
        await dispatch(step.tab, chord)
        await step.settle()
    if (
        (now := await focused(step)) != before
        and now.name
        and step.tab.main.documents == step.tab.shown_documents
    ):
        step.remarks.append(f"focus: {now.role} {quoted(now.name)}")


async def focused(step: Step) -> Target:
    """The element that keys would go to, in whichever frame."""
    world = await World.of(step.tab)
    names = []
    while (ref := await world.call("focusedFrame")) and (frame := await world.child(ref)):
        names.append((await describe(step.tab, ref)).name)
        world = await World.of(step.tab, frame)
    step.acted_in = world
    return Target(**await world.call("describeFocused"), frames=tuple(names))
