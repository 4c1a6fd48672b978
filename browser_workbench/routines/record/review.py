"""What the user is shown before a routine is saved."""

from collections.abc import Iterator

from ...protocol.events import Event
from ...protocol.routines import Choices, Draft, ProposedParameter, StepLine
from ..plain_words import line_of, lines_of
from ..routine import parse_routine
from ..steps import Step
from .parameters import proposed_parameters
from .save import Recording, recording_of, uses_parameter

_SHORT = 2
"""A value this short stands in other steps by chance."""


def draft_of(events: list[Event], choices: Choices) -> Draft:
    """A parameter goes when the user drops the last step that used it."""
    recording = recording_of(events, choices)
    dropped = [each.step for each in recording.entries if choices.steps.get(each.id) == "drop"]
    for name in recording.unused:
        if uses_parameter(dropped, name):
            return draft_of(events, choices.with_parameter(choices.parameters[name], None))
    recording.refuse_unused()
    routine = parse_routine(recording.text, "The routine")
    return Draft(
        choices=choices,
        description=routine.description,
        steps=tuple(_lines(recording, routine.steps)),
        parameters=tuple(_parameters(events, recording)),
        warnings=tuple(recording.warnings(of_steps=False)),
    )


def _lines(recording: Recording, steps: tuple[Step, ...]) -> Iterator[StepLine]:
    """The saved steps, with the dropped ones where they were. No choice changes a step's number."""
    entries = {each.id: (str(number), each) for number, each in enumerate(recording.entries, 1)}
    dropped = [each.id for each in recording.entries if each.treatment == "drop"]

    def completed(line: StepLine, entry_id: int) -> StepLine:
        number, entry = entries[entry_id]
        facts = {"id": entry_id, "number": number, "treatment": entry.treatment, "reason": entry.reason}
        # The line itself says that a step has no proof.
        warnings = [each for each in recording.warnings_on(entry) if "`unverified`" not in each]
        return line.model_copy(update=facts | {"warnings": tuple(warnings)})

    def dropped_before(entry_id: float, depth: int) -> Iterator[StepLine]:
        while dropped and dropped[0] < entry_id:
            line = line_of(Step.model_validate(entries[dropped[0]][1].step))
            yield completed(line.model_copy(update={"depth": depth}), dropped.pop(0))

    for position, line in lines_of(steps):
        inside = (each for at, each in recording.origins.items() if at[: len(position)] == position)
        yield from dropped_before(next(inside), line.depth)
        is_block = position not in recording.origins
        yield (
            line.model_copy(update={"number": ""})
            if is_block
            else completed(line, recording.origins[position])
        )
    yield from dropped_before(float("inf"), 0)


def _parameters(events: list[Event], recording: Recording) -> Iterator[ProposedParameter]:
    """Only those that some step would use. Who signs in is seldom what changes from run to run."""
    choices = recording.choices
    saved = {each for position, each in recording.origins.items() if "then" not in position}
    calls = [each.call for each in recording.entries if each.id in saved]
    proposed = proposed_parameters(calls, recording.user_words, choices.parameters)
    # A parameter for a row would leave a loop no rows to go through.
    every = {"parameters": {each.name: each.value for each in proposed}, "for_each": None}
    tried = recording_of(events, choices.model_copy(update=every))
    for each in proposed:
        uses = tried.uses(each.name)
        if each.accepted or (uses and not (choices.for_each and each.source == "says which row")):
            is_clear = uses == 1 or len(each.value) > _SHORT
            yield each.model_copy(update={"recommended": each.recommended and is_clear})
