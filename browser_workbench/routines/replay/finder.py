"""Finding a step's elements: it waits for exactly one match, and never guesses."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from ...cdp import CdpError
from ...page.hovering import hovering
from ...page.injected.api import Found, Located, Query
from ...page.locator import FrameTest, locate
from ...page.row_search import RowSearch
from ...page.settle import await_navigation
from ...page.step import browser_fault, refusing
from ...page.tab import DocumentChanged, Tab
from ...page.world import worlds_read
from ...protocol.refusals import Refusal
from ...tools.acting import check_shown
from ...tools.tool import ToolContext
from ...util.text import quoted
from ..steps import Locator, described
from ..templates import ROW, filled, matches, pattern
from .queries import objection_to, query_of, unconditional, with_a_count

_BEFORE_SCROLLING_S = 1.0

T = TypeVar("T")


class PageMismatch(Refusal):
    """The page is not yet, or no longer, as the step needs it."""


@dataclass
class Finder:
    context: ToolContext
    values: dict[str, str]
    row: list[str] = field(default_factory=list)
    """The texts that `${row}` stands for, inside `for_each`."""

    def enter_row(self, row: list[str]) -> None:
        self.row, self.values["row"] = row, " ".join(row)

    async def poll(self, look: Callable[[Tab], Awaitable[T]], seconds: float) -> T:
        """Looks again for as long as `look` raises PageMismatch."""
        deadline, pause = time.monotonic() + seconds, 0.02
        try:
            while True:
                driver = await self.context.driver()
                tab = await driver.tab()
                async with refusing(tab):
                    try:
                        await await_navigation(tab)
                        await check_shown(self.context, driver)
                        return await look(tab)
                    except (PageMismatch, DocumentChanged):
                        if time.monotonic() > deadline:
                            raise
                await asyncio.sleep(pause := min(pause * 1.5, 0.25))
        except CdpError as error:
            raise browser_fault(error) from error

    async def search(
        self, tab: Tab, locator: Locator, *, limit: int = 1, capture: str | None = None, as_list: bool = False
    ) -> Located:
        """`as_list` leaves out a table's headings and totals."""
        return await locate(tab, self.query(locator, capture, as_list), self.frame_test(locator), limit)

    def query(self, locator: Locator, capture: str | None = None, as_list: bool = False) -> Query:
        return query_of(unconditional(locator), self.values, self.row, capture) | Query(asList=as_list)

    def frame_test(self, locator: Locator) -> FrameTest | None:
        def is_its_frame(name: str, url: str) -> bool:
            path = url.partition("?")[0].partition("#")[0]
            wanted = locator.frame or ""
            return matches(wanted, self.values, name) or (
                wanted.startswith(("/", "about:")) and matches("${*}" + wanted, self.values, path)
            )

        return is_its_frame if locator.frame else None

    async def _search_strictly(self, tab: Tab, locator: Locator, capture: str | None) -> Located:
        return await locate(tab, query_of(locator, self.values, self.row, capture), self.frame_test(locator))

    async def find_unique(self, tab: Tab, locator: Locator, capture: str | None = None) -> Found:
        search = await self._search_strictly(tab, locator, capture)
        if not (search.count or search.objection) and (counted := with_a_count(locator)):
            search = again if (again := await self._search_strictly(tab, counted, capture)).count else search
        if not (search.count or search.objection):
            search = await self._search_on_hover(tab, locator, capture) or search
        if search.count == 1:
            return search.found[0]
        if search.objection:
            raise PageMismatch("not_found", objection_to(locator, search.objection, self.values))
        what = filled(described(locator), self.values)
        others = ", ".join(quoted(each, 100) for each in search.lookalikes if each)
        if search.count:
            raise PageMismatch(
                "ambiguous", f"{search.count} elements match {what}{others and ': ' + others}."
            )
        raise PageMismatch(
            "not_found", f"nothing matches {what}.{others and f' Others like it stand at {others}.'}"
        )

    async def _search_on_hover(self, tab: Tab, locator: Locator, capture: str | None) -> Located | None:
        """A session reaches a row's hidden control with no `hover` of its own, so its routine has none either."""
        if not (locator.name or locator.hint or (locator.row and locator.name is not None)):
            return None
        name = pattern(locator.name, self.values) if locator.name else None
        texts = [pattern(text, self.values) for text in locator.row if text != ROW]
        texts += map(re.escape, self.row if ROW in locator.row else ())
        rows = [row for world in worlds_read(tab) for row in await world.api.rows_to_hover(name, texts)]
        searches = [await self._search_strictly(tab, locator, capture) async for _ in hovering(tab, rows)]
        found = list({one.ref: one for each in searches for one in each.found}.values())
        count = max([len(found), *(each.count for each in searches)])
        return Located(count=count, found=found, lookalikes=[]) if found else None

    async def wait_for(self, locator: Locator, seconds: float, capture: str | None = None) -> Found:
        """A row is soon looked for by scrolling. Any other target is only once the wait for it is over."""
        find = partial(self.find_unique, locator=locator, capture=capture)
        at_first = min(seconds, _BEFORE_SCROLLING_S) if locator.row else seconds
        try:
            return await self.poll(find, at_first)
        except PageMismatch as mismatch:
            is_missing = mismatch.code == "not_found"
        if is_missing and await self.scroll_to(locator):
            return await self.poll(find, seconds)
        with suppress(PageMismatch):
            return await self.poll(find, seconds - at_first)
        if is_missing and at_first < seconds:  # the list itself may have come late
            await self.scroll_to(locator)
        return await self.poll(find, 0)

    async def scroll_to(self, locator: Locator) -> bool:
        """Whether a virtualised or lazy list drew the target when it was scrolled."""
        query, in_frame = self.query(locator), self.frame_test(locator)
        return await self.poll(lambda tab: RowSearch(tab, query, in_frame).finds_it(), _BEFORE_SCROLLING_S)
