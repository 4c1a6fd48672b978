"""Visiting a route's sources side by side, and writing the four evidence files."""

import asyncio
import itertools
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from ..protocol.base import Record
from ..protocol.tasks import Research
from ..store.rows import RowWriter
from ..tools.tool import ToolContext
from .routing import Job, Route
from .visiting import Evidence, visit


class Summary(Record):
    ok: bool
    """At least one source answered."""
    query: str
    preset: str
    success_count: int
    failure_count: int
    output_dir: Path
    routes_path: Path
    events_path: Path
    sources_path: Path
    summary_path: Path


async def run_route(context: ToolContext, route: Route, request: Research) -> tuple[Summary, list[Evidence]]:
    """The files are whole, for the sources that were reached, even if the work is stopped."""
    folder = _new_folder(context.output.path)
    (folder / "routes.json").write_text(route.model_dump_json(indent=2) + "\n", encoding="utf-8")
    found: dict[int, Evidence] = {}
    turns = asyncio.Semaphore(request.concurrency)
    with RowWriter(folder / "events.jsonl") as events, RowWriter(folder / "sources.jsonl") as sources:

        def tell(kind: str, **facts: object) -> None:
            events.write([{"timestamp": datetime.now(UTC).isoformat(), "type": kind, **facts}])

        async def one(job: Job) -> None:
            async with turns:
                tell("job_started", source_id=job.source_id, url=job.url)
                evidence = found[job.rank] = await visit(context, job, route.query, request.timeout)
                sources.write([evidence.model_dump(mode="json")])
                tell(
                    "job_finished", **evidence.model_dump(include={"source_id", "ok", "duration_ms", "error"})
                )

        tell(
            "research_started", query=route.query, job_count=len(route.jobs), concurrency=request.concurrency
        )
        visits = [asyncio.create_task(one(job)) for job in route.jobs]
        try:
            await asyncio.gather(*visits)
        finally:
            for each in visits:
                each.cancel()
            await asyncio.gather(*visits, return_exceptions=True)
            summary = _summarised(route, folder, sum(evidence.ok for evidence in found.values()))
            summary.summary_path.write_text(summary.model_dump_json(indent=2) + "\n", encoding="utf-8")
            tell("research_finished", **summary.model_dump(include={"ok", "success_count", "failure_count"}))
    return summary, [found[rank] for rank in sorted(found)]


def _summarised(route: Route, folder: Path, successes: int) -> Summary:
    return Summary(
        ok=successes > 0,
        query=route.query,
        preset=route.preset,
        success_count=successes,
        failure_count=len(route.jobs) - successes,
        output_dir=folder,
        routes_path=folder / "routes.json",
        events_path=folder / "events.jsonl",
        sources_path=folder / "sources.jsonl",
        summary_path=folder / "summary.json",
    )


def _new_folder(output: Path) -> Path:
    for number in itertools.count(1):
        folder = output / ("research" if number == 1 else f"research-{number}")
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder
