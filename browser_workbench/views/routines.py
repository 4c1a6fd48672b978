"""A routine's steps and parameters as lines of text, for a terminal or a panel."""

from collections.abc import Iterator, Sequence

from ..protocol.events.routine import RoutineChecked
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


def check_text(report: RoutineChecked) -> str:
    width, lines = max(len(step.number) for step in report.steps), []
    for step in report.steps:
        lines.append(f"{step.number:<{width}}  {step.status.replace('_', ' '):<11}  {step.step}")
        if step.note and not step.note.startswith("it comes after step"):
            lines.append(f"{'':{width + 17}}{step.note[0].upper()}{step.note[1:].rstrip('.')}.")
    return "\n".join(lines)


def check_verdict(report: RoutineChecked) -> str:
    """One sentence or two, for someone who reads nothing else."""
    if missing := report.missing:
        first, others = missing[0], ", ".join(step.number for step in missing[1:])
        told = f"{report.name} would stop at step {first.number} (line {first.line}): {first.note}"
        return told + (f" Also not found: step {others}." if others else "")
    counts = [sum(step.status == status for step in report.steps) for status in ("found", "not_checked")]
    reach = (
        f"It stopped short of doing step {report.stopped_at}." if report.stopped_at else "It reached the end."
    )
    return f"Checked {report.name}: {counts[0]} found, none missing, {counts[1]} not checked. {reach}"
