"""`type` and `press`."""

import re
from dataclasses import dataclass
from datetime import datetime

from ...protocol.actions import Press, Type
from ...protocol.effects import Focused
from ...protocol.elements import Target
from ...protocol.refusals import Refusal
from ...util.passwords import PLACEHOLDER
from ...util.text import one_line
from .. import clipboard, dates, keyboard, keys
from ..actionability import describe, in_frames
from ..editors import Editor
from ..injected.api import TextField, TypedValue
from ..mouse import dispatch
from ..readback import check_after_reload, essence, is_exact, is_masked, note_difference, read_back
from ..sliders import Slider
from ..step import Field, Step
from ..tab import DialogOpened, DocumentChanged
from ..world import World
from .registry import handles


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
    await enter_text(step, action.ref, action.text, append=action.append, stays=action.submit)
    if action.submit:
        await step.begin()
        await keyboard.press(step.tab, "Enter")


async def enter_text(step: Step, ref: str, written: str, *, append: bool = False, stays: bool = True) -> None:
    """With `stays`, the field keeps the focus.

    Raises `DocumentChanged` if the field's document has left, once it has looked for the text in the new one.
    """
    when = None if append else dates.iso_date(written)
    try:
        aimed = await step.click(ref, "append" if append else "type")
    except Refusal as refusal:
        if not (when and refusal.code == "not_editable" and await _pick_date(step, ref, when)):
            raise
        return
    world = aimed.world
    if aimed.field and aimed.field.kind == "slider":
        await Slider(step, world).move_to(written)
        return
    if aimed.field and aimed.field.kind == "picked":
        await world.api.pick(written)
        note_difference(step, re.sub(r"(?<=\d) (?=\d)", "T", written.strip()), await read_back(step, world))
        return
    url, field = world.frame.url, aimed.field
    try:
        field = field if field and not aimed.needs_press else await _focus(step, world, ref, append)
        if field.password and written:
            step.did("type_password")
        if when and field.segmented:
            await dates.key_into_segments(step, world, ref, written, when, leaves=not stays)
        elif when and not (field.multiline or field.password or field.boxes > 1):
            if not aimed.needs_press and not dates.as_the_field_writes(written, when, field):
                with step.preparing():
                    await step.click(ref)  # its calendar may have closed while it kept the focus
            await _enter_date(step, world, ref, field, written, when, stays)
        else:
            await _fill(step, world, field, written, append)
    except DocumentChanged:
        if field and not field.password and not PLACEHOLDER.search(written):
            await check_after_reload(step, world, url, field.identity, field.value * append + written)
        raise
    except DialogOpened:
        if step.tab.dialog and step.tab.dialog["type"] == "beforeunload":
            step.note("text_at_risk")
        raise


async def _pick_date(step: Step, ref: str, when: datetime) -> bool:
    """For a date field that takes no text."""
    world = await World.holding(step.tab, ref)
    if not await world.api.may_open_calendar(ref):
        return False
    if not await dates.has_calendar(world, ref):
        with step.preparing():
            await step.click(ref)
        await step.settle()
    elif not step.targets:
        step.name_target(await describe(step.tab, ref))
    return await dates.pick_in_calendar(step, world, ref, when, dates.MOST_TURNS)


async def _enter_date(
    step: Step, world: World, ref: str, field: TextField, written: str, when: datetime, stays: bool
) -> None:
    """A field that does not show how it wants a date written gets it from its calendar, if it opens one."""
    text = dates.as_the_field_writes(written, when, field)
    if text is None and len(written) == 10:
        await step.settle()
        if await dates.pick_in_calendar(step, world, ref, when, dates.FEW_TURNS):
            if stays:
                await _focus(step, world, ref, append=True)
            return
        await step.begin()
        field = await _focus(step, world, ref, append=False)
    notes = len(step.notes)
    await _fill(step, world, field, text or written, append=False)
    has_calendar = await dates.has_calendar(world, ref)
    if len(step.notes) > notes and has_calendar:
        missed, step.notes[notes:] = step.notes[notes:], []
        if not await dates.pick_in_calendar(step, world, ref, when, dates.MOST_TURNS):
            step.notes += missed
    elif len(step.notes) == notes and (text or has_calendar) and not stays:
        await dates.leave(step, world, ref, when)


async def _fill(step: Step, world: World, field: TextField, written: str, append: bool) -> None:
    text, is_secret = await _text_for(step, world, field, written, append)
    wanted = field.value * append + text
    in_boxes = field.boxes > 1 and len(text) > (field.max_length or len(text)) and not append
    if is_secret and len(step.tab.frames) > 1:
        await world.api.insert_secret(text, append, in_boxes)
        await keyboard.press(step.tab, "End")  # for a page that checks its fields when a key comes up
        typed = await read_back(step, world)
    elif in_boxes:
        await _key_into_boxes(step, world, text)
        typed = await read_back(step, world)
    elif field.kind == "terminal":  # it has no text to replace or to read back
        await keyboard.key_in(step.tab, text)
        typed = await read_back(step, world)
    elif field.multiline and field.kind != "number":
        editor = Editor(step, world, field)
        held = (await editor.whole_text() if append and field.kind == "code" else None) or field.value
        wanted = held * append + text
        typed = await editor.write(text, after=held if append else None)
    else:
        typed = await _key_into_line(step, world, field, text, append)
    note_difference(step, wanted, typed)


async def _focus(step: Step, world: World, ref: str, append: bool) -> TextField:
    try:
        return await world.api.focus_field(ref, not append)
    except Refusal:
        await step.settle()  # the click may be opening the real field
        await step.begin()
        return await world.api.focus_field(ref, not append)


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
            await world.api.regain_focus()
            await world.api.conceal_field()
        text = revealed
    if not field.multiline and "\n" in text:
        text = " ".join(text.split("\n")).strip()
        step.note("line_breaks_dropped")
    return text, is_secret


async def _key_into_line(
    step: Step, world: World, field: TextField, text: str, append: bool
) -> TypedValue | None:
    await _make_room(step, field, text, append)
    if field.hears_keys or not text:
        await keyboard.key_in(step.tab, text)
    else:
        await dispatch(step.tab, [keys.inserted(text)])
    typed = await read_back(step, world)
    if not typed or append or typed.spread or is_exact(typed, text) or is_masked(typed.value, text):
        return typed
    held = field.model_copy(update={"selected": False, "value": typed.value})
    ignores_keys = (
        field.kind == "number" and typed.value == field.value and re.fullmatch(r"-?\d+(\.\d+)?", text)
    )
    if text and (ignores_keys or typed.rebuilt):
        # A spinner that ignores keys still takes a pasted number, and one insertion outruns any redrawing.
        await step.begin()
        await world.api.focus_box(0)
        await _make_room(step, held, text, append=False)
        await dispatch(step.tab, [keys.inserted(text)])
    elif _is_scrambled(typed.value, text) and len(text) <= keyboard.LONGEST_KEYED:
        # A mask that moves the caret from a timer needs a person's pace.
        await step.begin()
        await world.api.focus_box(0)
        await _make_room(step, held, "", append=False)
        await keyboard.key_slowly(world, text)
    return await read_back(step, world)


async def _make_room(step: Step, field: TextField, text: str, append: bool) -> None:
    """Select what is there, so that the first key replaces it; or go to its end."""
    if not field.value:
        return
    if append:
        await keyboard.go_to_end(step.tab)
        return
    if not field.selected:
        await keyboard.press(step.tab, "ControlOrMeta+a")
    if not text:
        await keyboard.press(step.tab, "Backspace")


async def _key_into_boxes(step: Step, world: World, text: str) -> None:
    rest = re.sub(r"[\s/.-]", "", text)
    index = 0
    while rest and (room := await world.api.focus_box(index)):
        await keyboard.press(step.tab, "ControlOrMeta+a")
        await keyboard.key_slowly(world, rest[:room])
        rest, index = rest[room:], index + 1


def _is_scrambled(value: str, wanted: str) -> bool:
    """Characters were lost or reordered, rather than cut, refused or decorated."""
    got, asked = essence(value), essence(wanted)
    return bool(got) and asked not in got and not asked.startswith(got) and len(got) <= len(asked)


@handles(Press)
async def press(step: Step, action: Press) -> None:
    step.did("press", one_line(action.keys, 40))
    chords = keys.chords(action.keys, is_mac=step.tab.is_mac)
    before = await focused(step)
    step.targets.append(before)
    written = tuple(keys.split(action.keys))
    uses = [clipboard.use_of(*stroke) for stroke in keys.strokes_of(action.keys)]
    for place, chord in enumerate(chords):
        await _guard_clipboard(step, uses[place])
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


async def _guard_clipboard(step: Step, use: str | None) -> None:
    """One call's keys may both copy a password and paste it."""
    if use == "copy":
        await focused(step)
        await clipboard.note_passwords(step.tab, step.acted_in)
    elif use == "paste":
        await clipboard.judge_copy(step.tab)
        clipboard.check_holds_no_secret(step.tab.prompts.answers)


async def focused(step: Step) -> Target:
    """The element that keys would go to, in whichever frame."""
    world = await World.of(step.tab)
    names = []
    while (ref := await world.api.focused_frame()) and (frame := await world.child(ref)):
        names.append((await describe(step.tab, ref)).name)
        world = await World.of(step.tab, frame)
    step.acted_in = world
    return in_frames(await world.api.describe_focused(), names)
