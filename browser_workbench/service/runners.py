"""Running a `TaskSpec` in this process. Each runner is imported when it is first needed."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import assert_never

from ..protocol.tasks import (
    AgentTask,
    BatchResumeTask,
    BatchTask,
    CaseTask,
    DemoTask,
    EvaluationTask,
    HeldBrowserTask,
    RecordTask,
    ResearchTask,
    RoutineTask,
    TaskSpec,
    WorkerTask,
)
from ..session.held import HeldSession
from ..session.runtime import Runtime
from ..session.session import Session, SessionConfig
from ..tools.tool import AnyTool
from ..util.errors import UsageError
from ..util.text import one_line

Notify = Callable[[str], None]
"""Hears lines for the user that belong to no session's log, such as a warning about a batch's file."""


def _ignore(line: str) -> None:
    pass


class TaskRunner:
    """Close it after its runtime's runs have ended, and before the store closes."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.held: dict[str, HeldSession] = {}
        """The held browsers that are open, by session id."""
        self._case_reports: dict[str, asyncio.Task[str]] = {}
        self._servers = ExitStack()
        self._demos, self._demos_starting = set[str](), 0

    async def submit(
        self, spec: TaskSpec, *, tools: Sequence[AnyTool] = (), notify: Notify = _ignore
    ) -> Session:
        """Returns once the session has begun, and raises if it cannot. `tools` are further ones for an agent."""
        runtime = self._runtime
        match spec:
            case AgentTask():
                return await self._run_agent(spec, tools)
            case HeldBrowserTask():
                held = await HeldSession.start(runtime, spec.title, spec.caller, kind=spec.session_kind)
                self.held[held.session.session_id] = held
                held.session.finished.add_done_callback(lambda _: self.held.pop(held.session.session_id))
                return held.session
            case RoutineTask():
                from ..session.runners import run_routine

                return await run_routine(runtime, spec)
            case RecordTask():
                from ..session.recording import run_recording

                return await run_recording(runtime, spec)
            case CaseTask():
                from ..session.runners import run_case

                case = await run_case(runtime, spec)
                self._case_reports[case.session.session_id] = asyncio.create_task(case.report(spec.run_id))
                return case.session
            case ResearchTask():
                from ..session.runners import run_research

                return await run_research(runtime, spec)
            case DemoTask():
                from ..demo.start import repeat_as_routine, start_demo

                if spec.replay:
                    starting = repeat_as_routine(runtime, spec.replay, spec.caller)
                else:
                    starting = start_demo(runtime, self._shop_url, spec.caller, pace_s=spec.pace_s)
                self._demos_starting += 1
                try:
                    self._demos.add((demo := await starting).session_id)
                finally:
                    self._demos_starting -= 1
                return demo
            case BatchTask():
                from ..batch.batches import start_batch
                from ..batch.planning import draft_batch

                return await start_batch(
                    runtime, draft_batch(spec, runtime.store.folder, notify), spec.caller
                )
            case BatchResumeTask():
                from ..batch.batches import resume_batch
                from ..evals.task_sets import jobs_for

                return await resume_batch(
                    runtime, spec.batch_id, spec.caller, spec.rerun, jobs_for, **dict(spec.settings)
                )
            case EvaluationTask():
                from ..evals.task_sets import run_evaluation

                return await run_evaluation(runtime, spec, notify)
            case WorkerTask():
                from ..batch.temporal.worker import run_worker

                return await run_worker(runtime, spec, notify)
        assert_never(spec)

    async def case_report(self, session_id: str) -> str:
        """Waits until a case has ended and its reports are written, and gives the summary's JSON."""
        return await self._case_reports.pop(session_id)

    def close_unused(self) -> None:
        """The demo's shop, once no demo has pages in it."""
        self._demos &= self._runtime.browsers.sessions.keys()
        if not (self._demos or self._demos_starting) and vars(self).pop("_shop_url", None):
            self._servers.close()

    async def close(self) -> None:
        await asyncio.gather(*self._case_reports.values(), return_exceptions=True)
        self._servers.close()

    async def _run_agent(self, spec: AgentTask, tools: Sequence[AnyTool]) -> Session:
        if spec.held_session:
            if not (held := self.held.get(spec.held_session)):
                raise UsageError("This browser session has ended. Start another.")
            return await held.lend(spec.text, spec.caller, going_on=spec.resume, tools=tools)
        if spec.resume:
            return await self._runtime.resume(
                spec.resume, spec.caller, spec.text.strip() or None, SessionConfig(tools=tools)
            )
        return await self._runtime.start(spec.text, spec.caller, SessionConfig(tools=tools))

    @cached_property
    def _shop_url(self) -> str:
        """The shop outlasts its demo, which may be replayed or followed up."""
        from ..demo.start import open_shop

        return self._servers.enter_context(open_shop())


def preview(spec: BatchTask | EvaluationTask, state_folder: Path, notify: Notify = _ignore) -> Iterable[str]:
    """What would run, for `--dry-run`."""
    if isinstance(spec, BatchTask):
        from ..batch.planning import draft_batch

        return draft_batch(spec, state_folder, notify).preview()
    from ..evals.task_sets import tasks_of

    return [one_line(each["task"], 1000) for each in tasks_of(spec, notify)]
