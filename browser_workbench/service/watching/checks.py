"""Refuses a watch that its routine could never satisfy."""

from ...batch.tables import column_key
from ...protocol.watches import Watch
from ...routines.routine import Routine
from ...routines.steps import walk
from ...util.errors import UsageError

_HOW_TO_READ = "Add a step such as `- {read: {test_id: price}, as: price}`, or record it with Read a value."


def check_watch(watch: Watch, routine: Routine | None) -> None:
    """What a file or a `result` template will hold is known only from the first run."""
    if not (routine and watch.compares) or routine.result is not None:
        return
    steps = [step for _, step in walk(routine.steps)]
    if any(step.call or step.save or step.once or (step.expect and step.expect.download) for step in steps):
        return
    names = [*dict.fromkeys(step.as_ for step in steps if step.as_)]
    if not names:
        raise UsageError(
            f"The routine {routine.name} reads no value and saves no file, so --notify has nothing to watch. "
            + _HOW_TO_READ
        )
    if watch.name and column_key(watch.name) not in map(column_key, names):
        raise UsageError(
            f"The routine {routine.name} reads no value called {watch.name}. Name one of: {', '.join(names)}."
        )
    if watch.limit is not None and not watch.name and len(names) > 1:
        raise UsageError(
            f"The routine {routine.name} reads {', '.join(names)}. "
            f"Name the one to watch, as in --notify '{names[0]} {watch}'."
        )
