"""The ledger of a batch. A row is marked here before it acts, so that no crash can run it twice."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection, bindparam, func, select

from ..protocol.events import Event
from ..protocol.events.fanout import BatchPlanned, BatchProgress
from ..protocol.events.session import STATUS_AFTER, SessionInput
from ..protocol.rows import Row, RowOutcome, RowState
from .database import Database, now_ms
from .events import append_in, row_of
from .tables import batch_rows, events, sessions

T = TypeVar("T")
PAGE = 200
PAGE_CHARACTERS = 2_000_000
"""A page of wide rows ends with the one that passes this."""

_UPDATE = batch_rows.update().where(
    batch_rows.c.batch_id == bindparam("batch"), batch_rows.c.number == bindparam("row")
)
_SETTLE = _UPDATE.values(spent=batch_rows.c.spent + bindparam("cost"))


def _kept(outcome: RowOutcome | None) -> dict[str, Any] | None:
    return (
        outcome.model_dump(mode="json") if outcome and (outcome.state != "pending" or outcome.steps) else None
    )


def _all(query: Any, values: dict[str, int], sql: Connection) -> Sequence[Any]:
    return sql.execute(query, values).all()


def _row_from(stored: Any) -> Row:
    outcome = stored.outcome and RowOutcome.model_validate(stored.outcome)
    return Row(stored.number, stored.cells, stored.state, stored.session_id, stored.started_ms, outcome)


def _pages(rows: Iterable[T], characters: Callable[[T], int]) -> Iterator[list[T]]:
    page: list[T] = []
    size = 0
    for row in rows:
        page.append(row)
        size += characters(row)
        if len(page) == PAGE or size > PAGE_CHARACTERS:
            yield page
            page, size = [], 0
    if page:
        yield page


class Ledger:
    def __init__(self, database: Database, batch_id: str) -> None:
        self._database, self.batch_id = database, batch_id
        self._ours = batch_rows.c.batch_id == batch_id

    async def fill(self, planned: BatchPlanned, rows: Iterable[Row]) -> None:
        """The plan and every row, or nothing."""

        def fill_in(sql: Connection) -> None:
            insert = batch_rows.insert().values(batch_id=self.batch_id)
            for page in _pages(rows, lambda row: sum(map(len, (*row.cells, *row.cells.values())))):
                values = [
                    {
                        "number": row.number,
                        "cells": row.cells,
                        "state": row.state,
                        "outcome": _kept(row.outcome),
                    }
                    for row in page
                ]
                sql.execute(insert, values)
            append_in(sql, self.batch_id, [planned])

        await self._database.write(fill_in)

    async def rows(self, *states: RowState) -> AsyncIterator[Row]:
        """In order, a page at a time. With no state named, all of them."""
        query = select(batch_rows).where(self._ours, batch_rows.c.number > bindparam("after"))
        if states:
            query = query.where(batch_rows.c.state.in_(states))
        query = query.order_by(batch_rows.c.number).limit(PAGE)
        size = func.length(batch_rows.c.cells) + func.coalesce(func.length(batch_rows.c.outcome), 0)
        measures = query.with_only_columns(batch_rows.c.number, size)
        place = {"after": 0}
        while sizes := await self._database.read(lambda sql: sql.execute(measures, place).all()):
            for page in _pages(sizes, lambda measure: measure[1]):
                part = query.where(batch_rows.c.number <= page[-1].number)
                for row in await self._database.read(partial(_all, part, place)):
                    yield _row_from(row)
                place["after"] = page[-1].number

    async def row(self, number: int) -> Row:
        """As it stands now: a password that it typed is gone from its cells."""
        query = select(batch_rows).where(self._ours, batch_rows.c.number == number)
        return _row_from(await self._database.read(lambda sql: sql.execute(query).one()))

    async def has(self, state: str) -> bool:
        query = select(batch_rows.c.number).where(self._ours, batch_rows.c.state == state).limit(1)
        return await self._database.read(lambda sql: sql.execute(query).first()) is not None

    async def begin(self, number: int, session_id: str | None) -> None:
        await self._change(_UPDATE, number, state="running", session_id=session_id, started_ms=now_ms())

    async def settle(self, number: int, outcome: RowOutcome, *, billed: float = 0) -> None:
        """`billed` is the part of its cost that an earlier settling counted."""
        cost = (outcome.usage.cost or 0) - billed
        await self._change(_SETTLE, number, state=outcome.state, outcome=_kept(outcome), cost=cost)

    async def reopen(self, *states: str) -> None:
        """Make these rows run again. What they have cost stays on the bill."""
        change = batch_rows.update().where(self._ours, batch_rows.c.state.in_(states))
        blank = {"state": "pending", "outcome": None, "session_id": None}
        await self._database.write(lambda sql: sql.execute(change, blank))

    async def adopt(self, log: Sequence[Event]) -> None:
        """Make the log of a row that ran elsewhere a child of the batch. A second time changes nothing."""
        first = log[0]
        session = {
            "id": first.session_id,
            "parent_id": self.batch_id,
            "kind": "row",
            "task": first.payload.text if isinstance(first.payload, SessionInput) else "",
            "status": next((STATUS_AFTER[e.type] for e in reversed(log) if e.type in STATUS_AFTER), "failed"),
            "last_seq": log[-1].seq,
            "created_ms": first.ts_ms,
            "updated_ms": log[-1].ts_ms,
        }

        def adopt_in(sql: Connection) -> None:
            if sql.execute(sessions.insert().prefix_with("OR IGNORE"), session).rowcount:
                sql.execute(events.insert(), [row_of(event) for event in log])

        await self._database.write(adopt_in)

    async def tally(self) -> BatchProgress:
        query = select(batch_rows.c.state, func.count(), func.sum(batch_rows.c.spent)).where(self._ours)
        found = await self._database.read(lambda sql: sql.execute(query.group_by(batch_rows.c.state)).all())
        counts = {state: count for state, count, _ in found}
        counts["failed"] = counts.get("failed", 0) + counts.pop("invalid", 0)
        totals = {"total": sum(counts.values()), "cost": sum(spent for _, _, spent in found)}
        return BatchProgress.model_validate(counts | totals)

    async def _change(self, statement: Any, number: int, **values: Any) -> None:
        parameters = {"batch": self.batch_id, "row": number, **values}
        await self._database.write(lambda sql: sql.execute(statement, parameters))
