"""From a stored schedule to the task of one run."""

import hashlib
import itertools
import json
from datetime import datetime
from pathlib import Path

from ...protocol.schedules import Work
from ...protocol.tasks import AgentTask, BatchTask, Caller, RoutineCopy, RoutineTask
from ...routines.routine import Routine


def digest_of(routine: Routine) -> str:
    """Of all that it does. Its comments and its description may change."""
    data = routine.model_dump(mode="json", exclude={"description"}, exclude_defaults=True)
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def task_of(
    work: Work, routine: Routine | None, caller: Caller, now: datetime
) -> AgentTask | RoutineTask | BatchTask:
    if work.rows:
        return batch_of(work, caller, now)
    if routine:
        copy = RoutineCopy(name=routine.name, text=routine.text)
        return RoutineTask(caller=caller, routine=copy, values=work.values, heal=work.heal)
    return AgentTask(caller=caller, text=work.task or "")


def batch_of(work: Work, caller: Caller, now: datetime) -> BatchTask:
    assert work.rows
    output = work.settings.output and _dated(caller.environment.path(work.settings.output), now)
    return BatchTask(
        caller=caller,
        file=work.rows,
        template=work.task,
        routine=work.routine,
        heal=work.heal,
        sheet=work.sheet,
        encoding=work.encoding,
        settings=work.settings.model_copy(update={"output": output}),
    )


def _dated(path: Path, now: datetime) -> Path:
    """Each run has a results file of its own."""
    stem = f"{path.stem}-{now:%Y-%m-%d-%H%M%S}"
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(each for name in stems if not (each := path.parent / (name + path.suffix)).exists())
