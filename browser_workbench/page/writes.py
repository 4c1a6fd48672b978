"""Whether an action may have changed a site, and what became of the requests by which it could."""

from typing import Literal

from ..protocol.effects import AnswerLost
from ..protocol.refusals import OutcomeUnknown, Refusal
from ..util.text import one_line
from ..util.urls import host_of, site_of
from ..views.replies import describe_loss
from .tab import Tab
from .traffic import Request

_MOST_NOTES = 2
_CAUSED_WITHIN_S = 30.0
"""Of an action. A write that begins later is the page's own, such as a long poll."""


Sent = Literal["nothing", "preparation", "stopped_input", "input"]
"""How far an action got. A preparation only focuses a field or opens a list.

Input is stopped where the rules kept its tab from going on.
"""


def may_have_changed_site(tab: Tab, since: float, sent: Sent) -> bool:
    """If so, the action must not be repeated blindly, and its only failure is `outcome_unknown`."""
    match sent:
        case "preparation":
            return tab.traffic.has_written(since)
        case "stopped_input":
            return tab.traffic.has_written(since) or bool(tab.traffic.since(since, "XHR", "Fetch"))
    return sent == "input"


def last_verdict(tab: Tab) -> Literal["unchanged", "answered", "unknown"]:
    """What the site made of the last action's writes. It is unchanged if it got none, or turned all down."""
    acted = tab.traffic.acted_at
    statuses = [each.status or 500 for each in tab.traffic.writes_since(acted[-1])] if acted else []
    if all(400 <= status < 500 for status in statuses):
        return "unchanged"
    return "answered" if max(statuses) < 500 else "unknown"


def unanswered(tab: Tab, since: float) -> list[Request]:
    return [each for each in tab.traffic.writes_since(since) if each.is_unanswered]


def account_for(tab: Tab, since: float, *, stayed: bool) -> list[AnswerLost]:
    """The lost answers of an action's writes. `stayed` says that no new document came.

    The loss of a form's answer, or a broken connection to the page's own site, is the action's failure.
    Any other is as often a tracker's, or a search that the page gave up.
    """
    lost = [each for each in tab.traffic.writes_since(since) if each.lost_its_answer]
    for request in lost:
        if request.kind == "Document" or (stayed and request.broke_off and is_own(tab, request)):
            raise OutcomeUnknown(f"{describe_loss(_loss(request))}.")
    return [*map(_loss, lost[:_MOST_NOTES])]


def doubt(tab: Tab, cause: str) -> Refusal | None:
    """What an unmet wait means while an action's request may yet take effect, in any of the task's tabs."""
    for each in {tab, *tab.neighbours.values()}:
        if each.attached_late and not each.main.has_loaded:  # a popup's first request is never seen
            return OutcomeUnknown(f"a popup, which a form may have opened, has not loaded, and {cause}")
        acted = each.traffic.acted_at
        for request in each.traffic.writes_since(acted[0]) if acted else ():
            is_caused = any(0 <= request.started - moment <= _CAUSED_WITHIN_S for moment in acted)
            is_lost = request.lost_its_answer and (request.ended or acted[-1]) >= acted[-1]
            if is_caused and (request.is_unanswered or is_lost):
                return OutcomeUnknown(f"{describe_loss(_loss(request))}, and {cause}")
    return None


def is_own(tab: Tab, request: Request) -> bool:
    hosts = {host_of(frame.url) for frame in (tab.main, tab.frames.get(request.frame_id, tab.main))}
    host = host_of(request.url)
    return host in hosts or site_of(host) in map(site_of, hosts)


def _loss(request: Request) -> AnswerLost:
    reason = str(request.status or request.error)
    return AnswerLost(method=one_line(request.method, 12), url=one_line(request.url, 120), reason=reason)
