"""A routine run as a test: every step gets a verdict."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..protocol.events.routine import RoutineStep, StepStatus
from ..protocol.refusals import Refusal
from ..tools.dispatcher import Dispatcher
from ..util.errors import UsageError
from ..util.yaml_files import read_yaml
from .files import routine_in
from .lexmount import LexmountCase, LexmountTools
from .replay.runner import Replay, Stopped
from .routine import Routine
from .steps import Step
from .templates import Values


@dataclass(frozen=True, slots=True)
class Case:
    routine: Routine
    lexmount: LexmountCase | None = None


@dataclass(slots=True)
class Verdict:
    index: int
    action: str
    step: str
    line: int
    status: StepStatus = "not_run"
    duration_ms: int = 0
    result: dict[str, Any] | None = None
    error: str | None = None
    message: str | None = None
    picture: str | None = None


def read_case(path: Path) -> Case:
    file = read_yaml(path)
    steps = file.data.get("steps") if isinstance(file.data, dict) else None
    if not (isinstance(steps, list) and any(isinstance(step, dict) and "action" in step for step in steps)):
        return Case(routine_in(file, path))
    case = file.checked(LexmountCase)
    ours = {
        "steps": [step.as_ours() for step in case.steps],
        "permissions": ["script"] if any(step.action == "eval" for step in case.steps) else [],
    }
    return Case(Routine.of(replace(file, data=ours), path.stem, ""), case)


@dataclass
class CaseRun:
    case: Case
    values: Values
    stop_on_error: bool
    folder: Path | None
    """Where its files go, if not in the session's output folder."""
    verdicts: list[Verdict] = field(init=False)

    def __post_init__(self) -> None:
        routine, theirs = self.case.routine, self.case.lexmount
        self.lexmount = LexmountTools(self.folder)
        self.verdicts = [
            Verdict(index, step.verb, str(step), routine.file.line_of(("steps", index)))
            for index, step in enumerate(routine.steps)
        ]
        for verdict, step in zip(self.verdicts, theirs.steps if theirs else (), strict=False):
            verdict.action = step.action
            verdict.step = f"{step.action} {step.url or step.selector or step.expression or ''}".strip()

    async def run(self, dispatcher: Dispatcher, before_step: Callable[[], Awaitable[object]]) -> None:
        replay = Replay(self.case.routine, self.values, dispatcher, before_step, as_case=True)
        for verdict in self.verdicts:
            started = time.monotonic()
            try:
                verdict.result, verdict.status = await self._step(replay, verdict.index), "passed"
            except Stopped as stopped:
                verdict.status, verdict.error = "failed", stopped.refusal.code
                verdict.message = stopped.refusal.message
                if stopped.needs_setup:
                    raise UsageError(str(stopped)) from None
            finally:
                verdict.duration_ms = round((time.monotonic() - started) * 1000)
            if verdict.status == "failed":
                verdict.picture = await self._picture(replay, verdict.index)
                if self.stop_on_error:
                    break
        if left := [each for each in self.verdicts if each.status == "not_run"]:
            await dispatcher.context.journal.record(
                *(RoutineStep(number=str(each.index + 1), step=each.step, status="not_run") for each in left)
            )

    async def _step(self, replay: Replay, index: int) -> dict[str, Any]:
        steps: tuple[Step, ...] = self.case.routine.steps
        self.lexmount.index, self.lexmount.result = index, {}
        read = len(replay.actor.readings)
        await replay.step(steps[index], ("steps", index), steps[index + 1 : index + 2])
        driver = replay.context.pages.connected
        tab = driver.current if driver else None
        if self.case.lexmount:
            for extra in self.case.lexmount.steps[index].afterwards(bool(tab and tab.dialog)):
                await replay.step(extra, ("steps", index))
        where = {"url": tab.main.url, "title": tab.title} if tab else {}
        values = {"values": dict(replay.actor.readings[read:])} if replay.actor.readings[read:] else {}
        return where | self.lexmount.result | values

    async def _picture(self, replay: Replay, index: int) -> str | None:
        """None where the page cannot be pictured, as behind a dialog."""
        with suppress(Refusal):
            (image,) = (await replay.actor.call("screenshot", {})).reply.images
            path = (self.folder or replay.context.output.path) / f"step-{index + 1:02d}-failure.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(image.data)
            return str(path)
        return None
