"""Going through a list to its end: scroll, wait, turn the page, and pass on each new row."""

import asyncio
import hashlib
import time
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from ..cdp import Json
from ..protocol.refusals import Refusal
from ..util.text import one_line
from .lists import PageList

QUIET_S = 1.5
"""How long a list that shows no sign of loading may take to grow."""
LOADING_S = 20.0
_POLL_S = 0.1
_MOST_SCREENS_PAST = 12

Row = dict[str, str]


class Stop(Exception):
    """Says why collecting ends."""

    def __init__(self, why: str, *, complete: bool = False) -> None:
        self.why, self.complete = why, complete


class Seen:
    """Eight bytes for each row, so that a long list costs next to no memory."""

    def __init__(self) -> None:
        self._digests = array("Q")

    def add(self, identity: str) -> bool:
        """False if it was there already."""
        digest = int.from_bytes(hashlib.blake2b(identity.encode(errors="replace"), digest_size=8).digest())
        index = bisect_left(self._digests, digest)
        is_new = index == len(self._digests) or self._digests[index] != digest
        if is_new:
            self._digests.insert(index, digest)
        return is_new


@dataclass
class Collector:
    rows: PageList
    keep: Callable[[list[Row]], None]
    click: Callable[[str], Awaitable[str]]
    """Clicks a ref under the session's rules, and gives the reply's text."""
    go_on: Callable[[], Awaitable[None]]
    """Awaited before each reading. Raises to end the work."""
    most_rows: int
    most_pages: int
    pager: str | None = None
    """The signature of the paging control, if the caller named one."""

    def __post_init__(self) -> None:
        self.count = self.repeats = 0
        self.pages = 1
        self._seen = Seen()
        self._columns: dict[str, str] = {}

    async def run(self) -> Stop:
        try:
            await self.rows.rewind()
            await self._take()
            while True:
                await self._advance()
        except Stop as stop:
            return stop

    async def _advance(self) -> None:
        if await self.rows.scroll() and await self._take():
            return
        pager = await self.rows.pager(self.pager)
        if pager is None or pager.state != "ready":
            if await self._grows():
                return
            pager = await self.rows.pager(self.pager)
        if pager is None or pager.state != "ready":
            if await self.rows.is_loading():
                raise Stop(f"the page still seemed to be loading rows after {LOADING_S:g} s")
            if pager and pager.state == "unsure":
                raise Stop(
                    f"{pager.called} [ref={pager.ref}] was left alone; if it turns the page, give it as `next`"
                )
            raise Stop(f"{pager.called} is disabled" if pager else "the list has no more", complete=True)
        if self.pages >= self.most_pages:
            raise Stop(f"the limit of {self.most_pages:,} pages was reached")
        await self._turn(pager.ref, pager.called)

    async def _turn(self, ref: str, called: str) -> None:
        self.rows.turns += 1
        before = self.count
        try:
            told = await self.click(ref)
        except Refusal as refusal:
            if refusal.code != "stale_ref" or not (again := await self.rows.pager(self.pager)):
                raise
            told = await self.click(again.ref)
        self.rows.tab.check()
        faults = [line for line in told.splitlines() if line.startswith(("http error:", "popup:", "note:"))]
        await self.rows.rewind()
        came = await self._take() or (not faults and await self._wait())
        if not came and faults:
            came = await self._wait(QUIET_S)
        if self.count > before:
            self.pages += 1
        elif faults or not self.rows.present:
            raise Stop(
                f"{called} brought no rows ({one_line(faults[0]) if faults else 'the list is not on that page'})"
            )
        elif came:
            raise Stop(f"{called} brought only rows that were already collected", complete=True)
        else:
            pager = await self.rows.pager(self.pager)
            raise Stop(f"{called} brought no more rows", complete=pager is None or pager.state != "ready")

    async def _grows(self) -> bool:
        """Waits for an endless list, whose trigger may lie well below its last row."""
        if await self.rows.is_loading():
            return await self._wait()
        for _ in range(_MOST_SCREENS_PAST):
            if not await self.rows.scroll(past=True):
                break
            if await self._take():
                return True
        return await self._wait()

    async def _wait(self, most: float = LOADING_S) -> bool:
        started = busy = time.monotonic()
        while time.monotonic() < min(busy + QUIET_S, started + most):
            await asyncio.sleep(_POLL_S)
            if await self._take():
                return True
            if await self.rows.is_loading():
                busy = time.monotonic()
        return False

    async def _take(self) -> bool:
        """True if the page showed rows that it had not just before, even if they are repeats."""
        await self.go_on()
        fresh = await self.rows.fresh_rows()
        # Equal rows that come together are two records. One that comes again later is a repeat.
        together: Counter[str] = Counter()
        new = []
        for row in fresh:
            together[row["identity"]] += 1
            if self._seen.add(f"{together[row['identity']]} {row['identity']}"):
                new.append(row)
        self.repeats += len(fresh) - len(new)
        kept = [self._named(row) for row in new[: self.most_rows - self.count]]
        if kept:
            self.keep(kept)
        self.count += len(kept)
        if self.count >= self.most_rows:
            self.pages = self.rows.turns + 1
            raise Stop(f"the limit of {self.most_rows:,} rows was reached")
        if self.repeats > self.count + 100:
            raise Stop("the list only repeats itself", complete=True)
        return bool(fresh)

    def _named(self, row: Json) -> Row:
        for key, name, _ in row["cells"]:
            if key not in self._columns:
                taken = set(self._columns.values())
                names = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
                self._columns[key] = next(each for each in names if each not in taken)
        return {self._columns[key]: value for key, _, value in row["cells"]}
