"""How a batch stands, as `--json` prints it: its rows and, for an evaluation, how each model did."""

import math
from collections import Counter, defaultdict
from collections.abc import AsyncIterator
from statistics import fmean, median

from ..protocol.events.fanout import BatchProgress
from ..protocol.events.session import SessionFailed, SessionStarted
from ..protocol.rows import BatchStatus, Problem, Row, RowOutcome, Score
from ..store import Store
from ..store.ledger import Ledger
from ..views.summary import summarise
from .batches import rows_of
from .plan import MAX_PROBLEMS, stored_plan

_Z_95 = 1.96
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
        status=batch.shown_status,
        error=summarise(batch_id, await store.events.read(batch_id, types=_TURNS, last=1)).error,
        output=str(plan.output),
        rows=BatchProgress.model_validate({**counts, "total": tally.total, "cost": tally.cost}),
        problems=sorted(
            problems, key=lambda problem: (problem.status != "unknown", problem.status == "unverified")
        )[:MAX_PROBLEMS],
        scores=await score(rows_of(store, batch, plan)) if plan.judge else [],
    )


async def score(rows: AsyncIterator[Row]) -> list[Score]:
    """Rows that were cut off, never ran or never reached the model, say nothing of a model."""
    outcomes: dict[str, list[RowOutcome]] = defaultdict(list)
    async for row in rows:
        if row.outcome and row.state in ("done", "failed") and not row.outcome.is_false_start:
            outcomes[row.cells["model"]].append(row.outcome.model_copy(update={"result": ""}))
    return sorted((_score(*each) for each in outcomes.items()), key=lambda found: -found.success)


def _score(model: str, outcomes: list[RowOutcome]) -> Score:
    passed = sum(outcome.state == "done" for outcome in outcomes)
    costs = [outcome.usage.cost for outcome in outcomes if outcome.usage.cost is not None]
    return Score(
        model=model,
        tasks=len(outcomes),
        passed=passed,
        success=passed / len(outcomes),
        success_range=wilson_interval(passed, len(outcomes)),
        steps=fmean(outcome.steps for outcome in outcomes),
        seconds=median(outcome.seconds for outcome in outcomes),
        tokens=fmean(outcome.usage.input_tokens + outcome.usage.output_tokens for outcome in outcomes),
        cost=sum(costs) / len(outcomes) if costs else None,
    )


def wilson_interval(passed: int, total: int) -> tuple[float, float]:
    centre = passed + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(passed * (total - passed) / total + _Z_95**2 / 4)
    return max(0, (centre - spread) / (total + _Z_95**2)), min(1, (centre + spread) / (total + _Z_95**2))
