"""The one interface between the front ends and the sessions.

A front end submits a `TaskSpec`, sends commands by session id, and reads events. Arguments and results are plain
data, and a callback only reports progress, so the service can serve the same interface. `routing.py` says which
calls go there.
A path is absolute, unless a caller comes with it.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast, runtime_checkable

from ..protocol.events.browser import BrowserNotice
from ..protocol.events.permission import (
    PermissionAnswered,
    PermissionRequested,
    QuestionAnswered,
    QuestionAsked,
    Response,
    SignInAnswered,
    SignInRequested,
)
from ..util.background import in_background, logged
from ..util.errors import WorkbenchError
from .caller import current_caller, default_state_folder
from .routing import RoutedClient, ServiceUse

if TYPE_CHECKING:
    from ..policy.password_managers.items import Reference
    from ..policy.secrets import Secret
    from ..protocol.activity import Activity
    from ..protocol.environment import Environment
    from ..protocol.events import Event, Payload
    from ..protocol.events.recording import RecordingSecret
    from ..protocol.events.session import Ending, Status
    from ..protocol.inbox import InboxEntry
    from ..protocol.memory import Contents, MemoryEntry, ProposedMemory
    from ..protocol.messages import ToolDefinition, Usage
    from ..protocol.notices import Channel, NoticeSettings, SentNotice
    from ..protocol.options import Effort, RunOptions
    from ..protocol.routines import Choices, Draft, ExportedRoutine, RoutineInfo, Suggestion
    from ..protocol.rows import BatchStatus
    from ..protocol.schedules import Need, Proposal, Review, Schedule
    from ..protocol.sessions import (
        BrowserStatus,
        CallerTool,
        CallResult,
        Decision,
        Grant,
        HeldBrowser,
        LoginOffer,
        OpenPages,
        OwnedTab,
        SavedRoutine,
        SessionRecord,
    )
    from ..protocol.sources import Source
    from ..protocol.tasks import BatchTask, Caller, EvaluationTask, TaskSpec
    from ..setup.settings import Setting
    from ..views.summary import Summary

log = logging.getLogger(__name__)
OnNotice = Callable[[BrowserNotice], Awaitable[None]]


class Tasks(Protocol):
    """Starting work, and the commands that it takes. They reach a session in any process."""

    async def submit(
        self, spec: TaskSpec, *, tools: Sequence[CallerTool] = (), notify: Callable[[str], None] = ...
    ) -> str:
        """Returns the session's id once it has begun. `notify` gets lines for the user that no log holds."""

    async def preview(self, spec: BatchTask | EvaluationTask, notify: Callable[[str], None]) -> Iterable[str]:
        """What a batch or an evaluation would run, a line for each row."""

    async def follow_up(self, session_id: str, text: str, caller: Caller) -> bool:
        """Steers a live session. Goes on with an ended one, and then returns True."""

    async def steer(self, session_id: str, text: str) -> bool:
        """False if the session is not running."""

    async def change_model(
        self, session_id: str, model: str, base_url: str | None, caller: Caller
    ) -> None: ...

    async def change_effort(self, session_id: str, effort: Effort) -> None: ...

    async def pause(self, session_id: str, *, hand_over: bool = False, caller: Caller | None = None) -> str:
        """With `hand_over`, its page is put before the user, and this says where. If that fails, it stays paused.

        A window opens on the screen of the `caller`, or else on that of the task's own.
        """

    async def unpause(self, session_id: str) -> bool:
        """False if the session is not running."""

    async def cancel(self, session_id: str) -> bool:
        """False if the session is not running."""

    async def wind_down(self, session_id: str) -> None:
        """A batch or a worker ends once the rows that have begun are finished, and a recording at once."""

    async def hurry(self) -> None:
        """This client's live tasks will not wait for their downloads."""

    async def running(self) -> list[str]:
        """The live sessions that this client started or attached to, with their helpers and rows."""

    async def attach(self, session_id: str, caller: Caller) -> bool:
        """Takes up a session, whose requests this client will show. False if another process has its pages."""

    async def redact(self, texts: list[str]) -> list[str]:
        """Without the passwords that tasks have typed, which only the process that ran them knows."""

    async def preload(self, model: str | None) -> None:
        """Loads what a model will need, so that its first task starts at once."""

    def events(self, session_id: str) -> AsyncGenerator[Event]:
        """Those of the latest run, from its start to its ending."""

    def requests(self, session_id: str | None) -> AsyncGenerator[list[Event]]:
        """The open approvals and questions of a session and its descendants, or of all, whenever they change."""

    async def answer(self, session_id: str, reply: Response, caller: Caller) -> bool:
        """False if the request is no longer open."""

    async def wait(self, session_id: str) -> Ending: ...

    async def has_sent_input(self, session_id: str) -> bool:
        """Whether a task that has ended may have changed a site."""

    async def case_report(self, session_id: str) -> str:
        """Waits until a case's reports are written, and returns its summary as JSON."""


class Inbox(Protocol):
    """The approvals, questions and sign-ins that wait, in any process.

    A `reference` is an entry's id, or a session's as for `History`, which covers its helpers and rows.
    """

    async def entries(self, session_id: str | None = None) -> list[InboxEntry]:
        """Oldest first."""

    def changes(self) -> AsyncGenerator[list[InboxEntry]]:
        """All the entries, at once and then whenever they change."""

    async def named(self, reference: str) -> list[InboxEntry]:
        """Raises, with the reason, if there is none."""

    async def mark_shown(self, entries: Sequence[InboxEntry], caller: Caller) -> None:
        """A listing has put these before the user, who may now answer them by their session's id."""

    async def is_meant_by(self, reference: str, entry: InboxEntry) -> bool:
        """False if the user may have had an earlier request in mind."""

    async def answer(self, entry: InboxEntry, reply: Response, caller: Caller) -> bool:
        """False if it no longer waits. Raises if a task started the caller."""


class History(Protocol):
    """The log. A `reference` is a session's id, a unique prefix of one, or `last`."""

    async def find(self, reference: str) -> SessionRecord: ...

    async def find_run(self, reference: str) -> SessionRecord:
        """As `find`, but a schedule's entry stands for its latest run."""

    async def search(
        self,
        words: str = "",
        *,
        status: Status | None = None,
        parent_id: str | None = None,
        limit: int | None = 100,
    ) -> list[SessionRecord]:
        """Newest first: the sessions that the user started or, given a parent, its children."""

    async def read(
        self,
        session_id: str,
        after: int = 0,
        *,
        before: int | None = None,
        types: tuple[type[Payload], ...] = (),
        first: int | None = None,
        last: int | None = None,
    ) -> list[Event]:
        """Events between two sequence numbers, oldest first: all, the `first` few or the `last` few."""

    def changes(self, session_id: str | None) -> AsyncGenerator[None]:
        """Yields at once, and then whenever the session, its steers or its children may have changed, or any."""

    async def reap(self) -> object:
        """Marks as failed the sessions whose process has died."""

    async def activity(self) -> list[Activity]:
        """What is live or interrupted, and what has ended since the user last looked. What needs them is first."""

    async def mark_seen(
        self, session_ids: Sequence[str] = (), *, until_ms: int = 0, dismiss: bool = False
    ) -> None:
        """The user has seen these sessions' endings, and all up to a time. An interruption must be dismissed."""

    async def steers(self, session_id: str) -> list[str]:
        """Those that the model has yet to read."""

    async def summary(self, session_id: str, *, with_sources: bool = False) -> Summary:
        """Sources take the whole log to find, so they are for those who show them."""

    async def sources(self, session_id: str, seq: int) -> list[Source]:
        """Where each value in the result of that event was seen, by the session or by its helpers."""

    async def usage(self, session_id: str, *, through: int) -> Usage: ...

    async def step_picture(self, session_id: str, seq: int | None = None) -> tuple[int, bytes] | None:
        """The latest up to an event, and the event that it was taken after."""

    async def model_request(self, session_id: str, seq: int) -> list[tuple[str, str]]:
        """The request behind an event, as headings and texts. Empty if no model took part."""

    async def context_tokens(self, session_id: str) -> dict[str, int]:
        """The size of each part of the next request."""

    async def reserve_file(self, session_id: str, name: str, caller: Caller) -> Path:
        """A new, empty file in the session's output folder."""

    async def export(self, reference: str, path: Path, *, html: bool = False) -> Path: ...

    async def import_(self, path: Path) -> SessionRecord: ...

    async def delete(self, session_id: str) -> list[str]:
        """Returns the ids of the session and of its descendants, which went with it."""

    async def prune_pictures(self, keep_bytes: int) -> tuple[int, int]:
        """Returns how many went, and their size."""


class Routines(Protocol):
    """A `name` may also be the path of a file, which means what it would in the caller's folder."""

    async def all(self) -> list[RoutineInfo]:
        """The named ones, with those whose file has a mistake."""

    async def get(self, name: str, caller: Caller) -> RoutineInfo:
        """Raises if there is none, or its file has a mistake."""

    async def exists(self, name: str, caller: Caller) -> bool:
        """Raises if no routine could have that name."""

    async def check_values(self, name: str, values: dict[str, str], caller: Caller) -> None:
        """Raises if the routine cannot run with these."""

    async def remove(self, name: str, caller: Caller) -> None: ...

    async def export(
        self, name: str, values: dict[str, str], path: Path, caller: Caller, *, replace: bool = False
    ) -> ExportedRoutine:
        """As a test for Playwright."""

    async def draft(self, session_id: str, choices: Choices) -> Draft:
        """What saving would make of a session, for the user to review. It writes nothing."""

    async def suggestion(self, session_id: str) -> Suggestion | None:
        """Set if the session succeeded, repeats an earlier one, and is worth saving as a routine."""

    async def decline(self, session_id: str) -> None:
        """No session with the same steps is suggested again."""

    async def save(
        self, session_id: str, name: str, choices: Choices, caller: Caller, *, replace: bool = False
    ) -> SavedRoutine:
        """Saving a healed replay keeps its repair."""


class Batches(Protocol):
    async def find(self, reference: str) -> str:
        """Returns the id. Here `last` is the newest batch, whatever has run since."""

    async def status(self, batch_id: str) -> BatchStatus: ...

    async def export(self, batch_id: str, path: Path) -> None: ...

    async def stop(self, batch_id: str, environment: Environment, *, now: bool) -> None: ...


class Schedules(Protocol):
    """The caller's options are those of every run. A process that a task started cannot add, run or resume one."""

    async def check(self, proposal: Proposal, caller: Caller, *, replace: bool = False) -> Review:
        """Raises at its first fault, and otherwise says what it would be granted. It stores nothing."""

    async def add(
        self, proposal: Proposal, caller: Caller, confirmed: Sequence[Need] = (), *, replace: bool = False
    ) -> Schedule:
        """Starts the service. It is refused unless the user has `confirmed` each of its review's needs."""

    async def all(self) -> list[Schedule]: ...

    async def get(self, name: str) -> Schedule:
        """With its due times."""

    async def run(self, name: str, caller: Caller) -> str:
        """Now, even if it is paused. Returns the run's session, which `tasks.attach` takes up."""

    async def pause(self, name: str) -> Schedule:
        """A run that is under way goes on, here and after `remove`."""

    async def check_resume(self, name: str, caller: Caller) -> Review | None:
        """None if it keeps its grants. They are given afresh if its routine has changed, or the caller has `allow`."""

    async def resume(self, name: str, caller: Caller, confirmed: Sequence[Need] = ()) -> Schedule: ...

    async def remove(self, name: str) -> Schedule:
        """Its entry stays in history."""


class BrowserControl(Protocol):
    """One browser: a session's, or the one that a caller's options choose."""

    @property
    def options(self) -> RunOptions: ...

    async def status(self) -> BrowserStatus: ...

    async def connect(self, on_notice: OnNotice | None = None, /) -> None: ...

    async def tabs(self, on_notice: OnNotice | None = None, /) -> list[OwnedTab]: ...

    async def release(self, tab: OwnedTab) -> None: ...

    async def cookies(self, on_notice: OnNotice | None = None, /) -> dict[str, int]: ...

    async def logs(self) -> list[str]: ...

    async def recover(self, on_notice: OnNotice | None = None, /) -> list[str]: ...


class Browsers(Protocol):
    async def control(self, caller: Caller, session_id: str = "") -> BrowserControl: ...

    async def problem(self, caller: Caller, session_id: str | None = None) -> str | None:
        """Why the chosen browser cannot work, if it lacks a key, an address or a profile. Starts nothing."""

    async def pages(self, session_id: str) -> OpenPages | None:
        """None if the session has no connected browser here. Never connects."""

    async def picture(self, session_id: str) -> bytes | None:
        """A JPEG of the current page, with secrets blanked."""

    async def record_pictures(self, session_id: str, on_picture: Callable[[str, bytes], None]) -> None:
        """Keeps a picture of each step for replay, until the run ends."""

    async def give_tab(self, session_id: str, tab: OwnedTab) -> None:
        """To a live session, whose next action takes it up."""

    async def hand_over(self, session_id: str, caller: Caller | None = None) -> str:
        """Puts an ended session's page before the user, and says where it is."""

    async def show_sign_in(self, session_id: str, caller: Caller) -> str:
        """Puts the page that a session waits at before the caller, and says where. Closing it answers the request."""

    async def login_offers(self, session_id: str | None = None) -> list[LoginOffer]:
        """The sign-ins by hand that can still be kept: a session's, or all."""

    async def keep_login(
        self, caller: Caller, session_id: str, profile: str, on_notice: OnNotice | None = None
    ) -> str:
        """Adds one to a managed profile, new or not, and says so."""

    async def drop_login(self, session_id: str) -> None: ...

    async def sign_in(
        self,
        caller: Caller,
        url: str | None,
        until: Callable[[str | None], Awaitable[object]],
        on_notice: OnNotice | None = None,
    ) -> None:
        """Shows the caller's profile until it is closed, or `until` returns. That is given a cloud's live link."""

    async def require_profile(self, caller: Caller) -> None:
        """Raises if using the caller's profile would make a new one."""

    async def import_logins(self, caller: Caller, path: Path, on_notice: OnNotice | None = None) -> list[str]:
        """Says what it took."""

    async def export_logins(
        self, caller: Caller, path: Path, on_notice: OnNotice | None = None
    ) -> tuple[int, int]:
        """Returns the numbers of cookies and of origins."""

    async def has_abandoned_rentals(self) -> bool: ...

    async def release(self, session_id: str) -> None:
        """Closes the tabs that an ended session keeps for a follow-up."""


class HeldBrowsers(Protocol):
    """Sessions begun by a `HeldBrowserTask`, which the front end drives call by call."""

    async def hold(
        self, caller: Caller, close_after_s: float, folder: Path, notify: Callable[[str], None]
    ) -> dict[str, Any]:
        """Has the service hold one for shell commands, with its socket in `folder`, and describes it."""

    async def connect(self, session_id: str) -> None:
        """The first call would do it too."""

    async def describe(self, session_id: str) -> HeldBrowser: ...

    async def tools(self, session_id: str) -> list[ToolDefinition]: ...

    async def call(self, session_id: str, name: str, arguments: dict[str, Any]) -> CallResult: ...

    async def reserve_file(self, session_id: str, name: str) -> Path:
        """A new, empty file in its output folder."""

    async def close(self, session_id: str) -> None:
        """Waits for its downloads. Its tabs stay until they are released."""


class Permissions(Protocol):
    async def grants(self) -> list[Grant]: ...

    async def revoke(self, kind: str, subject: str) -> None: ...

    async def refresh(self) -> None:
        """Binds live tasks by the domain rules that are stored now."""


class Secrets(Protocol):
    async def list(self) -> list[Secret]: ...

    async def set(self, secret: Secret, value: str) -> None: ...

    async def link(self, secret: Secret, reference: Reference) -> Secret:
        """Points it to a password manager's item, which is read now. Returns it as it was stored."""

    async def allow_http(self, name: str, host: str | None) -> Secret: ...

    async def save_session(self, manager: str, token: str) -> None:
        """For the runs whose variables hold no session of that password manager's."""

    async def forget_session(self, manager: str) -> None: ...

    async def keep_typed(self, typed: RecordingSecret) -> None:
        """Stores a password that the user typed during a recording that was submitted here."""

    async def remove(self, name: str) -> None: ...


class Memory(Protocol):
    """A process that a task started can read it, and change nothing."""

    async def contents(self, environment: Environment) -> Contents: ...

    async def proposals(self) -> list[ProposedMemory]:
        """Those that wait, oldest first."""

    async def written_instructions(self) -> str:
        """The whole file, also what the agent is not given of it."""

    async def set_instructions(self, text: str, environment: Environment) -> None:
        """No text deletes them."""

    async def add(self, text: str, site: str, environment: Environment) -> MemoryEntry:
        """With no site, it is a fact about the user."""

    async def remove(self, entry_id: str, environment: Environment) -> MemoryEntry: ...

    async def accept(self, shown: ProposedMemory, environment: Environment) -> MemoryEntry:
        """Refuses if the proposal is no longer as it was shown."""

    async def reject(self, shown: ProposedMemory, environment: Environment) -> None: ...


class Settings(Protocol):
    async def options(self, caller: Caller, session_id: str | None = None) -> RunOptions:
        """Those that a new task would get, or the session's next run."""

    async def has_model(self, caller: Caller, session_id: str | None = None) -> bool:
        """Whether those options name a model that has its key and its address."""

    async def in_force(self, environment: Environment) -> list[Setting]: ...

    async def set_option(self, name: str, text: str, environment: Environment) -> list[str]:
        """Checks and stores an option as the user wrote it. Returns what they should know of the effect."""

    async def all(self) -> dict[str, Any]: ...

    async def set(self, key: str, value: Any) -> None: ...

    async def unset(self, key: str) -> None: ...


class Notices(Protocol):
    """Where notices go. A process that a task started can change none of it. None turns a channel off."""

    async def settings(self) -> NoticeSettings: ...

    async def set_desktop(self, is_on: bool, environment: Environment) -> None: ...

    async def set_webhook(self, url: str | None, environment: Environment) -> None: ...

    async def set_command(self, command: str | None, environment: Environment) -> None: ...

    async def test(self, environment: Environment) -> dict[Channel, str]:
        """Has the service send one. Returns each channel's problem, which is empty if it got there."""

    async def recent(self) -> list[SentNotice]:
        """Newest first."""


class Client(Protocol):
    @property
    def state_folder(self) -> Path: ...
    @property
    def tasks(self) -> Tasks: ...
    @property
    def inbox(self) -> Inbox: ...
    @property
    def history(self) -> History: ...
    @property
    def routines(self) -> Routines: ...
    @property
    def batches(self) -> Batches: ...
    @property
    def schedules(self) -> Schedules: ...
    @property
    def browsers(self) -> Browsers: ...
    @property
    def held(self) -> HeldBrowsers: ...
    @property
    def permissions(self) -> Permissions: ...
    def secrets(self, environment: Environment) -> Secrets: ...
    @property
    def memory(self) -> Memory: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def notices(self) -> Notices: ...

    async def close(self) -> None:
        """Stops the tasks that it started, and leaves them resumable. With `ServiceUse.ALWAYS` they go on."""


@asynccontextmanager
async def open_client(
    state: Path | None = None,
    service: ServiceUse = ServiceUse.IF_RUNNING,
    *,
    lean: bool = False,
    preload: bool = False,
    on_service_end: Callable[[], None] = lambda: None,
) -> AsyncIterator[Client]:
    """On the usual state folder, unless another is given.

    `lean` is for many short tasks. `preload` does what is slow at once and off the event loop, for a screen.
    """
    client: Client
    state = state or default_state_folder()
    if service is ServiceUse.NEVER:
        from .local import LocalClient

        client = await LocalClient.open(state, lean=lean, preload=preload)
    else:
        client = cast(Client, RoutedClient(state, service, lean=lean, on_service_end=on_service_end))
    try:
        if preload and isinstance(client, RoutedClient):
            await client.prepare()
        yield client
    finally:
        await client.close()


class Asker(Protocol):
    """How a front end puts a request to its user. A call is cancelled if the request closes meanwhile."""

    async def permission(self, session_id: str, request: PermissionRequested) -> Decision: ...

    async def question(self, session_id: str, question: QuestionAsked) -> str | None: ...


@runtime_checkable
class SignInAsker(Protocol):
    """An `Asker` with a person who can sign in. For any other, the answer is no."""

    async def sign_in(self, request: SignInRequested, show: Callable[[], Awaitable[str]]) -> SignInAnswered:
        """`show` puts the page before them, and says where."""


@contextmanager
def answering(client: Client, session_id: str | None, asker: Asker | None) -> Iterator[None]:
    """Within the block, each request of the session and of its descendants is put to the user, if there is one.

    Without a session, so is each request of the tasks in `tasks.running`.
    """
    task = asker and in_background("Watching for requests", _answer_requests(client, session_id, asker))
    try:
        yield
    finally:
        if task:
            task.cancel()


async def _answer_requests(client: Client, session_id: str | None, asker: Asker) -> None:
    if not (caller := current_caller()).environment.is_users:
        return

    async def answer(event: Event) -> None:
        reply: Response
        match event.payload:
            case PermissionRequested(request_id=request_id, kind=kind) as request:
                try:
                    choice, reason = await asker.permission(event.session_id, request)
                except Exception as error:  # unanswered, the task would wait for ever
                    log.exception("Asking for a permission failed")
                    choice, reason = "no", f"Asking failed with {type(error).__name__}: {error}"
                reply = PermissionAnswered(request_id=request_id, kind=kind, answer=choice, reason=reason)
            case QuestionAsked(request_id=request_id) as question:
                text = None
                with logged("Asking a question"):
                    text = await asker.question(event.session_id, question)
                reply = QuestionAnswered(request_id=request_id, answer=text or "")
            case SignInRequested(request_id=request_id) as sign_in:
                reply = SignInAnswered(request_id=request_id, is_done=False)
                if isinstance(asker, SignInAsker):
                    with logged("Asking for a sign-in"):
                        reply = await asker.sign_in(
                            sign_in, partial(client.browsers.show_sign_in, event.session_id, caller)
                        )
        try:
            await client.tasks.answer(event.session_id, reply, caller)
        except WorkbenchError:  # such as a full disk
            await client.tasks.cancel(event.session_id)
            raise

    asking: dict[tuple[str, int], asyncio.Task[None]] = {}
    try:
        async with aclosing(client.tasks.requests(session_id)) as changes:
            async for requests in changes:
                if session_id is None:
                    own = await client.tasks.running()
                    requests = [event for event in requests if event.session_id in own]
                waiting = {(event.session_id, event.seq): event for event in requests}
                for key in asking.keys() - waiting.keys():
                    asking.pop(key).cancel()
                for key, event in waiting.items():
                    if key not in asking:
                        asking[key] = in_background("Answering a request", answer(event))
    finally:
        for task in asking.values():
            task.cancel()


async def stop_task(client: Client, session_id: str) -> None:
    """Returns once a task that this client submitted has ended, however it did."""
    if session_id in await client.tasks.running():
        await client.tasks.cancel(session_id)
    with suppress(WorkbenchError):
        await client.tasks.wait(session_id)
