"""A routine run as a test: every step gets a verdict, and the run leaves JSON and JUnit reports."""

import json
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ..protocol.events import Event
from ..protocol.events.routine import RoutineStep, StepStatus
from ..protocol.refusals import Refusal
from ..tools.dispatcher import Dispatcher
from ..util.errors import UsageError
from ..util.redaction import redact
from ..util.text import printable
from ..util.yaml_files import read_yaml
from .lexmount import LexmountCase, LexmountTools
from .replay.runner import Replay, ReplayStopped
from .routine import Routine, routine_in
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


def read_case(path: Path, folder: Path = Path()) -> Case:
    file = read_yaml(path, folder)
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
    unverified: list[str] = field(default_factory=list)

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
        replay.unverified = self.unverified
        for verdict in self.verdicts:
            started, doubts = time.monotonic(), len(self.unverified)
            try:
                verdict.result, verdict.status = await self._step(replay, verdict.index), "passed"
                if verdict is self.verdicts[-1]:
                    await replay.finish()
                if len(self.unverified) > doubts:
                    verdict.status = "unverified"
            except ReplayStopped as stopped:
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
        read = len(replay.executor.readings)
        await replay.step(steps[index], ("steps", index), steps[index + 1 :])
        driver = replay.context.pages.connected
        tab = driver.current if driver else None
        if self.case.lexmount:
            for extra in self.case.lexmount.steps[index].afterwards(bool(tab and tab.dialog)):
                await replay.step(extra, ("steps", index))
        where = {"url": tab.main.url, "title": tab.title} if tab else {}
        values = {each.name: each.value for each in replay.executor.readings[read:]}
        return where | self.lexmount.result | ({"values": values} if values else {})

    async def _picture(self, replay: Replay, index: int) -> str | None:
        """None where the page cannot be pictured, as behind a dialog."""
        with suppress(Refusal):
            (image,) = (await replay.executor.call("screenshot", {})).reply.images
            path = (self.folder or replay.context.output.path) / f"step-{index + 1:02d}-failure.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(image.data)
            return str(path)
        return None


def tally(verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    doubtful = f"{counts['unverified']} unverified, " if counts["unverified"] else ""
    return f"{counts['passed']} passed, {doubtful}{counts['failed']} failed, {counts['not_run']} not run"


def write_reports(folder: Path, facts: dict[str, Any], verdicts: list[Verdict], events: list[Event]) -> str:
    """Writes `summary.json`, `events.jsonl` and `junit.xml`. Returns the summary's JSON."""
    steps = [
        {key: value for key, value in asdict(verdict).items() if value is not None}
        | {"ok": verdict.status == "passed"}
        for verdict in verdicts
    ]
    paths = {
        "artifacts_dir": folder,
        "events_path": folder / "events.jsonl",
        "junit_path": folder / "junit.xml",
    }
    summary = {"ok": all(step["ok"] for step in steps), **facts, **paths, "steps": steps}
    text = json.dumps(_redacted(summary), indent=2, default=str)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "summary.json").write_text(text + "\n", encoding="utf-8")
    paths["events_path"].write_text(
        "".join(json.dumps(event.as_json()) + "\n" for event in events), encoding="utf-8"
    )
    _junit(facts, verdicts).write(paths["junit_path"], encoding="utf-8", xml_declaration=True)
    return text


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_redacted(each) for each in value]
    return redact(value) if isinstance(value, str) else value


def _junit(facts: dict[str, Any], verdicts: list[Verdict]) -> "ElementTree.ElementTree[ElementTree.Element]":
    def add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
        plain = {key: printable(redact(str(value))) for key, value in attributes.items()}
        return ElementTree.SubElement(parent, tag, plain)

    counts, name = Counter(verdict.status for verdict in verdicts), Path(facts["file"]).stem
    root = ElementTree.Element("testsuites")
    seconds = sum(verdict.duration_ms for verdict in verdicts) / 1000
    # A browser that never started fails no step, and must not look like a pass.
    has_error = bool(facts.get("error")) and not counts["failed"]
    totals = {
        "tests": len(verdicts) + has_error,
        "failures": counts["failed"],
        "errors": int(has_error),
        "skipped": counts["not_run"],
    }
    suite = add(root, "testsuite", name=name, time=seconds, **totals)
    for each in verdicts:
        title = f"{each.index + 1}. {each.step}"
        test = add(
            suite,
            "testcase",
            classname=name,
            name=title,
            file=facts["file"],
            line=each.line,
            time=each.duration_ms / 1000,
        )
        if each.status == "failed":
            add(test, "failure", type=each.error, message=each.message)
        elif each.status == "not_run":
            add(test, "skipped", message="not run")
        if each.picture:
            add(test, "system-out").text = printable(f"[[ATTACHMENT|{each.picture}]]")
    if has_error:
        add(add(suite, "testcase", classname=name, name="the run"), "error", message=facts["error"])
    ElementTree.indent(root)
    return ElementTree.ElementTree(root)
