"""A batch's budget as a workflow, from which the rows on all workers reserve."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from typing import Literal

from pydantic import Field
from temporalio import workflow
from temporalio.client import Client, WithStartWorkflowOperation
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError

from ...agent.budget import Account, CostLimit, Reservation, Verdict
from ...protocol.base import Record
from ...protocol.messages import Usage
from ...util.background import in_background
from ...util.errors import WorkbenchError

UPDATES_IN_A_HISTORY = 100
_REMEMBERED = 1000
_IDLE_S = 3600
_LONGEST_PAUSE_S = 2.0
_RETRY_FOR_S = 30


class BudgetTerms(Record):
    limit: CostLimit
    spent: float
    """What the submitter knew of when it sent the row. A workflow that starts afresh counts on from there."""
    lease_s: float
    """A reservation that is not renewed within this time belongs to a worker that died."""


class BudgetCall(Record):
    """Making one twice changes nothing, since Temporal may deliver it twice."""

    kind: Literal["reserve", "settle"]
    terms: BudgetTerms
    request: Reservation
    usage: Usage | None = None


class BudgetState(Record):
    account: Account = Field(default_factory=Account)
    leases: dict[str, float] = Field(default_factory=dict)
    """When each reservation lapses."""
    settled: tuple[str, ...] = ()
    """The latest requests."""


@workflow.defn(name="browser-workbench-budget", sandboxed=False)
class BudgetWorkflow:
    """Ends when nobody has called for an hour."""

    @workflow.init
    def __init__(self, state: BudgetState) -> None:
        self._account, self._leases, self._updates = state.account, state.leases, 0
        self._settled = deque(state.settled, _REMEMBERED)

    @workflow.run
    async def run(self, state: BudgetState) -> None:
        with suppress(TimeoutError):
            await workflow.wait_condition(lambda: self._updates >= UPDATES_IN_A_HISTORY, timeout=_IDLE_S)
        if self._updates:
            workflow.continue_as_new(
                BudgetState(account=self._account, leases=self._leases, settled=tuple(self._settled))
            )

    @workflow.update
    def answer(self, calls: list[BudgetCall]) -> list[Verdict]:
        self._updates += 1
        for lapsed in [each for each, until in self._leases.items() if until < workflow.time()]:
            del self._leases[lapsed], self._account.reserved[lapsed]
        return [self._answer(call) for call in calls]

    def _answer(self, call: BudgetCall) -> Verdict:
        account, request, limit = self._account, call.request, call.terms.limit
        account.spent = max(account.spent, call.terms.spent)
        if request.id in self._settled:
            return account.standing(request.model, limit)
        if call.kind == "settle":
            self._settled.append(request.id)
            self._leases.pop(request.id, None)
            account.settle(request, call.usage)
            return account.standing(request.model, limit)
        verdict = "granted" if request.id in self._leases else account.reserve(request, limit)
        if verdict == "granted":
            self._leases[request.id] = workflow.time() + call.terms.lease_s
        return verdict


class BudgetClient:
    """A worker's calls to one batch's workflow. They travel together, as Temporal takes few updates at once."""

    def __init__(self, client: Client, queue: str, batch_id: str) -> None:
        self._client, self._queue, self._batch_id = client, queue, batch_id
        self._queued: list[BudgetCall] = []
        self._next: asyncio.Task[list[Verdict]] | None = None
        self._turn = asyncio.Lock()

    async def call(self, call: BudgetCall) -> Verdict:
        self._next = self._next or in_background("Calling a batch's budget", self._send_queued())
        place = len(self._queued)
        self._queued.append(call)
        return (await asyncio.shield(self._next))[place]

    async def _send_queued(self) -> list[Verdict]:
        async with self._turn:
            calls, self._queued, self._next = self._queued, [], None
            give_up_at = time.monotonic() + _RETRY_FOR_S
            while True:
                try:
                    return await self._send(calls)
                except RPCError as error:  # such as while one history gives way to the next
                    if time.monotonic() > give_up_at:
                        raise WorkbenchError(f"Temporal failed to keep the cost limit: {error}.") from None
                await asyncio.sleep(_LONGEST_PAUSE_S)

    async def _send(self, calls: list[BudgetCall]) -> list[Verdict]:
        start = WithStartWorkflowOperation(
            BudgetWorkflow.run,
            BudgetState(),
            id=f"browser-budget-{self._batch_id}",
            task_queue=self._queue,
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        )
        return await self._client.execute_update_with_start_workflow(
            BudgetWorkflow.answer, calls, start_workflow_operation=start
        )


class ClusterBudget:
    """The budget as one row sees it."""

    def __init__(self, client: BudgetClient, terms: BudgetTerms) -> None:
        self.limit, self._client, self._terms = terms.limit, client, terms
        self._renewing: dict[str, asyncio.Task[None]] = {}

    async def reserve(self, request: Reservation) -> Verdict:
        call, pause_s = BudgetCall(kind="reserve", terms=self._terms, request=request), 0.1
        while (verdict := await self._client.call(call)) == "wait":
            await asyncio.sleep(pause_s := min(pause_s * 2, _LONGEST_PAUSE_S))
        if verdict == "granted":
            self._renewing[request.id] = in_background("Renewing a reservation", self._renew(call))
        return verdict

    async def settle(self, request: Reservation, usage: Usage | None) -> Verdict:
        if renewing := self._renewing.pop(request.id, None):
            renewing.cancel()
        return await self._client.call(
            BudgetCall(kind="settle", terms=self._terms, request=request, usage=usage)
        )

    async def _renew(self, call: BudgetCall) -> None:
        while True:
            await asyncio.sleep(self._terms.lease_s / 3)
            await self._client.call(call)
