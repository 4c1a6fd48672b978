"""What a row's log says of it. That is all there is to go by after a crash."""

from collections.abc import Sequence
from typing import Any

from ..protocol.events import Event
from ..protocol.events.inbox import RoutineWaiting
from ..protocol.events.model import ModelMessage
from ..protocol.events.session import SessionCancelled, SessionDone, SessionFailed, SessionStarted
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ..protocol.rows import Row, RowOutcome
from ..protocol.sequences import part_id
from ..store import Store
from ..views.giving_up import REQUEST_EVENTS, unanswered
from ..views.summary import SUMMARISED, summarise

_CHECK = "Check the site before running it again."
CUT_OFF = f"Cut off after it had begun to act. {_CHECK}"
_BROWSER_LOST = ("browser_disconnected", "browser_closed", "page_crashed")
_BOUNDS = (SessionStarted, SessionDone, SessionFailed, SessionCancelled)
_CALLS = (ToolStarted, ToolFinished, ToolFailed)


async def outcome_of(store: Store, session_id: str) -> RowOutcome:
    events = await store.events.read(session_id, types=(*SUMMARISED, *_CALLS))
    if not events:
        return RowOutcome(state="unknown", error=CUT_OFF)
    summary = summarise(session_id, events)
    steps = sum(isinstance(event.payload, ToolStarted) for event in events)
    was_cut = any(isinstance(e.payload, ToolFailed) and e.payload.code in _BROWSER_LOST for e in events)
    verdict: dict[str, Any]
    ending = next((event.payload for event in reversed(events) if isinstance(event.payload, _BOUNDS)), None)
    match ending:
        case SessionDone(result=result, unverified=doubt):
            verdict = {"state": "unverified" if doubt else "done", "result": result, "error": doubt}
        case SessionFailed(reason=reason, error=error) if reason != "interrupted":
            verdict = {"state": "failed", "error": error, "needs_setup": reason == "setup"}
            if reason == "outcome_unknown" or await _is_in_doubt(store, session_id, events):
                verdict |= {"state": "unknown", "error": f"A step may have taken effect. {_CHECK} {error}"}
            elif was_cut:
                verdict |= {"state": "unknown", "error": error if reason == "setup" else CUT_OFF}
            elif reason == "setup" and not steps:
                verdict["state"] = "pending"
        case _:
            verdict = {"state": "unknown", "error": CUT_OFF} if steps else {"state": "pending"}
    is_unanswered = isinstance(ending, SessionFailed) and ending.reason == "unanswered"
    if is_unanswered:
        verdict |= {"state": "unknown", "error": summary.error, "is_unanswered": True}
    if (is_unanswered or verdict.get("error") == CUT_OFF) and not was_cut:
        verdict |= await _if_it_was_waiting(
            store, session_id, events, (is_unanswered and summary.error) or ""
        )
    return RowOutcome(
        session_id=session_id,
        files=tuple(summary.files),
        steps=verdict.pop("steps", steps),
        seconds=(events[-1].ts_ms - events[0].ts_ms) / 1000,
        usage=summary.usage,
        **verdict,
    )


async def finished_apart(store: Store, row: Row) -> RowOutcome | None:
    """The outcome of a row whose own session was resumed, if it has since succeeded or become unknown."""
    if not (row.outcome and row.session_id and row.state in ("failed", "unknown", "pending")):
        return None
    if len(await store.events.read(row.session_id, types=(SessionStarted,), last=2)) < 2:
        return None
    outcome = await outcome_of(store, row.session_id)
    return (
        outcome if outcome.state in ("done", "unverified", "unknown") and outcome.state != row.state else None
    )


async def left_behind(store: Store, row: Row) -> RowOutcome:
    """The outcome of a local row whose process died."""
    return await outcome_of(store, row.session_id) if row.session_id else RowOutcome(state="pending")


async def _if_it_was_waiting(
    store: Store, session_id: str, events: Sequence[Event], error: str
) -> dict[str, Any]:
    """A row that stopped while it waited for the user is pending, unless going on might repeat something."""
    if await _is_in_doubt(store, session_id, events) or not await _was_waiting(store, session_id):
        return {}
    if (await store.sessions.find(session_id)).kind != "routine":
        return {"state": "pending", "error": error}
    last = await store.events.read(session_id, types=(RoutineWaiting, ModelMessage, ToolFinished), last=1)
    is_untouched = any(isinstance(e.payload, RoutineWaiting) and not e.payload.has_sent_input for e in last)
    return {"state": "pending", "error": error, "steps": 0} if is_untouched else {}


async def _was_waiting(store: Store, session_id: str) -> bool:
    """In its latest run, itself or in a helper."""
    started = await store.events.read(session_id, types=(SessionStarted,), last=1)
    if unanswered(
        await store.events.read(session_id, started[0].seq if started else 0, types=REQUEST_EVENTS)
    ):
        return True
    return any(
        [await _was_waiting(store, each.id) for each in await store.sessions.newest(parent_id=session_id)]
    )


async def _is_in_doubt(store: Store, session_id: str, events: Sequence[Event]) -> bool:
    """Whether a call, of this session or of a helper, has no answer or was answered `outcome_unknown`."""
    open_calls: set[str] = set()
    for event in events:
        match event.payload:
            case ToolFailed(code="outcome_unknown"):
                return True
            case ToolStarted(call_id=call_id, name=name) if name != "wait_agent":
                open_calls.add(call_id)
            case ToolFinished(call_id=call_id) | ToolFailed(call_id=call_id):
                open_calls.discard(call_id)
    for helper in await store.sessions.newest(parent_id=session_id):
        if await _is_in_doubt(store, helper.id, await store.events.read(helper.id, types=_CALLS)):
            return True
    if open_calls:  # one that still waited for the user has not run
        for request in unanswered(await store.events.read(session_id, types=REQUEST_EVENTS)):
            open_calls -= {each for each in open_calls if request.call_id in (each, part_id(each, 0))}
    return bool(open_calls)
