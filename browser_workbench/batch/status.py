"""How a batch stands, as `--json` prints it."""

from collections import Counter

from ..evals.scores import score
from ..protocol.events.fanout import BatchProgress
from ..protocol.events.session import SessionFailed, SessionStarted
from ..protocol.rows import BatchStatus, Problem
from ..store import Store
from ..store.ledger import Ledger
from ..views.summary import summarise
from .batches import rows_of
from .plan import MAX_PROBLEMS, stored_plan

_TURNS = (SessionStarted, SessionFailed)


async def batch_status(store: Store, batch_id: str) -> BatchStatus:
    batch, plan = await store.sessions.find(batch_id), await stored_plan(store, batch_id)
    counts: Counter[str] = Counter()
    seen: Counter[str] = Counter()
    problems = []
    async for row in rows_of(store, batch, plan):
        counts["failed" if row.state == "invalid" else row.state] += 1
        seen[row.state] += 1
        if row.outcome and row.outcome.error and seen[row.state] <= MAX_PROBLEMS:
            told = {"error": row.outcome.error, "session_id": row.outcome.session_id}
            problems.append(Problem.model_validate({"row": row.number, "status": row.state, **told}))
    tally = await Ledger(store.database, batch_id).tally()
    return BatchStatus(
        session_id=batch_id,
        status=batch.status,
        error=summarise(batch_id, await store.events.read(batch_id, types=_TURNS, last=1)).error,
        output=str(plan.output),
        rows=BatchProgress.model_validate({**counts, "total": tally.total, "cost": tally.cost}),
        problems=sorted(problems, key=lambda problem: problem.status != "unknown")[:MAX_PROBLEMS],
        scores=await score(rows_of(store, batch, plan)) if plan.judge else [],
    )
