"""`browser batch`, `browser worker` and `browser eval`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...service.caller import current_environment
from ...util.errors import UsageError
from ..options import AsJson, Detach, Given, caller, command, open_client

if TYPE_CHECKING:
    from ...protocol.tasks import BatchSettings, BatchTask, Cluster, EvaluationTask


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

    def settings(self) -> "BatchSettings":
        from ...protocol.tasks import BatchSettings

        return BatchSettings(**vars(self))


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

        from ...protocol.tasks import Cluster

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
    detach: Detach = False,
) -> None:
    """Run a task or a routine once for each row."""
    from ...protocol.tasks import BatchTask

    spec = BatchTask(
        caller=caller(given, asking=False, detach=detach),
        file=file,
        template=task,
        routine=routine,
        heal=heal,
        sheet=sheet,
        encoding=encoding,
        settings=pace.settings(),
        cluster=temporal.cluster(engine),
    )
    await _run_rows(spec, dry_run=dry_run, as_json=as_json, detach=detach)


async def _run_rows(
    spec: "BatchTask | EvaluationTask", *, dry_run: bool, as_json: bool, detach: bool = False
) -> None:
    """Only a detached batch asks, through the inbox: a question on a terminal that is left alone would hold it up."""
    from ..batches import follow_batch, say

    async with open_client(detach=detach, runs_long=True, lean=True) as client:
        if dry_run:
            for line in await client.tasks.preview(spec, say):
                print(line)
        else:
            await follow_batch(
                client, await client.tasks.submit(spec, notify=say), as_json=as_json, detach=detach
            )


@batch.command()
@command
async def status(reference: BatchId = "last", output: Output = None, as_json: AsJson = False) -> None:
    """Show how a batch stands. With --output, write its results so far."""
    from ..batches import print_status

    async with open_client() as client:
        found = await client.batches.status(await client.batches.find(reference))
        if output:
            await client.batches.export(found.session_id, output.absolute())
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
    detach: Detach = False,
) -> None:
    """Go on with the rows that are pending."""
    from ...protocol.tasks import BatchResumeTask
    from ..batches import follow_batch

    async with open_client(detach=detach, runs_long=True, lean=True) as client:
        spec = BatchResumeTask(
            caller=caller(given, asking=False, detach=detach),
            batch_id=await client.batches.find(reference),
            rerun=tuple(rerun.replace(",", " ").lower().split()),
            settings=pace.settings(),
        )
        await follow_batch(client, await client.tasks.submit(spec), as_json=as_json, detach=detach)


@batch.command()
@command
async def cancel(
    reference: BatchId = "last",
    now: Annotated[bool, typer.Option("--now", help="Cut off the rows that have begun, too.")] = False,
) -> None:
    """Stop a batch, in any process, once the rows that have begun are finished."""

    async with open_client() as client:
        await client.batches.stop(await client.batches.find(reference), current_environment(), now=now)


@app.command()
@command
async def worker(
    given: Given,
    concurrency: Annotated[int, typer.Option(min=1, metavar="N", help="Rows at once.")] = 4,
    *,
    temporal: Temporal,
) -> None:
    """Serve batch rows from Temporal, with this machine's browser, keys and permissions."""
    from ...protocol.events.session import SessionFailed
    from ...protocol.tasks import WorkerTask
    from ..batches import on_two_interrupts, say
    from ..following import exit_status

    cluster = temporal.cluster()
    assert cluster
    async with open_client(runs_long=True, lean=True) as client:
        spec = WorkerTask(caller=caller(given, asking=False), cluster=cluster, concurrency=concurrency)
        session_id = await client.tasks.submit(spec, notify=say)
        on_two_interrupts(client, session_id)
        say(f"Serving the task queue {cluster.task_queue} as session {session_id}.")
        if isinstance(ending := await client.tasks.wait(session_id), SessionFailed):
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
    from ...protocol.tasks import EvaluationTask

    spec = EvaluationTask(
        caller=caller(given, asking=False),
        source=tasks,
        models=tuple(model or ()),
        only=tuple(only or ()),
        repeat=repeat,
        sheet=sheet,
        encoding=encoding,
        settings=pace.settings(),
        cluster=temporal.cluster(engine),
    )
    await _run_rows(spec, dry_run=dry_run, as_json=as_json)
