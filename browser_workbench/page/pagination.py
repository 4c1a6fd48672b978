"""Going through a list's pages to its end, for `collect` and for a routine's `for_each`.

The paginator decides when to turn a page and when the list has ended. A `RowSource` reads the rows and presses the
control, each in its caller's way, so that every press passes the same guards as any other click.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal, TypeVar

Row = TypeVar("Row")


@dataclass(frozen=True, slots=True)
class NextControl:
    """The control that brings more of a list: "Next", a page's number or "Load more"."""

    ref: str
    label: str
    state: Literal["ready", "disabled", "unsure"]
    """An `unsure` one may do something other than turn the page, and is never pressed."""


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
    """The list is known to have no more rows."""
    at_limit: bool = False
    """The caller asked for no more."""


class RowSource(ABC, Generic[Row]):
    """One list in a tab. It gives each row once. A method gives None where the page showed no further rows."""

    loads_lazily: ClassVar[bool] = False
    """Whether to wait for `late_rows` where the list offers no next page."""

    @abstractmethod
    async def first_rows(self) -> list[Row]: ...

    @abstractmethod
    async def more_rows(self) -> list[Row] | None:
        """Further rows of the same page."""

    @abstractmethod
    async def next_control(self) -> NextControl | None: ...

    @abstractmethod
    async def turn(self, control: NextControl) -> Turn[Row]:
        """Presses the control once, and waits for what it brings."""

    async def late_rows(self) -> list[Row] | None:
        """Waits for the rows that an endless list loads at its end."""
        return None

    async def still_loading(self) -> str | None:
        """Says so, if the page shows that rows are coming although the wait for them is over."""
        return None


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

    async def __aiter__(self) -> AsyncIterator[list[Row]]:
        yield await self._source.first_rows()
        end: End | None = None
        while end is None:
            match await self._next():
                case End() as end:
                    pass
                case NextControl() as control:
                    turn = await self._source.turn(control)
                    self.pages += turn.outcome == "advanced"
                    if turn.rows is not None:
                        yield turn.rows
                    end = await self._end_after(turn, control.label)
                case rows:
                    yield rows
        self.end = end

    async def _next(self) -> list[Row] | NextControl | End:
        """More rows of this page, or else the control to press, or else the end."""
        source = self._source
        if (rows := await source.more_rows()) is not None:
            return rows
        control = await source.next_control()
        if source.loads_lazily and not _is_ready(control):
            if (rows := await source.late_rows()) is not None:
                return rows
            control = await source.next_control()
        if control and _is_ready(control):
            if self.pages == self._max_pages:
                return End(f"the limit of {self.pages:,} pages was reached", at_limit=True)
            return control
        if loading := await source.still_loading():
            return End(loading)
        if control is None:
            return End("the list has no more", complete=True)
        if control.state == "disabled":
            return End(f"{control.label} is disabled", complete=True)
        return End(
            f"{control.label} [ref={control.ref}] was left alone; if it turns the page, give it as `next`"
        )

    async def _end_after(self, turn: Turn[Row], label: str) -> End | None:
        self._empty_pages = self._empty_pages + 1 if turn.outcome == "empty" else 0
        match turn.outcome:
            case "failed":
                return End(f"{label} brought no rows ({turn.fault})")
            case "empty" if self._empty_pages == self._max_empty_pages:
                return End(f"{label} brought no rows (the list is not on that page)")
            case "repeated":
                return End(f"{label} brought only rows that were already collected", complete=True)
            case "unchanged":
                is_last = not _is_ready(await self._source.next_control())
                return End(f"{label} brought no more rows", complete=is_last)
        return None


def _is_ready(control: NextControl | None) -> bool:
    return control is not None and control.state == "ready"
