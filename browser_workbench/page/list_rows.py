"""Which of the rows that a page shows are new, and what their columns are called."""

import hashlib
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Awaitable, Callable
from itertools import takewhile

from .injected.api import Api, LearnedList, ListRow, RowBatch

_MOST_STRAYS = 1000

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
        self.twins = 0
        """Rows that were kept although they equal one of an earlier page."""
        self.strays: dict[str, bool] = {}
        """The words of what stood among the rows and was none, and whether that is in doubt."""
        self.undrawn_columns = 0
        self.cut_rows = 0
        self.has_group_lines = False
        self.is_present = True
        self.title = ""
        self._pattern, self._call = learned.pattern, call
        self._seen, self._keys, self._pages = _DigestSet(), _DigestSet(), _DigestSet()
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
            self._note(batch)
            if not batch.more:
                return self._without_repeats(fresh) if fresh else None

    def _note(self, batch: RowBatch) -> None:
        if batch.pattern:
            self._pattern.update(
                batch.pattern
            )  # in place, since the next document gets it from whoever calls first
            self.has_group_lines = batch.pattern["group"] is not None
        if len(self.strays) < _MOST_STRAYS:
            self.strays |= {stray.text: stray.is_doubtful for stray in batch.strays}
        self.undrawn_columns = max(self.undrawn_columns, batch.undrawn)
        self.cut_rows += batch.cut

    def _without_repeats(self, fresh: list[ListRow]) -> list[Row]:
        """A row that equals an earlier one is a record of its own, unless something shows that it is the same."""
        together: Counter[str] = Counter()
        came_before, has_old_key = [], []
        for row in fresh:
            together[row.identity] += 1
            name = f"{together[row.identity]} {row.identity}"
            came_before.append(not self._seen.add(name))
            has_old_key.append(bool(row.key) and not self._keys.add(f"{row.key} {name}"))
        # A page that comes again, or that has shifted, begins with a run of rows that were read.
        run = len(list(takewhile(bool, came_before)))
        is_same_page = not self._pages.add("\n".join(row.identity for row in fresh))
        overlap = run if is_same_page or len({row.identity for row in fresh[:run]}) > 1 else 0
        rows = []
        for index, row in enumerate(fresh):
            is_repeat = has_old_key[index] or (
                came_before[index] and row.place != "new" and (row.place == "old" or index < overlap)
            )
            if not is_repeat:
                self.twins += came_before[index] and row.place != "new"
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
