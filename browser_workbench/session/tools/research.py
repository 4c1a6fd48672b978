"""`research`, and a session that does nothing else."""

from typing import TYPE_CHECKING

from ...protocol.events.session import Ending, SessionDone, SessionFailed
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...research.routing import Research, route
from ...tools.tool import AnyTool, Tool, ToolContext
from ...util.errors import UsageError
from ...util.text import defused, one_line, quoted
from ...util.urls import host_of

if TYPE_CHECKING:
    from ...research.visiting import Evidence
    from ..run import Run
    from ..runtime import Given, Runtime

_BUDGET = 9000


def tools(runtime: "Runtime", context: ToolContext) -> list[AnyTool]:
    return [Tool(Research, _research, group="research")]


async def start_research(runtime: "Runtime", request: Research, given: "Given") -> "Run":
    """Needs no model. A mistake in the request is raised before any browser starts."""
    hosts = dict.fromkeys(host_of(job.url) for job in route(runtime.store.folder, request).jobs)

    async def work(run: "Run") -> Ending:
        run.context.guard.follow_caller()
        outcome = await run.dispatcher.call(
            "research", request.model_dump(mode="json", exclude_defaults=True)
        )
        if outcome.refusal:
            return SessionFailed(error=outcome.refusal.message)
        return SessionDone(result=outcome.body)

    return await runtime.start(
        f"Research {request.query} at {', '.join(hosts)}", given, work=work, kind="research"
    )


async def _research(context: ToolContext, request: Research) -> Reply:
    from ...research.running import run_route

    try:
        planned = route(context.store.folder, request)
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
