"""Running one row as a session of its own. Both engines come here."""

import asyncio
from collections.abc import Callable
from typing import Any

from ..agent.budget import Budget
from ..protocol.messages import ToolCall
from ..protocol.rows import RowOutcome
from ..session.agent_work import meter_of
from ..session.run import Run
from ..session.runtime import Runtime
from ..util.background import logged
from ..util.errors import UsageError, WorkbenchError
from .gate import Gate
from .jobs import Job, parsed_routine
from .outcomes import CUT_OFF, outcome_of


class _RowsOwnFault(Exception):
    """Such as a file to upload that is not there."""


async def run_row(
    runtime: Runtime, job: Job, parent_id: str, gate: Gate, budget: Budget, going_on: str | None = None
) -> RowOutcome:
    """Cancelling this stops the row, and still gives its outcome.

    `going_on` is the session of a row that a cost limit stopped part way.
    """
    starting = asyncio.ensure_future(_start(runtime, job, parent_id, gate, budget, going_on))
    stopped = await outlast(starting)
    try:
        run = starting.result()
    except _RowsOwnFault as error:
        return RowOutcome(state="failed", error=str(error))
    except WorkbenchError as error:
        return RowOutcome(state="pending", error=str(error), needs_setup=True)
    if stopped:
        run.cancel()
    await outlast(run.finished, on_cancel=run.cancel)
    concluding = asyncio.ensure_future(_conclude(runtime, run, gate, budget))
    await outlast(concluding)
    return concluding.result()


async def outlast(work: "asyncio.Future[Any]", on_cancel: Callable[[], object] = lambda: None) -> bool:
    """Wait for work that must not be torn. True if the waiter was cancelled meanwhile."""
    cancelled = False
    while not work.done():
        try:
            await asyncio.wait([work])
        except asyncio.CancelledError:
            cancelled = True
            on_cancel()
    return cancelled


async def _start(
    runtime: Runtime, job: Job, parent_id: str, gate: Gate, budget: Budget, going_on: str | None
) -> Run:
    if going_on:
        run = await runtime.resume(going_on, job.options)
    elif job.routine is None:
        run = await runtime.start(job.task, job.options, kind="row", parent_id=parent_id)
    else:
        from ..session.routines import check_ready, start_routine

        routine = parsed_routine(job.routine)
        try:
            await check_ready(runtime, routine, job.options, routine.bind(job.values))
        except UsageError as error:
            await check_ready(runtime, routine, job.options)  # raises if no values would have done
            raise _RowsOwnFault(str(error)) from None
        run = await start_routine(
            runtime, routine, job.values, job.options, heal=job.heal, parent_id=parent_id
        )
    meter = meter_of(run)

    async def admit(call: ToolCall) -> None:
        if not gate.claimed and call.name != "done":  # with no money for a second step, it takes no first
            meter.check(budget)
        await gate.admit(run, call)

    # A run's work begins on a later turn of the event loop, so nothing has acted yet.
    meter.budgets.append(budget)
    run.context.gates.append(admit)
    return run


async def _conclude(runtime: Runtime, run: Run, gate: Gate, budget: Budget) -> RowOutcome:
    outcome = await outcome_of(runtime.store, run.session_id)
    if outcome.state == "failed" and gate.has_lost_browser:
        outcome = outcome.model_copy(update={"state": "unknown", "error": CUT_OFF})
    stopped_by, verdict = meter_of(run).stopped_by or (None, None)
    if stopped_by is budget or verdict == "no_price":
        state = "pending" if outcome.state == "failed" else outcome.state
        outcome = outcome.model_copy(update={"state": state, "cost_stop": verdict})
    # A cloud browser that will not stop is tried again when we close.
    with logged("Releasing a row's browser", WorkbenchError):
        await runtime.browsers.release(run.session_id)
    return outcome
