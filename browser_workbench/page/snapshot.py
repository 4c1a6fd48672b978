"""Lines from a document and the frames inside it, cut into replies of bounded size."""

import itertools
from collections import deque
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from ..cdp import CdpError, Disconnected, Json
from ..protocol.refusals import Refusal
from ..protocol.replies import REPLY_LIMIT
from ..util.text import defused, one_line, quoted
from .driver import PageDriver
from .signals import DocumentChanged
from .tab import HANG_S, Tab
from .world import World

BUDGET = REPLY_LIMIT - 900
"""Leaves room for the page line, the notices and the cursor."""
FRAME_DEADLINE_S = 2.0
_DEEPEST_INDENT = 16
_KEPT_CURSORS = 20
_ROOT_SEARCHES = 4
_cursor_numbers = itertools.count(2)


def page_line(tab: Tab) -> str:
    return f"page {quoted(tab.title, 120)} {defused(one_line(tab.main.url, 300))}"


async def ask(world: World, name: str, *args: object) -> Json:
    """A first piece of lines from a document, with its closed shadow roots included."""
    deadline = HANG_S if world.frame is world.tab.main else FRAME_DEADLINE_S
    ready = world.take_changes() if name == "changes" else None
    piece: Json = ready or await world.call(name, *args, deadline=deadline)
    for _ in range(_ROOT_SEARCHES):
        if not piece["suspects"] or not await world.find_closed_roots():
            break
        earlier, piece = piece, await world.call(name, *args, deadline=deadline)
        if name == "changes":  # the second comparison holds only what the roots added
            piece = earlier | {"lines": earlier["lines"] + piece["lines"], "suspects": piece["suspects"]}
    world.has_been_read = True
    if world.frame is world.tab.main:
        world.tab.title = piece["title"]
    return piece


@dataclass
class Lines:
    """Walks one request through every frame. A large frame's remainder waits until its parent is done."""

    request: Json
    render: Callable[[str, int], list[str]]

    def __post_init__(self) -> None:
        self._postponed: deque[tuple[str, AsyncIterator[str]]] = deque()

    async def of(self, world: World, piece: Json) -> AsyncIterator[str]:
        async for line in self._document(world, piece, 0, None):
            yield line
        while self._postponed:
            heading, rest = self._postponed.popleft()
            yield heading
            async for line in rest:
                yield line

    async def _document(self, world: World, piece: Json, depth: int, ref: str | None) -> AsyncIterator[str]:
        while True:
            for index, line in enumerate(piece["lines"]):
                if ref and line.get("pause"):
                    rest = self._document(world, piece | {"lines": piece["lines"][index:]}, 1, None)
                    self._postponed.append((f"(more of the frame {ref})", rest))
                    return
                own = self.render(line["text"], depth + line["depth"])
                # A search names only the frames in which it found something.
                if not (line.get("frame") and self.request.get("query")):
                    for text in own:
                        yield text
                    own = []
                if line.get("frame"):
                    async for inner in self._frame(world, line["frame"], depth + line["depth"] + 1):
                        for text in (*own, inner):
                            yield text
                        own = []
            if piece.get("done", True):
                return
            piece = await world.call("more", piece["id"])

    async def _frame(self, outer: World, ref: str, depth: int) -> AsyncIterator[str]:
        try:
            frame = await outer.child(ref)
            if frame is None:
                return
            world = await World.of(outer.tab, frame, deadline=FRAME_DEADLINE_S)
            piece = await ask(world, "read", self.request | {"scope": None})
            async for line in self._document(world, piece, depth, ref):
                yield line
        except Disconnected:
            raise
        except (CdpError, DocumentChanged):
            yield f"{'  ' * depth}(this frame is loading or does not answer)"


def indented(text: str, depth: int) -> list[str]:
    return ["  " * min(depth, _DEEPEST_INDENT) + text]


class Reading:
    """Lines that may take several replies."""

    def __init__(self, tab: Tab, lines: AsyncIterator[str]) -> None:
        self.tab, self._documents = tab, tab.main.documents
        self._lines = lines
        self._held: str | None = None

    async def next_part(self, page: PageDriver, budget: int = BUDGET) -> list[str]:
        if self.tab is not page.current or self.tab.main.documents != self._documents:
            raise Refusal("stale_cursor", "that cursor belongs to another page. Call `observe` again.")
        part: list[str] = []
        line, self._held = self._held, None
        while line is not None or (line := await anext(self._lines, None)) is not None:
            budget -= len(line) + 1
            if budget < 0 and part:
                self._held = line
                return [*part, f"[more cursor={self._keep(page)}]"]
            part.append(line)
            line = None
        return part

    def _keep(self, page: PageDriver) -> str:
        cursor = f"c{next(_cursor_numbers)}"
        page.cursors[cursor] = self
        if len(page.cursors) > _KEPT_CURSORS:
            del page.cursors[next(iter(page.cursors))]
        return cursor


async def read(tab: Tab, request: Json, render: Callable[[str, int], list[str]] = indented) -> Reading:
    """`request` may hold `scope`, `query` and `format`."""
    world = await World.holding(tab, request.get("scope") or "")
    return Reading(tab, Lines(request, render).of(world, await ask(world, "read", request)))
