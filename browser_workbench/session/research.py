"""A session that does nothing but research."""

from ..protocol.events.session import Ending, SessionDone, SessionFailed
from ..protocol.tasks import ResearchTask
from ..research.routing import route
from ..util.urls import host_of
from .runtime import Runtime
from .session import Session, SessionConfig


async def run_research(runtime: Runtime, spec: ResearchTask) -> Session:
    """Needs no model. A mistake in the request is raised before any browser starts."""
    request = spec.request
    hosts = dict.fromkeys(host_of(job.url) for job in route(runtime.store.folder, request).jobs)

    async def work(session: Session) -> Ending:
        outcome = await session.dispatcher.call(
            "research", request.model_dump(mode="json", exclude_defaults=True)
        )
        if outcome.refusal:
            return SessionFailed(error=outcome.refusal.message)
        return SessionDone(result=outcome.body)

    title = f"Research {request.query} at {', '.join(hosts)}"
    return await runtime.start(title, spec.caller, SessionConfig(work, scripted=True), kind="research")
