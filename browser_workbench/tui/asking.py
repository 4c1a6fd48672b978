"""Approvals and questions. They wait above the composer, and never take a key that was meant for it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ..protocol.events.permission import PermissionRequested, QuestionAsked
from ..protocol.options import extent_of
from ..protocol.sessions import Decision
from ..util.errors import WorkbenchError
from ..util.text import one_line
from .desktop import open_outside
from .interface import Ask, Controller
from .menu import Menu, Row
from .theme import literal

_ARMED_AFTER_S = 0.4
_YES, _NO = ("y", "yes", "ok"), ("n", "no")
TAKE_OVER = Row(None, "Use the browser yourself", "for a login or a CAPTCHA")


class WorkbenchAsker:
    def __init__(self, bench: Controller) -> None:
        self._bench = bench
        self.open: list[Ask] = []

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
        client = self._bench.client
        if session_id in await client.tasks.running() and await client.browsers.pages(session_id):
            choices.append(TAKE_OVER)
        reply = await self.ask(session_id, "The agent asks", question.question, choices, placeholder)
        if reply is TAKE_OVER:
            async with self.taken_over(session_id, question.question) as typed:
                return typed or "I have used the browser. Go on."
        return str(reply.value) if isinstance(reply, Row) else reply

    async def ask(
        self,
        session_id: str,
        title: str,
        text: str,
        choices: list[Row],
        placeholder: str,
        *,
        offer: bool = False,
    ) -> Row | str | None:
        """The choice, or what was typed. An `offer` holds nothing up, and gives None if it is passed over."""
        sessions = [await self._bench.client.history.find(session_id)]
        while parent_id := sessions[-1].parent_id:
            sessions.append(await self._bench.client.history.find(parent_id))
        if len(sessions) > 1:
            title += f" · for “{one_line(sessions[0].task, 40)}”"
        ask = Ask([session.id for session in sessions], title, text, choices, placeholder, offer)
        self.open.append(ask)
        self._bench.announce(sessions[-1], "Needs you")
        try:
            return await ask.reply
        finally:
            self.open.remove(ask)
            self._bench.redraw()

    @asynccontextmanager
    async def taken_over(self, session_id: str, question: str = "") -> AsyncIterator[str]:
        """The user has the browser until they are done, or the task ends. Gives what they typed, if anything.

        The task stays paused until the block is left.
        """
        tasks = self._bench.client.tasks
        self._bench.paused.add(session_id)
        asking = asyncio.create_task(self._hand_over(session_id, question))
        ending = asyncio.create_task(tasks.wait(session_id))
        try:
            await asyncio.wait((asking, ending), return_when=asyncio.FIRST_COMPLETED)
            yield asking.result() if asking.done() else ""
        finally:
            asking.cancel()
            ending.cancel()
            self._bench.paused.discard(session_id)
            await tasks.unpause(session_id)
            self._bench.redraw()

    async def open_live_link(self, session_id: str) -> None:
        if (pages := await self._bench.client.browsers.pages(session_id)) and pages.live_url:
            with suppress(WorkbenchError):  # with no desktop, the link is on the screen
                open_outside(pages.live_url)

    async def _hand_over(self, session_id: str, question: str) -> str:
        try:
            title = "Paused · the browser is yours"
            said = await self._bench.client.tasks.pause(session_id, hand_over=True)
            await self.open_live_link(session_id)
        except WorkbenchError as error:
            title, said = "Paused", str(error)
        text, choices = (
            f"{question}\n\n{said}".strip(),
            [Row(True, "Go on", "the agent looks at the page again")],
        )
        reply = await self.ask(session_id, title, text, choices, "Or say what to do next...")
        return reply if isinstance(reply, str) else ""


class AskCard(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.ask: Ask | None = None
        self.menu, self.scroller, self._text = Menu(), VerticalScroll(can_focus=False), Static()
        self.display = False
        self._shown_at = 0.0

    def compose(self) -> ComposeResult:
        with self.scroller:
            yield self._text
        yield self.menu

    def show(self, ask: Ask | None) -> None:
        if ask is self.ask:
            return
        self.ask, self.display = ask, ask is not None
        if ask:
            self.border_title = literal(one_line(ask.title))
            self._text.update(literal(ask.text))
            self.set_class(ask.offer, "offer")
            self.scroller.display = bool(ask.text)
            self._shown_at = time.monotonic()
            self.menu.fill(ask.choices)
            self.menu.display = bool(ask.choices)
            self.scroller.scroll_home(animate=False)
            self.call_after_refresh(self.on_resize)

    def on_resize(self) -> None:
        self.border_subtitle = Content("more: PgDn") if self.scroller.max_scroll_y else ""

    @property
    def armed(self) -> bool:
        """An Enter that was already on its way must not approve what has only just appeared."""
        return time.monotonic() - self._shown_at > _ARMED_AFTER_S

    def answer(self, typed: str = "") -> None:
        if self.ask and not self.ask.reply.done() and (reply := typed or (self.armed and self.menu.chosen)):
            self.ask.reply.set_result(reply)
            self.show(None)

    def on_menu_clicked(self, event: Menu.Clicked) -> None:
        event.stop()
        self.answer()
