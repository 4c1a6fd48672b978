"""Routines as front ends see them: steps in plain words, and what the user chose while reviewing them."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from ..util.errors import UsageError
from .base import Record

Treatment = Literal["keep", "drop", "optional"]


class Choices(Record):
    """How a session is to become a routine."""

    parameters: dict[str, str] = Field(default_factory=dict)
    """Each one's name, and the value that the session used."""
    steps: dict[int, Treatment] = Field(default_factory=dict)
    """By `StepLine.id`, where the user overrules what saving would do."""
    for_each: str | None = None

    def with_step(self, step_id: int, treatment: Treatment) -> Self:
        return self.model_copy(update={"steps": self.steps | {step_id: treatment}})

    def with_parameter(self, value: str, name: str | None) -> Self:
        """Without a name, the value is saved as it is."""
        others = {key: each for key, each in self.parameters.items() if each != value}
        if name in others:
            raise UsageError(f"Another parameter is called {name}. Give each a name of its own.")
        return self.model_copy(update={"parameters": others | ({} if name is None else {name: value})})

    def with_loop(self, words: str) -> Self:
        return self.model_copy(update={"for_each": words.strip() or None})


class StepLine(Record):
    id: int | None = None
    """In a review, the recorded action that it was made of. A condition or a loop has none."""
    number: str = ""
    """What the user calls it by."""
    depth: int = 0
    words: str
    check: str = ""
    """What a replay checks after it, or that nothing can be checked."""
    sends: bool = False
    unverified: bool = False
    treatment: Treatment = "keep"
    reason: str = ""
    """Why saving dropped it or made it optional."""
    warnings: tuple[str, ...] = ()


class ProposedParameter(Record):
    name: str
    value: str
    source: str = ""
    """Where the session used it, such as `typed into the field “Title”`."""
    accepted: bool = False
    recommended: bool = False
    """The task named it, so the next task will probably name another."""


class Draft(Record):
    """A routine that is not saved yet."""

    choices: Choices
    description: str = ""
    steps: tuple[StepLine, ...]
    parameters: tuple[ProposedParameter, ...] = ()
    warnings: tuple[str, ...] = ()
    """Those that concern no single step."""

    @property
    def recommended(self) -> Choices:
        """The choices that a review starts with. Parameters that the user gave are taken to be all that they want."""
        proposed = {each.name: each.value for each in self.parameters if each.recommended}
        return self.choices.model_copy(update={"parameters": self.choices.parameters or proposed})


class Suggestion(Record):
    """A finished task repeats an earlier one, and no routine does it yet."""

    earlier_task: str
    choices: Choices
    """Its parameters are the values in which the two differ."""


class RoutineInfo(Record):
    """A saved routine."""

    name: str
    path: Path
    mistake: str = ""
    """If its file has one, nothing else is known of it."""
    text: str = ""
    description: str = ""
    parameters: dict[str, dict[str, str]] = Field(default_factory=dict)
    """Each as its file describes it: `default`, `example`, `description` and `date`."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The run options that it asks for."""
    steps: tuple[StepLine, ...] = ()


class ExportedRoutine(Record):
    files: tuple[Path, ...]
    warnings: tuple[str, ...] = ()
