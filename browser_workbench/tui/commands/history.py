"""`/history`, and the same list for a session's children: `/rows` and `/helpers`."""

from datetime import datetime

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from ...protocol.events.browser import BrowserState
from ...protocol.events.fanout import BatchProgress
from ...protocol.events.session import SessionDone, SessionFailed, Status
from ...protocol.sessions import SessionRecord
from ...util.errors import UsageError, WorkbenchError
from ...util.text import one_line
from ...views.wording import ago, headline, without_scheme
from ..app import Command, Workbench
from ..menu import Row
from ..rows import now_ms
from ..surfaces import Action, Picked, Picker
from ..theme import MUTED, STATUS_MARKS, literal

_FILTERS: tuple[Status | None, ...] = (None, "running", "done", "failed", "cancelled")
_ACTIONS = (
    Action("ctrl+f", "status"),
    Action("ctrl+r", "resume"),
    Action("ctrl+n", "run again"),
    Action("f4", "replay"),
    Action("ctrl+d", "delete"),
)
_PAGE = 100
_CHILDREN = {"batch": "Rows", "worker": "Rows", "schedule": "Runs"}


class History(Picker):
    """The user's sessions or, given a parent, its children. Scrolling to the end reads more."""

    OTHER_LINES = Picker.OTHER_LINES + 3

    def __init__(self, bench: Workbench, parent: SessionRecord | None, words: str) -> None:
        super().__init__(
            f"{_CHILDREN.get(parent.kind, 'Helpers')} · {parent.task}" if parent else "History",
            self._search,
            empty="No sessions here yet.",
            actions=[each for each in _ACTIONS if not parent or each.name in ("status", "replay")],
            enter="open",
            placeholder="Search tasks, results and sites",
        )
        self._bench, self._owner, self._words = bench, parent, words
        self._preview = Static(classes="preview")
        self._status: Status | None = None
        self._limit = _PAGE

    def body(self) -> ComposeResult:
        yield from super().body()
        yield self._preview

    def on_mount(self) -> None:  # type: ignore[override]
        self.filter.insert_text_at_cursor(self._words)

    async def _search(self, words: str) -> list[Row]:
        found = await self._bench.client.history.search(
            words, status=self._status, parent_id=self._owner.id if self._owner else None, limit=self._limit
        )
        rows = [self._row(session, self._label(session)) for session in found]
        is_apart = self._owner and not (self._bench.session and self._bench.session.id == self._owner.id)
        if self._owner and is_apart and not words:
            whole = "The schedule itself" if self._owner.kind == "schedule" else "The batch as a whole"
            rows.insert(0, self._row(self._owner, whole))
        return rows

    def _label(self, session: SessionRecord) -> str:
        """A schedule's runs all have the same task."""
        if self._owner and self._owner.kind == "schedule":
            return f"{datetime.fromtimestamp(session.created_ms / 1000):%a %Y-%m-%d %H:%M:%S}"
        return headline(session.task)

    def _row(self, session: SessionRecord, label: str) -> Row:
        waiting = session.status == "running" and self._bench.ask_of(session.id)
        kind = "" if session.kind in ("agent", "row", "helper") else session.kind
        when = (
            "needs you"
            if waiting
            else "running"
            if session.status == "running"
            else ago(now_ms() - session.created_ms)
        )
        mark, tone = STATUS_MARKS["waiting" if waiting else session.shown_status]
        return Row(session, label, note=" · ".join(filter(None, (kind, when))), mark=mark, tone=tone)

    async def highlighted(self, row: Row | None) -> None:
        """How the session ended and where, since a search may have matched either."""
        if row is None:
            return self._preview.update("")
        outcome = site = ""
        for types in ((BrowserState,), (SessionDone, SessionFailed, BatchProgress)):
            for event in await self._bench.client.history.read(row.value.id, types=types, last=1):
                match event.payload:
                    case BrowserState(url=url):
                        site = one_line(without_scheme(url).partition("/")[0], 40)
                    case SessionDone(result=text) | SessionFailed(error=text) | BatchProgress(words=text):
                        outcome = headline(text)
        facts = " · ".join(filter(None, (row.value.shown_status, site, row.value.id)))
        return self._preview.update(Content.assemble(outcome and f"{outcome}\n", (facts, MUTED)))

    async def action_move(self, by: int) -> None:
        at = self.menu.index
        if at + by >= len(self.menu.rows) >= self._limit:
            self._limit *= 2
            await self.relist()
            self.menu.index = at
        await super().action_move(by)

    async def action_pick(self, action: str) -> None:
        if action != "status":
            return await super().action_pick(action)
        self._status = _FILTERS[(_FILTERS.index(self._status) + 1) % len(_FILTERS)]
        title = " · ".join(filter(None, (one_line(self.heading, 50), self._status)))
        self.query_one("#card").border_title = literal(title)
        return await self.relist()


async def history(app: Workbench, argument: str) -> None:
    await app.client.history.reap()
    await _browse(app, None, argument)


async def browse_children(app: Workbench, parent: SessionRecord) -> None:
    await _browse(app, parent)


async def children(app: Workbench, argument: str) -> None:
    await _browse(app, app.session, argument)


def _has_rows(session: SessionRecord | None) -> bool:
    return session is not None and session.kind in ("batch", "worker")


def _has_helpers(app: Workbench) -> bool:
    return bool(app.state.children) and not _has_rows(app.session)


async def _browse(app: Workbench, parent: SessionRecord | None, words: str = "") -> bool:
    """True once something was opened."""
    while picked := await app.show(surface := History(app, parent, words)):
        words = surface.filter.value
        try:
            if picked.value and await _act(app, picked, parent):
                return True
        except WorkbenchError as error:
            app.notify(str(error), severity="error")
    return False


async def _act(app: Workbench, picked: Picked, parent: SessionRecord | None) -> bool:
    session: SessionRecord = picked.value
    match picked.action:
        case "delete":
            await _delete(app, session)
            return False
        case _ if session.kind == "schedule" and session != parent:
            return await _browse(app, session)
        case _ if session.kind == "schedule" and any(
            each.session_id == session.id for each in await app.client.schedules.all()
        ):
            await app.open_entry(session)
        case "run again":
            if session.kind == "demo":
                await app.run_command("demo")
            elif session.kind == "agent":
                await app.run_command("task", session.task)
            else:
                raise UsageError(
                    f"Only a task that you typed can be run again here; this is a {session.kind}."
                )
        case "" if _has_rows(session) and session != parent:
            return await _browse(app, session)
        case action:
            await app.open_session(session.id)
            if action == "replay" or (action == "resume" and session.status in ("failed", "cancelled")):
                await app.run_command("replay" if action == "replay" else "continue")
    return True


async def _delete(app: Workbench, session: SessionRecord) -> None:
    text = f"“{one_line(session.task, 150)}”\n\nIts steps and pictures go for good. Files that it saved stay."
    if await app.confirm("Delete this session?", text, yes="Delete"):
        gone = await app.client.history.delete(session.id)
        if app.session and app.session.id in gone:
            app.close_session()
        await app.client.browsers.release(session.id)


COMMANDS = [
    Command("history", "Find, resume or delete a session", history, "tab", rank=11),
    Command("rows", "Find a row of this batch", children, "f5", lambda app: _has_rows(app.session), 12),
    Command("helpers", "Open one of this task's helpers", children, "f5", _has_helpers, 12),
]
