"""One reply for several actions: what each had to tell, and then the page's change from first to last."""

from contextlib import suppress
from dataclasses import replace

from ..page.effects import location
from ..page.snapshot import BUDGET
from ..page.tab import Tab
from ..page.world import World, worlds_read
from ..protocol import effects as fx
from ..protocol.effects import Effect, Effects, has, items_in
from ..protocol.nodes import Flash, Remark
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..util.text import one_line
from ..views.outline import LONGEST_SHORTENED
from ..views.replies import for_model
from .passing_messages import PassingMessages
from .targets import readable_tab
from .tool import ToolContext

_LOOKING = ("observe", "screenshot", "collect")
_ABOUT_THE_PAGE = (fx.Location, fx.Navigated, fx.Snapshot, fx.Changed, fx.Unchanged)
_SILENT = (fx.Performed, fx.DialogAnswered)
_PASSING = (fx.DialogShown, fx.Pending, fx.Focused, fx.Scrolled)
"""These hold only until the next action."""
_ROOM = BUDGET + 500
"""For all that the parts tell. The rest of a reply is for saying where they stopped."""


class NetChange:
    """Each part has told the log its own change. The caller's comparison starts where the first began."""

    def __init__(self, context: ToolContext, *, outline: bool) -> None:
        self._context, self._outline = context, outline
        self._told: list[Effect] = []
        self._passing: list[Effect] = []
        self._messages = PassingMessages()
        self._parts = Reply()
        self._pinned: list[World] = []
        self._url = ""
        """The last that the caller has been told of."""
        self._has_looked = self._needs_snapshot = self._ends_with_dialog = False
        self._ends_with_look = True

    @property
    def news(self) -> list[Effect]:
        """What happened around the page, such as a download."""
        return [
            each for each in self._told if not isinstance(each, (*_ABOUT_THE_PAGE, fx.Excerpt, fx.Outline))
        ]

    @property
    def has_told(self) -> bool:
        return bool(self._told)

    @property
    def _tab(self) -> Tab | None:
        page = self._context.pages.connected
        return page.current if page and page.current and not page.current.closed else None

    async def begin(self) -> None:
        self._url = one_line(self._tab.main.url, 300) if self._tab else ""
        earlier, self._pinned = self._pinned, worlds_read(self._tab) if self._tab else []
        for world in (each for each in earlier if each not in self._pinned):
            await world.unanswered.restore_baseline()
        for world in self._pinned:
            await world.unanswered.pin_baseline()

    async def end(self) -> None:
        for world in self._pinned:
            await world.unanswered.restore_baseline()

    async def add(self, tool: str, part: fx.Part, reply: Reply) -> bool:
        """False if it only looked, and what it saw does not fit beside what earlier ones did."""
        effects, is_look = reply.effects, tool in _LOOKING or has(reply.effects, fx.TabsListed)
        left_out = (*_SILENT, *_PASSING, *(() if is_look else _ABOUT_THE_PAGE))
        told = [self._shown(each, whole=True) for each in effects if not isinstance(each, left_out)]
        if told and part.step:
            told = [each for each in told if not (isinstance(each, fx.Location) and each.url == self._url)]
            told.insert(0, part)
        self._ends_with_look = is_look
        self._ends_with_dialog = not is_look and Remark(remark="in_front") in items_in(effects)
        if tool == "observe" and self._has_looked and len(for_model([*self._told, *told])) > _ROOM:
            return False
        self._has_looked |= is_look
        self._told += told
        self._url = next((e.url for e in told if isinstance(e, fx.Location | fx.Navigated)), self._url)
        self._passing = [each for each in effects if isinstance(each, _PASSING)]
        self._messages.note(effects)
        self._parts = replace(
            self._parts,
            images=self._parts.images + reply.images,
            files=self._parts.files + reply.files,
            new_document=self._parts.new_document or reply.new_document,
        )
        if is_look and has(effects, fx.Snapshot):
            self._needs_snapshot = False
            await self.begin()
        else:
            self._needs_snapshot |= reply.new_document or has(effects, fx.Snapshot)
        return True

    async def add_unseen(self, reply: Reply, *, keeps_news: bool = True) -> bool:
        """For a step whose view of the page went to code, and not to the caller. False if it had news that was not kept."""
        news = [
            each for each in reply.effects if not isinstance(each, (*_SILENT, *_PASSING, *_ABOUT_THE_PAGE))
        ]
        news = [each for each in news if each not in self._told]
        effects = (
            *(each for each in reply.effects if isinstance(each, _PASSING + _ABOUT_THE_PAGE)),
            *news * keeps_news,
        )
        await self.add("", fx.Part(number=0), replace(reply, effects=effects))
        return keeps_news or not news

    async def reply(self, opening: Effects, *, quiet: bool) -> Reply:
        """A caller that looked last, or that asked for quiet, gets no more of the page."""
        told = [*opening, *self._told, *self._passing]
        room = BUDGET - len(for_model(told)) - self._messages.size
        is_wanted = not (quiet or self._ends_with_look)
        page: list[Effect] = []
        with suppress(Refusal):  # a dialog or a closed tab, of which a part has told
            read = await self._page(room, is_wanted=is_wanted)
            page = [self._shown(each, whole=False) for each in read]
        missed = self._messages.missing_from(for_model([*told, *page]))
        messages = [fx.Changed(nodes=missed)] if missed else []
        if is_wanted and not for_model([*told, *messages, *page]):
            page = [fx.Unchanged()]
        return replace(self._parts, effects=(*told, *messages, *page))

    def _shown(self, effect: Effect, *, whole: bool) -> Effect:
        if self._outline and isinstance(effect, fx.Snapshot | fx.Excerpt | fx.Changed) and effect.nodes:
            return fx.Outline(nodes=effect.nodes, cursor=effect.cursor, whole=whole)
        return effect

    async def _page(self, room: int, *, is_wanted: bool) -> list[Effect]:
        if self._tab is None or self._tab.resubmission.prompt:  # reading would dismiss its question
            return []
        async with readable_tab(self._context) as tab:
            if self._outline and room > LONGEST_SHORTENED:
                room *= 2  # controls that stand after a long list matter more than its rows
            reader = (await self._context.driver()).reader
            place = location(tab, moved=True)
            moved: list[Effect] = [place] if place.url != self._url else []
            if tab.main.unreachable:
                return moved
            for world in worlds_read(tab):
                world.context.has_been_read = world.is_top or world in self._pinned
            is_same_page = await World.of(tab) in self._pinned
            changes = await reader.changes(tab, room) if is_same_page else fx.Changed()
            self._messages.note((fx.Changed(nodes=tuple(e for e in changes.nodes if isinstance(e, Flash))),))
            nodes = tuple(each for each in changes.nodes if not isinstance(each, Flash))
            # A dialog that asks whether to go on means that the last step has not done its work yet.
            must_be_seen = not self._ends_with_look and Remark(remark="in_front") in nodes
            if must_be_seen or (is_wanted and is_same_page and not self._needs_snapshot):
                return [*moved, changes.model_copy(update={"nodes": nodes})] if nodes else moved
            if not (is_wanted or self._ends_with_dialog):
                return moved
            snapshot = await reader.snapshot(tab, room)
            return [location(tab, moved=True), snapshot]
