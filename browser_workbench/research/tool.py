"""The `research` tool."""

from itertools import accumulate
from typing import TYPE_CHECKING

from ..protocol.effects import Output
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
    opening = f"{counted}; the evidence is in {summary.sources_path}"
    text = defused("\n".join([opening, *lines]))
    if not summary.ok:
        raise Refusal("no_sources", text)
    files = (summary.routes_path, summary.events_path, summary.sources_path, summary.summary_path)
    wording = (opening, *(f"\n{_heading(evidence)}" for evidence in found), "\n  text:", "\n  link ")
    told = Output(
        text=text,
        summary=f"Researched “{one_line(request.query, 60)}”: {counted}",
        origin="web",
        wording=tuple(map(defused, wording)),
    )
    return Reply((told,), files=files)


def _heading(evidence: "Evidence") -> str:
    source = f"source {one_line(evidence.source_id, 40)}"
    return f"{source} failed: {one_line(evidence.error, 300)}" if evidence.error else f"{source}:"


def _told(evidence: "Evidence", room: int) -> list[str]:
    heading = _heading(evidence)
    if evidence.error:
        return [heading]
    if results := [link for link in evidence.links if link.snippet is not None]:
        listed = [
            f"  link {quoted(each.text)} {each.href} {quoted(each.snippet or '', 300)}" for each in results
        ]
        sizes = accumulate(map(len, listed))
        return [heading, *(line for line, size in zip(listed, sizes, strict=True) if size <= room)]
    lines = [
        f"{heading} {quoted(evidence.title or '', 100)} {one_line(evidence.final_url or '', 150)}",
        f"  text: {quoted(evidence.text or '', room // 2)}",
    ]
    # Results have longer words than the controls around them.
    for link in sorted(evidence.links, key=lambda link: len(link.text) < 20):
        line = f"  link {quoted(link.text, 80)} {one_line(link.href, 2000)}"
        if sum(map(len, lines)) + len(line) <= room:
            lines.append(line)
    return lines
