"""Requests that could change a site, and whose answer is late or lost."""

from ..policy.restrictions import site_of
from ..protocol.attempts import outcome_unknown
from ..protocol.hosts import host_of
from ..protocol.refusals import Refusal
from ..protocol.text import one_line
from .tab import Tab
from .traffic import Request

_MOST_NOTES = 2


def unanswered(tab: Tab, since: float) -> list[Request]:
    return [each for each in tab.traffic.writes_since(since) if each.status is None and not each.finished]


def account_for(tab: Tab, since: float | None) -> list[str]:
    """Notes on lost answers. `since` is when the action began, if it is one that can change a site.

    The loss of an answer from the page's own site is that action's failure. Another site's is more
    often a tracker's, and gets a note.
    """
    traffic = tab.traffic
    lost = [each for each in traffic.awaited if each.lost_its_answer]
    if since is not None:
        lost = [each for each in traffic.writes_since(since) if each.lost_its_answer]
        traffic.awaited = [each for each in unanswered(tab, since) if _is_own(tab, each)]
        if own := next((each for each in lost if _is_own(tab, each)), None):
            raise outcome_unknown(f"{_fate_of(own)}.")
    return [
        f"{_fate_of(each)}, and may have taken effect; look before repeating it"
        for each in lost[:_MOST_NOTES]
    ]


def doubt(tab: Tab, cause: str) -> Refusal | None:
    """What an unmet wait means while the last action's request may yet take effect."""
    request = tab.traffic.in_doubt()
    return outcome_unknown(f"{_fate_of(request)}, and {cause}") if request else None


def _is_own(tab: Tab, request: Request) -> bool:
    hosts = {host_of(frame.url) for frame in (tab.main, tab.frames.get(request.frame_id, tab.main))}
    host = host_of(request.url)
    return request.kind == "Document" or host in hosts or site_of(host) in map(site_of, hosts)


def _fate_of(request: Request) -> str:
    reason = request.status or request.error
    fate = f"lost its answer ({reason})" if reason else "has no answer yet"
    return f"{one_line(request.method, 12)} {one_line(request.url, 120)} {fate}"
