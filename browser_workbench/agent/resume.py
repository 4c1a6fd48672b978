"""Picking a session up again: what was left open, where the browser was, and how long ago."""

import time

from ..protocol.events import Event
from ..protocol.events.browser import BrowserState
from ..protocol.events.model import ContextNote, ModelMessage
from ..protocol.events.session import SessionFollowup
from ..protocol.events.tool import ToolFinished
from ..protocol.refusals import Refusal
from ..tools.dispatcher import Dispatcher
from .context import Context

_WORTH_TELLING_S = 300
_UNKNOWN = Refusal(
    "outcome_unknown", "the run stopped during this call. Check its effect before repeating it."
)
_RECONNECTING = (
    "The browser will connect again, at the last page. Earlier refs are stale, and anything typed "
    "but not sent may be gone: `observe` before acting."
)
_UNSTARTED = Refusal("skipped", "the run stopped before this call began.")


async def prepare_resume(dispatcher: Dispatcher, context: Context) -> None:
    """Does nothing for a new session."""
    journal, events = dispatcher.context.journal, dispatcher.context.store.events
    last = await events.read(journal.session_id, types=(ModelMessage, ToolFinished), last=1)
    if not last:
        return
    for call in context.unanswered.values():
        await dispatcher.refuse(call, _UNKNOWN if call.id in context.started else _UNSTARTED)
    news = [_time_since(last[0])]
    if not dispatcher.context.pages.connected and await events.read(
        journal.session_id, types=(BrowserState,), last=1
    ):
        news.append(_RECONNECTING)
    has_spoken = any(block.kind == "turn" for block in context.blocks)
    if has_spoken and not await journal.read(last[0].seq, types=(SessionFollowup,)):
        news.append("The run had stopped, and the user has resumed it. Go on with the task.")
    if text := " ".join(filter(None, news)):
        await journal.record(ContextNote(text=text))


def _time_since(event: Event) -> str:
    seconds = time.time() - event.ts_ms / 1000
    if seconds < _WORTH_TELLING_S:
        return ""
    unit, length = next(
        (u, s) for u, s in (("days", 86_400), ("hours", 3600), ("minutes", 60)) if seconds >= 2 * s
    )
    return f"{seconds / length:.0f} {unit} have passed since your last step, so what you read may be out of date."
