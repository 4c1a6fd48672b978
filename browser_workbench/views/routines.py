"""A routine's steps and parameters as lines of text, for a terminal or a panel."""

from collections.abc import Iterator, Sequence

from ..protocol.routines import Draft, RoutineInfo, StepLine
from ..util.text import one_line


def treatment_of(step: StepLine) -> str:
    """Such as `dropped: the field was filled in again`. Empty for a step that is simply kept."""
    word = {"keep": "", "drop": "dropped", "optional": "optional"}[step.treatment]
    return f"{word}: {step.reason}" if word and step.reason else word


def remarks_on(step: StepLine) -> list[str]:
    """What stands under a step."""
    if step.treatment == "drop":
        return []
    return [*filter(None, [step.check]), *(f"Warning: {each}" for each in step.warnings)]


def step_lines(steps: Sequence[StepLine]) -> Iterator[str]:
    width = max((len(step.number) for step in steps), default=0)
    for step in steps:
        indent, treatment = "  " * step.depth, treatment_of(step)
        mark = "-" if step.treatment == "drop" else " "
        yield f"{mark} {step.number:<{width}}  {indent}{step.words}{treatment and f' ({treatment})'}"
        yield from (f"  {'':{width}}  {indent}  {remark}" for remark in remarks_on(step))


def draft_text(draft: Draft) -> str:
    lines = ["Steps", *step_lines(draft.steps)]
    if draft.parameters:
        lines += ["", "Parameters ([x] is set at each run; [ ] stays as it was recorded)"]
    for each in draft.parameters:
        source = each.source and f", {each.source}"
        lines.append(
            f"  [{'x' if each.accepted else ' '}] {each.name} = “{one_line(each.value, 50)}”{source}"
        )
    return "\n".join([*lines, *(f"\nWarning: {warning}" for warning in draft.warnings)])


def routine_text(routine: RoutineInfo) -> str:
    lines = [routine.description, ""] if routine.description else []
    for name, each in routine.parameters.items():
        value = f"“{one_line(each.get('default', each.get('example', '')), 50)}”"
        use = (
            f", {value} unless it is set" if "default" in each else f", such as {value}" * ("example" in each)
        )
        lines.append(f"Parameter {name}{use}")
    return "\n".join([*lines, *[""] * bool(routine.parameters), *step_lines(routine.steps)])
