"""Starting, resuming, stopping and reading batches."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..models.keys import check_choice
from ..models.providers import with_choice
from ..protocol.environment import Environment
from ..protocol.events.fanout import BatchStopping
from ..protocol.events.session import Ending
from ..protocol.rows import Row
from ..protocol.sessions import SessionRecord
from ..protocol.tasks import Caller, Given
from ..session.options import kept_options
from ..session.runtime import Runtime
from ..session.session import Session, SessionConfig
from ..store import Store
from ..store.ledger import Ledger
from ..util.errors import UsageError, WorkbenchError
from .budget import BatchBudget
from .engine import Engine, LocalEngine, wait_uncancelled
from .jobs import Jobs, parsed_routine
from .outcomes import finished_apart, left_behind
from .plan import Plan, stored_plan
from .planning import Draft
from .results import Results, check_new_output
from .runner import Runner

KIND = "batch"
JobsFor = Callable[[Plan], Jobs]
"""An evaluation brings its own, which also judge the rows."""
EngineFor = Callable[[Ledger, asyncio.Event, BatchBudget], Engine]


async def start_batch(runtime: Runtime, draft: Draft, caller: Caller, jobs_for: JobsFor = Jobs) -> Session:
    plan, unfilled = await _with_options(runtime, draft.plan, caller), [draft]
    if plan.output:
        check_new_output(plan.output)

    async def fill(session: Session, ledger: Ledger) -> Plan:
        filled = plan.changed(output=plan.output or session.context.output.reserve("results.csv"))
        rows = unfilled.pop()  # so that the file's contents do not stay in memory
        await ledger.fill(filled.as_event(len(rows.table.rows)), rows.rows())
        return filled

    work = await _work(runtime, plan, caller, fill, jobs_for)
    return await runtime.start(draft.title, caller, SessionConfig(work), kind=KIND)


async def resume_batch(
    runtime: Runtime,
    batch_id: str,
    caller: Caller,
    rerun: Sequence[str] = (),
    jobs_for: JobsFor = Jobs,
    **changes: Any,
) -> Session:
    """`changes` are to fields of the plan."""
    if unheard_of := set(rerun) - {"failed", "unknown"}:
        raise UsageError(f"--rerun takes failed, unknown or both, not {', '.join(unheard_of)}.")
    if changes.get("output"):
        check_new_output(caller.environment.path(changes["output"]))
    plan = await _with_options(
        runtime, (await stored_plan(runtime.store, batch_id)).changed(**changes), caller
    )
    if plan.output:
        await Results(plan.output, plan.columns).check_untouched(_as_written(runtime.store, batch_id, plan))

    async def reopen(session: Session, ledger: Ledger) -> Plan:
        if plan.output:  # once the ledger changes, a full disk could leave the file looking edited
            Results(plan.output, plan.columns).discard()
        if plan.cluster is None:
            async for row in ledger.rows("running"):
                await ledger.settle(
                    row.number, await left_behind(runtime.store, row), billed=row.billed.cost or 0
                )
        async for row in ledger.rows("failed", "unknown", "pending"):
            if not plan.judge and (outcome := await finished_apart(runtime.store, row)):
                await ledger.settle(row.number, outcome, billed=row.billed.cost or 0)
        await ledger.reopen(*rerun)
        await session.context.journal.record(plan.as_event((await ledger.tally()).total))
        return plan

    return await runtime.resume(
        batch_id, caller, config=SessionConfig(await _work(runtime, plan, caller, reopen, jobs_for))
    )


async def _as_written(store: Store, batch_id: str, plan: Plan) -> AsyncIterator[Row]:
    async for row in Ledger(store.database, batch_id).rows():
        yield row
        if plan.cluster:  # it may have been recalled since
            yield replace(row, state="running", outcome=None)


async def stop_batch(store: Store, batch: SessionRecord, environment: Environment, *, now: bool) -> None:
    """Rows that have acted may finish, unless `now`."""
    plan = await stored_plan(store, batch.id)
    if batch.status == "running":
        await store.events.append(batch.id, BatchStopping())
        if now:
            await store.mailbox.post(batch.id, "cancel")
    elif plan.cluster and (await Ledger(store.database, batch.id).tally()).running:
        from .temporal.engine import recall_rows

        await recall_rows(plan.cluster, Ledger(store.database, batch.id), environment, now=now)
    else:
        raise WorkbenchError(f"The batch {batch.id} is not running, so there is nothing to stop.")


async def find_batch(store: Store, reference: str) -> SessionRecord:
    """Here `last` is the newest batch, whatever has run since."""
    if reference != "last":
        return await store.sessions.find_run(reference)
    for record in await store.sessions.newest():
        if record.kind == KIND:
            return record
    raise UsageError("There is no batch yet. `browser batch run` starts one.")


async def rows_of(store: Store, batch: SessionRecord, plan: Plan) -> AsyncIterator[Row]:
    """The rows as a resume would find them."""
    async for row in Ledger(store.database, batch.id).rows():
        outcome = None if plan.judge else await finished_apart(store, row)
        if row.state == "running" and batch.status != "running" and plan.cluster is None:
            outcome = await left_behind(store, row)
        yield replace(row, state=outcome.state, outcome=outcome) if outcome else row


async def export_results(store: Store, batch: SessionRecord, path: Path) -> None:
    check_new_output(path)
    plan = await stored_plan(store, batch.id)
    await Results(path, plan.columns).rewrite(rows_of(store, batch, plan))


async def _with_options(runtime: Runtime, plan: Plan, caller: Caller) -> Plan:
    """Only what the user chose is kept, so that a routine's own choices still count."""
    chosen = with_choice(plan.options, caller.options)
    options = await runtime.options(caller.with_options(chosen))
    kept = kept_options(options)
    names = {*chosen, "cwd", "model", "max_cost"} - (set() if options.has_own_max_cost else {"max_cost"})
    output = plan.output and caller.environment.path(plan.output)
    return plan.changed(output=output, options={name: value for name, value in kept.items() if name in names})


async def _work(
    runtime: Runtime,
    plan: Plan,
    caller: Caller,
    prepare: Callable[[Session, Ledger], Awaitable[Plan]],
    jobs_for: JobsFor,
) -> Callable[[Session], Awaitable[Ending]]:
    assert not (plan.judge and jobs_for is Jobs)
    chosen = with_choice(plan.options, caller.options)
    engine_for = await _engine(runtime, plan, caller.with_options(chosen), caller.options)

    async def work(session: Session) -> Ending:
        ledger, stopping = Ledger(runtime.store.database, session.session_id), asyncio.Event()
        ready = await prepare(session, ledger)
        assert ready.output
        results = Results(ready.output, ready.columns)
        await results.begin(ledger.rows("done", "unverified", "failed", "unknown", "invalid"))
        options = chosen | {"output_dir": session.context.output.path}
        try:
            async with aclosing(jobs_for(ready)) as jobs:
                budget = BatchBudget(ready, (await ledger.tally()).cost, caller.scheduled)
                engine = engine_for(ledger, stopping, budget)
                return await Runner(session, ledger, engine, jobs, results, options, stopping, budget).run()
        finally:
            await wait_uncancelled(writing := asyncio.ensure_future(results.rewrite(ledger.rows())))
            writing.result()

    return work


async def _engine(runtime: Runtime, plan: Plan, caller: Caller, given: Given) -> EngineFor:
    """`caller` has the plan's options too, and `given` only those of this run."""
    if plan.cluster:
        from .temporal.client import connect
        from .temporal.engine import TemporalEngine, check_travelling

        check_travelling(given)
        client, options = await connect(plan.cluster, caller.environment), await runtime.options(caller)
        return lambda ledger, stopping, budget: TemporalEngine(
            client, plan, options, runtime.store, ledger, stopping, budget
        )
    if plan.task or plan.heal:
        check_choice(await runtime.options(caller), caller.environment)
    if plan.routine:
        from ..session.runners import check_ready

        await check_ready(runtime, parsed_routine(plan.routine), caller)
    return lambda ledger, stopping, budget: LocalEngine(runtime, caller, ledger, plan.rate, stopping, budget)
