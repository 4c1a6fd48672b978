"""The rows that `for_each` goes through, on every page."""

import re
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

from ...page.tab import Tab
from ...page.traffic import Request
from ...protocol.refusals import Refusal
from ...util.urls import same_site
from ..steps import Locator, Step
from .executor import Actor
from .finder import Finder, Unmet

MOST_ROWS = 5000
MOST_PAGES = 1000
MOST_BARE_PAGES = 5
_PASSING = re.compile(r"\b(ago|today|yesterday)\b|(?i:^(today|yesterday)(\W*$|\W+(at )?\d)|\d ?\w+ ago\b)")
"""Times such as "3 hours ago" and "Today, 14:05", but not names such as "USA Today"."""

Texts = list[str]


def lasting(texts: Texts) -> Texts:
    return [text for text in texts if not _PASSING.search(text)]


@dataclass(frozen=True, slots=True)
class _Listing:
    url: str
    matching: list[Texts]
    counts: Counter[str]
    """In how many rows each text stands, whether they match or not."""

    def own_texts(self, row: Texts) -> Texts:
        """Those that no other row has, less a mere position."""
        unique = (text for text in lasting(row) if self.counts[text] == 1)
        return [text for text in unique if len(text) > 3 or not text.strip("#.").isdigit()]

    def key(self, row: Texts) -> Texts:
        if key := self.own_texts(row)[:1] or lasting(row):
            return key
        raise Refusal("ambiguous", "a match stands in no row, so `for_each` cannot tell it from the others.")

    def moved_up(self, before: "_Listing", done: list[Texts]) -> list[Texts]:
        """The matching rows that came from further on, in place of those that the steps removed."""
        if self.url != before.url or all(text in self.counts for row in done for text in before.key(row)):
            return []
        known = {text for row in done for text in before.own_texts(row)}
        return [row for row in self.matching if self.key(row)[0] not in before.counts and not known & {*row}]

    def added_to(self, before: "_Listing") -> list[Texts]:
        """The matching rows, less the earlier ones if the list has only grown, as after "Load more"."""
        if not set(lasting([*before.counts])) <= self.counts.keys():
            return self.matching
        earlier = {tuple(lasting(row)) for row in before.matching}
        return [row for row in self.matching if tuple(lasting(row)) not in earlier]

    @property
    def wording(self) -> tuple[str, ...]:
        return tuple(lasting([*self.counts]))


async def each_row(actor: Actor, step: Step, seconds: float) -> AsyncIterator[Texts]:
    """The words by which each row is found again, so that the steps may leave the page or remove the row."""
    finder, locator, outer = actor.finder, step.for_each, actor.finder.row
    assert locator

    async def listing() -> _Listing:
        finder.enter_row(outer)
        return await finder.until(lambda tab: _listed(finder, tab, locator), seconds)

    async def has_a_row(tab: Tab) -> None:
        if not (await finder.search(tab, locator, as_list=True)).count:
            raise Unmet("not_found", "")

    async def has_moved_on(tab: Tab) -> None:
        if (await _listed(finder, tab, locator)).wording in ((), page.wording):
            raise Unmet("not_found", "")

    with suppress(Unmet):  # a list that is still to come must not pass for an empty one
        await finder.until(has_a_row, seconds)
    page = await listing()
    rows, seen, bare = page.matching, set[tuple[str, ...]](), 0
    for _ in range(MOST_PAGES):
        seen.add(page.wording)
        for row in rows:
            yield page.key(row)
        before, page = page, await listing()
        if rows := page.moved_up(before, rows):
            continue
        if not step.next or (requests := await _turn_page(actor, step.next, seconds)) is None:
            return
        try:
            await finder.until(has_moved_on, seconds)
        except Unmet:
            _check_answered(requests)
        before, page = page, await listing()
        # Many a list offers a next page after its last one. But a page with nothing to do may come in between.
        bare = 0 if page.wording else bare + 1
        if bare == MOST_BARE_PAGES or (page.wording and page.wording in seen):
            return
        rows = page.added_to(before)
    raise Refusal("too_many", f"the list goes on past {MOST_PAGES:,} pages. Filter it first.")


async def _listed(finder: Finder, tab: Tab, locator: Locator) -> _Listing:
    wanted = await finder.search(tab, locator, limit=MOST_ROWS, as_list=True)
    every = await finder.search(tab, locator.model_copy(update={"row": ()}), limit=MOST_ROWS, as_list=True)
    if every.count > MOST_ROWS:
        raise Refusal("too_many", f"there are over {MOST_ROWS:,} rows on this page. Narrow the target.")
    counts = Counter(text for each in every.found for text in dict.fromkeys(each.row))
    return _Listing(tab.main.url, [each.row for each in wanted.found], counts)


async def _turn_page(actor: Actor, locator: Locator, seconds: float) -> list[Request] | None:
    """The site's requests that were made meanwhile, or None if there is no page to turn to."""
    finder = actor.finder
    search = await finder.until(lambda tab: finder.search(tab, locator), seconds)
    if not search.count or search.found[0].disabled:
        return None
    started = time.monotonic()
    await actor.perform(Step(click=locator), seconds)
    tab = await (await finder.context.driver()).tab()
    return [each for each in tab.traffic.since(started, "XHR", "Fetch") if same_site(each.url, tab.main.url)]


def _check_answered(requests: list[Request]) -> None:
    for request in requests:
        if not (request.status or request.error):
            raise Refusal("timeout", "the next page was still loading. Give the step a longer `timeout`.")
        if (request.status or 0) >= 500:
            raise Refusal("unexpected", f"the next page did not come: {request}.")
