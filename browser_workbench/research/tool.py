"""The `research` tool."""

from itertools import accumulate
from typing import TYPE_CHECKING

from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..protocol.tasks import Research
from ..tools.tool import AnyTool, Tool, ToolContext
from ..util.errors import UsageError
from ..util.text import defused, one_line, quoted
from .routing import route
from .search.choice import chosen
from .search.tool import check_query

if TYPE_CHECKING:
    from .visiting import Evidence

_BUDGET = 9000


def research_tool() -> AnyTool:
    return Tool(Research, _research, group="research")


async def _research(context: ToolContext, request: Research) -> Reply:
    from .running import run_route

    check_query(request.query)
    try:
        planned = route(context.store.folder, request, chosen(context.caller.environment))
    except UsageError as error:
        raise Refusal("invalid_arguments", str(error)) from None
    summary, found = await run_route(context, planned, request)
    lines = [line for evidence in found for line in _told(evidence, _BUDGET // len(found))]
    counted = f"{summary.success_count} of {len(found)} sources answered"
    text = defused("\n".join([f"{counted}; the evidence is in {summary.sources_path}", *lines]))
    if not summary.ok:
        raise Refusal("no_sources", text)
    files = (summary.routes_path, summary.events_path, summary.sources_path, summary.summary_path)
    return Reply.plain(text, f"Researched “{one_line(request.query, 60)}”: {counted}", files=files)


def _told(evidence: "Evidence", room: int) -> list[str]:
    source = f"source {one_line(evidence.source_id, 40)}"
    if evidence.error:
        return [f"{source} failed: {one_line(evidence.error, 300)}"]
    if results := [link for link in evidence.links if link.snippet is not None]:
        listed = [
            f"  link {quoted(each.text)} {each.href} {quoted(each.snippet or '', 300)}" for each in results
        ]
        sizes = accumulate(map(len, listed))
        return [f"{source}:", *(line for line, size in zip(listed, sizes, strict=True) if size <= room)]
    lines = [
        f"{source}: {quoted(evidence.title or '', 100)} {one_line(evidence.final_url or '', 150)}",
        f"  text: {quoted(evidence.text or '', room // 2)}",
    ]
    # Results have longer words than the controls around them.
    for link in sorted(evidence.links, key=lambda link: len(link.text) < 20):
        line = f"  link {quoted(link.text, 80)} {one_line(link.href, 2000)}"
        if sum(map(len, lines)) + len(line) <= room:
            lines.append(line)
    return lines
