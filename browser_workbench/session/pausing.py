"""Holding a run, so that a person can use its page."""

from ..protocol.events.session import SessionCancelled, SessionFailed
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ..views.workbench import SessionState
from .run import Run

_STEPS = (ToolStarted, ToolFinished, ToolFailed, SessionFailed, SessionCancelled)
_NEARBY = 200


async def hold(run: Run) -> None:
    """Pauses the run, and returns once no step is at work on its page."""
    run.pause()
    store = run.context.store
    while True:
        change = store.database.next_change()
        if not SessionState(await store.events.read(run.session_id, types=_STEPS, last=_NEARBY)).on_page:
            return
        await change.wait()
