"""The rows that `for_each` goes through, on every page."""

import re
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ...page.pagination import NextControl, Paginator, RowSource, Turn
from ...page.tab import Tab
from ...page.traffic import Request
from ...protocol.refusals import Refusal
from ...util.urls import same_site
from ..steps import Locator, Step, described
from .executor import Executor
from .finder import PageMismatch

MOST_ROWS = 5000
MOST_PAGES = 1000
MOST_EMPTY_PAGES = 5
"""A page with nothing to do may come between others."""
_RELATIVE_TIME = re.compile(
    r"\b(ago|today|yesterday)\b|(?i:^(today|yesterday)(\W*$|\W+(at )?\d)|\d ?\w+ ago\b)"
)
"""Times such as "3 hours ago" and "Today, 14:05", but not names such as "USA Today"."""

Texts = list[str]


def stable_texts(texts: Texts) -> Texts:
    return [text for text in texts if not _RELATIVE_TIME.search(text)]


@dataclass(frozen=True, slots=True)
class _Listing:
    url: str
    matching: list[Texts]
    counts: Counter[str]
    """In how many rows each text stands, whether they match or not."""

    def own_texts(self, row: Texts) -> Texts:
        """Those that no other row has, less a mere position."""
        unique = (text for text in stable_texts(row) if self.counts[text] == 1)
        return [text for text in unique if len(text) > 3 or not text.strip("#.").isdigit()]

    def key(self, row: Texts) -> Texts:
        if key := self.own_texts(row)[:1] or stable_texts(row):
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
        if not set(stable_texts([*before.counts])) <= self.counts.keys():
            return self.matching
        earlier = {tuple(stable_texts(row)) for row in before.matching}
        return [row for row in self.matching if tuple(stable_texts(row)) not in earlier]

    @property
    def wording(self) -> tuple[str, ...]:
        return tuple(stable_texts([*self.counts]))


class _MatchingRows(RowSource[Texts]):
    """The rows of the elements that a target matches, each as its texts."""

    _listing: _Listing

    def __init__(
        self, executor: Executor, target: Locator, next_target: Locator | None, seconds: float
    ) -> None:
        self._executor, self._finder, self._outer_row = executor, executor.finder, executor.finder.row
        self._target, self._next_target, self._seconds = target, next_target, seconds
        self._given: list[Texts] = []
        self._pages_seen: set[tuple[str, ...]] = set()

    async def first_rows(self) -> list[Texts]:
        async def has_a_row(tab: Tab) -> None:
            if not (await self._finder.search(tab, self._target, as_list=True)).count:
                raise PageMismatch("not_found", "")

        with suppress(PageMismatch):  # a list that is still to come must not pass for an empty one
            await self._finder.poll(has_a_row, self._seconds)
        self._listing = await self._read()
        return self._give(self._listing.matching)

    async def more_rows(self) -> list[Texts] | None:
        before, self._listing = self._listing, await self._read()
        rows = self._listing.moved_up(before, self._given)
        return self._give(rows) if rows else None

    async def next_control(self) -> NextControl | None:
        if not (target := self._next_target):
            return None
        search = await self._finder.poll(lambda tab: self._finder.search(tab, target), self._seconds)
        if not search.count:
            return None
        found = search.found[0]
        return NextControl(found.ref, described(target), "disabled" if found.disabled else "ready")

    async def turn(self, control: NextControl) -> Turn[Texts]:
        before, started = self._listing, time.monotonic()

        async def has_moved_on(tab: Tab) -> None:
            if (await self._listed(tab)).wording in ((), before.wording):
                raise PageMismatch("not_found", "")

        # As a step, so that it is refused if several controls match, and waits out a banner or a redraw.
        await self._executor.execute(Step(click=self._next_target), self._seconds)
        tab = await (await self._finder.context.driver()).tab()
        requests = [
            each for each in tab.traffic.since(started, "XHR", "Fetch") if same_site(each.url, tab.main.url)
        ]
        try:
            await self._finder.poll(has_moved_on, self._seconds)
        except PageMismatch:
            _check_answered(requests)
        self._listing = await self._read()
        if not self._listing.wording:
            return Turn("empty", self._give([]))
        if self._listing.wording in self._pages_seen:  # many a list offers a next page after its last one
            return Turn("repeated")
        return Turn("advanced", self._give(self._listing.added_to(before)))

    def key(self, row: Texts) -> Texts:
        """The words by which a row is found again, so that the steps may leave the page or remove the row."""
        return self._listing.key(row)

    def _give(self, rows: list[Texts]) -> list[Texts]:
        self._given = rows
        self._pages_seen.add(self._listing.wording)
        return rows

    async def _read(self) -> _Listing:
        self._finder.enter_row(self._outer_row)
        return await self._finder.poll(self._listed, self._seconds)

    async def _listed(self, tab: Tab) -> _Listing:
        search = partial(self._finder.search, tab, limit=MOST_ROWS, as_list=True)
        wanted, every = await search(self._target), await search(self._target.model_copy(update={"row": ()}))
        if every.count > MOST_ROWS:
            raise Refusal("too_many", f"there are over {MOST_ROWS:,} rows on this page. Narrow the target.")
        counts = Counter(text for each in every.found for text in dict.fromkeys(each.row))
        return _Listing(tab.main.url, [each.row for each in wanted.found], counts)


async def each_row(executor: Executor, step: Step, seconds: float) -> AsyncIterator[Texts]:
    assert step.for_each
    source = _MatchingRows(executor, step.for_each, step.next, seconds)
    # Batches are counted, not pages, since rows that move up can go on for ever too.
    batches = 0
    async for rows in Paginator(source, max_empty_pages=MOST_EMPTY_PAGES):
        if (batches := batches + 1) > MOST_PAGES:
            raise Refusal("too_many", f"the list goes on past {MOST_PAGES:,} pages. Filter it first.")
        for row in rows:
            yield source.key(row)


def _check_answered(requests: list[Request]) -> None:
    for request in requests:
        if not (request.status or request.error):
            raise Refusal("timeout", "the next page was still loading. Give the step a longer `timeout`.")
        if (request.status or 0) >= 500:
            raise Refusal("unexpected", f"the next page did not come: {request}.")
