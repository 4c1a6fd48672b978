"""Schedules: what the user proposes, what is stored, and what a client is told."""

from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field

from .base import Record
from .environment import Environment
from .events.schedule import RunOutcome, SchedulePaused, ScheduleRunBegan, ScheduleSkipped, SkipReason
from .options import extent_of
from .tasks import BatchSettings
from .timing import Timing
from .watches import Watch, WatchStatus

DAILY_COST = 10
PAUSE_AFTER = 3
KEPT_RUNS = 100
KEPT_EVENTS = 5000
"""Of a schedule's own log, where a run takes two or three."""


class Work(Record):
    """A routine or a task. With `rows` it is a batch, and the task is its template."""

    model_config = ConfigDict(hide_input_in_errors=True)

    task: str | None = Field(None, repr=False)
    routine: str | None = None
    values: dict[str, str] = Field(default_factory=dict, repr=False)
    heal: bool = False
    rows: Path | None = None
    """It is read afresh for each run."""
    sheet: str | None = None
    encoding: str | None = None
    settings: BatchSettings = Field(default_factory=BatchSettings)


class Proposal(Record):
    """A schedule as the user asks for it. The options of its runs are its caller's."""

    name: str
    timing: Timing
    work: Work
    watch: Watch = Field(default_factory=Watch)
    max_daily_cost: float | None = None
    """None stands for the default."""
    pause_after: int = PAUSE_AFTER
    keep: int = KEPT_RUNS


class Need(Record):
    """A permission that a routine is known to need."""

    kind: str
    subject: str = ""
    """Empty for the whole kind."""

    @property
    def words(self) -> str:
        return f"{self.kind} ({extent_of(self.kind, self.subject)})" if self.subject else self.kind


class Review(Record):
    """What a proposal would become. Nothing is wrong with it, but the user must still confirm its `needs`."""

    next_due_ms: tuple[int, ...]
    browser: str
    profile: str
    model: str | None
    """None if its runs use none."""
    max_cost: float
    max_daily_cost: float
    granted: tuple[Need, ...]
    """By the caller's own options."""
    needs: tuple[Need, ...]
    notes: tuple[str, ...] = ()


class Definition(Record):
    """What is stored of a proposal and its caller. It holds no key, token or password."""

    proposal: Proposal
    environment: Environment
    options: dict[str, Any]
    confirmed: tuple[Need, ...] = ()
    routine_digest: str = ""
    """Of the routine that the grants were given to."""
    max_daily_cost: float = DAILY_COST

    @property
    def grants(self) -> tuple[Need, ...]:
        kinds = (
            ["everything"] if self.options.get("dangerously_unrestricted") else self.options.get("allow", ())
        )
        return *(Need(kind=kind) for kind in kinds), *self.confirmed


class Progress(Record):
    """How far a schedule has come. It changes only together with the events that say why."""

    next_due_ms: int
    """The first that is not yet accounted for."""
    served: tuple[tuple[int, int], ...] = ()
    """The stretches of time whose due times have had their turn, in case the clock passes them again."""
    paused: SchedulePaused | None = None
    running: ScheduleRunBegan | None = None
    overlap: ScheduleSkipped | None = None
    """The due times skipped since the last event, which become one event."""
    runs: int = 0
    totals: dict[str, int] = Field(default_factory=dict)
    failures: int = 0
    """In a row."""
    spending: dict[int, float] = Field(default_factory=dict)
    """Dollars, by the hour since the epoch."""
    last_outcome: RunOutcome | None = None
    last_result: str | None = None
    """Of the last run that had one."""


class DueTime(Record):
    """A run, or a series of due times that got none."""

    outcome: RunOutcome | SkipReason | Literal["running"]
    due_ms: int | None
    """None for a run that the user asked for."""
    last_due_ms: int | None
    count: int = 1
    number: int | None = None
    session_id: str | None = None
    began_ms: int | None = None
    is_made_up: bool = False
    text: str = ""
    cost: float = 0


class Schedule(Record):
    name: str
    session_id: str
    """Of its entry in history."""
    status: Literal["active", "paused"]
    paused_because: str
    """Why it paused itself, if it did."""
    timing: Timing
    next_due_ms: tuple[int, ...]
    """The next few. The first is past if it has yet to be made up. None while it is paused."""
    work: Work
    watch: Watch
    watch_status: WatchStatus = Field(default_factory=WatchStatus)
    folder: Path
    options: dict[str, Any]
    grants: tuple[Need, ...]
    max_daily_cost: float
    spent_today: float
    """In the last 24 hours."""
    pause_after: int
    failures: int
    keep: int
    running: str | None
    """The id of the run under way."""
    last_outcome: RunOutcome | None
    last_result: str | None
    totals: dict[str, int]
    """By outcome, since it was added."""
    due_times: tuple[DueTime, ...] = ()
    """Oldest first. A list of schedules leaves them out."""
