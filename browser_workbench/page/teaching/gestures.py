"""One thing that a person did, and what came of it. The page is judged by the same `Step` as after any action."""

import asyncio
import re
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import TypeVar

from ...cdp import Json
from ...protocol import effects as fx
from ...protocol.nodes import Node
from ...protocol.replies import Reply
from ...util.text import one_line
from ...util.urls import HISTORY_MOVES
from .. import effects
from ..driver import PageDriver
from ..step import Step
from ..tab import Tab
from ..world import World
from .documents import UNREACHABLE, Document
from .notices import Action
from .stills import answer_from, still_of

T = TypeVar("T")
_ANSWER_S = 5.0
"""How long a step that was cut short waits to learn how its requests ended."""
_STOPPING = ("error", "invalid", "dialog")
"""The messages that stop a replay unless the recording had them."""
_LOOKING = ("navigate", "tabs", "wait", "hover", "scroll", "select_text", "read_value")


@dataclass(eq=False)
class Gesture:
    action: Action
    tab: Tab
    document: Document | None = None
    id: int = 0
    """Its number in that document, if it began there."""
    started: float = field(default_factory=time.monotonic)
    before: Tab = field(init=False)
    loader: str | None = field(init=False)
    """The navigation that was under way when it began."""
    was_busy: bool = False
    """The page was still loading, or at work on the previous step. What it said next may be about that."""
    follows_open_write: bool = field(init=False)
    """An earlier step's write was unanswered, so even a word of success may be about that."""
    after: Tab | None = None
    """The tab when the next gesture began."""
    seen: "asyncio.Future[Json] | None" = None
    """What its document answered then."""
    paths: "asyncio.Future[list[str]] | None" = None
    downloads: list[str] = field(default_factory=list)
    """The names of those that it began."""
    answered: fx.DialogAnswered | None = None
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    """Whatever has been told of it is out of date."""
    interrupted: asyncio.Event = field(default_factory=asyncio.Event)
    """`after` is set."""
    reply: Reply | None = None
    is_written: bool = False

    def __post_init__(self) -> None:
        self.before, self.loader = still_of(self.tab), self.tab.main.loader
        earlier = self.tab.traffic.writes_since(self.started - _ANSWER_S)
        self.follows_open_write = any(each.is_unanswered and each.kind != "Document" for each in earlier)

    def amend(self, **parts: object) -> None:
        self.action = self.action.model_copy(update=parts)
        self.changed.set()

    @property
    def has_left_page(self) -> bool:
        return (self.after or self.tab).main.documents != self.before.main.documents

    async def until_disturbed(self, work: Awaitable[T] | None = None) -> T | None:
        """Gives `work` up if the gesture changes or the next begins."""
        working = asyncio.ensure_future(work or asyncio.Future[T]())
        waits = [asyncio.ensure_future(each.wait()) for each in (self.changed, self.interrupted)]
        try:
            await asyncio.wait([working, *waits], return_when=asyncio.FIRST_COMPLETED)
            is_disturbed = self.changed.is_set() or self.interrupted.is_set()
            return None if is_disturbed else working.result()
        finally:
            for each in (working, *waits):
                each.cancel()

    def asked_for(self, url: str) -> bool:
        return any(
            each.url == url[:2000]
            for each in (self.after or self.tab).traffic.since(self.started, "Document")
        )

    def performed(self) -> fx.Performed | fx.DialogAnswered | fx.ValueRead:
        """As its tool would say it."""
        tool, given = self.action.tool, self.action.arguments
        verb, value = tool, ""
        match tool:
            case "dialog" if self.answered:
                return self.answered
            case "read_value":
                return fx.ValueRead(name=given["name"], text=given["text"])
            case "click" if given.get("button") == "right" or given.get("count") == 2:
                verb = "right_click" if given.get("button") == "right" else "double_click"
            case "type" if self.action.secret and given["text"]:
                verb = "type_password"
            case "type":
                verb, value = "type" if given["text"] else "clear", given["text"]
            case "select":
                verb, value = "select" if given["values"] else "deselect", ", ".join(given["values"])
            case "upload":
                value = ", ".join(PurePath(path).name for path in given["paths"])
            case "drag" if "to" in given:
                verb = "drag_to"
            case "navigate" if given["url"] in HISTORY_MOVES:
                verb = given["url"]
            case "navigate":
                value = re.sub("^https?://", "", given["url"])
            case "tabs":
                verb = f"tabs_{given['action']}"
            case "wait":
                verb = "wait_interrupted"
            case _:
                value = given.get("keys") or given.get("text") or given.get("direction", "")
        return fx.Performed(verb=verb, value=one_line(value, 60))

    async def tell(self, page: PageDriver) -> Reply:
        """Waits for what it caused, unless the next gesture has begun. It may be asked again."""
        tab, seen = self.after or self.tab, await self._seen()
        if self.after:
            answer_from(self.after, seen)
            with suppress(*UNREACHABLE):
                await tab.until(lambda: not self._unanswered(tab), _ANSWER_S)
        elif self.document:
            self.document.send("rewind")
        tab.shown_documents = self.before.main.documents
        tool = self.action.tool
        step = Step(page, tab, changes_site=tool not in _LOOKING, started=self.started, spares_busy_page=True)
        step.acted, step.wants_snapshot = True, tool in ("navigate", "tabs")
        if step.changes_site and self.started not in tab.traffic.acted_at:
            tab.traffic.acted_at.append(self.started)

        async def act(step: Step) -> None:
            step.targets += self.action.targets
            if self.after:
                step.is_settled = True
                if ("read" if self.has_left_page or step.wants_snapshot else "changes") not in seen:
                    has_moved = self.has_left_page or tab.main.url != self.before.main.url
                    step.shown = [effects.location(tab, moved=True)] if has_moved else []
            elif self.document and not self.has_left_page:
                # The gesture began by reading the page, so only what has changed since is news.
                for frame in dict.fromkeys((tab.main, self.document.frame)):
                    with suppress(*UNREACHABLE):
                        step.acted_in = await World.of(tab, frame)
                        step.acted_in.context.has_been_read |= frame is self.document.frame

        if self.action.targets and tab.worked and tab.worked[-1] is self.action.targets[0]:
            tab.worked.pop()  # it has been told before
        try:
            reply = await step.run(act, needs_page=False)
        except UNREACHABLE:
            return Reply()
        if tab.resubmission.prompt:  # the browser asks a person that itself
            tab.resubmission.answer(accept=False)
            return Reply((effects.location(tab, moved=True),))
        return reply if step.changes_site or tool == "wait" else replace(reply, evidence=None)

    async def until_page_stays(self) -> None:
        """If its navigation ends in a new page, the gestures that cut it short are taken back."""
        with suppress(*UNREACHABLE):
            if self.after and self.after.traffic.since(self.started, "Document") and not self.has_left_page:
                await self.tab.until(lambda: not self.tab.main.loader, _ANSWER_S)

    async def _seen(self) -> Json:
        with suppress(*UNREACHABLE):
            if self.seen:
                return await asyncio.shield(self.seen)
        return {}

    def _unanswered(self, tab: Tab) -> bool:
        requests = tab.traffic.since(self.started, "Document", "XHR", "Fetch")
        return not tab.blocker and any(
            each.is_unanswered and (each.writes or each.kind == "Document") for each in requests
        )

    def own_part_of(self, reply: Reply) -> Reply:
        """Without what belongs to earlier steps: the end of their downloads, and the page's answer to them."""
        told = [each for each in reply.effects if self.downloads or not isinstance(each, fx.Download)]
        if not fx.has(told, fx.Download):
            told += [fx.Download(state="coming", name=name) for name in self.downloads]
        if (
            (evidence := reply.evidence)
            and (self.was_busy or self.follows_open_write)
            and not self.has_left_page
        ):
            told = [each for each in told if not (self.follows_open_write and isinstance(each, fx.Changed))]
            kinds = _STOPPING if self.follows_open_write else (*_STOPPING, "success")
            messages = tuple(each for each in evidence.messages if each.kind in kinds)
            evidence = evidence.model_copy(update={"messages": messages})
        return replace(reply, effects=tuple(told), evidence=evidence)

    def came_to_nothing(self, reply: Reply) -> bool:
        tab = self.after or self.tab
        if self.action.is_void:
            return True
        if self.action.tool == "navigate":
            is_mistyped = tab.main.unreachable and self.action.arguments["url"] not in HISTORY_MOVES
            return not self.downloads and (bool(is_mistyped) or not self._has_moved(tab))
        if not self.action.needs_effect or tab.traffic.writes_since(self.started) or self._has_moved(tab):
            return False
        # The focus is told as a change of the control that takes it.
        news = [
            item
            for item in fx.items_in(reply.effects)
            if not (isinstance(item, Node) and "active" in item.states and "expanded" not in item.states)
        ]
        return not (news or fx.has(reply.effects, fx.Download, fx.Popup, fx.DialogShown))

    def _has_moved(self, tab: Tab) -> bool:
        return self.has_left_page or tab.main.url != self.before.main.url or bool(tab.dialog)
