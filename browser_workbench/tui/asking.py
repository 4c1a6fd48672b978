"""Putting the requests of every task to the user. Only the user answers one: closing or failing here leaves it open."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress

from ..protocol.events import Event
from ..protocol.events.permission import (
    PermissionAnswered,
    PermissionRequested,
    QuestionAnswered,
    QuestionAsked,
    Response,
    SignInAnswered,
    SignInRequested,
)
from ..protocol.events.session import (
    SessionCancelled,
    SessionDone,
    SessionFailed,
    SessionHandedOver,
    SessionPaused,
    SessionUnpaused,
)
from ..protocol.options import extent_of
from ..protocol.sessions import Decision, SessionRecord
from ..util.background import in_background
from ..util.errors import WorkbenchError
from ..util.text import one_line
from .desktop import open_outside
from .interface import Ask, Controller
from .menu import Row

_YES, _NO = ("y", "yes", "ok"), ("n", "no")
_AGAIN_AFTER_S = 2
_PAUSE_ENDS = (SessionUnpaused, SessionDone, SessionFailed, SessionCancelled)
TAKE_OVER = Row(None, "Use the browser yourself", "for a login or a CAPTCHA")
_GO_ON = Row("go on", "Go on", "the agent looks at the page again")
_SHOW_PAGE = Row("show", "Show me the page", "on this screen")


class WorkbenchAsker:
    def __init__(self, bench: Controller) -> None:
        self._bench = bench
        self.open: list[Ask] = []

    async def follow_requests(self) -> None:
        """Those that were waiting already are in the overview, and get no notice."""
        asking: dict[tuple[str, int], asyncio.Task[None]] = {}
        is_new = False
        try:
            async with aclosing(self._bench.client.tasks.requests(None)) as changes:
                async for requests in changes:
                    waiting = {(event.session_id, event.seq): event for event in requests}
                    for key in asking.keys() - waiting.keys():
                        asking.pop(key).cancel()
                    for key, event in waiting.items():
                        if key not in asking:
                            asking[key] = in_background("Asking the user", self._put(event, is_new))
                    is_new = True
        finally:
            for task in asking.values():
                task.cancel()

    async def _put(self, event: Event, is_new: bool) -> None:
        bench = self._bench
        if is_new:
            lineage = await self._lineage(event.session_id)
            is_on_show = bool(bench.session and any(each.id == bench.session.id for each in lineage))
            bench.announce(lineage[-1], "Needs you", is_on_show=is_on_show)
        while True:
            try:
                reply = await self._reply_to(event.session_id, event.payload)
                if not await bench.client.tasks.answer(event.session_id, reply, bench.caller()):
                    bench.notify("That request no longer waits, so your answer was not used.")
                return
            except WorkbenchError as error:
                bench.notify(str(error), severity="error", timeout=10)
                await asyncio.sleep(_AGAIN_AFTER_S)

    async def _reply_to(self, session_id: str, request: object) -> Response:
        if isinstance(request, PermissionRequested):
            answer, reason = await self.permission(session_id, request)
            return PermissionAnswered(
                request_id=request.request_id, kind=request.kind, answer=answer, reason=reason
            )
        if isinstance(request, QuestionAsked):
            text = await self.question(session_id, request)
            return QuestionAnswered(request_id=request.request_id, answer=text or "")
        assert isinstance(request, SignInRequested)
        return await self.sign_in(session_id, request)

    async def permission(self, session_id: str, request: PermissionRequested) -> Decision:
        choices = [
            Row("once", "Allow once"),
            Row(
                "session",
                "Allow for this session",
                f"{extent_of(request.kind, request.subject)}, helpers included",
            ),
            Row("always", "Always allow", "until revoked in /permissions"),
            Row("no", "No"),
        ]
        match await self.ask(
            session_id, f"Allow {request.kind}?", request.detail, choices, "Or refuse, and say why..."
        ):
            case Row(value=answer):
                return Decision(answer)
            case str(typed) if typed.lower() in _YES:
                return Decision("once")
            case str(typed) if typed.lower() not in _NO:
                return Decision("no", typed)
        return Decision("no")

    async def question(self, session_id: str, question: QuestionAsked) -> str | None:
        choices = [Row(choice, choice) for choice in question.choices]
        placeholder = "Or type your own answer..." if choices else "Type your answer..."
        if await self._bench.client.browsers.pages(session_id):
            choices.append(TAKE_OVER)
        reply = await self.ask(session_id, "The agent asks", question.question, choices, placeholder)
        if reply is TAKE_OVER:
            async with self.taken_over(session_id, question.question) as typed:
                return typed or "I have used the browser. Go on."
        return str(reply.value) if isinstance(reply, Row) else reply

    async def sign_in(self, session_id: str, request: SignInRequested) -> SignInAnswered:
        """Closing the window answers too. What is typed here is never sent on, since it may be the password."""
        title, where = f"Sign in to {request.site}", ""
        kept = f"The login is kept in the profile {request.profile}." * bool(request.profile)
        show, done = (
            Row("show", "Show me the page", "sign in there"),
            Row("done", "I have signed in", "the task goes on"),
        )
        while True:
            choices = [*((done, show) if where else (show, done)), Row("no", "Do not sign in")]
            text = "\n".join(filter(None, (request.reason, where or kept)))
            reply = await self.ask(
                session_id, title, text, choices, "Sign in on the page, not here...", takes_text=False
            )
            if not isinstance(reply, Row):
                self._bench.notify("That was not sent. Choose with ↑ ↓ and Enter.")
            elif reply is not show:
                return SignInAnswered(request_id=request.request_id, is_done=reply is done)
            else:
                self._bench.notify("Opening the page…", timeout=3)
                where = await self._bench.client.browsers.show_sign_in(session_id, self._bench.caller())
                await self.open_live_link(session_id)

    async def ask(
        self,
        session_id: str,
        title: str,
        text: str,
        choices: list[Row],
        placeholder: str,
        *,
        offer: bool = False,
        takes_text: bool = True,
    ) -> Row | str | None:
        """The choice, or what was typed. An `offer` holds nothing up, and gives None if it is passed over."""
        sessions = await self._lineage(session_id)
        if len(sessions) > 1:
            title += f" · for “{one_line(sessions[0].task, 40)}”"
        ask = Ask([session.id for session in sessions], title, text, choices, placeholder, offer, takes_text)
        self.open.append(ask)
        self._bench.redraw()
        try:
            return await ask.reply
        finally:
            self.open.remove(ask)
            self._bench.redraw()

    async def _lineage(self, session_id: str) -> list[SessionRecord]:
        """The session, then those that started it. A scheduled run is a task in its own right."""
        find = self._bench.client.history.find
        sessions = [await find(session_id)]
        while (parent_id := sessions[-1].parent_id) and (parent := await find(parent_id)).kind != "schedule":
            sessions.append(parent)
        return sessions

    @asynccontextmanager
    async def taken_over(
        self, session_id: str, question: str = "", *, anew: bool = True
    ) -> AsyncIterator[str]:
        """The user has the browser until they are done, or the pause ends otherwise. Gives what they typed.

        The task goes on once the block is left. If that is cancelled it stays paused, since the user may be in
        the middle of something on the page. Unless `anew`, this takes up a pause that is already there.
        """
        bench = self._bench
        bench.paused.add(session_id)
        waits: list[asyncio.Task[str]] = []
        try:
            pauses = await bench.client.history.read(session_id, types=(SessionPaused, *_PAUSE_ENDS), last=1)
            if not anew and not any(isinstance(event.payload, SessionPaused) for event in pauses):
                yield ""
                return
            since = pauses[0].seq if pauses else 0
            waits.append(asyncio.create_task(self._hand_over(session_id, question, None if anew else since)))
            waits.append(asyncio.create_task(self._pause_end(session_id, since)))
            over, _ = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            yield "".join(each.result() for each in over)
            if waits[0] in over:
                await bench.client.tasks.unpause(session_id)
        finally:
            for each in waits:
                each.cancel()
            bench.paused.discard(session_id)
            bench.redraw()

    async def open_live_link(self, session_id: str) -> None:
        if (pages := await self._bench.client.browsers.pages(session_id)) and pages.live_url:
            with suppress(WorkbenchError):  # with no desktop, the link is on the screen
                open_outside(pages.live_url)

    async def _pause_end(self, session_id: str, since: int) -> str:
        """Another terminal may end it, and so does the task's own end."""
        history = self._bench.client.history
        async with aclosing(history.changes(session_id)) as changes:
            while not await history.read(session_id, since, types=_PAUSE_ENDS, first=1):
                await anext(changes)
        return ""

    async def _hand_over(self, session_id: str, question: str, paused_at: int | None) -> str:
        client, reply = self._bench.client, _SHOW_PAGE if paused_at is None else None
        title, said = "Paused", "It takes no step until you let it go on."
        if paused_at is not None:
            for event in await client.history.read(session_id, paused_at, types=(SessionHandedOver,), last=1):
                assert isinstance(event.payload, SessionHandedOver)
                said = event.payload.text
        while True:
            choices = [_GO_ON, _SHOW_PAGE]
            if reply is _SHOW_PAGE:
                try:
                    said = await client.tasks.pause(session_id, hand_over=True, caller=self._bench.caller())
                    title, choices = "Paused · the browser is yours", [_GO_ON]
                    await self.open_live_link(session_id)
                except WorkbenchError as error:
                    said = str(error)
            text = f"{question}\n\n{said}".strip()
            answer = await self.ask(session_id, title, text, choices, "Or say what to do next...")
            if answer is not _SHOW_PAGE:
                return answer if isinstance(answer, str) else ""
            reply = _SHOW_PAGE
