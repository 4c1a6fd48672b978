"""What a batch does with each row. It is stored in the batch's log, so that a resume needs no file."""

from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError, field_validator

from ..protocol.base import Record
from ..protocol.events.fanout import BatchPlanned
from ..protocol.options import DEFAULT
from ..protocol.tasks import Cluster, RoutineCopy
from ..store import Store
from ..util.errors import UsageError
from ..util.validation import explained

DEFAULT_TOTAL_COST = 25
MAX_PROBLEMS = 20
"""The most rows whose faults are shown."""


class Plan(Record):
    model_config = ConfigDict(allow_inf_nan=False)

    columns: tuple[str, ...] = ()
    task: str | None = None
    routine: RoutineCopy | None = None
    heal: bool = False
    judge: Literal["answers", "miniwob"] | None = None
    """Makes the batch an evaluation."""
    output: Path | None = None
    concurrency: int = Field(4, ge=1, le=1000)
    rate: float | None = Field(None, gt=0)
    max_total_cost: float | None = Field(None, gt=0)
    """None stands for the default."""
    cluster: Cluster | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    """The run options that the user chose, of those that may be stored."""

    @field_validator("max_total_cost", mode="before")
    @classmethod
    def _unless_default(cls, amount: object) -> object:
        return None if amount == DEFAULT else amount

    def changed(self, **changes: Any) -> "Plan":
        """None leaves a field as it is."""
        try:
            return Plan.model_validate(dict(self) | {k: v for k, v in changes.items() if v is not None})
        except ValidationError as error:
            raise UsageError(f"{explained(error)}. Correct that option.") from None

    def as_event(self, total: int) -> BatchPlanned:
        return BatchPlanned(plan=self.model_dump(mode="json"), total=total)


async def stored_plan(store: Store, batch_id: str) -> Plan:
    for event in await store.events.read(batch_id, types=(BatchPlanned,), last=1):
        if isinstance(event.payload, BatchPlanned):
            return Plan.model_validate(event.payload.plan)
    raise UsageError(
        f"The session {batch_id} is not a batch, or was cut off before any row could run. "
        "`browser history` lists the sessions."
    )
