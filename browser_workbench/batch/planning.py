"""From a file and a task or routine to a plan. Every mistake that can be found now is found here."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from ..protocol.rows import Row
from ..protocol.tasks import BatchTask, RoutineCopy
from ..util.errors import UsageError
from ..util.text import printable, quoted
from .jobs import Jobs, check_braces, doubtful_placeholders, parameter_values, placeholders
from .plan import MAX_PROBLEMS, Plan
from .tables import Numbers, Table, column_key, read_table


@dataclass(frozen=True, slots=True)
class Draft:
    """A batch that has not begun."""

    title: str
    plan: Plan
    table: Table
    needed: Sequence[str] = ()
    """The columns that have no default."""
    defaulted: Sequence[str] = ()
    """The parameters that no column gives. That may be meant, or the column may be misnamed."""

    def changed(self, **changes: Any) -> "Draft":
        return replace(self, plan=self.plan.changed(**changes))

    def gaps(self) -> dict[str, Numbers]:
        """By column, the rows that will run with nothing for it. That may be meant, as for a middle name."""
        keys = set(map(column_key, self.needed))
        found = {name: Numbers() for name in self.table.columns if column_key(name) in keys}
        for row in self.rows():
            for name, numbers in found.items():
                if row.state == "pending" and not row.cells[name]:
                    numbers.add(row.number)
        return {name: numbers for name, numbers in found.items() if numbers.count}

    def rows(self) -> Iterator[Row]:
        return iter(self.table.rows)

    def warnings(self) -> Iterator[str]:
        yield from self.table.notes
        faults = (row.outcome.error for row in self.rows() if row.outcome)
        yield from (f"Will not run: {fault}" for fault in islice(faults, MAX_PROBLEMS))
        if more := sum(1 for _ in faults):
            yield f"Will not run: {more:,} more rows."
        for name in self.defaulted:
            yield f"No column is named {quoted(name)}, so every row will run with its default."
        for name, numbers in self.gaps().items():
            yield f"Will run with an empty {quoted(name)}: row {numbers}."

    def preview(self) -> Iterator[str]:
        """Each row that would run, as its task or its routine's values."""
        jobs = Jobs(self.plan)
        for row in self.rows():
            if row.state == "pending":
                job = jobs.job(row)
                values = " ".join(
                    f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in job.values.items()
                )
                yield f"{row.number}: {printable(job.task or values)}".replace("\n", "\n   ")


def draft_batch(spec: BatchTask, state: Path, warn: Callable[[str], None]) -> Draft:
    folder, sheet, encoding = spec.caller.environment.folder, spec.sheet, spec.encoding
    if spec.template is not None and spec.routine is None and not spec.heal:
        draft = draft_tasks(spec.file, spec.template, folder=folder, sheet=sheet, encoding=encoding)
    elif spec.routine is not None and spec.template is None:
        draft = draft_routine(spec.file, state, spec.routine, folder=folder, sheet=sheet, encoding=encoding)
    else:
        raise UsageError("Give either --task TEMPLATE, or --routine NAME with or without --heal.")
    draft = draft.changed(heal=spec.heal, cluster=spec.cluster, **dict(spec.settings))
    for warning in draft.warnings():
        warn(warning)
    return draft


def draft_tasks(
    file: Path, template: str, *, folder: Path = Path(), sheet: str | None = None, encoding: str | None = None
) -> Draft:
    names, doubtful = placeholders(template), doubtful_placeholders(template)
    same = UsageError(
        "The task names no column, so every row would do the same. "
        "Write a column's name in braces, as in 'Look up {company}'."
    )
    if not (names or doubtful):
        raise same
    table = read_table(file, names, doubtful, folder=folder, sheet=sheet, encoding=encoding)
    check_braces(template, table.columns)
    if not (names := [*names, *_among(doubtful, table)]):
        raise same
    return Draft(f"{file.name}: {template}", Plan(columns=table.columns, task=template), table, names)


def draft_routine(
    file: Path,
    state: Path,
    name: str,
    *,
    folder: Path = Path(),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Draft:
    from ..routines.library import Library

    routine = Library(state, folder).load(name)
    required = [key for key, parameter in routine.parameters.items() if parameter.required]
    optional = [key for key in routine.parameters if key not in required]

    def objection(cells: dict[str, str]) -> str | None:
        try:
            routine.bind(parameter_values(routine, cells), flag="")
        except UsageError as error:
            return str(error)
        return None

    table = read_table(
        file, required, optional, folder=folder, sheet=sheet, encoding=encoding, objection=objection
    )
    if not any(parameter_values(routine, row.cells) for row in table.rows):
        takes = ", ".join(routine.parameters) or "none"
        raise UsageError(
            f"No column of {file} is a parameter of the routine (it takes {takes}), so every row would do "
            "the same. Rename the columns, or save the routine with --param."
        )
    plan = Plan(columns=table.columns, routine=RoutineCopy(name=routine.name, text=routine.text))
    defaulted = [name for name in optional if name not in _among(optional, table)]
    return Draft(f"{file.name}: routine {routine.name}", plan, table, required, defaulted)


def _among(names: Sequence[str], table: Table) -> list[str]:
    keys = set(map(column_key, table.columns))
    return [name for name in names if column_key(name) in keys]
