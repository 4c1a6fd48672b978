"""The submitter's side: a workflow for each row, and its log back into our history."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from temporalio.client import Client, WorkflowFailureError, WorkflowHandle
from temporalio.common import WorkflowIDReusePolicy
from temporalio.service import RPCError, RPCStatusCode

from ...policy.restrictions import DOMAIN_OPTIONS
from ...protocol.environment import Environment
from ...protocol.events.model import ModelWarning
from ...protocol.options import RunOptions
from ...protocol.rows import Row, RowOutcome
from ...protocol.tasks import Cluster, Given
from ...store import Store
from ...store.database import now_ms
from ...store.ledger import Ledger
from ...store.sessions import new_session_id
from ...util.errors import UsageError, WorkbenchError
from ...util.redaction import redacted
from ..budget import BatchBudget
from ..jobs import Job
from ..outcomes import CUT_OFF
from ..plan import Plan
from .budget import BudgetTerms
from .client import connect, is_served
from .codec import unpack
from .workflows import Delivery, Order, RowWorkflow

LIMITS = ("max_turns", "max_cost", "max_minutes")
TRAVELLING = (
    *LIMITS,
    *DOMAIN_OPTIONS,
    "mode",
    "model",
    "context_window",
    "reasoning_effort",
    "vision",
    "output_schema",
)
"""The options that a submitter may set. The browser, endpoints, keys and grants are the worker's."""
HEARTBEAT_S = 30.0
SHORTEST_RETENTION_MS = 3_600_000
_CALL_WITHIN = timedelta(seconds=5)
_STOP_WITHIN_S = 20

Handle = WorkflowHandle[RowWorkflow, Delivery]


def check_travelling(given: Given) -> None:
    if staying := [name for name in given if name not in (*TRAVELLING, "output_dir")]:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in staying)
        raise UsageError(f"With Temporal, each worker chooses for itself. Give {flags} to `browser worker`.")


def workflow_id(session_id: str | None) -> str:
    return f"browser-row-{session_id}"


class TemporalEngine:
    def __init__(
        self,
        client: Client,
        plan: Plan,
        options: RunOptions,
        store: Store,
        ledger: Ledger,
        stopping: asyncio.Event,
        budget: BatchBudget,
    ) -> None:
        assert plan.cluster
        self._client, self._queue, self._rate = client, plan.cluster.task_queue, plan.rate
        self._options = options.model_dump(mode="json", exclude_defaults=True)
        if options.has_own_max_cost:
            self._options["max_cost"] = options.max_cost
        self._budget = budget
        self._store, self._ledger, self._stopping = store, ledger, stopping
        self._has_sent = False

    async def run(self, row: Row, job: Job) -> RowOutcome:
        if redacted(job) != job:
            error = "The row holds a key or a secret, and was not sent. Write <secret>NAME</secret> for it."
            return RowOutcome(state="invalid", error=error)
        options = {name: value for name, value in self._options.items() if name in TRAVELLING}
        options |= {"model": job.options["model"]} if "model" in job.options else {}
        order = Order(
            batch_id=self._ledger.batch_id,
            job=job.model_copy(update={"options": options}),
            rate=self._rate,
            budget=BudgetTerms(limit=self._budget.limit, spent=self._budget.spent, lease_s=HEARTBEAT_S),
            heartbeat_s=HEARTBEAT_S,
        )
        session_id = new_session_id()
        await self._ledger.begin(row.number, session_id)
        try:
            await self._warn_if_unserved()
            handle = await self._client.start_workflow(
                RowWorkflow.run,
                order,
                id=workflow_id(session_id),
                task_queue=self._queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            )
            await self._ledger.settle(row.number, RowOutcome(state="running"))  # the cluster has taken it
            return await self._collect(handle, session_id)
        except RPCError as error:
            raise _lost(error) from None

    async def recover(self, row: Row) -> RowOutcome:
        try:
            return await self._collect(_handle(self._client, row), row.session_id or "")
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise _lost(error) from None
        # Temporal forgets an ended workflow after a while, and its development server at each restart.
        if row.outcome is None and now_ms() - (row.started_ms or 0) < SHORTEST_RETENTION_MS:
            return RowOutcome(state="pending")
        return RowOutcome(state="unknown", error="Temporal no longer knows this row. Check the site.")

    async def _warn_if_unserved(self) -> None:
        is_first, self._has_sent = not self._has_sent, True
        if is_first and not await is_served(self._client, self._queue):
            text = f"No worker serves the task queue {self._queue}. Rows wait until `browser worker` runs."
            await self._store.events.append(self._ledger.batch_id, ModelWarning(text=text))

    async def _collect(self, handle: Handle, session_id: str) -> RowOutcome:
        result = asyncio.ensure_future(handle.result())
        stopping = asyncio.ensure_future(self._stopping.wait())
        try:
            try:
                await asyncio.wait((result, stopping), return_when=asyncio.FIRST_COMPLETED)
                if not result.done():
                    await _stop(handle, now=False)
                    await asyncio.wait([result], timeout=_STOP_WITHIN_S)
                    if not result.done() and await _has_a_worker(handle):
                        await asyncio.wait([result])
            except asyncio.CancelledError:
                await _stop(handle, now=True)
            if not result.done():
                return RowOutcome(state="running")  # a resume collects it
            delivery = result.result()
        except WorkflowFailureError:
            return RowOutcome(state="unknown", error=f"Its workflow was ended from outside. {CUT_OFF}")
        finally:
            result.cancel()
            stopping.cancel()
        if not delivery.log:
            return delivery.outcome
        await self._ledger.adopt(unpack(delivery.log, session_id))
        return delivery.outcome.model_copy(update={"session_id": session_id})


async def recall_rows(cluster: Cluster, ledger: Ledger, environment: Environment, *, now: bool) -> None:
    """Stop the rows that a submitter which died left on the cluster."""
    client = await connect(cluster, environment)
    async for row in ledger.rows("running"):
        await _stop(_handle(client, row), now=now)


def _handle(client: Client, row: Row) -> Handle:
    return client.get_workflow_handle_for(RowWorkflow.run, workflow_id(row.session_id))


async def _stop(handle: Handle, *, now: bool) -> None:
    with suppress(RPCError):  # it may have just ended
        await handle.signal(RowWorkflow.stop, now, rpc_timeout=_CALL_WITHIN)


async def _has_a_worker(handle: Handle) -> bool:
    described = (await handle.describe(rpc_timeout=_CALL_WITHIN)).raw_description
    return any(each.HasField("last_started_time") for each in described.pending_activities)


def _lost(error: RPCError) -> WorkbenchError:
    return WorkbenchError(
        f"Temporal failed: {error.message}. `browser batch resume` goes on once it is back."
    )
