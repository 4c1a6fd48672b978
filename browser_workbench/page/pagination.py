"""Going through a list's pages to its end, for `collect` and for a routine's `for_each`.

The paginator decides when to turn a page and when the list has ended. A `RowSource` reads the rows and presses the
control, each in its caller's way, so that every press passes the same guards as any other click.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from ..util.text import quoted

Row = TypeVar("Row")


@dataclass(frozen=True, slots=True)
class PagerControl:
    """A control that brings other rows of a list: "Next", "Previous", a page's number or "Load more"."""

    ref: str
    label: str
    signature: str
    """Finds it again on another page."""
    state: Literal["ready", "disabled", "unsure"]
    """An `unsure` one may do something other than turn the page, and is never pressed."""


@dataclass(frozen=True, slots=True)
class Total:
    """How many rows the page says that its list has."""

    count: int
    text: str
    sure: bool
    """Otherwise the number may count something else."""


@dataclass(frozen=True, slots=True)
class ListPlace:
    """Where the page says that its rows stand in the list, such as "page 2 of 7"."""

    text: str
    last: bool
    page: int | None


@dataclass(frozen=True, slots=True)
class Survey:
    """What a page tells of where its list begins and ends."""

    next: PagerControl | None
    previous: PagerControl | None
    place: ListPlace | None
    earlier: str
    """How it shows that there are pages before this one."""
    totals: list[Total]
    full: bool
    """It has as many rows as a page is usually given."""

    @property
    def ready(self) -> PagerControl | None:
        return self.next if self.next and self.next.state == "ready" else None


NO_PAGER = Survey(None, None, None, "", [], full=False)


@dataclass(frozen=True, slots=True)
class Turn(Generic[Row]):
    """What a press of the next control brought."""

    outcome: Literal["advanced", "repeated", "unchanged", "empty", "failed"]
    """`repeated` is a page of rows that came before, and `empty` is a page without the list."""
    rows: list[Row] | None = None
    fault: str = ""


@dataclass(frozen=True, slots=True)
class End:
    reason: str
    complete: bool = False
    """The list is known to have no more rows, and `reason` is the evidence."""
    at_limit: bool = False
    """The caller asked for no more."""


class RowSource(ABC, Generic[Row]):
    """One list in a tab. It gives each row once. A method gives None where the page showed no further rows."""

    earlier = ""
    """How the page showed, at the start, that it is not the list's first."""
    on_page = 0
    """How many rows have come since the last turn."""

    @property
    @abstractmethod
    def count(self) -> int:
        """How many rows it has seen."""

    @abstractmethod
    async def first_rows(self) -> list[Row]: ...

    @abstractmethod
    async def more_rows(self) -> list[Row] | None:
        """Further rows of the same page."""

    @abstractmethod
    async def late_rows(self, are_due: bool) -> list[Row] | None:
        """Waits for the rows that an endless list loads at its end; longer if the page says that there are more."""

    @abstractmethod
    async def survey(self) -> Survey: ...

    @abstractmethod
    async def turn(self, control: PagerControl) -> Turn[Row]:
        """Presses the control once, and waits for what it brings."""

    @abstractmethod
    async def unfinished(self) -> str | None:
        """Says so, if rows are still coming although the wait for them is over, or have failed to come."""


class Paginator(Generic[Row]):
    """Gives a list's rows in batches. The next batch is not sought until the caller has dealt with the last."""

    end: End
    """Why the batches ran out. It is set once they have."""

    def __init__(
        self, source: RowSource[Row], *, max_pages: int | None = None, max_empty_pages: int = 1
    ) -> None:
        self.pages = 1
        """How many pages have shown the list."""
        self._source, self._max_pages, self._max_empty_pages = source, max_pages, max_empty_pages
        self._empty_pages = 0
        self._page_sizes: list[int] = []
        self._totals: list[Total] = []
        self._survey = NO_PAGER
        self._furthest_page = 0
        self._jump = ""

    async def __aiter__(self) -> AsyncIterator[list[Row]]:
        yield await self._source.first_rows()
        end: End | None = None
        while end is None:
            match await self._next():
                case End() as end:
                    pass
                case PagerControl() as control:
                    self._page_sizes.append(self._source.on_page)
                    turn = await self._source.turn(control)
                    self.pages += turn.outcome == "advanced"
                    if turn.rows is not None:
                        yield turn.rows
                    end = await self._end_after(turn, control.label)
                case rows:
                    yield rows
        self.end = end

    async def _next(self) -> list[Row] | PagerControl | End:
        """More rows of this page, or else the control to press, or else the end."""
        source = self._source
        if (rows := await source.more_rows()) is not None:
            return rows
        survey = await self._look()
        stated = self._agreeing()
        if stated and stated.sure and survey.place and survey.place.last:
            return self.concluded("")  # many a list offers a next page after its last one
        if not survey.ready:
            if (
                rows := await source.late_rows(self._missing(has_pager=bool(survey.next)) is not None)
            ) is not None:
                return rows
            survey = await self._look()
        if control := survey.ready:
            if self.pages == self._max_pages:
                return End(f"the limit of {self.pages:,} pages was reached", at_limit=True)
            return control
        return await self._end_of_page(survey)

    async def _look(self) -> Survey:
        self._survey = await self._source.survey()
        self._totals = self._survey.totals or self._totals
        if page := self._survey.place and self._survey.place.page:
            if self._page_sizes and 0 < self._furthest_page < page - 1:
                self._jump = f"the pager went from page {self._furthest_page} to page {page}"
            self._furthest_page = max(self._furthest_page, page)
        return self._survey

    async def _end_of_page(self, survey: Survey) -> End:
        control, stated = survey.next, self._agreeing()
        is_counted = bool(stated and stated.sure)
        if not is_counted and (fault := await self._source.unfinished()):
            return End(fault)
        if control and control.state == "unsure" and not is_counted:
            left = f"{control.label} [ref={control.ref}] was left alone"
            return End(f"cannot tell, since {left}; if it turns the page, give it as `next`")
        if control and control.state == "disabled":
            return self.concluded(f"{control.label} is disabled")
        if survey.place:
            return self.concluded(f"the pager is at {quoted(survey.place.text)}")
        if self.pages > 1:
            return self.concluded("the last page offers no further one")
        return self.concluded(
            "the list has no pager, and scrolling to its end brought no more", has_pager=False
        )

    async def _end_after(self, turn: Turn[Row], label: str) -> End | None:
        self._empty_pages = self._empty_pages + 1 if turn.outcome == "empty" else 0
        sizes = [size for size in self._page_sizes if size]
        short = "the page before was not full" if sizes and sizes[-1] < max(sizes) else ""
        match turn.outcome:
            case "failed":
                return End(f"{label} brought no rows ({turn.fault})")
            case "empty" if self._empty_pages == self._max_empty_pages:
                running = f"so it was {self._empty_pages} times running" * (self._empty_pages > 1)
                return self._judged(
                    f"{label} brought no rows (the list is not on that page)", running or short
                )
            case "repeated":
                # From a full first page, it is as likely that the control does not work.
                is_clear = self.pages > 1 or not self._survey.full
                said = f"{label} brought only rows that had come before"
                return self.concluded(said) if is_clear else self._judged(said, "")
            case "unchanged":
                gone = "" if (await self._look()).ready else "it is offered no longer"
                return self._judged(f"{label} brought no more rows", gone or short)
        return None

    def _judged(self, event: str, evidence: str) -> End:
        """For an event that is the end only with other evidence."""
        if evidence:
            return self.concluded(f"{event}, and {evidence}")
        is_last = self._survey.place and self._survey.place.last
        return self.concluded(event) if is_last or self._agreeing() else End(event)

    def concluded(self, evidence: str, *, has_pager: bool = True) -> End:
        """The end, unless something that the page says speaks against it."""
        source, place = self._source, self._survey.place
        if source.earlier:
            return End(f"the list was not opened on its first page ({source.earlier}); start there")
        if total := self._missing(has_pager=has_pager):
            return End(f"the page says {quoted(total.text)}, but only {source.count:,} rows were found")
        stated = self._agreeing()
        if self._jump and not stated:
            return End(self._jump)
        # "25 - 30 of 31" is the end where rows count from 0, and having all 31 shows that they do.
        if place and not place.last and not (stated and stated.text == place.text):
            return End(f"the page says {quoted(place.text)}, but nothing was found that brings the rest")
        counted = f"the page says {quoted(stated.text)}" if stated else ""
        return End("; ".join(filter(None, (counted, evidence))), complete=True)

    def _agreeing(self) -> Total | None:
        equal = [total for total in self._totals if total.count == self._source.count]
        return max(equal, key=lambda total: total.sure, default=None)

    def _missing(self, *, has_pager: bool) -> Total | None:
        """A total that has not been reached. A doubtful one counts only where a full page has no pager to go by."""
        stated, is_full = self._agreeing(), self._survey.full
        if stated and stated.sure and (has_pager or not is_full):
            return None
        heeds_all = is_full and not has_pager and not stated
        return next(
            (each for each in self._totals if each.count > self._source.count and (each.sure or heeds_all)),
            None,
        )
