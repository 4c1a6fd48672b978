"""The tools that only code calls. Each gives it a whole value, and gives the log as much as a reply holds."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pydantic import Field, ValidationError

from ...formats.records import records_in
from ...page import snapshot
from ...page.effects import location
from ...protocol import effects as fx
from ...protocol.actions import Arguments, Observe, Ref
from ...protocol.messages import ToolDefinition
from ...protocol.nodes import Item, Node, Passage, Remark, nest
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...protocol.target_words import ROLES
from ...store.rows import unguarded
from ...util.redaction import redacted
from ...util.text import one_line
from ...util.validation import explained
from ...views.snapshot import REMARKS, render_line
from ..groups.collect import Collect, collect_into
from ..groups.fetch import Fetch, fetch_value
from ..row_sheet import Sheet
from ..targets import readable_tab
from ..tool import AnyTool, Tool, ToolContext
from ..workspace import reading
from .prelude import matching_nodes

MOST_NODES = 50_000
_LOGGED = 4000
_GAPS = ("too_deep", "frame_unavailable", "more_of_pdf", "pdf_page_without_text")


class _Look(Arguments):
    """In the log it is an `observe`, so that a routine leaves it out."""

    tool = Observe.tool
    target_use = "area"
    changes_site = False


class Find(_Look):
    role: str = ""
    name: str = ""
    text: str = ""
    row: str = ""
    scope: Ref | None = None


class ReadText(_Look):
    scope: Ref | None = None


class ReadTable(_Look):
    text: str | None = Field(default=None, min_length=1, max_length=500)
    ref: Ref | None = None
    columns: dict[str, str] | None = None


class ReadFile(Arguments):
    tool = "read_file"
    path: str


class ReadRows(ReadFile):
    sheet: str | None = None


async def _find(context: ToolContext, wanted: Find) -> Reply:
    async with readable_tab(context) as tab:
        items = await _all_of(await snapshot.as_data(tab, wanted.scope))
        place = location(tab)
    # Matching follows redaction, or code could guess a secret letter by letter.
    tree = nest(redacted(items))
    nodes = [_as_data(each) for each in tree if isinstance(each, Node)]
    try:
        found = matching_nodes(nodes, [*ROLES], wanted.role, wanted.name, wanted.text, wanted.row)
    except ValueError as error:
        raise Refusal("invalid_arguments", str(error)) from None
    shown = _logged(map(_as_node, found))
    summary = fx.Output(summary=f"Found {len(found):,} on the page")
    return Reply((summary, *_note(_gaps_in(items)), place, fx.Excerpt(nodes=shown)), value=found)


async def _text(context: ToolContext, wanted: ReadText) -> Reply:
    async with readable_tab(context) as tab:
        items = await _all_of(await snapshot.article(tab, wanted.scope))
        place = location(tab)
    summary = fx.Output(summary="Read the page")
    text = "\n".join(each.passage for each in items if isinstance(each, Passage))
    return Reply(
        (summary, *_note(_gaps_in(items)), place, fx.Excerpt(nodes=_logged(redacted(items)))), value=text
    )


async def _address(context: ToolContext, _: _Look) -> Reply:
    async with readable_tab(context) as tab:
        return Reply((fx.Output(summary="Read the page's address"), location(tab)), value=tab.main.url)


async def _table(context: ToolContext, wanted: ReadTable) -> Reply:
    try:
        whole = Collect(**dict(wanted), pages=1)
    except ValidationError as error:
        raise Refusal("invalid_arguments", f"{explained(error)}.") from None
    return await _collect(context, whole)


async def _collect(context: ToolContext, wanted: Collect) -> Reply:
    file = wanted.file if "file" in wanted.model_fields_set else None
    sheet = Sheet(context.output, file, wanted.columns, wanted.list, keeps_rows=True)
    reply = await collect_into(sheet, context, wanted)
    blank = dict.fromkeys(sheet.columns, "")
    return replace(reply, value=[blank | row for row in sheet.rows])


async def _file(context: ToolContext, wanted: ReadFile) -> Reply:
    value: object
    left_out = ""
    try:
        path = await context.guard.check_path(wanted.path)
        if isinstance(wanted, ReadRows):
            lines = await reading.rows_of(path, wanted.sheet)
            value, left_out = records_in(
                [line._replace(cells=[*map(unguarded, line.cells)]) for line in lines]
            )
            start = "\n".join(json.dumps(row, ensure_ascii=False) for row in value[:100])
        else:
            value = start = await reading.text_of(path, context.caller.environment)
    except OSError as error:
        raise Refusal("file_error", f"{one_line(str(error), 400)}.") from None
    read = fx.Output(
        text=start[:_LOGGED],
        summary=f"Read {one_line(path.name, 60)}",
        origin="file",
        is_table=reading.is_table(path),
    )
    return Reply(
        (read, *_note(left_out and f"lines of the file that are not among the rows: {left_out}")), value=value
    )


def _note(text: str) -> tuple[fx.Output, ...]:
    """An output with no summary goes on to the model, whatever the code prints."""
    return (fx.Output(text=f"note: {text}"),) if text else ()


async def _all_of(items: snapshot.Items) -> list[Item]:
    kept: list[Item] = []
    async for item in items:
        kept.append(item)
        if len(kept) > MOST_NODES:
            raise Refusal(
                "too_large", f"the page has over {MOST_NODES:,} nodes. Give `scope`, or use `collect`."
            )
    return kept


def _gaps_in(items: list[Item]) -> str:
    """An empty list would otherwise say that the page has no such thing."""
    remarks = (each for each in items if isinstance(each, Remark) and each.remark in _GAPS)
    return next((f"not all was read {REMARKS[each.remark].format(each.detail)}" for each in remarks), "")


def _logged(items: Iterable[Item]) -> tuple[Item, ...]:
    kept, room = [], _LOGGED
    for item in items:
        if (room := room - len(render_line(item)) - 1) < 0:
            break
        kept.append(item)
    return tuple(kept)


def _as_data(node: Node) -> dict[str, Any]:
    """`text` is all that it shows, with what is inside it."""
    children = [_as_data(each) for each in node.children if isinstance(each, Node)]
    inside = (" | " if node.role == "row" else " ").join(filter(None, (each["text"] for each in children)))
    text = node.value or node.text or inside or node.name
    given = {name: getattr(node, name) for name in ("role", "name", "ref", "url", "value")}
    row = node.row or (text if node.role == "row" else "")
    return given | {"states": dict(node.states), "text": text, "row": row, "children": children}


def _as_node(data: dict[str, Any]) -> Node:
    text = "" if data["text"] in (data["name"], data["value"]) else data["text"]
    return Node(**{name: data[name] for name in ("role", "name", "ref", "url", "value", "states")}, text=text)


def _unlisted(arguments: type[Arguments], run: Any) -> AnyTool:
    takes = {"properties": dict.fromkeys(arguments.model_fields)}
    return Tool(
        arguments, run, described=ToolDefinition(name=arguments.tool, description="", parameters=takes)
    )


READERS = {
    "page.find": _unlisted(Find, _find),
    "page.text": _unlisted(ReadText, _text),
    "page.url": _unlisted(_Look, _address),
    "page.table": _unlisted(ReadTable, _table),
    "collect": Tool(Collect, _collect),
    "fetch": Tool(Fetch, fetch_value),
    "read_rows": _unlisted(ReadRows, _file),
    "open": _unlisted(ReadFile, _file),
}
"""By the name that code calls."""
