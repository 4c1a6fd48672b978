"""Picking a session up again: what was left open, where the browser was, and how long ago."""

import time

from ..protocol.actions import Observe
from ..protocol.effects import Stopped
from ..protocol.events import Event
from ..protocol.events.base import Journal
from ..protocol.events.browser import BrowserState
from ..protocol.events.fanout import HelperSpawned
from ..protocol.events.inbox import RoutineWaiting
from ..protocol.events.model import ContextNote, ContextPage, ModelMessage
from ..protocol.events.session import (
    SessionCancelled,
    SessionDone,
    SessionFailed,
    SessionFollowup,
    SessionImported,
    SessionStarted,
)
from ..protocol.events.tool import ToolFinished, ToolStarted
from ..protocol.messages import ToolCall
from ..protocol.refusals import Refusal
from ..protocol.sequences import SEQUENCES, RunCode, part_id
from ..tools.code.kept import has_variables
from ..tools.dispatcher import Dispatcher
from ..tools.tool import ToolContext
from ..util.text import defused
from ..util.urls import HISTORY_MOVES
from ..views.giving_up import REQUEST_EVENTS, Wait, unanswered
from ..views.wording import counted
from .context import Context

_WORTH_TELLING_S = 300
_UNKNOWN = Refusal(
    "outcome_unknown", "the run stopped during this call. Check its effect before repeating it."
)
_RECONNECTING = (
    "The browser has to connect again, at the last page. Earlier refs are stale, and anything typed "
    "but not sent may be gone."
)
_NOT_REOPENED = (
    "The last page is not open. If it was the answer to something that you sent, loading it again could send "
    "that twice, so `navigate` elsewhere. Otherwise `observe` before acting on it."
)
_NO_VARIABLES = "The variables of your earlier code are gone."
_UNSTARTED = Refusal("skipped", "the run stopped before this call began.")


async def prepare_resume(dispatcher: Dispatcher, context: Context) -> None:
    """Does nothing for a new session."""
    journal, events = dispatcher.context.journal, dispatcher.context.store.events
    last = await events.read(journal.session_id, types=(ModelMessage, ToolFinished, RoutineWaiting), last=1)
    if not last:
        return
    requests = unanswered(await journal.read(types=REQUEST_EVENTS))
    replay = last[0].payload
    if isinstance(replay, RoutineWaiting) and any(each.request_id == replay.request_id for each in requests):
        await journal.record(ContextNote(text=replay.note, topic="routine"))
    helpers_news = await _helpers_requests(dispatcher)
    for call in context.unanswered.values():
        if call.id not in context.started:
            await dispatcher.refuse(call, _UNSTARTED)
        elif helpers_news and call.name == "wait_agent":
            await dispatcher.refuse(call, Refusal("skipped", "the run stopped during the wait."))
        else:
            await dispatcher.refuse(call, await _cut_off(dispatcher, call, requests))
    has_spoken = any(block.kind == "turn" for block in context.blocks)
    is_bare = not await journal.read(last[0].seq, types=(SessionFollowup,))
    endings = await events.read(
        journal.session_id, types=(SessionDone, SessionFailed, SessionCancelled), last=1
    )
    # A follow-up to a finished task may need no page, and connecting may cost money or raise a prompt.
    shows_page = bool(endings) and (is_bare or not isinstance(endings[0].payload, SessionDone))
    news = [_time_since(last[0]), helpers_news, await _lost_variables(dispatcher.context)]
    if not dispatcher.context.pages.connected and await has_had_page(dispatcher.context):
        news += [_RECONNECTING, "" if shows_page else "`observe` before acting on it."]
    if has_spoken and is_bare:
        news.append("The run had stopped, and the user has resumed it. Go on with the task.")
    if text := " ".join(filter(None, news)):
        await journal.record(ContextNote(text=text))
    if shows_page:
        await show_page(dispatcher)


async def has_had_page(context: ToolContext) -> bool:
    """An imported log's last page is not ours to open."""
    types = (BrowserState, SessionImported)
    last = await context.store.events.read(context.journal.session_id, types=types, last=1)
    return any(isinstance(event.payload, BrowserState) for event in last)


async def show_page(dispatcher: Dispatcher) -> None:
    """Gives the model the page as it is now, which saves it a turn. The look passes every guard, as its own would."""
    context = dispatcher.context
    if not await has_had_page(context):
        return
    if not context.pages.connected and not await _is_safe_to_reopen(context.journal):
        await context.journal.record(ContextNote(text=_NOT_REOPENED))
        return
    seen = await dispatcher.call(Observe.tool, {})
    if seen.refusal and seen.refusal.code in ("lease_expired", "skipped"):  # each says to look again
        seen = await dispatcher.call(Observe.tool, {})
    await context.journal.record(ContextPage(text=seen.text))


async def _is_safe_to_reopen(journal: Journal) -> bool:
    """Only an address that a plain link or `navigate` led to. Asking again for a form's answer could send it twice."""
    url, visited = "", set()
    began_at: dict[str, str] = {}
    for event in await journal.read(types=(BrowserState, ToolFinished, ToolStarted)):
        match event.payload:
            case BrowserState() as state:
                url = state.url.partition("#")[0]
            case ToolStarted(arguments={"url": str(wanted)}) if wanted.strip().lower() in HISTORY_MOVES:
                pass
            case ToolStarted(call_id=call_id):
                began_at[call_id] = url
            case ToolFinished() as step if began_at.get(step.call_id, url) != url and _only_went(step, url):
                visited.add(url)
    return url in visited


def _only_went(step: ToolFinished, url: str) -> bool:
    """A link may send a form, or act by itself. It then posts, or has a query."""
    is_link = step.name == "click" and any(target.role == "link" for target in step.targets)
    has_posted = step.evidence and any(s.via == "page" and s.method != "GET" for s in step.evidence.sent)
    return step.name == "navigate" or (is_link and not has_posted and "?" not in url)


async def _cut_off(dispatcher: Dispatcher, call: ToolCall, requests: list[Wait]) -> Refusal:
    """A call that still waited for the user has not run, and one that had made it has run only so far."""
    waiting = {each.call_id: each for each in requests if each.call_id}
    if (
        request := waiting.get(call.id)
        or (call.name in SEQUENCES and waiting.get(part_id(call.id, 0)))
        or None
    ):
        return Refusal(
            "skipped",
            f"the run stopped while this call waited for {request.awaited}, so it did not run.",
            "Make it again if it is still needed, and the user is asked again.",
        )
    steps = [
        event.payload for event in await dispatcher.context.journal.read(types=(ToolStarted, ToolFinished))
    ]
    parts = {
        each.call_id: each
        for each in steps
        if isinstance(each, ToolStarted) and each.parent_call_id == call.id
    }
    done = [each.summary for each in steps if isinstance(each, ToolFinished) and each.call_id in parts]
    so_far = (
        f" It had finished {counted(len(done), 'step')}: {'; '.join(Stopped.abridged(done))}." if done else ""
    )
    for part in parts.values():
        if part.call_id in waiting:
            return Refusal(
                "outcome_unknown",
                f"the run stopped while its step `{part.name}` waited for {waiting[part.call_id].awaited}. "
                "That step and those after it did not run, but those before it did. Go on from that step."
                + defused(so_far),
            )
    return Refusal(_UNKNOWN.code, _UNKNOWN.message + defused(so_far))


async def _lost_variables(context: ToolContext) -> str:
    """Said once, however many runs have passed them on since the code ran."""
    had_some = False
    for event in await context.journal.read(types=(ToolStarted, ContextNote)):
        match event.payload:
            case ToolStarted(name=RunCode.tool):
                had_some = True
            case ContextNote(text=text) if _NO_VARIABLES in text:
                had_some = False
    return _NO_VARIABLES * (had_some and not has_variables(context.journal.session_id))


async def _helpers_requests(dispatcher: Dispatcher) -> str:
    """Those of the helpers that were at work in the run before this one."""
    journal, events, told = dispatcher.context.journal, dispatcher.context.store.events, []
    starts = await events.read(journal.session_id, types=(SessionStarted,), last=2)
    spawned = [event.payload for event in await journal.read(starts[0].seq, types=(HelperSpawned,))]
    for name, helper_id in {p.name: p.helper_id for p in spawned if isinstance(p, HelperSpawned)}.items():
        turn = await events.read(helper_id, types=(ModelMessage,), last=1)
        for request in unanswered(
            await events.read(helper_id, turn[0].seq, types=REQUEST_EVENTS) if turn else []
        ):
            told.append(f"{name} was waiting for {request.awaited}, and has not done that.")
    return " ".join([*told, "`followup_task` has it go on, and ask again."]) if told else ""


def _time_since(event: Event) -> str:
    seconds = time.time() - event.ts_ms / 1000
    if seconds < _WORTH_TELLING_S:
        return ""
    unit, length = next(
        (u, s) for u, s in (("days", 86_400), ("hours", 3600), ("minutes", 60)) if seconds >= 2 * s
    )
    return f"{seconds / length:.0f} {unit} have passed since your last step, so what you read may be out of date."
