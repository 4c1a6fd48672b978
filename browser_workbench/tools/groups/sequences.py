"""`fill` and `steps`: several page actions in one call, which stops at the first refusal."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...page.world import World
from ...protocol import effects as fx
from ...protocol.messages import ToolCall
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...protocol.sequences import MOST_PARTS, FieldValue, Fill, Steps, part_id
from ...util.attempts import current_attempt
from ...util.files import expanded
from ...util.text import one_line, quoted
from ...views.replies import describe_stop, for_model
from ..dispatcher import Dispatcher, Outcome
from ..net_change import NetChange
from ..targets import readable_tab, ref_for
from ..tool import AnyTool, Tool, ToolContext

_STEP_GROUPS = ("page", "collect")
_STATES = dict.fromkeys(("true", "on", "yes", "checked", "1"), True) | dict.fromkeys(
    ("false", "off", "no", "unchecked", "0"), False
)
_HARMLESS = ("scroll_at_end", "wheel_only", "picture_cut", "tab_replaced")


@dataclass(frozen=True, slots=True)
class _Part:
    id: str
    call: ToolCall | FieldValue
    """Which action sets a field is known only once the steps before it have been done."""
    goes_on: bool = False
    """More fields of the same form follow."""
    folder: str | None = None

    @property
    def tool(self) -> str:
        return self.call.name if isinstance(self.call, ToolCall) else Fill.tool

    @property
    def label(self) -> str:
        """It leaves out what is typed, which may be a password."""
        given = self.call.arguments if isinstance(self.call, ToolCall) else {"ref": self.call.ref}
        assert isinstance(given, dict)
        named = filter(None, map(given.get, ("ref", "query", "scope")))
        return one_line(f"{self.tool} {next(named, '')}", 100)


def tools(dispatcher: Dispatcher) -> list[AnyTool]:
    return [
        Tool(Fill, partial(_fill, dispatcher), group="page"),
        Tool(Steps, partial(_steps, dispatcher), group="page"),
    ]


async def _fill(dispatcher: Dispatcher, context: ToolContext, fill: Fill) -> Reply:
    return await _run(dispatcher, [*_fields(fill, _call_id())])


async def _steps(dispatcher: Dispatcher, context: ToolContext, steps: Steps) -> Reply:
    """A mistake in any step is found before the first is done."""
    offered = {name: tool for name, tool in dispatcher.tools.items() if tool.group in _STEP_GROUPS}
    del offered[Steps.tool]
    parts: list[_Part] = []
    for index, step in enumerate(steps.steps):
        given = dict(step)
        call = ToolCall(id=part_id(_call_id(), index), name=str(given.pop("tool", "")), arguments=given)
        try:
            if call.name not in offered:
                raise Refusal("invalid_arguments", f"`tool` must be one of: {', '.join(offered)}.")
            _, arguments = dispatcher.parse(call, offered[call.name])
        except Refusal as refusal:
            raise Refusal(refusal.code, f"step {index + 1}: {refusal.message} Nothing was done.") from None
        parts += _fields(arguments, call.id) if isinstance(arguments, Fill) else [_Part(call.id, call)]
    if len(parts) > MOST_PARTS:
        raise Refusal("invalid_arguments", f"one call takes at most {MOST_PARTS} steps and fields. Split it.")
    return await _run(dispatcher, parts, quiet=steps.quiet, outline=steps.outline)


def _call_id() -> str:
    attempt = current_attempt.get()
    assert attempt
    return attempt.call_id


def _fields(fill: Fill, call_id: str) -> Iterator[_Part]:
    for index, field in enumerate(fill.fields):
        yield _Part(part_id(call_id, index), field, goes_on=index + 1 < len(fill.fields), folder=fill.folder)


async def _run(
    dispatcher: Dispatcher, parts: list[_Part], *, quiet: bool = False, outline: bool = False
) -> Reply:
    net = NetChange(dispatcher.context, outline=outline)
    await net.begin()
    try:
        stop = await _until_stopped(dispatcher, parts, net)
    finally:
        await net.end()
    if stop and stop.code == "outcome_unknown":
        raise Refusal(stop.code, "\n".join(filter(None, [describe_stop(stop), for_model(net.news)])))
    done = stop.done if stop else len(parts)
    performed = fx.Performed(verb="steps", value=f"{done} of {len(parts)}")
    return await net.reply((performed, *filter(None, [stop])), quiet=quiet)


async def _until_stopped(dispatcher: Dispatcher, parts: list[_Part], net: NetChange) -> fx.Stopped | None:
    doubted = ""
    for done, part in enumerate(parts):
        stopped = partial(fx.Stopped, done=done, steps=len(parts), step=part.label)
        if dispatcher.context.steered.is_set():
            return stopped(reason="the user sent a message.")
        # What follows may save the form, so the caller must first see that a field is not as asked.
        if doubted and not parts[done - 1].goes_on and part.tool not in ("observe", "screenshot", "wait"):
            return stopped(reason=f"{doubted} did not go as asked. Go on if that is no matter.")
        outcome = await _do(dispatcher, part)
        if (refusal := outcome.refusal) and not done:
            untouched = f"\nThat was the first of {len(parts)} steps. The others were not run."
            raise Refusal(refusal.code, refusal.message + untouched * (len(parts) > 1))
        if refusal:
            return stopped(code=refusal.code, reason=refusal.message)
        is_only_look = part.tool == "observe" and done + 1 == len(parts) and not net.has_told
        label = part.label if len(parts) > 1 and not is_only_look else ""
        if not await net.add(part.tool, fx.Part(number=done + 1, step=label), outcome.reply):
            return stopped(reason="the reply is full.")
        if any(map(casts_doubt, outcome.reply.effects)):
            doubted = part.label
    return None


def casts_doubt(effect: fx.Effect) -> bool:
    """Whether the caller must see it before any step that relies on this one."""
    match effect:
        case fx.Mismatch(problem=problem):
            return problem not in _HARMLESS
        case fx.HttpError(method=method):
            return method != "GET"
    return isinstance(effect, fx.AnswerLost)


async def _do(dispatcher: Dispatcher, part: _Part) -> Outcome:
    if isinstance(part.call, ToolCall):
        return await dispatcher.dispatch(part.call)
    try:
        name, arguments = await setting_of(dispatcher.context, part.call, part.folder)
    except Refusal as refusal:
        return Outcome(str(refusal), refusal=refusal)
    return await dispatcher.dispatch(ToolCall(id=part.id, name=name, arguments=arguments))


async def setting_of(
    context: ToolContext, field: FieldValue, folder: str | None = None
) -> tuple[str, dict[str, Any]]:
    """The ordinary call that gives the field its value."""
    value = str(field.value).lower() if isinstance(field.value, bool) else field.value
    ref = await ref_for(context, field.ref, "field")
    async with readable_tab(context) as tab:
        kind = await (await World.holding(tab, ref)).api.field_kind(ref)
    values = [value] if isinstance(value, str) else [*value]
    if kind == "list":
        return "select", {"ref": ref, "values": values}
    if kind == "file":
        paths = [str(folder / expanded(each)) for each in values] if folder else values
        return "upload", {"ref": ref, "paths": paths}
    if len(values) != 1:
        raise Refusal("invalid_arguments", f"{quoted(field.ref)} is no list, and takes one value.")
    if kind == "text":
        return "type", {"ref": ref, "text": values[0]}
    if (checked := _STATES.get(values[0].lower())) is None:
        raise Refusal("invalid_arguments", f"{quoted(field.ref)} is a box or a switch. Give true or false.")
    return "check", {"ref": ref, "checked": checked}
