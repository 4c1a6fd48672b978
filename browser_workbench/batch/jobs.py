"""A row's work, in a form that can travel to another machine."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ..protocol.base import Record
from ..protocol.rows import Row, RowOutcome
from .plan import Plan, RoutineCopy
from .tables import column_key
from .template import fill

if TYPE_CHECKING:
    from ..routines.routine import Routine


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
    from ..routines.files import parse_routine

    return parse_routine(copy.text, copy.name)


def parameter_values(routine: "Routine", cells: Mapping[str, str]) -> dict[str, str]:
    """An empty cell leaves a parameter its default, if it has one."""
    by_key = {column_key(name): value for name, value in cells.items()}
    return {
        name: by_key[column_key(name)]
        for name, parameter in routine.parameters.items()
        if parameter.required or by_key.get(column_key(name))
    }
