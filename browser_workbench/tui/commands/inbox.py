"""`/inbox`: what waits for the user, in any task."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from ...protocol.events.permission import (
    PermissionAnswered,
    PermissionRequested,
    QuestionAnswered,
    QuestionAsked,
    Response,
    SignInAnswered,
)
from ...protocol.inbox import InboxEntry
from ...protocol.sessions import LoginOffer
from ...util.text import one_line
from ...views import inbox as words
from ...views.wording import ago, headline
from ..app import Command, Workbench
from ..menu import Row, matching
from ..rows import now_ms
from ..surfaces import Action, LivePicker
from ..theme import MUTED, STATUS_MARKS
from .logins import keep_login


class Inbox(LivePicker):
    """An entry is approved on its task's own screen, where all that would run is shown beside the page."""

    OTHER_LINES = LivePicker.OTHER_LINES + 3

    def __init__(self, bench: Workbench) -> None:
        super().__init__(
            "Inbox",
            self._entries,
            identity=lambda entry: entry.id if isinstance(entry, InboxEntry) else entry.session_id,
            empty="Nothing waits for you.",
            enter="open and answer",
            actions=[Action("ctrl+d", "decline")],
        )
        self._client, self._preview = bench.client, Static(classes="preview")

    def body(self) -> ComposeResult:
        yield from super().body()
        yield self._preview

    async def _entries(self, query: str) -> list[Row]:
        rows = [
            Row(
                each,
                headline(each.task),
                words.headline(each.request),
                ago(now_ms() - each.asked_ms),
                *STATUS_MARKS["waiting"],
            )
            for each in await self._client.inbox.entries()
        ]
        for offer in await self._client.browsers.login_offers():
            task = (await self._client.history.find(offer.session_id)).task
            rows.append(
                Row(offer, headline(task), "has a sign-in that you can keep", mark="◇", tone="success")
            )
        return matching(rows, query)

    async def highlighted(self, row: Row | None) -> None:
        what = until = ""
        match row and row.value:
            case InboxEntry(request=request, gives_up_ms=ms):
                what = words.body(request)
                until = (
                    f"Gives up on {words.clock_time(ms)}"
                    if ms
                    else "Waits for as long as a terminal follows it"
                )
            case LoginOffer(sites=sites, expires_ms=ms):
                what, until = (
                    ", ".join(sites),
                    f"Held until {words.clock_time(ms)}" if ms else "Held while its task runs",
                )
        self._preview.update(Content.assemble(what and f"{one_line(what, 300)}\n", (until, MUTED)))


async def inbox(app: Workbench, argument: str) -> None:
    while (picked := await app.show(Inbox(app))) and (entry := picked.value):
        if isinstance(entry, LoginOffer):
            await (
                app.client.browsers.drop_login(entry.session_id) if picked.action else keep_login(app, entry)
            )
        elif not picked.action:
            return await app.open_session(entry.session_id)
        elif not await app.client.tasks.answer(entry.session_id, _refusal(entry), app.caller()):
            app.notify("That request no longer waits.")
    return None


def _refusal(entry: InboxEntry) -> Response:
    match entry.request:
        case PermissionRequested(request_id=request_id, kind=kind):
            return PermissionAnswered(request_id=request_id, kind=kind, answer="no")
        case QuestionAsked(request_id=request_id):
            return QuestionAnswered(request_id=request_id, answer="")
        case request:
            return SignInAnswered(request_id=request.request_id, is_done=False)


COMMANDS = [Command("inbox", "Answer what any task waits for", inbox, "f8", rank=12)]
