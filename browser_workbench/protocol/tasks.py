"""Tasks as data: what to do, and for whom. A spec can run in this process or be sent to another.

Paths in a spec are as the caller wrote them, and mean what they would in the caller's folder.
"""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from .actions import Arguments
from .base import Record
from .environment import Environment
from .watches import Watch

Given = Mapping[str, Any]
"""Options that the user chose, by the names of `RunOptions`."""


class ScheduledRun(Record):
    """What a schedule gives one of its runs. Only the service's scheduler makes one."""

    schedule_id: str
    """Of its entry in history, which is the run's parent."""
    session_id: str
    """The id that the run was claimed under."""
    grants: tuple[tuple[str, str], ...]
    """The kinds and subjects that the user confirmed."""
    dollars_left: float
    today: date
    """In the schedule's time zone."""
    watch: Watch = Field(default_factory=Watch)
    last_results: dict[str, str] = Field(default_factory=dict, repr=False)
    """By task, since a batch has many. They hold a page's words, and so are never part of a task."""


class Caller(Record):
    """Whoever asks for a task. `service.caller.current_caller` makes one."""

    model_config = ConfigDict(hide_input_in_errors=True)

    environment: Environment
    options: dict[str, Any] = Field(default_factory=dict, repr=False)
    """Those that it chose outright. An address among them may hold a token."""
    can_ask: bool = False
    """Whether someone will answer approvals and questions. If not, the task is refused them at once."""
    scheduled: ScheduledRun | None = None

    def with_options(self, options: Given) -> "Caller":
        """The same caller, with these options in place of its own."""
        return self.model_copy(update={"options": dict(options)})


class Task(Record):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    caller: Caller


class AgentTask(Task):
    kind: Literal["agent"] = "agent"
    text: str = Field("", repr=False)
    """The task or, with `resume`, a follow-up if there is one. It may hold a password."""
    resume: str | None = None
    """The id of an ended session to go on with."""
    held_session: str | None = None
    """The id of a held browser to work in."""


class RoutineCopy(Record):
    """A routine's whole text, for work that an edit of its file must not change half way."""

    name: str
    text: str


class RoutineTask(Task):
    kind: Literal["routine"] = "routine"
    routine: str | RoutineCopy
    """A saved routine's name, the path of a file, or the routine itself."""
    values: dict[str, str] = Field(default_factory=dict, repr=False)
    heal: bool = False
    check: bool = False
    """Only go as far as the first step that would change the site, and report what is found."""


class RecordTask(Task):
    """The user does a task in a window, and their steps are logged as an agent's would be. It saves nothing."""

    kind: Literal["record"] = "record"
    name: str
    """Of the routine that it is for. One that is taken is refused, unless it is to be replaced."""
    replace: bool = False
    description: str = Field("", repr=False)
    """What the task is, in the user's words. Saving reads them as it does an agent's task."""
    url: str | None = Field(None, repr=False)
    tab: str | None = None
    """The id of a tab of the user's, to record in."""
    is_picked: bool = False
    """The user has just chosen that tab, so it needs no `claim` permission."""


class CaseTask(Task):
    kind: Literal["case"] = "case"
    file: Path
    values: dict[str, str] = Field(default_factory=dict, repr=False)
    stop_on_error: bool = False
    artifacts_dir: Path | None = None
    run_id: str | None = None


class Research(Arguments):
    tool = "research"
    query: str = Field(max_length=2000)
    preset: str = "web"
    sites: tuple[str, ...] = ()
    max_sites: int = Field(default=10, ge=1, le=100)
    concurrency: int = Field(default=5, ge=1, le=20)
    timeout: float = Field(default=30, gt=0, le=600)


class ResearchTask(Task):
    kind: Literal["research"] = "research"
    request: Research


class HeldBrowserTask(Task):
    """A session that does nothing by itself: its client calls the tools."""

    kind: Literal["held_browser"] = "held_browser"
    title: str
    session_kind: str
    """What history calls it, such as `mcp` or `shell`."""


class DemoTask(Task):
    kind: Literal["demo"] = "demo"
    pace_s: float = 0
    replay: str | None = None
    """The id of a finished demo, to repeat as a routine for another customer."""


class Cluster(Record):
    """Where Temporal is. Its key and certificates come from the caller's environment, and are never stored."""

    address: str | None = None
    namespace: str | None = None
    task_queue: str = "browser-workbench"


class BatchSettings(Record):
    """What may be changed when a batch is resumed. None leaves the default, or what the batch had."""

    output: Path | None = None
    concurrency: int | None = None
    rate: float | None = None
    max_total_cost: float | str | None = None


class BatchTask(Task):
    kind: Literal["batch"] = "batch"
    file: Path
    template: str | None = None
    """The agent's task, with `{column}` in it. Give either this or `routine`."""
    routine: str | None = None
    heal: bool = False
    sheet: str | None = None
    encoding: str | None = None
    settings: BatchSettings = Field(default_factory=BatchSettings)
    cluster: Cluster | None = None


class BatchResumeTask(Task):
    kind: Literal["batch_resume"] = "batch_resume"
    batch_id: str
    rerun: tuple[str, ...] = ()
    """The states of the rows to run again, beside those that are pending."""
    settings: BatchSettings = Field(default_factory=BatchSettings)


class EvaluationTask(Task):
    kind: Literal["evaluation"] = "evaluation"
    source: str
    """`miniwob`, or the path of a file of tasks."""
    models: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    repeat: int = Field(1, ge=1)
    sheet: str | None = None
    encoding: str | None = None
    settings: BatchSettings = Field(default_factory=BatchSettings)
    cluster: Cluster | None = None


class WorkerTask(Task):
    """Serves batch rows from Temporal, until `batch.stopping` is recorded in its log."""

    kind: Literal["worker"] = "worker"
    cluster: Cluster
    concurrency: int = Field(4, ge=1)


TaskSpec = Annotated[
    AgentTask
    | RoutineTask
    | RecordTask
    | CaseTask
    | ResearchTask
    | HeldBrowserTask
    | DemoTask
    | BatchTask
    | BatchResumeTask
    | EvaluationTask
    | WorkerTask,
    Field(discriminator="kind"),
]
