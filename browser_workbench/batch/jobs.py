"""From a row to its job: a task with the row's cells in it, or a routine with its values."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ..protocol.base import Record
from ..protocol.rows import Row, RowOutcome
from ..protocol.tasks import RoutineCopy
from ..util.errors import UsageError
from .plan import Plan
from .tables import column_key

if TYPE_CHECKING:
    from ..routines.routine import Routine

_PLACEHOLDER = re.compile(r'\{\{([^{}"\n]+)\}\}|\$?\{([^{}"\n]+)\}')


def _names(template: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for _, name in _PLACEHOLDER.findall(template) if name))


def placeholders(template: str) -> list[str]:
    return [name for name in _names(template) if ":" not in name]


def doubtful_placeholders(template: str) -> list[str]:
    """`{Price: EUR}` is a column if there is one of that name, and else the shape of an answer."""
    return [name for name in _names(template) if ":" in name]


def check_braces(template: str, columns: Iterable[str]) -> None:
    rest, pairs = template, 1
    while pairs:
        rest, pairs = re.subn(r"\{[^{}]*\}", " ", rest)
    for name in columns:
        if re.search(rf"\{{{re.escape(name)}(?![\w:])|(?<!\S){re.escape(name)}\}}", rest, re.IGNORECASE):
            raise UsageError(f"The task has only one brace around {name}. Write {{{name}}}.")


def fill(template: str, cells: Mapping[str, str]) -> str:
    """In one pass, so that braces in a cell stay text. `{{name}}` gives `{name}` itself."""
    values = {column_key(name): value for name, value in cells.items()}
    return _PLACEHOLDER.sub(
        lambda at: values.get(column_key(at[2]), at[0]) if at[2] else f"{{{at[1]}}}", template
    )


class Job(Record):
    task: str = ""
    routine: RoutineCopy | None = None
    values: dict[str, str] = Field(default_factory=dict)
    heal: bool = False
    options: dict[str, Any] = Field(default_factory=dict)


class Jobs:
    """Turns rows into jobs. An evaluation also has the last word on how each went."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def job(self, row: Row) -> Job:
        if self.plan.routine is None:
            return Job(task=fill(self.plan.task or "", row.cells))
        values = parameter_values(parsed_routine(self.plan.routine), row.cells)
        return Job(routine=self.plan.routine, values=values, heal=self.plan.heal)

    def judged(self, row: Row, outcome: RowOutcome) -> RowOutcome:
        return outcome

    async def aclose(self) -> None:
        pass


@lru_cache(maxsize=16)
def parsed_routine(copy: RoutineCopy) -> "Routine":
    from ..routines.routine import parse_routine

    return parse_routine(copy.text, copy.name)


def parameter_values(routine: "Routine", cells: Mapping[str, str]) -> dict[str, str]:
    """An empty cell leaves a parameter its default, if it has one."""
    by_key = {column_key(name): value for name, value in cells.items()}
    return {
        name: by_key[column_key(name)]
        for name, parameter in routine.parameters.items()
        if parameter.required or by_key.get(column_key(name))
    }
