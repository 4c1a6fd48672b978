"""A case as a session."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..protocol.errors import UsageError
from ..protocol.events.session import Ending, SessionDone, SessionFailed
from ..routines.cases import Case, CaseRun
from ..routines.reports import tally, write_reports
from .routines import check_ready, options_for
from .run import Run

if TYPE_CHECKING:
    from .runtime import Given, Runtime


@dataclass(frozen=True, slots=True)
class RunningCase:
    run: Run
    case_run: CaseRun

    async def report(self, run_id: str | None = None) -> str:
        """Waits for the end, writes the reports however it ended, and returns the summary's JSON."""
        ending, case, context = await self.run.wait(), self.case_run.case, self.run.context
        facts = {
            "run_id": run_id or (case.lexmount and case.lexmount.run_id) or self.run.session_id,
            "session_id": self.run.session_id,
            "file": case.routine.file.source,
        } | ({"error": ending.error} if isinstance(ending, SessionFailed) else {})
        folder = self.case_run.folder or context.output.path
        return write_reports(folder, facts, self.case_run.verdicts, await context.journal.read())


async def start_case(
    runtime: "Runtime",
    case: Case,
    values: Mapping[str, str],
    given: "Given",
    *,
    stop_on_error: bool = False,
    folder: Path | None = None,
) -> RunningCase:
    case_run = CaseRun(case, case.routine.bind(values), stop_on_error, folder and folder.absolute())
    await check_ready(runtime, case.routine, given, case_run.values)
    if folder:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot make the folder {folder}: {error.strerror}. Choose another.") from None

    async def work(run: Run) -> Ending:
        await case_run.run(run.dispatcher, run.unpaused.wait)
        failed = [each for each in case_run.verdicts if each.status == "failed"]
        lines = [f"line {each.line}, {each.step}: {each.message}" for each in failed]
        text = "\n".join([tally(case_run.verdicts), *lines])
        return SessionFailed(error=text) if failed else SessionDone(result=text)

    given = options_for(case.routine, given)
    if case.lexmount and not given.keys() & {"browser", "cdp"}:
        given = {**await _browser_named(runtime, case), **given}
    tools = case_run.lexmount.tools if case.lexmount else ()
    return RunningCase(
        await runtime.start(f"Case {case.routine.name}", given, work=work, kind="case", tools=tools), case_run
    )


async def _browser_named(runtime: "Runtime", case: Case) -> dict[str, str | None]:
    assert case.lexmount
    session, target = case.lexmount.session, case.lexmount.target
    if target and target.connect_url:
        return {"cdp": target.connect_url}
    if session or target:
        raise case.routine.file.mistake(("target",), "give `target.connect_url`, or pass --browser.")
    return {}
