"""`browser worker`: a session whose children are the rows that it serves."""

import asyncio
import socket
from collections.abc import Callable
from datetime import timedelta
from weakref import WeakValueDictionary

from temporalio import activity
from temporalio.client import Client, WithStartWorkflowOperation
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.worker import Worker

from ...models.providers import with_choice
from ...protocol.events.session import Ending, SessionDone
from ...protocol.rows import RowOutcome
from ...protocol.tasks import Caller, Cluster, Given, WorkerTask
from ...session.runtime import Runtime
from ...session.session import Session, SessionConfig
from ...util.background import in_background
from ...util.text import one_line, shortened
from ..engine import Gate, is_stopping, run_row, wait_uncancelled
from ..outcomes import CUT_OFF
from .budget import BudgetClient, BudgetWorkflow, ClusterBudget
from .client import connect
from .codec import pack
from .engine import LIMITS, TRAVELLING
from .workflows import ROW_ACTIVITY, Delivery, Order, PaceState, PaceWorkflow, RowWorkflow

MAX_RESULT_CHARACTERS = 100_000
MAX_FILES = 200
_BEAT_EVERY_S = 1
_LOOK_EVERY_S = 0.2


async def run_worker(runtime: Runtime, spec: WorkerTask, notify: Callable[[str], None]) -> Session:
    def tell(row: RowOutcome) -> None:
        notify(f"{row.session_id or '-'} {row.state} {one_line(row.error)}")

    return await RowWorker(runtime, spec.caller, tell).start(spec.cluster, spec.concurrency)


class RowWorker:
    def __init__(self, runtime: Runtime, caller: Caller, on_row: Callable[[RowOutcome], None]) -> None:
        self._runtime, self._caller, self._on_row = runtime, caller, on_row
        self.stopping = asyncio.Event()
        """Set it to take no more rows, and to end when those in hand have."""
        self._rows: set[asyncio.Task[RowOutcome]] = set()
        self._served = 0
        self._budgets: WeakValueDictionary[str, BudgetClient] = WeakValueDictionary()

    async def start(self, cluster: Cluster, concurrency: int) -> Session:
        self._client: Client = await connect(cluster, self._caller.environment)
        self._queue, self._concurrency = cluster.task_queue, concurrency
        title = f"Worker on the task queue {cluster.task_queue}"
        return await self._runtime.start(title, self._caller, SessionConfig(self._serve), kind="worker")

    async def _serve(self, session: Session) -> Ending:
        self._session = session
        # It is shut down last, since rows that are finishing still reserve from their budget.
        workflows = Worker(
            self._client,
            task_queue=self._queue,
            workflows=[RowWorkflow, PaceWorkflow, BudgetWorkflow],
            # Histories are short, and with no cache none of them waits for a worker that died.
            max_cached_workflows=0,
        )
        rows = Worker(
            self._client,
            task_queue=self._queue,
            activities=[self.serve_row],
            max_concurrent_activities=self._concurrency,
            max_heartbeat_throttle_interval=timedelta(seconds=_BEAT_EVERY_S),
            graceful_shutdown_timeout=timedelta(days=1),
        )
        serving = [asyncio.create_task(worker.run()) for worker in (rows, workflows)]
        stopping = asyncio.ensure_future(self._until_stopping())
        try:
            await asyncio.wait((*serving, stopping), return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._stop_rows()
            raise
        finally:
            self.stopping.set()
            stopping.cancel()
            for worker in (rows, workflows):
                await wait_uncancelled(asyncio.ensure_future(worker.shutdown()), on_cancel=self._stop_rows)
        await asyncio.gather(*serving)
        return SessionDone(result=f"Served {self._served:,} rows.")

    async def _until_stopping(self) -> None:
        """Any process can ask for that, by recording `batch.stopping`."""
        while not (
            self.stopping.is_set() or await is_stopping(self._runtime.store, self._session.session_id)
        ):
            await asyncio.sleep(_LOOK_EVERY_S)

    def _stop_rows(self) -> None:
        for row in self._rows:
            row.cancel()

    @activity.defn(name=ROW_ACTIVITY)
    async def serve_row(self, order: Order) -> Delivery:
        handle = self._client.get_workflow_handle_for(RowWorkflow.run, activity.info().workflow_id or "")

        async def claim(session_id: str) -> bool:
            where = f"session {session_id} on {socket.gethostname()}"
            return await handle.execute_update(RowWorkflow.claim, args=[order.attempt, where])

        async def delay(site: str) -> float:
            return await take_turn(self._client, self._queue, order.batch_id, order.rate or 0, site)

        job = order.job.model_copy(update={"options": self._options_for(order.job.options)})
        gate = Gate(claim, self.stopping, delay if order.rate else None)
        shared = self._budgets.setdefault(
            order.batch_id, BudgetClient(self._client, self._queue, order.batch_id)
        )
        budget = ClusterBudget(shared, order.budget)
        row = asyncio.create_task(
            run_row(self._runtime, job, self._caller, self._session.session_id, gate, budget)
        )
        self._rows.add(row)
        row.add_done_callback(self._rows.discard)
        beating = in_background("Sending heartbeats", _beat())
        try:
            await wait_uncancelled(row, on_cancel=row.cancel)
            return await self._delivery(row.result())
        finally:
            beating.cancel()

    def _options_for(self, asked: Given) -> Given:
        """A row may lower our limits. Its domain rules add to ours, because it is our child."""
        ours = self._session.context.options
        taken = {name: value for name, value in asked.items() if name in TRAVELLING}
        taken |= {name: min(float(taken[name]), getattr(ours, name)) for name in LIMITS if name in taken}
        if not isinstance(taken.get("output_schema"), dict):  # text would name one of our files
            taken.pop("output_schema", None)
        browser = ours.model_dump(include={"browser", "profile"})  # whichever a routine names
        return {
            **with_choice(self._caller.options, taken),
            **browser,
            "output_dir": self._session.context.output.path,
        }

    async def _delivery(self, outcome: RowOutcome) -> Delivery:
        if outcome.state == "pending" and outcome.steps:  # no other worker could go on with its session
            outcome = outcome.model_copy(update={"state": "unknown", "error": f"{CUT_OFF} {outcome.error}"})
        self._served += outcome.state != "pending"
        self._on_row(outcome)
        host = socket.gethostname()
        error = f"On the worker {host}: {outcome.error}" if outcome.needs_setup else outcome.error
        told = {
            "result": shortened(outcome.result, MAX_RESULT_CHARACTERS),
            "error": shortened(error, 4000),
            "files": tuple(f"{host}:{path}" for path in outcome.files[:MAX_FILES]),
        }
        log = pack(await self._runtime.store.events.read(outcome.session_id)) if outcome.session_id else ""
        return Delivery(outcome=outcome.model_copy(update=told), log=log)


async def take_turn(client: Client, queue: str, batch_id: str, rate: float, site: str) -> float:
    start = WithStartWorkflowOperation(
        PaceWorkflow.run,
        PaceState(rate=rate),
        id=f"browser-pace-{batch_id}-{rate:g}-{site}",
        task_queue=queue,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
    )
    return await client.execute_update_with_start_workflow(
        PaceWorkflow.take_turn, start_workflow_operation=start
    )


async def _beat() -> None:
    while True:
        activity.heartbeat()
        await asyncio.sleep(_BEAT_EVERY_S)
