"""A runner for each kind of task that no model drives from the start: a routine, a case, or research."""

from collections.abc import Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..browsers.backend import beside_store
from ..models.keys import check_choice
from ..protocol.environment import Environment
from ..protocol.events.inbox import RoutineWaiting
from ..protocol.events.model import ContextNote
from ..protocol.events.session import Ending, SessionDone, SessionFailed
from ..protocol.refusals import OutcomeUnknown, Refusal
from ..protocol.tasks import Caller, CaseTask, ResearchTask, RoutineTask
from ..research.routing import route
from ..research.search.choice import chosen
from ..routines.cases import Case, CaseRun, read_case, tally, write_reports
from ..routines.healing import healing_prompt, proposed_repair
from ..routines.library import Library
from ..routines.needs import check_needs
from ..routines.replay.check import Check
from ..routines.replay.runner import Replay, ReplayStopped
from ..routines.routine import Routine, parse_routine
from ..routines.steps import walk
from ..routines.templates import filled
from ..util.attempts import has_sent_input
from ..util.errors import UsageError
from ..util.redaction import redact
from ..util.text import one_line
from ..util.urls import host_of
from ..views.giving_up import Wait
from ..views.routines import check_verdict
from .runtime import Runtime
from .session import AgentWork, Session, SessionConfig, Work, close_work


async def run_routine(runtime: Runtime, spec: RoutineTask) -> Session:
    if isinstance(spec.routine, str):
        routine = Library(runtime.store.folder, spec.caller.environment.folder).load(spec.routine)
    else:
        routine = parse_routine(spec.routine.text, spec.routine.name)
    if spec.check:
        return await start_check(runtime, routine, spec.values, spec.caller)
    return await start_routine(runtime, routine, spec.values, spec.caller, heal=spec.heal)


async def start_check(
    runtime: Runtime, routine: Routine, values: Mapping[str, str], caller: Caller
) -> Session:
    """A parameter that is not given takes its recorded example, since nothing will be done with it."""
    examples = {
        name: each.example for name, each in routine.parameters.items() if each.required and each.example
    }
    bound = routine.bind(examples | dict(values))
    await check_ready(runtime, routine, caller, bound)

    async def work(session: Session) -> Ending:
        limit = ReplayLimit(session)
        return await limit.enforce(checked(session, limit))

    async def checked(session: Session, limit: ReplayLimit) -> Ending:
        try:
            report = await Check(routine, bound, session.dispatcher, limit.before_step).report()
        except ReplayStopped as stopped:
            return SessionFailed(error=str(stopped), reason="setup")
        await session.context.journal.record(report)
        verdict = check_verdict(report)
        return SessionFailed(error=verdict) if report.missing else SessionDone(result=verdict)

    caller = with_routine_options(routine, caller)
    return await runtime.start(
        f"Check {routine.name}", caller, SessionConfig(work, scripted=True), kind="check"
    )


async def start_routine(
    runtime: Runtime,
    routine: Routine,
    values: Mapping[str, str],
    caller: Caller,
    *,
    heal: bool | Work = False,
    parent_id: str | None = None,
    config: SessionConfig | None = None,
) -> Session:
    """`heal` may be the work that takes over, in place of the agent on the chosen model."""
    bound = routine.bind(values, caller.scheduled.today if caller.scheduled else None)
    await check_ready(runtime, routine, caller, bound)
    caller = with_routine_options(routine, caller)
    if heal is True:
        check_choice(await runtime.options(caller), caller.environment)
    work = RoutineWork(routine, bound, AgentWork() if heal is True else heal or None)
    title = ", ".join([f"Routine {routine.name}", *(f"{k}={one_line(v, 60)}" for k, v in bound.items())])
    return await runtime.start(
        title,
        caller,
        replace(config or SessionConfig(), work=work, scripted=True),
        kind="routine",
        parent_id=parent_id,
    )


def with_routine_options(routine: Routine, caller: Caller) -> Caller:
    """A profile belongs to its browser, so choosing another browser leaves both behind."""
    given = caller.options
    is_elsewhere = "cdp" in given or given.get("browser", routine.browser) != routine.browser
    return caller if is_elsewhere and routine.browser else caller.with_options(routine.options | given)


async def check_ready(
    runtime: Runtime, routine: Routine, caller: Caller, values: Mapping[str, str] | None = None
) -> None:
    """Refuses before any browser starts, so that an unattended run never stops half way for want of these."""
    options = await runtime.options(with_routine_options(routine, caller))
    vault = runtime.approvals.vault(caller.environment)
    await check_needs(routine, values or {}, options, vault, runtime.store, can_ask=caller.can_ask)


def _doubt_of(steps: list[str]) -> str:
    if not steps:
        return ""
    return (
        f"Unverified: nothing shows that the site accepted {'; '.join(dict.fromkeys(steps))}. "
        "Look at the site, and do not run it again blindly."
    )


class ReplayLimit:
    """Only a limit that the user set binds: a replay costs nothing, and may rightly outlast the default."""

    def __init__(self, session: Session) -> None:
        self._session, self._limits = session, session.limits

    async def before_step(self) -> None:
        with self._limits.waiting():
            await self._session.unpaused.wait()

    async def enforce(self, work: Coroutine[Any, Any, Ending]) -> Ending:
        is_chosen = self._session.context.options.has_own_max_minutes
        return await (self._limits.enforce(work) if is_chosen else work)


class RoutineWork:
    def __init__(self, routine: Routine, values: Mapping[str, str], healer: Work | None = None) -> None:
        """`values` come from `Routine.bind`."""
        self._routine, self._bound, self._healer = routine, values, healer

    async def __call__(self, session: Session) -> Ending:
        limit = ReplayLimit(session)
        replay = Replay(self._routine, self._bound, session.dispatcher, limit.before_step)

        async def note_place(wait: Wait) -> None:
            if replay.at:
                why = Refusal("skipped", f"the run stopped while it waited for {wait.awaited}.")
                waiting = RoutineWaiting(
                    request_id=wait.request_id,
                    note=healing_prompt(replay, ReplayStopped(self._routine, *replay.at, why)),
                    has_sent_input=session.dispatcher.has_sent_input or has_sent_input(),
                )
                await session.context.journal.record(waiting)

        async def replayed() -> Ending:
            session.before_request = note_place
            try:
                return SessionDone(result=await replay.run(), unverified=_doubt_of(replay.unverified))
            finally:
                session.before_request = None

        try:
            outcome = await limit.enforce(replayed())
            if isinstance(outcome, SessionFailed) and replay.at:
                cut_off = ReplayStopped(self._routine, *replay.at, OutcomeUnknown("its time ran out."))
                await session.context.journal.record(
                    ContextNote(text=healing_prompt(replay, cut_off), topic="routine")
                )
            return outcome
        except ReplayStopped as stopped:
            # Whether it takes over now or on `resume`, the model must know what is already done.
            (note,) = await session.context.journal.record(
                ContextNote(text=healing_prompt(replay, stopped), topic="routine")
            )
            if stopped.needs_setup:
                return SessionFailed(error=str(stopped), reason="setup")
            if stopped.refusal.code == "outcome_unknown":
                error = str(stopped)
                if isinstance(stopped.refusal, OutcomeUnknown):
                    advised = stopped.refusal.advising("Look at the site before running it again.")
                    error = f"{stopped.where}: {redact(advised)}"
                return SessionFailed(error=error, reason="outcome_unknown")
            if stopped.refusal.code in ("approval_denied", "domain_blocked"):
                return SessionFailed(error=str(stopped))
            ending: Ending = SessionFailed(error=f"{stopped} Edit that step, or run with --heal.")
            if self._healer:
                ending = await self._heal(session, replay, stopped, self._healer, note.seq)
            if stopped.may_have_committed and isinstance(ending, SessionFailed) and ending.reason != "setup":
                caution = "The step's request reached the site, so look there before running it again."
                return SessionFailed(error=f"{ending.error} {caution}", reason="outcome_unknown")
            return ending

    async def close(self) -> None:
        await close_work(self._healer)

    async def _heal(
        self, session: Session, replay: Replay, stopped: ReplayStopped, healer: Work, after: int
    ) -> Ending:
        journal, guard = session.context.journal, session.context.guard
        steps = [step for _, step in walk(self._routine.steps)]  # what they name, the user has named
        paths = [filled(path, self._bound) for step in steps for path in step.paths or ()]
        guard.hand_to_agent(
            [(guard.file_access.working / path).resolve() for path in paths],
            [filled(step.navigate, self._bound) for step in steps if step.navigate],
        )
        ending = await healer(session)
        if isinstance(ending, SessionDone):
            ending = ending.model_copy(update={"unverified": _doubt_of(replay.unverified)})
            # The task is done even if what the model did makes no valid routine.
            with suppress(UsageError):
                if offer := proposed_repair(
                    replay, stopped, await journal.read(after), replay.executor.acted
                ):
                    await journal.record(offer)
        return ending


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
        elif ending.unverified:
            facts["error"] = ending.unverified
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
        return (
            SessionFailed(error=text)
            if failed
            else SessionDone(result=text, unverified=_doubt_of(case_run.unverified))
        )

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


async def run_research(runtime: Runtime, spec: ResearchTask) -> Session:
    """Needs no model. A mistake in the request is raised before any browser starts."""
    request = spec.request
    planned = route(runtime.store.folder, request, chosen(spec.caller.environment))
    hosts = dict.fromkeys(host_of(job.url) for job in planned.jobs)

    async def work(session: Session) -> Ending:
        outcome = await session.dispatcher.call(
            "research", request.model_dump(mode="json", exclude_defaults=True)
        )
        if outcome.refusal:
            return SessionFailed(error=outcome.refusal.message)
        return SessionDone(result=outcome.body)

    title = f"Research {request.query} at {', '.join(hosts)}"
    return await runtime.start(title, spec.caller, SessionConfig(work, scripted=True), kind="research")
