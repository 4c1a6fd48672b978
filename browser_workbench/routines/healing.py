"""Handing a stopped replay to a model, and learning from what it then did."""

import difflib
from typing import Any

from ..protocol.events import Event
from ..protocol.events.routine import RoutineMended
from ..util.bundled import prompt
from .record.calls import calls_in
from .record.recorder import Recorder
from .replay.runner import Replay, ReplayStopped
from .routine import dumped, parse_routine, routine_diff, styled, yaml_writer
from .steps import Position, Step, number_of, walk
from .templates import filled

_MOST_STEPS_LISTED = 40


def steps_left(replay: Replay, stopped: ReplayStopped) -> str:
    """As YAML, from the outermost step that holds the one that stopped."""
    steps = replay.routine.steps[int(stopped.position[1]) :]
    return filled(dumped(styled([step.as_data() for step in steps])), replay.finder.values)


def healing_prompt(replay: Replay, stopped: ReplayStopped) -> str:
    routine, values = replay.routine, replay.finder.values
    return prompt("healing").format(
        description=filled(routine.description, values) or routine.name,
        done="\n".join(f"- {step}" for step in replay.done[-_MOST_STEPS_LISTED:]) or "(none)",
        number=number_of(stopped.position),
        fault=stopped,
        acted="The step did act, so check its effect before doing it again." if replay.executor.acted else "",
        steps=steps_left(replay, stopped),
    )


def proposed_repair(
    replay: Replay, stopped: ReplayStopped, events: list[Event], acted: bool
) -> RoutineMended | None:
    """`events` are the model's. Steps that it did as written stay as they are, comments and all."""
    routine = replay.routine
    values = {name: value for name, value in replay.finder.values.items() if name != "row"}
    recorded = Recorder(values).steps(calls_in(events))
    new = [each for step in recorded for each in step.get("then", [step])]
    leaves = [(at, step) for at, step in walk(routine.steps) if not (step.if_ or step.for_each)]
    order = [at for at, _ in walk(routine.steps)]
    old = [(at, step) for at, step in leaves if order.index(at) >= order.index(stopped.position)]
    if "do" in stopped.position:
        new = _one_round(new, [step for at, step in leaves if at[:2] == stopped.position[:2]], old[0][1])
    document = yaml_writer().load(routine.text)
    if acted:  # it was the check that failed, not the action
        failed = _list_at(document, stopped.position)[stopped.position[-1]]
        failed.pop("expect", None)
        failed.update({"unverified": True} if failed.get("sends") else {})
        old = old[1:]
    signatures = [_signature(Step.model_validate(step)) for step in new]
    matcher = difflib.SequenceMatcher(None, [_signature(step) for _, step in old], signatures, autojunk=False)
    for kind, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        if kind != "equal":
            _edit(document, old, range(start, end), new[new_start:new_end], stopped.position)
        elif start == 0 and not acted and new_start == 0:
            _edit(document, old, range(1), new[:1], stopped.position)
    text = dumped(document)
    if parse_routine(text, routine.name).steps == routine.steps:
        return None
    return RoutineMended(name=routine.name, text=text, diff=routine_diff(routine, text))


def _signature(step: Step) -> object:
    return (step.verb, step.locator.role, step.locator.name, step.as_) if step.locator else str(step)


def _one_round(new: list[dict[str, Any]], body: list[Step], failed: Step) -> list[dict[str, Any]]:
    """The model went through every remaining row, and the loop needs its way through one."""
    earlier = [_signature(step) for step in body[: body.index(failed)]]
    kept = []
    for step in new:
        if (signature := _signature(Step.model_validate(step))) not in earlier:
            earlier.append(signature)
            subject = next(iter(step.values()))
            if isinstance(subject, dict) and "row" in subject and failed.locator and failed.locator.row:
                subject["row"] = [*failed.locator.row]
            kept.append(step)
    return kept


def _edit(
    document: Any, old: list[tuple[Position, Step]], span: range, new: list[dict[str, Any]], failed: Position
) -> None:
    if span.start < len(old):
        at = old[span.start][0]
    else:
        last = old[-1][0] if old else failed
        at = (*last[:-1], int(last[-1]) + 1)
    for position, step in reversed([old[index] for index in span]):
        # A check, or a branch that this run never met, was not the model's to do.
        is_kept = position != failed and (
            step.verb == "expect" or step.optional or position[:-1] not in (failed[:-1], ("steps",))
        )
        if not is_kept:
            del _list_at(document, position)[position[-1]]
    for offset, step_data in enumerate(new):
        _list_at(document, at).insert(int(at[-1]) + offset, styled(step_data))


def _list_at(document: Any, position: Position) -> Any:
    for part in position[:-1]:
        document = document[part]
    return document
