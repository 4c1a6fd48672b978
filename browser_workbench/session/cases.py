"""A case as a session."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..browsers.backend import beside_store
from ..protocol.environment import Environment
from ..protocol.events.session import Ending, SessionDone, SessionFailed
from ..protocol.tasks import Caller, CaseTask
from ..routines.cases import Case, CaseRun, read_case, tally, write_reports
from ..util.errors import UsageError
from .routines import ReplayLimit, check_ready, with_routine_options
from .runtime import Runtime
from .session import Session, SessionConfig


@dataclass(frozen=True, slots=True)
class RunningCase:
    session: Session
    case_run: CaseRun

    async def report(self, run_id: str | None = None) -> str:
        """Waits for the end, writes the reports however it ended, and returns the summary's JSON."""
        ending, case, context = await self.session.wait(), self.case_run.case, self.session.context
        facts = {
            "run_id": run_id or (case.lexmount and case.lexmount.run_id) or self.session.session_id,
            "session_id": self.session.session_id,
            "file": case.routine.file.source,
        }
        if not isinstance(ending, SessionDone):
            facts["error"] = ending.error if isinstance(ending, SessionFailed) else "The run was stopped."
        folder = self.case_run.folder or context.output.path
        return write_reports(folder, facts, self.case_run.verdicts, await context.journal.read())


async def run_case(runtime: Runtime, spec: CaseTask) -> RunningCase:
    case = read_case(spec.file, spec.caller.environment.folder)
    return await start_case(
        runtime, case, spec.values, spec.caller, stop_on_error=spec.stop_on_error, folder=spec.artifacts_dir
    )


async def start_case(
    runtime: Runtime,
    case: Case,
    values: Mapping[str, str],
    caller: Caller,
    *,
    stop_on_error: bool = False,
    folder: Path | None = None,
) -> RunningCase:
    case_run = CaseRun(
        case, case.routine.bind(values), stop_on_error, folder and caller.environment.path(folder)
    )
    await check_ready(runtime, case.routine, caller, case_run.values)
    if case_run.folder:
        try:
            case_run.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot make the folder {folder}: {error.strerror}. Choose another.") from None

    async def work(session: Session) -> Ending:
        limit = ReplayLimit(session)
        return await limit.enforce(tested(session, limit))

    async def tested(session: Session, limit: ReplayLimit) -> Ending:
        await case_run.run(session.dispatcher, limit.before_step)
        failed = [each for each in case_run.verdicts if each.status == "failed"]
        lines = [f"line {each.line}, {each.step}: {each.message}" for each in failed]
        text = "\n".join([tally(case_run.verdicts), *lines])
        return SessionFailed(error=text) if failed else SessionDone(result=text)

    caller = with_routine_options(case.routine, caller)
    if case.lexmount and not caller.options.keys() & {"browser", "cdp"}:
        caller = caller.with_options(
            await _browser_named(case, beside_store(caller.environment, runtime.store)) | caller.options
        )
    tools = case_run.lexmount.tools if case.lexmount else ()
    return RunningCase(
        await runtime.start(
            f"Case {case.routine.name}", caller, SessionConfig(work, scripted=True, tools=tools), kind="case"
        ),
        case_run,
    )


async def _browser_named(case: Case, environment: Environment) -> dict[str, str | None]:
    from ..browsers.cloud import open_cloud

    assert case.lexmount
    wanted, target = case.lexmount.session, case.lexmount.target
    if wanted and wanted.create:
        profile = wanted.context_id
        if profile and wanted.context_mode != "read_write":
            raise case.routine.file.mistake(
                ("session", "context_mode"),
                "a context is always opened for writing here. Start the session yourself, and give `target.session_id`.",
            )
        if wanted.create_context and not profile:
            async with open_cloud("lexmount", environment) as cloud:
                profile = (await cloud.create_profile(case.routine.name)).id
        return {"browser": "lexmount", "profile": profile}
    if target and target.connect_url:
        return {"cdp": target.connect_url}
    if target and target.session_id and not target.direct_url:
        async with open_cloud("lexmount", environment) as cloud:
            if url := (await cloud.describe(target.session_id)).cdp_url:
                return {"cdp": url}
        raise case.routine.file.mistake(
            ("target", "session_id"), "that session is not running. Name one that is."
        )
    return {"browser": "lexmount"} if target and target.direct_url else {}
