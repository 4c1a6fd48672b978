"""`collect`: every row of a list, straight into a file."""

import json
import time
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Self

from pydantic import Field, model_validator

from ...cdp import CdpError
from ...page.actionability import describe
from ...page.effects import location
from ...page.list_rows import Row
from ...page.list_search import find_list, list_target
from ...page.lists import PageList
from ...page.pagination import End, Paginator
from ...page.step import browser_fault, refusing
from ...page.world import World
from ...protocol.actions import Arguments, Click, Ref
from ...protocol.effects import Collected, Effect, Effects, Mismatch, Output
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...store.output import OutputFolder
from ...store.rows import SUFFIXES, RowWriter
from ...util.text import defused, one_line, quoted
from ..acting import act, check_shown
from ..tool import AnyTool, Tool, ToolContext

MOST_MINUTES = 60
_SAMPLE_ROWS = 3
_MOST_SURPLUS_REPEATS = 100


class Collect(Arguments):
    tool = "collect"
    ref: Ref | None = None
    text: str | None = Field(default=None, min_length=1, max_length=500)
    next: Ref | None = None
    file: str = "rows.csv"
    columns: dict[str, str] | None = None
    limit: int = Field(default=100_000, ge=1, le=1_000_000)
    pages: int = Field(default=1000, ge=1, le=100_000)

    @model_validator(mode="after")
    def _is_clear(self) -> Self:
        if self.ref and self.text:
            raise ValueError("give ref or text, not both")
        if PurePath(self.file).suffix.lower() not in SUFFIXES:
            raise ValueError("file must end in .csv or .jsonl")
        if self.columns and len(set(self.columns.values())) < len(self.columns):
            raise ValueError("columns gives two columns the same name")
        return self


def tools() -> list[AnyTool]:
    return [Tool(Collect, _collect, group="collect")]


class _Interrupted(Exception):
    """Says why collecting ends before the list does."""


class _Sheet:
    """The file, made when the first rows come, and a sample of what went into it."""

    def __init__(self, output: OutputFolder, action: Collect) -> None:
        self.writer: RowWriter | None = None
        self.count = 0
        self.sample: list[Row] = []
        self._output, self._action = output, action

    def keep(self, rows: list[Row]) -> None:
        if wanted := self._action.columns:
            found = {name: value for row in reversed(rows) for name, value in row.items()}
            if self.writer is None and (unknown := [name for name in wanted if name not in found]):
                raise Refusal(
                    "invalid_arguments",
                    f"the list has no column {quoted(unknown[0])}. It has: {_shown(found)}",
                )
            rows = [{new: row.get(old, "") for old, new in wanted.items()} for row in rows]
        self.writer = self.writer or RowWriter(self._output.reserve(self._action.file))
        self.writer.write(rows)
        self.count += len(rows)
        both = self.sample + rows
        self.sample = both[:_SAMPLE_ROWS] + both[_SAMPLE_ROWS:][-1:]


async def _collect(context: ToolContext, action: Collect) -> Reply:
    page = await context.driver()
    sheet = _Sheet(context.output, action)
    deadline = time.monotonic() + MOST_MINUTES * 60

    async def click(ref: str) -> Effects:
        return (await act(context, Click(ref=ref))).effects

    async def before_reading() -> None:
        await page.tab()  # renews the lease, and refuses if the tab is no longer ours
        await check_shown(context, page)
        if context.steered.is_set():
            raise _Interrupted("the user sent a message")
        if time.monotonic() > deadline:
            raise _Interrupted(f"{MOST_MINUTES} minutes had passed")

    try:
        tab = await page.tab()
        await check_shown(context, page)
        documents, shown = tab.main.documents, tab.shown_documents
        async with refusing(tab):
            tab.check()
            world, learned = await find_list(tab, action.ref, action.text)
            named, signature = [], None
            if action.next:
                named.append(await describe(tab, action.next))
                holder = await World.holding(tab, action.next)
                signature = await holder.api.next_control_signature(action.next)
            rows = PageList(
                world, learned, click=click, before_reading=before_reading, next_signature=signature
            )
            paginator = Paginator(rows, max_pages=action.pages)
            end = await _fill(sheet, paginator, rows, action.limit)
    except (Refusal, CdpError) as error:
        refusal = error if isinstance(error, Refusal) else browser_fault(error)
        if sheet.writer is None:
            raise refusal from None
        end = End(f"{refusal.code}: {refusal.message}")
    finally:
        if sheet.writer:
            sheet.writer.close()
    if sheet.writer is None:
        raise Refusal("no_list", f"no rows were read: {end.reason}. Call `observe` to see the page.")
    moved = tab.main.documents != documents
    if moved:
        tab.shown_documents = shown  # the caller has seen none of the pages that were turned
    return Reply(
        (
            *_report(sheet, sheet.writer.path, rows, paginator.pages, end, learned.undrawn),
            location(tab, moved=moved),
        ),
        files=(sheet.writer.path,),
        targets=(list_target(world, learned).model_copy(update={"row": tuple(sheet.writer.columns)}), *named),
        new_document=moved or rows.turns > 0,
    )


async def _fill(sheet: _Sheet, paginator: Paginator[Row], rows: PageList, limit: int) -> End:
    try:
        async for batch in paginator:
            if batch:
                sheet.keep(batch[: limit - sheet.count])
            if sheet.count == limit:
                return End(f"the limit of {limit:,} rows was reached", at_limit=True)
            if rows.reader.repeats > sheet.count + _MOST_SURPLUS_REPEATS:
                return End("the list only repeats itself", complete=True)
    except _Interrupted as interrupted:
        return End(str(interrupted))
    return paginator.end


def _report(
    sheet: _Sheet, path: Path, rows: PageList, pages: int, end: End, undrawn: int
) -> Iterator[Effect]:
    yield Collected(
        rows=sheet.count,
        pages=pages,
        path=str(path),
        end="complete" if end.complete else "limit" if end.at_limit else "unsure",
        reason=end.reason,
    )
    # A grid's own count includes its heading rows.
    if end.complete and rows.reader.declared_total > sheet.count + rows.reader.repeats + 2:
        yield Mismatch(problem="rows_missing", count=rows.reader.declared_total)
    if undrawn:
        yield Mismatch(problem="columns_missing", count=undrawn)
    last = len(sheet.sample) - 1 if len(sheet.sample) > _SAMPLE_ROWS else None
    lines = [f"repeats left out: {rows.reader.repeats:,}"] if rows.reader.repeats else []
    lines += [
        f"{'last row' if n == last else f'row {n + 1}'}: {_shown(row)}" for n, row in enumerate(sheet.sample)
    ]
    yield Output(text="\n".join(lines))


def _shown(row: Row) -> str:
    cells = {one_line(name, 60): one_line(value, 100) for name, value in row.items()}
    return defused(one_line(json.dumps(cells, ensure_ascii=False), 2000))
