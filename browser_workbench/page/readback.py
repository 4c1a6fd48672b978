"""Reading a field back once the page has settled, and noting how it differs from what was typed."""

import re
from itertools import zip_longest

from ..protocol.effects import Mismatch
from ..util.text import printable, shortened
from .actionability import Aim
from .injected.api import Pattern, Query, TypedValue
from .step import Step
from .tab import DocumentChanged
from .world import World

_SPACING = re.compile(r"[\s\u200b\ufeff()/]|(?<=[\w) ])-")
_LONGEST_QUOTE = 200


async def read_back(step: Step, world: World) -> TypedValue | None:
    """The field once the page has settled. Only a frame's own wait may end before that."""
    await step.settle(last=True)
    if world.frame.context is not world.context:
        raise DocumentChanged
    settled = world.context.settled if world.is_top else None
    return settled.typed if settled else await world.api.typed_value()


def essence(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def is_exact(typed: TypedValue, wanted: str) -> bool:
    """In the field itself or, where the page moves the focus along, in the row of boxes that it starts."""
    in_boxes = typed.across != typed.value and essence(typed.across) == essence(wanted)
    return typed.value.replace("\xa0", " ") == wanted.replace("\xa0", " ") or in_boxes


def is_masked(value: str, wanted: str) -> bool:
    """A mask only spaces a number or a code. A point or a sign that it adds or drops may change its meaning."""
    bare = _SPACING.sub("", wanted)
    is_code = "\n" not in value + wanted and not re.search(r"[^\W\d]{5}", bare) and re.search(r"\d", bare)
    return bool(is_code) and _SPACING.sub("", value) == bare


def note_difference(step: Step, wanted: str, typed: TypedValue | None) -> None:
    if typed is None:
        return
    value = typed.across if wanted.startswith(typed.across) else typed.value
    found = None if typed.concealed else _as_it_stands(value)
    if is_exact(typed, wanted):
        pass
    elif is_masked(value, wanted) and not typed.concealed:
        step.notes.append(Mismatch(problem="text_reformatted", found=found))
    else:
        step.notes.append(_difference(wanted, value, found))
        return
    if typed.problem and value and not typed.concealed:
        step.note("text_invalid", found=typed.problem)


def _difference(wanted: str, value: str, found: str | None) -> Mismatch:
    if value and wanted.startswith(value):
        return Mismatch(problem="text_cut", found=found, count=len(value))
    if found is not None and len(value) > _LONGEST_QUOTE:
        pairs = zip_longest(value.split("\n"), wanted.split("\n"))
        number, line = next((n, got) for n, (got, asked) in enumerate(pairs, 1) if got != asked)
        return Mismatch(problem="line_differs", count=number, found=_as_it_stands(line or ""))
    return Mismatch(problem="text_differs", found=found)


def _as_it_stands(text: str) -> str:
    """With its spaces and line breaks, which may be the whole difference."""
    return shortened(printable(text), _LONGEST_QUOTE)


async def _reloaded(step: Step, world: World, url: str) -> World | None:
    """The new document in its frame, if that is the same page again."""
    step.is_settled = False
    await step.settle()
    frame = step.tab.frames.get(world.frame.id)
    is_same = frame and frame.url.partition("#")[0] == url.partition("#")[0]
    return await World.of(step.tab, frame) if is_same else None


async def check_after_reload(step: Step, world: World, url: str, identity: str, wanted: str) -> None:
    """A page that went elsewhere, or no longer has the field, has taken the text."""
    reloaded = await _reloaded(step, world, url)
    typed = await reloaded.api.reloaded_value(identity) if reloaded else None
    if typed and not (is_exact(typed, wanted) or is_masked(typed.value, wanted)):
        step.note("text_lost", found=None if typed.concealed else typed.value)


async def check_box(step: Step, aimed: Aim, ref: str) -> None:
    """Notes a box that stands as it did before the click, in a page that may have been redrawn or reloaded."""
    world, target = aimed.world, aimed.target
    await step.settle()
    if world.frame.context is world.context:
        is_unchanged = await world.api.checked(ref) == aimed.checked
    elif target.name and (reloaded := await _reloaded(step, world, target.url)):
        name = Pattern(pattern=re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", target.name))
        boxes = await reloaded.api.locate(Query(role=target.role, name=name, row=list(target.row)), 1)
        is_unchanged = boxes.count == 1 and str(boxes.found[0].checked).lower() == aimed.checked
    else:
        return
    if is_unchanged:
        step.note("still_unchecked" if aimed.checked == "false" else "still_checked", target.role)
