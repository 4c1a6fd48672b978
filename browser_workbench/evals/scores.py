"""How each model did."""

import math
from collections import defaultdict
from collections.abc import AsyncIterator
from statistics import fmean, median

from ..protocol.rows import Row, RowOutcome, Score

_Z_95 = 1.96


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
