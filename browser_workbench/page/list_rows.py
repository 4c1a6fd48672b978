"""Which of the rows that a page shows are new, and what their columns are called."""

import hashlib
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Awaitable, Callable

from .injected.api import Api, LearnedList, ListRow, RowBatch

Row = dict[str, str]
"""Each cell's value under its column's name."""


class RowReader:
    def __init__(
        self,
        learned: LearnedList,
        call: Callable[[Callable[[Api], Awaitable[RowBatch]]], Awaitable[RowBatch]],
    ) -> None:
        """`call` reaches whichever document holds the list now."""
        self.taken = 0
        self.repeats = 0
        self.declared_total = 0
        self.is_present = True
        self.title = ""
        self._pattern, self._call = learned.pattern, call
        self._seen = _DigestSet()
        self._columns: dict[str, str] = {}

    async def read(self, turn: int) -> list[Row] | None:
        """The rows that have come since the last reading, less repeats. None if none came.

        `turn` counts the presses of the next control.
        """
        fresh: list[ListRow] = []
        while True:
            batch = await self._call(lambda api: api.take_rows(self._pattern, turn))
            fresh += batch.rows
            self.is_present, self.title = batch.present, batch.title
            self.declared_total = max(self.declared_total, batch.total)
            if not batch.more:
                return self._without_repeats(fresh) if fresh else None

    def _without_repeats(self, fresh: list[ListRow]) -> list[Row]:
        # Equal rows that come together are two records. One that comes again later is a repeat.
        together: Counter[str] = Counter()
        rows = []
        for row in fresh:
            together[row.identity] += 1
            if self._seen.add(f"{together[row.identity]} {row.identity}"):
                rows.append({self._column(key, name): value for key, name, value in row.cells})
        self.repeats += len(fresh) - len(rows)
        self.taken += len(rows)
        return rows

    def _column(self, key: str, name: str) -> str:
        """A column keeps the name that it first had, with a number if another has that name."""
        if key not in self._columns:
            taken = set(self._columns.values())
            names = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
            self._columns[key] = next(each for each in names if each not in taken)
        return self._columns[key]


class _DigestSet:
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
