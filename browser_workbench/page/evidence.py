"""What an action sent, and how the page took it: see `protocol/evidence.py`."""

from collections import Counter
from contextlib import suppress
from typing import Literal
from urllib.parse import urlsplit

from ..cdp import CdpError
from ..protocol.elements import Target
from ..protocol.evidence import Evidence, Message, Sent
from ..protocol.refusals import Refusal
from ..util.text import one_line
from . import purposes
from .injected.api import Query, Reaction
from .locator import locate
from .tab import DialogOpened, DocumentChanged, Tab
from .traffic import Request
from .world import FRAME_DEADLINE_S, World, worlds_read
from .writes import is_own

_MOST_SENT = 8
_MOST_READS = 2
_UNREADABLE = (CdpError, DocumentChanged, DialogOpened, Refusal)
"""The action is done by now, so a page that cannot be asked only leaves less evidence."""


async def evidence_of(tab: Tab, since: float, *, asks_again: bool = False) -> Evidence:
    """For the action that began then. It goes by the end of the last wait, unless it `asks_again`."""
    reactions, said = [], []
    for world in [] if tab.blocker else worlds_read(tab):
        context, api = world.context, world.within(FRAME_DEADLINE_S)
        with suppress(*_UNREADABLE):
            if world.frame.committed_at >= since:
                said += await api.messages(True)
            elif reaction := await api.reaction() if asks_again else context.reaction:
                reactions.append(reaction)
                said += reaction.messages
    messages = dict.fromkeys(Message(**each.model_dump()) for each in said)
    is_whole = all(frame.committed_at < since for frame in tab.frames.values())
    sent = sent_since(tab, since, reactions if is_whole else [])
    gone: list[Literal["control", "row"]] = []
    is_kept = any(each.is_control_kept for each in reactions)
    if not is_kept and any(each.purpose == "write" or each.has_token or each.is_redirected for each in sent):
        with suppress(*_UNREADABLE):
            gone = await _gone(tab)
    return Evidence(sent=sent, messages=tuple(messages), gone=tuple(gone))


async def standing_messages(tab: Tab) -> list[Message]:
    """All that the tab shows now."""
    found = []
    for world in worlds_read(tab) or [await World.of(tab)]:
        with suppress(*_UNREADABLE):
            found += await world.within(FRAME_DEADLINE_S).messages(True)
    return [Message(**each.model_dump()) for each in found]


def sent_since(tab: Tab, since: float, reactions: list[Reaction]) -> tuple[Sent, ...]:
    """Without what the page sends by itself. `reactions` say what the action set off, if all documents have stayed."""
    traffic = tab.traffic
    pages = traffic.since(since, "Document")
    leaves = next((each.first_hop.started for each in pages if each.frame_id == tab.main.id), float("inf"))
    calls = [each for each in traffic.since(since, "XHR", "Fetch") if each.first_hop.started < leaves]
    if reactions and not any(each.has_sent for each in reactions):
        calls = []
    if reactions and "" not in (paths := {path for each in reactions for path in each.written}):
        calls = [
            each for each in calls if not each.first_hop.writes or urlsplit(each.first_hop.url).path in paths
        ]
    unasked = Counter(
        each.shape
        for each in traffic.requests.values()
        if each.writes and not each.is_caused and each.started < since
    )
    calls = [each for each in calls if unasked[each.first_hop.shape] < 2] or (calls if reactions else [])
    requests = sorted((each.first_hop for each in (*pages, *calls)), key=lambda each: each.started)
    sent = []
    for request in (each for each in requests if not each.was_held_back):
        request.is_caused = True
        if request.url.startswith("http") and (request.writes or is_own(tab, request)):
            sent.append(_sent(tab, request))
    if since <= traffic.socket_written_at < leaves and (
        not reactions or any(each.has_messaged for each in reactions)
    ):
        sent.append(Sent(via="socket"))
    reads = [each for each in sent if each.method == "GET"][:_MOST_READS]
    return tuple(each for each in sent if each.method != "GET" or each in reads)[:_MOST_SENT]


def _sent(tab: Tab, request: Request) -> Sent:
    return Sent(
        via="script"
        if request.kind != "Document"
        else "page"
        if request.frame_id == tab.main.id
        else "frame",
        method=one_line(request.method, 12),
        path=one_line(urlsplit(request.url).path, 120),
        status=request.status,
        purpose=request.purpose,
        is_foreign=request.kind != "Document" and not is_own(tab, request),
        has_token=not request.writes and purposes.has_token(request.url),
        shape=request.shape,
    )


async def _gone(tab: Tab) -> list[Literal["control", "row"]]:
    async def is_gone(target: Target, query: Query) -> bool:
        return not (await locate(tab, query, (lambda *_: True) if target.frames else None)).count

    def row_of(target: Target) -> list[str]:
        return [*target.place.row] if target.place else []

    gone: list[Literal["control", "row"]] = []
    if not tab.worked or tab.blocker:
        return gone
    last = tab.worked[-1]
    if last.name and await is_gone(last, Query(role=last.role, name=last.name, row=[*row_of(last)])):
        gone.append("control")
    rowed = next(filter(row_of, reversed(tab.worked)), None)
    paths = {urlsplit(frame.url).path for frame in tab.frames.values()}
    if (
        rowed
        and urlsplit(rowed.url).path in paths
        and await is_gone(rowed, Query(role=rowed.role, row=[*row_of(rowed)]))
    ):
        gone.append("row")
    return gone
