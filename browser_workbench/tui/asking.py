"""Approvals and questions. They wait above the composer, and never take a key that was meant for it."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ..protocol.events.permission import PermissionRequested, QuestionAsked
from ..protocol.options.rules import extent_of
from ..util.text import one_line
from .menu import Menu, Row
from .taking_over import TAKE_OVER, take_over
from .theme import literal

if TYPE_CHECKING:
    from ..session.approvals import Decision
    from .app import Workbench

_ARMED_AFTER_S = 0.4
_YES, _NO = ("y", "yes", "ok"), ("n", "no")


@dataclass
class Ask:
    lineage: list[str]
    """The session that asks, then those that started it."""
    title: str
    text: str
    choices: list[Row]
    placeholder: str
    offer: bool
    reply: "asyncio.Future[Row | str | None]" = field(default_factory=asyncio.Future)
    """A choice, or what was typed."""


class WorkbenchAsker:
    def __init__(self, app: "Workbench") -> None:
        self._app = app
        self.open: list[Ask] = []

    def of(self, session_id: str) -> Ask | None:
        return next(
            (ask for ask in reversed(self.open) if session_id in ask.lineage and not ask.reply.done()), None
        )

    async def permission(self, session_id: str, request: PermissionRequested) -> "Decision":
        from ..session.approvals import Decision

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
        runtime = self._app.runtime
        run = runtime.live.get(session_id)
        if run and runtime.browsers.driver_of(session_id):
            choices.append(TAKE_OVER)
        reply = await self.ask(session_id, "The agent asks", question.question, choices, placeholder)
        if run and reply is TAKE_OVER:
            try:
                return await take_over(self._app, run, question.question) or "I have used the browser. Go on."
            finally:
                run.unpaused.set()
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
        sessions = [await self._app.runtime.store.sessions.find(session_id)]
        while parent_id := sessions[-1].parent_id:
            sessions.append(await self._app.runtime.store.sessions.find(parent_id))
        if len(sessions) > 1:
            title += f" · for “{one_line(sessions[0].task, 40)}”"
        ask = Ask([session.id for session in sessions], title, text, choices, placeholder, offer)
        self.open.append(ask)
        self._app.attendant.call(sessions[-1], "Needs you")
        try:
            return await ask.reply
        finally:
            self.open.remove(ask)
            self._app.redraw()

    def withdraw_offers(self) -> None:
        for ask in self.open:
            if ask.offer and not ask.reply.done():
                ask.reply.set_result(None)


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
