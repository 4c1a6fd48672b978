"""`browser batch`, `browser worker` and `browser eval`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...util.errors import UsageError
from ..options import AsJson, Given, command, open_store

if TYPE_CHECKING:
    from ...batch.plan import Cluster

app = typer.Typer()
batch = typer.Typer(help="Run a task or a routine for each row of a file.", no_args_is_help=True)
app.add_typer(batch, name="batch")

BatchId = Annotated[
    str, typer.Argument(metavar="[ID]", help="A batch's id, a unique prefix of it, or `last`.")
]
Output = Annotated[Path | None, typer.Option(help="A new .csv, .jsonl or .xlsx file for the results.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="Which sheet of an xlsx file.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's code page, if it is guessed wrongly.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print what would run, and run nothing.")]
Engine = Annotated[Literal["local", "temporal"], typer.Option(help="Where the rows run.")]


@dataclass
class Pace:
    """What may be changed when a batch is resumed."""

    output: Output = None
    concurrency: Annotated[int | None, typer.Option(metavar="N", help="Rows at once.  [default: 4]")] = None
    rate: Annotated[
        float | None, typer.Option(metavar="N", help="At most N rows a minute open any one site.")
    ] = None
    max_total_cost: Annotated[
        str | None, typer.Option(metavar="USD", help="The limit for all rows together.  [default: 25 a run]")
    ] = None


@dataclass
class Temporal:
    temporal_address: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Default: TEMPORAL_ADDRESS.")
    ] = None
    temporal_namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: TEMPORAL_NAMESPACE.")
    ] = None
    task_queue: Annotated[
        str | None, typer.Option(metavar="NAME", help="Temporal's.  [default: browser-workbench]")
    ] = None

    def cluster(self, engine: str = "temporal") -> "Cluster | None":
        from ...batch.plan import Cluster

        chosen = {name.removeprefix("temporal_"): value for name, value in vars(self).items() if value}
        if engine == "temporal":
            return Cluster.model_validate(chosen)
        if chosen:
            raise UsageError("Those options are for Temporal. Add --engine temporal.")
        return None


@batch.command()
@command
async def run(
    file: Annotated[Path, typer.Argument(help="A CSV, xlsx or JSON Lines file.")],
    given: Given,
    task: Annotated[str | None, typer.Option(metavar="TEMPLATE", help="A task with {column} in it.")] = None,
    routine: Annotated[str | None, typer.Option(metavar="NAME", help="Columns are its parameters.")] = None,
    heal: Annotated[
        bool, typer.Option("--heal", help="Let the model finish where the routine stops.")
    ] = False,
    *,
    pace: Pace,
    sheet: Sheet = None,
    encoding: Encoding = None,
    dry_run: DryRun = False,
    engine: Engine = "local",
    temporal: Temporal,
    as_json: AsJson = False,
) -> None:
    """Run a task or a routine once for each row."""
    from ...batch.batches import start_batch
    from ...batch.planning import draft_routine, draft_tasks
    from ...store.folder import default_state_folder
    from ..batches import follow_batch, print_jobs, runtime_for_rows, warn_of_faults

    if task is not None and routine is None and not heal:
        draft = draft_tasks(file, task, sheet=sheet, encoding=encoding)
    elif routine is not None and task is None:
        draft = draft_routine(file, default_state_folder(), routine, sheet=sheet, encoding=encoding)
    else:
        raise UsageError("Give either --task TEMPLATE, or --routine NAME with or without --heal.")
    draft = draft.changed(heal=heal, cluster=temporal.cluster(engine), **vars(pace))
    warn_of_faults(draft)
    if dry_run:
        return print_jobs(draft)
    async with runtime_for_rows() as runtime:
        started = await start_batch(runtime, draft, given)
        del draft  # the ledger holds the rows from here on
        return await follow_batch(started, as_json=as_json)


@batch.command()
@command
async def status(reference: BatchId = "last", output: Output = None, as_json: AsJson = False) -> None:
    """Show how a batch stands. With --output, write its results so far."""
    from ...batch.batches import export_results, find_batch
    from ...batch.status import batch_status
    from ..batches import print_status

    async with open_store() as store:
        session = await find_batch(store, reference)
        found = await batch_status(store, session.id)
        if output:
            await export_results(store, session, output)
            found = found.model_copy(update={"output": str(output.absolute())})
        print_status(found, as_json=as_json)


@batch.command()
@command
async def resume(
    given: Given,
    reference: BatchId = "last",
    rerun: Annotated[str, typer.Option(metavar="failed,unknown", help="Run these rows again too.")] = "",
    *,
    pace: Pace,
    as_json: AsJson = False,
) -> None:
    """Go on with the rows that are pending."""
    from ...batch.batches import find_batch, resume_batch
    from ..batches import follow_batch, runtime_for_rows

    states = rerun.replace(",", " ").lower().split()
    async with runtime_for_rows() as runtime:
        session = await find_batch(runtime.store, reference)
        await follow_batch(
            await resume_batch(runtime, session.id, given, states, **vars(pace)), as_json=as_json
        )


@batch.command()
@command
async def cancel(
    reference: BatchId = "last",
    now: Annotated[bool, typer.Option("--now", help="Cut off the rows that have begun, too.")] = False,
) -> None:
    """Stop a batch, in any process, once the rows that have begun are finished."""
    from ...batch.batches import find_batch, stop_batch

    async with open_store() as store:
        await stop_batch(store, await find_batch(store, reference), now=now)


@app.command()
@command
async def worker(
    given: Given,
    concurrency: Annotated[int, typer.Option(min=1, metavar="N", help="Rows at once.")] = 4,
    *,
    temporal: Temporal,
) -> None:
    """Serve batch rows from Temporal, with this machine's browser, keys and permissions."""
    from ...batch.temporal.worker import RowWorker
    from ...protocol.events.session import SessionFailed
    from ...util.text import one_line
    from ..batches import on_two_interrupts, runtime_for_rows, say
    from ..following import exit_status

    cluster = temporal.cluster()
    assert cluster
    async with runtime_for_rows() as runtime:
        server = RowWorker(
            runtime, given, lambda row: say(f"{row.session_id or '-'} {row.state} {one_line(row.error)}")
        )
        serving = await server.start(cluster, concurrency)
        on_two_interrupts(server.stopping.set, serving)
        say(f"Serving the task queue {cluster.task_queue} as session {serving.session_id}.")
        if isinstance(ending := await serving.wait(), SessionFailed):
            say(f"browser: {ending.error}")
        raise typer.Exit(exit_status(ending))


@app.command("eval")
@command
async def evaluate(
    tasks: Annotated[str, typer.Argument(help="`miniwob`, or a file with the columns task and expected.")],
    given: Given,
    model: Annotated[list[str] | None, typer.Option(help="As provider:name. Repeat it to compare.")] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Such as 'click-*'.")] = None,
    repeat: Annotated[int, typer.Option(min=1, metavar="N", help="Runs of each task for each model.")] = 1,
    *,
    pace: Pace,
    sheet: Sheet = None,
    encoding: Encoding = None,
    dry_run: DryRun = False,
    engine: Engine = "local",
    temporal: Temporal,
    as_json: AsJson = False,
) -> None:
    """Score models on a set of tasks."""
    from ...evals.task_sets import load_tasks, start_evaluation
    from ...util.text import one_line
    from ..batches import follow_batch, runtime_for_rows, say

    chosen = load_tasks(tasks, only or (), sheet, encoding, say)
    if dry_run:
        return print(*(one_line(each["task"], 1000) for each in chosen), sep="\n")
    cluster = temporal.cluster(engine)
    async with runtime_for_rows() as runtime:
        started = await start_evaluation(
            runtime, tasks, chosen, model or (), repeat, given, cluster=cluster, **vars(pace)
        )
        return await follow_batch(started, as_json=as_json)
