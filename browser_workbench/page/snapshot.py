"""A tab's tree of nodes across its frames, whole or as what changed, in parts that each fit a reply."""

import itertools
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from ..cdp import CdpError, Disconnected
from ..protocol.effects import Changed, Excerpt, Snapshot
from ..protocol.nodes import MAX_DEPTH, Flash, Gone, Item, Node, Remark, Tree, nest
from ..protocol.refusals import Refusal
from ..protocol.replies import REPLY_LIMIT
from ..views.snapshot import render_line
from .documents import embedded_pdf, markdown_passages, pdf_items
from .injected.api import Api, Changes, Chunk, Html, ReadingForm
from .shown_files import whole_pdf
from .tab import HANG_S, DocumentChanged, Tab
from .world import FRAME_DEADLINE_S, World

BUDGET = REPLY_LIMIT - 900
"""Leaves room for the page line, the notices and the cursor."""
_VIEW_TOPPED_UP_TO = 4000
"""The first reply for a large page is its view. What lies beyond is added only up to this size."""
_KEPT_CURSORS = 20
_ROOT_SEARCHES = 4
_cursor_numbers = itertools.count(2)

Items = AsyncIterator[Item]
"""In document order, and read from the page only as far as they are asked for."""
C = TypeVar("C", bound=Chunk)


@dataclass(frozen=True, slots=True)
class _Remainder:
    """What did not fit a reply."""

    tab: Tab
    documents: int
    first: Item
    rest: Items


class Reader:
    """Reads a task's tabs, and keeps the cursors to what it has not given yet."""

    def __init__(self) -> None:
        self._cursors: dict[str, _Remainder] = {}

    async def snapshot(self, tab: Tab, budget: int) -> Snapshot:
        documents = tab.main.documents
        nodes, cursor = await self._part(tab, await _Traversal().of(tab), budget, ends_with_view=True)
        tab.shown_documents = documents
        return Snapshot(nodes=nodes, cursor=cursor)

    async def changes(self, tab: Tab, budget: int) -> Changed:
        nodes, cursor = await self._part(tab, _changes(tab), budget)
        return Changed(nodes=nodes, cursor=cursor)

    async def excerpt(self, tab: Tab, scope: str | None, query: str | None, *, as_article: bool) -> Excerpt:
        items = await _Traversal(query, "article" if as_article and not query else "tree").of(tab, scope)
        nodes, cursor = await self._part(tab, items, BUDGET)
        return Excerpt(nodes=nodes or (Remark(remark="no_match"),), cursor=cursor)

    async def resume(self, tab: Tab, cursor: str) -> Excerpt:
        left = self._cursors.pop(cursor, None)
        if left is None:
            raise Refusal("stale_cursor", "that cursor was used or has expired. Call `observe` again.")
        if left.tab is not tab or left.documents != tab.main.documents:
            raise Refusal("stale_cursor", "that cursor belongs to another page. Call `observe` again.")
        nodes, following = await self._part(tab, left.rest, BUDGET, left.first)
        return Excerpt(nodes=nodes, cursor=following)

    async def _part(
        self, tab: Tab, items: Items, budget: int, first: Item | None = None, *, ends_with_view: bool = False
    ) -> tuple[Tree, str | None]:
        """As many items as fit the budget once they are rendered, and a cursor if there are more."""
        documents = tab.main.documents
        part: list[Item] = []
        item = first or await anext(items, None)
        beyond_view = max(0, budget - _VIEW_TOPPED_UP_TO) if ends_with_view else 0
        while item is not None:
            if isinstance(item, Remark) and item.remark in ("below_view", "above_view"):
                budget, beyond_view = budget - beyond_view, 0
            budget -= len(render_line(item)) + 1
            if budget < 0 and part:
                return nest(part), self._keep(_Remainder(tab, documents, item, items))
            part.append(item)
            if isinstance(item, Remark) and item.remark == "left_out":
                budget = 0
            item = await anext(items, None)
        return nest(part), None

    def _keep(self, left: _Remainder) -> str:
        cursor = f"c{next(_cursor_numbers)}"
        self._cursors[cursor] = left
        if len(self._cursors) > _KEPT_CURSORS:
            del self._cursors[next(iter(self._cursors))]
        return cursor


@dataclass
class _Traversal:
    """Takes one request through every frame. A large frame's remainder waits until its parent is done."""

    query: str | None = None
    form: ReadingForm = "tree"
    _scope: str | None = None
    _postponed: deque[tuple[Remark, Items]] = field(default_factory=deque)

    async def of(self, tab: Tab, scope: str | None = None) -> Items:
        if tab.main.shows_pdf:
            return pdf_items(await whole_pdf(tab, tab.main), self.query)
        world, self._scope = await World.holding(tab, scope or ""), scope
        return self.starting_with(world, await self.first_chunk(world, scope))

    async def first_chunk(self, world: World, scope: str | None = None) -> Chunk:
        return (await _with_closed_roots(world, lambda api: api.read(scope, self.query, self.form)))[-1]

    async def starting_with(self, world: World, chunk: Chunk) -> Items:
        async for item in self._document(world, chunk, 0):
            yield item
        while self._postponed:
            heading, rest = self._postponed.popleft()
            yield heading
            async for item in rest:
                yield item

    async def _document(self, world: World, chunk: Chunk, depth: int, frame_ref: str | None = None) -> Items:
        while True:
            for index, item in enumerate(chunk.items):
                if isinstance(item, Html):
                    for passage in markdown_passages(item.html):
                        yield passage
                elif frame_ref and isinstance(item, Remark) and item.remark in ("below_view", "above_view"):
                    rest = self._document(world, chunk.model_copy(update={"items": chunk.items[index:]}), 1)
                    self._postponed.append((Remark(remark="more_of_frame", detail=frame_ref), rest))
                    return
                elif isinstance(item, Node) and item.role == "iframe":
                    async for inner in self._frame(world, item, depth):
                        yield inner
                else:
                    yield _deeper(item, depth)
            if chunk.rest is None:
                return
            chunk = await world.api.read_more(chunk.rest)

    async def _frame(self, outer: World, node: Node, depth: int) -> Items:
        """An article names no frame, and a search only those in which it found something."""
        content = self._frame_content(outer, node.ref, depth + node.depth + 1)
        if self.query:
            content = _headed(_deeper(node, depth), content)
        elif self.form != "article":
            yield _deeper(node, depth)
        async for item in content:
            yield item

    async def _frame_content(self, outer: World, ref: str, depth: int) -> Items:
        try:
            if frame := await outer.child(ref):
                world = await World.of(outer.tab, frame, deadline=FRAME_DEADLINE_S)
                if not frame.shows_pdf:
                    items = self._document(world, await self.first_chunk(world), depth, ref)
                elif ref == self._scope:
                    items = pdf_items(await whole_pdf(outer.tab, frame), self.query)
                else:
                    items = embedded_pdf(world, depth, self.query, is_whole=self.form == "article")
                async for item in items:
                    yield item
        except Disconnected:
            raise
        except (CdpError, DocumentChanged):
            yield _deeper(Remark(remark="frame_unavailable"), depth)


async def _changes(tab: Tab) -> Items:
    top = await World.of(tab)
    comparison = await _compare(top)
    async for item in _changes_in(top, comparison):
        yield item
    for frame, owner in [(frame, frame.owner) for frame in tab.frames.values() if frame.owner]:
        try:
            world = await World.of(tab, frame, deadline=FRAME_DEADLINE_S)
            if frame.shows_pdf and world.context.has_been_read:
                continue
            items = _frame_changes(world) if world.context.has_been_read else _all_of(world)
            async for item in _headed(Remark(remark="in_frame", detail=owner.ref), items):
                yield item
        except Disconnected:
            raise
        except (CdpError, DocumentChanged):
            continue  # a frame that is loading or stuck has nothing to tell yet
    left_out = Remark(remark="left_out", detail=str(len(comparison.later)))
    async for item in _headed(left_out, _later_changes(top, comparison)):
        yield item


async def _all_of(world: World) -> Items:
    traversal = _Traversal()
    if world.frame.shows_pdf:
        items = embedded_pdf(world, 0)
    else:
        items = traversal.starting_with(world, await traversal.first_chunk(world))
    async for item in items:
        yield item


async def article(tab: Tab, scope: str | None) -> Items:
    """All of it, across frames."""
    return await _Traversal(form="article").of(tab, scope)


async def as_data(tab: Tab, scope: str | None) -> Items:
    """Every node in the document's own order, across frames, with nothing folded or shortened for a reader."""
    return await _Traversal(form="data").of(tab, scope)


async def _compare(world: World) -> Changes:
    comparisons: list[Changes] = await _with_closed_roots(world, Api.changes, world.take_changes())
    # Each further comparison holds only what the closed roots added.
    items = [item for each in comparisons for item in each.items]
    later = [item for each in comparisons for item in each.later]
    return comparisons[0].model_copy(update={"items": items, "later": later})


async def _changes_in(world: World, comparison: Changes) -> Items:
    for message in comparison.flashes:
        yield Flash(flash=message)
    if comparison.gone:
        yield Gone(gone=comparison.gone, more=comparison.more_gone)
    async for item in _Traversal().starting_with(world, comparison):
        yield item


def _later_changes(world: World, comparison: Changes) -> Items:
    return _Traversal().starting_with(world, comparison.model_copy(update={"items": comparison.later}))


async def _frame_changes(world: World) -> Items:
    comparison = await _compare(world)
    for items in (_changes_in(world, comparison), _later_changes(world, comparison)):
        async for item in items:
            yield item


async def _with_closed_roots(
    world: World, ask: Callable[[Api], Awaitable[C]], ready: C | None = None
) -> list[C]:
    """Every answer, from asking again for as long as closed shadow roots or terminals turn up."""
    api = world.within(HANG_S if world.is_top else FRAME_DEADLINE_S)
    answers = [ready or await ask(api)]
    while len(answers) <= _ROOT_SEARCHES and answers[-1].suspects and await world.probe_suspects():
        answers.append(await ask(api))
    world.context.has_been_read = True
    if world.is_top:
        world.tab.title = answers[-1].title
    return answers


async def _headed(heading: Item, items: Items) -> Items:
    """Nothing, if there are no items."""
    is_first = True
    async for item in items:
        if is_first:
            yield heading
        is_first = False
        yield item


def _deeper(item: Node | Remark, levels: int) -> Item:
    depth = min(item.depth + levels, MAX_DEPTH)
    return item if depth == item.depth else item.model_copy(update={"depth": depth})
