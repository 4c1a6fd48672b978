"""A task on an application: its steps, the values of each run, and what must be true afterwards."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any, Generic, TypeVar

from .application import Application, State

A = TypeVar("A", bound=Application)
Values = Mapping[str, str]
LINE_PATTERN = re.compile(r"<<(.+?)>>")
"""For an element that no words name: the ref on the snapshot's first line that matches, as an agent would read it."""


@dataclass(frozen=True)
class Output:
    """What a run handed back."""

    files: Sequence[Path] = ()
    result: str = ""


@dataclass(frozen=True)
class Rejected:
    """Values that the application turns down."""

    values: Values
    message: str = ""
    """Some of the words that it does so with."""


@dataclass(frozen=True, kw_only=True)
class Task(Generic[A]):
    name: str
    steps: str
    """A step of `browser do` on each line. `${url}` is the application's address, and any other name a value."""
    recorded: Values
    """The values that it is recorded with. Each becomes a parameter."""
    other: Values
    """Those of the first replay."""
    change: Callable[[A, Values], object]
    """Changes the application's data before the second replay, whose values it is given."""
    changed: Values
    """Those of the second replay."""
    rejected: Rejected | None = None
    writes: Callable[[State, Values], State] = lambda before, values: {}
    """The records that a run must add or alter, with None for one that it removes. No other may change."""
    output: Callable[[State, Values, Output], str | None] = lambda before, values, output: None
    """What is wrong with the files or the result, if anything."""
    uploads: Mapping[str, bytes] = field(default_factory=dict)
    """Files for the working folder, by name."""
    for_each: str = ""
    """It is saved as a loop over the rows that say this, where a name is a value."""
    signs_in: bool = False
    """It starts signed out, and the application's sign-in is part of the recording."""
    taught: bool = False
    """It is also taught, by real input in a window."""

    def judge(self, before: State, after: State, values: Values, output: Output) -> str | None:
        """What is wrong, if anything."""
        return difference({**before, **self.writes(before, values)}, after) or self.output(
            before, values, output
        )


@dataclass(frozen=True)
class Suite(Generic[A]):
    application: type[A]
    tasks: Sequence[Task[A]]


def script(steps: str, values: Values) -> list[str]:
    """The lines of `steps`, with the values in place. They stand in double quotes, unless they are plain words."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
    escaped = {name: value.translate(escapes) for name, value in values.items()}
    return [Template(line.strip()).substitute(escaped) for line in steps.splitlines() if line.strip()]


def difference(wanted: State, found: State) -> str | None:
    keys = [key for key in sorted({*wanted, *found}) if wanted.get(key) != found.get(key)]
    told = [_told(key, wanted.get(key), found.get(key)) for key in keys[:3]]
    return "; ".join([*told, f"and {len(keys) - 3} more"] if keys[3:] else told) or None


def _told(key: str, wanted: Any, found: Any) -> str:
    if isinstance(wanted, Mapping) and isinstance(found, Mapping):
        return f"{key}: {difference(wanted, found)}"
    return f"{key} is {found!r:.300}, not {wanted!r:.300}"
