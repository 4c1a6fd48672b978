"""Records each task on a running application, replays it, and judges every run."""

from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import Generic

from .application import State, until
from .commands import SetupError
from .results import Outcome, Result, Round, outcome_of
from .task import A, Output, Task, Values, difference, script
from .workbench import NotRecorded, Workbench

_PROFILE = ("--profile", "signed-in")


class Runner(Generic[A]):
    taught = False

    def __init__(self, application: A, folder: Path) -> None:
        self.application, self.folder = application, folder
        self.workbench = Workbench(folder / "work")
        self._is_signed_in = False

    def results(self, task: Task[A]) -> Iterator[Result]:
        name, routine = f"{self.application.name}/{task.name}", self.folder / f"{task.name}.yaml"
        rounds = {Round.OTHER: task.other, Round.CHANGED: task.changed}
        if task.rejected:
            rounds[Round.REJECTED] = task.rejected.values
        try:
            fault = self._record_and_judge(task, routine)
        except NotRecorded as error:
            yield from (Result(name, self.taught, each, Outcome.NOT_RECORDED, str(error)) for each in rounds)
            return
        if fault:
            yield Result(name, self.taught, Round.RECORDING, Outcome.WRONG, f"Judge: {fault}")
        for each, values in rounds.items():
            if each == Round.CHANGED:
                task.change(self.application, values)
            before = self.application.state()
            replay = self.workbench.replay(routine, values, self.options(task))
            quotes = False
            if each == Round.REJECTED and task.rejected:
                fault = difference(before, self.application.state()) or "the data is unchanged"
                quotes = bool(task.rejected.message) and task.rejected.message in replay.error
            else:
                fault = self._fault(task, before, values, replay.output)
            detail = [
                replay.error if replay.exit_status else "",
                f"Judge: {fault or 'the data is right'}",
                routine,
            ]
            outcome = outcome_of(replay.exit_status, fault)
            yield Result(
                name, self.taught, each, outcome, "\n    ".join(map(str, filter(None, detail))), quotes
            )

    def options(self, task: Task[A]) -> tuple[str, ...]:
        return () if task.signs_in else _PROFILE

    def steps(self, task: Task[A]) -> list[str]:
        sign_in = self.application.sign_in if task.signs_in else ""
        return script(f"{sign_in}\n{task.steps}", {"url": self.application.url, **task.recorded})

    def record(self, task: Task[A], routine: Path) -> Output:
        session, output = self.workbench.perform(self.steps(task), self.options(task))
        self.workbench.save(
            session, routine, task.recorded, Template(task.for_each).substitute(task.recorded)
        )
        return output

    def _record_and_judge(self, task: Task[A], routine: Path) -> str | None:
        for name, content in task.uploads.items():
            (self.workbench.folder / name).write_bytes(content)
        if not (task.signs_in or self._is_signed_in):
            self.workbench.perform(script(self.application.sign_in, {"url": self.application.url}), _PROFILE)
            self._is_signed_in = True
        before = self.application.state()
        if not task.judge(before, before, task.recorded, Output()):
            raise SetupError(f"The judge of {task.name} passes a run that does nothing.")
        output = self.record(task, routine)
        if fault := self._fault(task, before, task.recorded, output):
            return fault
        if task.other != task.recorded and not task.judge(
            before, self.application.state(), task.other, output
        ):
            raise SetupError(f"The judge of {task.name} passes a run with the wrong values.")
        return None

    def _fault(self, task: Task[A], before: State, values: Values, output: Output) -> str | None:
        def fault() -> str | None:
            return task.judge(before, self.application.state(), values, output)

        # An application may write a moment after it has answered.
        return None if until(lambda: not fault(), 2) else fault()
