"""Running one row as a session of its own. Both engines come here."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..protocol.errors import UsageError, WorkbenchError
from ..protocol.events.session import SessionCancelled, SessionDone, SessionFailed
from ..protocol.events.tool import ToolFailed, ToolStarted
from ..protocol.rows import RowOutcome
from ..runtime.run import Run
from ..runtime.runtime import Runtime
from ..store import Store
from ..views.summary import SUMMARISED, summarise
from .gate import Gate
from .jobs import Job, parsed_routine

CUT_OFF = "Cut off after it had begun to act. Check the site before running it again."
_OUT_OF_MONEY = "Stopped part way, at the batch's cost limit."
_BROWSER_LOST = ("browser_disconnected", "browser_closed", "page_crashed")


class _RowsOwnFault(Exception):
    """Such as a file to upload that is not there."""


async def run_row(runtime: Runtime, job: Job, parent_id: str, gate: Gate) -> RowOutcome:
    """Cancelling this stops the row, and still gives its outcome."""
    starting = asyncio.ensure_future(_start(runtime, job, parent_id, gate))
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
    concluding = asyncio.ensure_future(_conclude(runtime, run, gate))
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


async def _start(runtime: Runtime, job: Job, parent_id: str, gate: Gate) -> Run:
    if job.routine is None:
        run = await runtime.start(job.task, job.options, kind="row", parent_id=parent_id)
    else:
        from ..runtime.routines import check_ready, start_routine

        routine = parsed_routine(job.routine)
        try:
            await check_ready(runtime, routine, job.options, routine.bind(job.values))
        except UsageError as error:
            await check_ready(runtime, routine, job.options)  # raises if no values would have done
            raise _RowsOwnFault(str(error)) from None
        run = await start_routine(
            runtime, routine, job.values, job.options, heal=job.heal, parent_id=parent_id
        )
    # A run's work begins on a later turn of the event loop, so nothing has acted yet.
    run.context.gates.append(lambda call: gate.admit(run, call))
    return run


async def _conclude(runtime: Runtime, run: Run, gate: Gate) -> RowOutcome:
    outcome = await outcome_of(runtime.store, run.session_id)
    if outcome.state == "failed" and gate.has_lost_browser:
        outcome = outcome.model_copy(update={"state": "unknown", "error": CUT_OFF})
    elif outcome.state == "unknown" and gate.ran_out_of_money:  # stopped between two calls
        outcome = outcome.model_copy(update={"state": "failed", "error": _OUT_OF_MONEY})
    with suppress(WorkbenchError):  # a cloud browser that will not stop is tried again when we close
        await runtime.browsers.release(run.session_id)
    return outcome


async def outcome_of(store: Store, session_id: str) -> RowOutcome:
    """What a row's log says of it. That is all there is to go by after a crash."""
    events = await store.events.read(session_id, types=(*SUMMARISED, ToolStarted, ToolFailed))
    if not events:
        return RowOutcome(state="unknown", error=CUT_OFF)
    summary = summarise(session_id, events)
    steps = sum(isinstance(event.payload, ToolStarted) for event in events)
    endings = (SessionDone, SessionFailed, SessionCancelled)
    was_cut = any(isinstance(e.payload, ToolFailed) and e.payload.code in _BROWSER_LOST for e in events)
    verdict: dict[str, Any]
    match next((event.payload for event in reversed(events) if isinstance(event.payload, endings)), None):
        case SessionDone(result=result):
            verdict = {"state": "done", "result": result}
        case SessionFailed(reason="setup", error=error):
            verdict = {"state": "failed" if steps else "pending", "error": error, "needs_setup": True}
        case SessionFailed(reason=reason, error=error) if reason != "interrupted" and not was_cut:
            verdict = {"state": "failed", "error": error}
        case _:
            verdict = {"state": "unknown", "error": CUT_OFF} if steps else {"state": "pending"}
    return RowOutcome(
        session_id=session_id,
        files=tuple(summary.files),
        steps=steps,
        seconds=(events[-1].ts_ms - events[0].ts_ms) / 1000,
        usage=summary.usage,
        **verdict,
    )
