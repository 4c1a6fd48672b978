"""Finding a step's elements: it waits for exactly one match, and never guesses."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from ...cdp import CdpError, Json
from ...page.injected.api import Found
from ...page.locator import Search, locate
from ...page.settle import await_navigation
from ...page.step import browser_fault, refusing
from ...page.tab import DocumentChanged, Tab
from ...protocol.refusals import Refusal
from ...tools.acting import check_shown
from ...tools.tool import ToolContext
from ...util.text import quoted
from ..steps import Locator, described
from ..templates import ROW, filled, matches, pattern

T = TypeVar("T")
_TEXTS = ("name", "hint", "text", "column", "section", "heading", "after")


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
    ) -> Search:
        """`as_list` leaves out a table's headings and totals."""

        def is_its_frame(name: str, url: str) -> bool:
            path = url.partition("?")[0].partition("#")[0]
            wanted = locator.frame or ""
            return matches(wanted, self.values, name) or (
                wanted.startswith(("/", "about:")) and matches("${*}" + wanted, self.values, path)
            )

        description: Json = {"role": locator.role, "nth": locator.nth, "asList": as_list}
        description["css"] = locator.css and filled(locator.css, self.values)
        for key in _TEXTS:
            if (template := getattr(locator, key)) is not None:
                description[key] = {"pattern": pattern(template, self.values, capture)}
        description["row"] = [{"pattern": pattern(text, self.values)} for text in locator.row if text != ROW]
        description["row"] += self.row if ROW in locator.row else []
        return await locate(tab, description, is_its_frame if locator.frame else None, limit)

    async def find_unique(self, tab: Tab, locator: Locator, capture: str | None = None) -> Found:
        search = await self.search(tab, locator, capture=capture)
        if search.count == 1:
            return search.found[0]
        what = filled(described(locator), self.values)
        others = ", ".join(quoted(each, 100) for each in search.lookalikes if each)
        if search.count:
            raise PageMismatch(
                "ambiguous", f"{search.count} elements match {what}{others and ': ' + others}."
            )
        raise PageMismatch(
            "not_found", f"nothing matches {what}.{others and f' Others like it stand at {others}.'}"
        )

    async def wait_for(self, locator: Locator, seconds: float, capture: str | None = None) -> Found:
        return await self.poll(lambda tab: self.find_unique(tab, locator, capture), seconds)
