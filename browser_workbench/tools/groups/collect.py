"""`collect`: every row of a list, straight into a file."""

import time
from collections.abc import Iterator
from pathlib import PurePath
from typing import Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from ...cdp import CdpError
from ...page.actionability import describe
from ...page.effects import location
from ...page.injected.api import LearnedList
from ...page.list_rows import Row
from ...page.list_search import find_list
from ...page.lists import PageList
from ...page.pagination import End, Paginator
from ...page.step import browser_fault, refusing
from ...page.world import World
from ...protocol.actions import Arguments, Click, Ref
from ...protocol.effects import Collected, Effect, Effects
from ...protocol.elements import Target
from ...protocol.lists import SavedList
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...store.rows import SUFFIXES
from ..acting import act, check_shown
from ..row_sheet import Sheet
from ..tool import AnyTool, Tool, ToolContext

MOST_MINUTES = 60
_MOST_SURPLUS_REPEATS = 100


class Collect(Arguments):
    tool = "collect"
    ref: Ref | None = None
    text: str | None = Field(default=None, min_length=1, max_length=500)
    list: SkipJsonSchema[SavedList | None] = None
    """Saving a routine writes it, in place of `ref` and `text`."""
    next: Ref | None = None
    file: str = "rows.csv"
    columns: dict[str, str] | None = None
    limit: int = Field(default=100_000, ge=1, le=1_000_000)
    pages: int = Field(default=1000, ge=1, le=100_000)

    @model_validator(mode="after")
    def _is_clear(self) -> Self:
        if self.ref and self.text:
            raise ValueError("give ref or text, not both")
        if self.list and (self.ref or self.text):
            raise ValueError("`list` says which list it is, so leave out `ref` and `text`")
        if self.list and not (self.list.headings or (self.list.within and self.list.rows)):
            raise ValueError("`list` needs `headings`, or else `within` and `rows`")
        if PurePath(self.file).suffix.lower() not in SUFFIXES:
            raise ValueError("file must end in .csv or .jsonl")
        if self.columns and len(set(self.columns.values())) < len(self.columns):
            raise ValueError("columns gives two columns the same name")
        return self


def tools() -> list[AnyTool]:
    return [Tool(Collect, _collect, group="collect")]


class _Interrupted(Exception):
    """Says why collecting ends before the list does."""


async def _collect(context: ToolContext, action: Collect) -> Reply:
    return await collect_into(
        Sheet(context.output, action.file, action.columns, action.list), context, action
    )


async def collect_into(sheet: Sheet, context: ToolContext, action: Collect) -> Reply:
    page = await context.driver()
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
            world, learned = await find_list(
                tab, action.ref, action.text, action.list, tuple(action.columns or ())
            )
            if not learned.pattern:
                return _without_rows(sheet, world, learned)
            named, signature = [], None
            if action.next:
                named.append(await describe(tab, action.next))
                holder = await World.holding(tab, action.next)
                signature = await holder.api.next_control_signature(action.next)
            rows = PageList(
                world,
                learned,
                click=click,
                before_reading=before_reading,
                next_signature=signature,
                most_rows=action.limit,
            )
            paginator = Paginator(rows, max_pages=action.pages)
            end = await _fill(sheet, paginator, rows, action.limit)
    except (Refusal, CdpError) as error:
        refusal = error if isinstance(error, Refusal) else browser_fault(error)
        if not sheet.is_begun:
            raise refusal from None
        end = End(f"{refusal.code}: {refusal.message}")
    finally:
        sheet.close()
    if not sheet.is_begun:
        raise Refusal("no_list", f"no rows were read: {end.reason}. Call `observe` to see the page.")
    moved = tab.main.documents != documents
    if moved:
        tab.shown_documents = shown  # the caller has seen none of the pages that were turned
    return Reply(
        (
            *_report(sheet, rows, paginator.pages, end, learned),
            location(tab, moved=moved),
        ),
        files=sheet.files,
        targets=(_target(world, learned, sheet), *named),
        new_document=moved or rows.turns > 0,
    )


async def _fill(sheet: Sheet, paginator: Paginator[Row], rows: PageList, limit: int) -> End:
    try:
        async for batch in paginator:
            if batch:
                sheet.keep(batch[: limit - sheet.count])
            if sheet.count == limit:
                return End(f"the limit of {limit:,} rows was reached", at_limit=True)
            if rows.reader.repeats > sheet.count + _MOST_SURPLUS_REPEATS:
                return paginator.concluded("the list only repeats itself")
    except _Interrupted as interrupted:
        return End(str(interrupted))
    return paginator.end


def _report(sheet: Sheet, rows: PageList, pages: int, end: End, learned: LearnedList) -> Iterator[Effect]:
    yield Collected(
        rows=sheet.count,
        pages=pages,
        path=_path_of(sheet),
        end="complete" if end.complete else "limit" if end.at_limit else "unsure",
        reason=end.reason,
        saved_list=_saved(learned, sheet, rows.reader.has_group_lines),
    )
    yield from sheet.report(rows.reader)


def _saved(learned: LearnedList, sheet: Sheet, has_group_lines: bool = False) -> SavedList | None:
    if learned.saved is None:
        return None
    saved = SavedList.model_validate(learned.saved)
    groups = saved.groups or ("lines" if has_group_lines else "")
    return saved.model_copy(update={"columns": sheet.source_columns or saved.columns, "groups": groups})


def _target(world: World, learned: LearnedList, sheet: Sheet) -> Target:
    hint = "" if learned.saved else "row"
    return Target(role="list", name=learned.name, hint=hint, row=sheet.columns, url=world.frame.url)


def _path_of(sheet: Sheet) -> str:
    return str(sheet.files[0]) if sheet.files else ""


def _without_rows(sheet: Sheet, world: World, learned: LearnedList) -> Reply:
    sheet.keep_none(SavedList.model_validate(learned.saved))
    reason, saved = "the list is there, and has no rows", _saved(learned, sheet)
    collected = Collected(rows=0, path=_path_of(sheet), end="complete", reason=reason, saved_list=saved)
    return Reply(
        (collected, location(world.tab, moved=False)),
        files=sheet.files,
        targets=(_target(world, learned, sheet),),
    )
