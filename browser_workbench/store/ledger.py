"""The ledger of a batch. A row is marked here before it acts, so that no crash can run it twice."""

from collections.abc import AsyncIterator, Sequence
from typing import Any

from sqlalchemy import JSON, Column, Connection, Float, Integer, Table, Text, bindparam, func, select

from ..protocol.events.fanout import BatchPlanned, BatchProgress
from ..protocol.rows import Row, RowOutcome, RowState
from .database import Database, now_ms
from .events import append_in
from .tables import metadata

PAGE = 200

_rows = Table(
    "batch_rows",
    metadata,
    Column("batch_id", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("cells", JSON),
    Column("state", Text),
    Column("session_id", Text),
    Column("started_ms", Integer),
    Column("outcome", JSON(none_as_null=True)),
    Column("spent", Float),
)
_UPDATE = _rows.update().where(_rows.c.batch_id == bindparam("batch"), _rows.c.number == bindparam("row"))
_SETTLE = _UPDATE.values(spent=_rows.c.spent + bindparam("cost"))


class Ledger:
    def __init__(self, database: Database, batch_id: str) -> None:
        self._database, self.batch_id = database, batch_id
        self._ours = _rows.c.batch_id == batch_id

    async def fill(self, planned: BatchPlanned, cells: Sequence[dict[str, str]]) -> None:
        """The plan and every row, or nothing."""

        def fill_in(sql: Connection) -> None:
            insert = _rows.insert().values(batch_id=self.batch_id, state="pending")
            for start in range(0, len(cells), PAGE):
                page = enumerate(cells[start : start + PAGE], start + 1)
                sql.execute(insert, [{"number": number, "cells": each} for number, each in page])
            append_in(sql, self.batch_id, [planned])

        await self._database.write(fill_in)

    async def rows(self, *states: RowState) -> AsyncIterator[Row]:
        """In order, a page at a time. With no state named, all of them."""
        query = select(_rows).where(self._ours, _rows.c.number > bindparam("after"))
        if states:
            query = query.where(_rows.c.state.in_(states))
        query = query.order_by(_rows.c.number).limit(PAGE)
        place = {"after": 0}
        while page := await self._database.read(lambda sql: sql.execute(query, place).all()):
            for row in page:
                outcome = row.outcome and RowOutcome.model_validate(row.outcome)
                yield Row(row.number, row.cells, row.state, row.session_id, row.started_ms, outcome)
            place["after"] = page[-1].number

    async def begin(self, number: int, session_id: str) -> None:
        await self._change(_UPDATE, number, state="running", session_id=session_id, started_ms=now_ms())

    async def settle(self, number: int, outcome: RowOutcome) -> None:
        kept = None if outcome.state == "pending" else outcome.model_dump(mode="json")
        await self._change(_SETTLE, number, state=outcome.state, outcome=kept, cost=outcome.usage.cost or 0)

    async def reopen(self, *states: RowState) -> None:
        """Make these rows run again. What they have cost stays on the bill."""
        change = _rows.update().where(self._ours, _rows.c.state.in_(states))
        blank = {"state": "pending", "outcome": None, "session_id": None}
        await self._database.write(lambda sql: sql.execute(change, blank))

    async def tally(self) -> BatchProgress:
        query = select(_rows.c.state, func.count(), func.sum(_rows.c.spent)).where(self._ours)
        found = await self._database.read(lambda sql: sql.execute(query.group_by(_rows.c.state)).all())
        counts = {state: count for state, count, _ in found}
        totals = {"total": sum(counts.values()), "cost": sum(spent for _, _, spent in found)}
        return BatchProgress.model_validate(counts | totals)

    async def _change(self, statement: Any, number: int, **values: Any) -> None:
        parameters = {"batch": self.batch_id, "row": number, **values}
        await self._database.write(lambda sql: sql.execute(statement, parameters))
