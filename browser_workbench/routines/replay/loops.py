"""The rows that `for_each` goes through: on every page, each once, whatever the steps do to the list."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar
from urllib.parse import urlsplit

from ...page import scrolled_list
from ...page.injected.api import Api, LoopRows
from ...page.pagination import NO_PAGER, End, PagerControl, Paginator, Survey, Total, Turn
from ...page.row_search import world_with
from ...page.scrolled_list import ScrolledList
from ...page.tab import Tab
from ...protocol.refusals import Refusal
from ...util.text import quoted
from ...util.urls import same_site
from ..steps import Locator, Step, described, deviation
from ..templates import filled
from .executor import Executor
from .finder import PageMismatch
from .loop_records import Record, Records, Texts

MOST_ROWS = 5000
MOST_PAGES = 1000
MOST_EMPTY_PAGES = 5
"""A page with nothing to do may come between others."""
_MOST_IN_ALL = 100_000
_MOST_PASSES = 20

T = TypeVar("T")


class _Loop(ScrolledList[Record]):
    """Gives the matching rows one at a time, and reads the list again after each."""

    _listing: LoopRows

    def __init__(self, executor: Executor, step: Step, seconds: float, ahead: Locator | None) -> None:
        """`ahead` is the target of the step that follows the loop."""
        assert step.for_each
        self._executor, self._finder, self._outer_row = executor, executor.finder, executor.finder.row
        self._step, self._target, self._seconds = step, step.for_each, seconds
        self._ahead = ahead
        self._query = self._finder.query(self._target, as_list=True)
        super().__init__({"target": self._query})
        self.records = Records()
        self.may_have_skipped = False
        """A page was left after its rows had been worked on, which may have moved others onto it."""
        self.left_a_gap = False
        """A page was left that had lost rows and got none in their place."""
        self.pages_found = 1
        self._page_size = 0
        self._has_lost_rows = self._was_reset = self._turned_to_nothing = False
        self._given: Record | None = None
        self._page_urls: list[str] = []
        self._pages_seen: set[tuple[Record, ...]] = set()
        self._stated: list[Total] | None = None
        self._passes, self._has_worked, self._is_at_end, self._has_left = 0, False, False, False

    @property
    def count(self) -> int:
        return len(self.records.all)

    @property
    def stated_count(self) -> int | None:
        return next((total.count for total in self._stated or () if total.sure), None)

    async def first_rows(self) -> list[Record]:
        self._passes += 1
        self.may_have_skipped = self.left_a_gap = self._has_worked = self._has_left = (
            self._turned_to_nothing
        ) = False
        self._pages_seen.clear()
        if self._passes == 1:
            await self._await_list()
        await self._go_to_top()
        await self._take(await self._look())
        self._page_size = len(self.records.drawn)
        survey = await self.survey()
        if self._passes == 1 and survey.earlier and self._step.exact and not self._step.pages:
            raise Refusal(
                "unexpected",
                f"the list is not on its first page ({survey.earlier}), so rows would be left out. "
                "Open its first page, or give the loop `pages`.",
            )
        return await self._give() or []

    async def _await_list(self) -> None:
        """A list that is still to come must not pass for an empty one, nor one that is not there."""

        async def has_rows(_: Tab) -> None:
            listing = await self._look()
            if not any(row.matches for row in listing.rows) and listing.room != "kept":
                raise PageMismatch("not_found", "")

        with suppress(PageMismatch):
            await self._finder.poll(has_rows, self._seconds)
            return
        listing = await self._look()
        sign_in = await self._call(Api.sign_in_state)
        if not listing.is_there or (sign_in and not listing.headings):
            raise self._absence(listing, "the list is not there")

    def _absence(self, listing: LoopRows, what: str) -> Refusal:
        target = filled(described(self._target), self._finder.values)
        title = f" The page is headed {quoted(listing.title)}." if listing.title else ""
        return Refusal("not_found", f"{what}: nothing matches {target}, and no empty list is shown.{title}")

    async def more_rows(self) -> list[Record] | None:
        if acted_on := self._given:
            self._given = None
            await self._read_after_steps(acted_on)
            if not self._has_left and (rows := await self._give()):
                return rows
        return None if self._has_left else await super().more_rows()

    async def _read_after_steps(self, acted_on: Record) -> None:
        before, earlier = self._listing, self.records.drawn

        async def is_back(_: Tab) -> LoopRows:
            listing = await self._look()
            if self._is_elsewhere(listing) or not listing.rows:
                raise PageMismatch("not_found", "")
            return listing

        is_owed = any(record.is_waiting for record in self.records.all)
        try:
            listing = await self._finder.poll(is_back, self._seconds if is_owed else 0)
        except PageMismatch:
            listing = await self._look()
            if self._is_elsewhere(listing):
                if self._is_at_end and not is_owed:
                    self._has_left = True  # the last row's steps need not come back
                    return
                listing = await self._await_return(is_back)
        await self._take(listing, acted_on)
        drawn = self.records.drawn
        is_gone = acted_on not in drawn and any(record in drawn for record in earlier or drawn)
        self._has_lost_rows |= is_gone or not drawn
        self._was_reset |= not {*drawn} & {*earlier}
        self._pass_over_insertions(acted_on, has_scrolled=listing.scroll_top != before.scroll_top)
        # The steps may have scrolled the list past rows that are still to do.
        waiting = next((record for record in earlier if record.is_waiting), None)
        is_lost = waiting not in drawn if waiting else len(self.records.fresh) == len(drawn)
        if is_lost and await self._move(lambda api: api.rewind_list(self._which, False)):
            await self._take(await self._look(), seen_before=True)

    async def _await_return(self, is_back: Callable[[Tab], Awaitable[LoopRows]]) -> LoopRows:
        with suppress(PageMismatch):
            return await self._finder.poll(is_back, scrolled_list.QUIET_S)
        listing = await self._look()
        if self._is_on_its_page() and not listing.rows and not await self._call(Api.sign_in_state):
            return listing  # a list's last row may take the whole table with it
        raise Refusal(
            "not_found",
            "the steps left the list, which has further rows. End `do` with a step that goes back to it.",
        )

    def _is_on_its_page(self) -> bool:
        return any(urlsplit(url)[:3] == urlsplit(self.tab.main.url)[:3] for url in self._page_urls)

    def _is_elsewhere(self, listing: LoopRows) -> bool:
        is_alike = listing.headings == self._listing.headings
        if self._is_on_its_page():
            return not listing.is_there or (bool(listing.rows) and not is_alike and not self._knows(listing))
        return not (is_alike and self._knows(listing))

    def _knows(self, listing: LoopRows) -> bool:
        return self.records.knows_any([row.texts for row in listing.rows])

    def _pass_over_insertions(self, acted_on: Record, *, has_scrolled: bool) -> None:
        """Rows that move up or load come at the end. Those that the steps make, or that arrive, are not the loop's."""
        drawn, fresh = self.records.drawn, {*self.records.fresh}
        known = [at for at, record in enumerate(drawn) if record not in fresh]
        if not fresh or not known or (self.turns and self._has_lost_rows):
            return
        inserted = [record for record in drawn[: known[-1]] if record in fresh]
        gaps = [at for at, following in pairwise(known) if following > at + 1]
        if sum(drawn[at] is not acted_on for at in gaps) > 1:
            raise Refusal(
                "unexpected",
                "after the steps, other rows stood among the list's own, as when a filter is lost. "
                "Set it again at the end of `do`.",
            )
        last = drawn[-1]
        if fresh == {last} and acted_on in drawn:
            is_copy = any(own in text for own in acted_on.key for text in last.texts)
            inserted += [last] * (is_copy or not (has_scrolled or self._listing.scroll_top))
        for record in inserted:
            record.is_passed_over = True

    async def late_rows(self, are_due: bool) -> list[Record] | None:
        is_still = (
            not (are_due or self._listing.scroll_top) and self._listing.rows and self._listing.room == "none"
        )
        if self._has_left or (is_still and await self._loading() == "no"):
            return None
        return await super().late_rows(are_due)

    async def unfinished(self) -> str | None:
        if self._turned_to_nothing:
            return "its pager led to a page without the list"
        return None if self._has_left else await super().unfinished()

    async def survey(self) -> Survey:
        if self._has_left:
            return NO_PAGER
        survey = await super().survey()
        if target := self._step.next:
            search = await self._finder.poll(
                lambda tab: self._finder.search(tab, target, limit=2), self._seconds
            )
            is_found = (
                search.count > 1 and survey.next and survey.next.ref in (each.ref for each in search.found)
            )
            if search.count and not is_found:
                found = search.found[0]
                is_off = found.disabled or (
                    survey.next and survey.next.ref == found.ref and survey.next.state == "disabled"
                )
                named = PagerControl(found.ref, described(target), "", "disabled" if is_off else "ready")
                survey = replace(survey, next=named)
        if (ahead := self._ahead) and survey.next and survey.next.state == "unsure":
            search = await self._finder.poll(lambda tab: self._finder.search(tab, ahead), 0)
            if survey.next.ref in (each.ref for each in search.found):  # it is the routine's own way on
                survey = replace(survey, next=None)
        # The steps may change the total, so that only the first is to be compared with the rows that were seen.
        if self._stated is None or not any(record.is_done for record in self.records.all):
            self._stated = survey.totals
        return replace(survey, totals=self._stated)

    async def turn(self, control: PagerControl) -> Turn[Record]:
        before, count = [*self.records.drawn], self.count
        is_short = self._has_lost_rows and len(before) < self._page_size
        listing = await self._press(control)
        self._turned_to_nothing = not listing.is_there
        self.turns, self.on_page = self.turns + 1, 0
        if not listing.rows:
            if await self._call(Api.sign_in_state):
                raise self._absence(listing, "the next page has no list")
            await self._take(listing)
            self.may_have_skipped |= self._has_worked
            return Turn("empty", [])
        has_grown = bool(before) and len(listing.rows) > len(before) and self._knows_all(before, listing)
        if not has_grown and await self._move(lambda api: api.rewind_list(self._which, False)):
            listing = await self._look()
        seen = {*self._pages_seen}
        await self._take(listing, seen_before=self._was_reset or has_grown)
        if tuple(self.records.drawn) in seen and self.count == count:
            return Turn("repeated")
        self.may_have_skipped |= self._has_worked and not has_grown
        self.left_a_gap |= is_short and not has_grown
        self.pages_found += self.count > count
        self._page_size = len(listing.rows)
        self._proven = control.signature or None
        return Turn("advanced", await self._give() or [])

    @staticmethod
    def _knows_all(before: list[Record], listing: LoopRows) -> bool:
        shown = {text for row in listing.rows for text in row.texts}
        return all(text in shown for record in before for text in record.key)

    async def _press(self, control: PagerControl) -> LoopRows:
        before, started = self._listing.rows, time.monotonic()

        async def has_moved_on(_: Tab) -> LoopRows:
            listing = await self._look()
            if not listing.rows or listing.rows == before:
                raise PageMismatch("not_found", "")
            return listing

        if control.signature:
            effects = (await self._executor.call("click", {"ref": control.ref})).reply.effects
            if fault := deviation(effects, self.tab.main.url):
                raise Refusal("unexpected", f"the next page did not come: {fault}.")
        else:  # as a step, so that it is refused if several controls match, and waits out a banner or a redraw
            await self._executor.execute(Step(click=self._step.next), self._seconds)
        requests = self.tab.traffic.since(started, "XHR", "Fetch")
        with suppress(PageMismatch):
            # What "Load more" brings to a virtualised list is drawn only once it is scrolled to.
            if (await self._look()).rows == before:
                await self._move(lambda api: api.scroll_list(self._which, False))
            return await self._finder.poll(has_moved_on, self._seconds)
        for request in (each for each in requests if same_site(each.url, self.tab.main.url)):
            if not (request.status or request.error):
                raise Refusal("timeout", "the next page was still loading. Give the step a longer `timeout`.")
            if (request.status or 0) >= 400 or request.broke_off:
                raise Refusal("unexpected", f"the next page did not come: {request}.")
        return await self._look()

    async def return_to_start(self) -> bool:
        """False if nothing leads back to the first page."""
        first = self._page_urls[0]
        if self.tab.main.url != first and len(self._page_urls) > 1:
            await self._executor.call("navigate", {"url": first})
            with suppress(PageMismatch):
                await self._finder.poll(self._has_rows, scrolled_list.QUIET_S)
            if await self._call(Api.sign_in_state) and not (listing := await self._look()).rows:
                raise self._absence(listing, "the list is there no longer")
            return True
        for turned in range(MOST_PAGES):
            survey = await super().survey()
            if not (survey.previous and survey.earlier):
                return turned > 0
            before = self._listing.rows
            self._listing = await self._press(survey.previous)
            if self._listing.rows == before:
                return turned > 0
        return False

    async def _has_rows(self, _: Tab) -> None:
        if not (await self._look()).rows:
            raise PageMismatch("not_found", "")

    async def _read(self) -> list[Record] | None:
        before = self.records.drawn
        await self._take(await self._look(), seen_before=True)
        return await self._give() or (None if self.records.drawn == before else [])

    async def _take(
        self, listing: LoopRows, acted_on: Record | None = None, *, seen_before: bool = False
    ) -> None:
        rows = [(row.texts, row.matches) for row in listing.rows]
        self.records.read(
            rows, listing.elsewhere, acted_on=acted_on, seen_before=seen_before or self._passes > 1
        )
        self._listing = listing
        self.on_page += len(self.records.fresh) * (acted_on is None)
        self._pages_seen.add(tuple(self.records.drawn))
        if acted_on is None and self.tab.main.url not in self._page_urls:
            self._page_urls.append(self.tab.main.url)

    async def _give(self) -> list[Record] | None:
        waiting = [record for record in self.records.drawn if record.is_waiting]
        if not waiting:
            return None
        self._is_at_end = False
        if len(waiting) == 1:
            survey = await self.survey()
            has_more = survey.ready or (survey.place and not survey.place.last)
            may_grow = self._listing.room == "kept" or (self._listing.room == "some" and survey.full)
            self._is_at_end = not (has_more or may_grow) and self.count >= (self.stated_count or 0)
        self._given, self._has_worked, self._scrolled_at = waiting[0], True, None
        self._given.is_done = True
        self._pages_seen.clear()  # the steps may lead back to an earlier page
        return waiting[:1]

    async def _look(self) -> LoopRows:
        listing = await self._call(lambda api: api.read_loop_rows(self._query, MOST_ROWS))
        if len(listing.rows) > MOST_ROWS:
            raise Refusal("too_many", f"there are over {MOST_ROWS:,} rows on this page. Narrow the target.")
        return listing

    async def _call(self, call: Callable[[Api], Awaitable[T]]) -> T:
        async def in_its_frame(tab: Tab) -> T:
            self.tab = tab
            return await call((await world_with(tab, self._query, self._finder.frame_test(self._target))).api)

        self._finder.enter_row(self._outer_row)
        return await self._finder.poll(in_its_frame, self._seconds)


async def each_row(
    executor: Executor, step: Step, seconds: float, following: Step | None
) -> AsyncIterator[Texts]:
    """Each matching row's key. Raises if the list cannot be gone through to its end."""
    loop = _Loop(executor, step, seconds, following.locator if following else None)
    most_pages = None if step.pages is None else max(1, int(step.pages))
    for _ in range(_MOST_PASSES):
        paginator = Paginator(loop, max_pages=most_pages, max_empty_pages=MOST_EMPTY_PAGES)
        async for batch in paginator:
            if loop.count > _MOST_IN_ALL or loop.pages_found > MOST_PAGES:
                raise Refusal(
                    "too_many",
                    f"the list goes on past {MOST_PAGES:,} pages or {_MOST_IN_ALL:,} rows. Filter it first.",
                )
            for record in batch:
                yield record.key
        end = paginator.end
        if most_pages or not loop.may_have_skipped or loop.count == loop.stated_count:
            break
        if not await loop.return_to_start():
            if loop.left_a_gap:
                end = End(
                    "the steps removed rows, so others may have moved to a page that nothing leads back to"
                )
            break
    else:
        end = End("rows kept moving between its pages")
    if left := next((record for record in loop.records.all if record.is_waiting), None):
        raise Refusal("not_found", f"the row {left} left the list before its turn came.")
    if step.exact and not (end.complete or end.at_limit):
        raise Refusal("unexpected", f"the list may have further rows: {end.reason}.")
