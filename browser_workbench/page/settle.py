"""Waiting for what an action caused: its navigations, its requests and its timers."""

import asyncio
import time
from contextlib import suppress

from ..cdp import CdpError, Disconnected
from ..protocol.refusals import OutcomeUnknown, Refusal
from ..util.text import one_line
from ..util.urls import host_of
from .tab import HANG_S, DocumentChanged, Frame, Tab
from .traffic import Request
from .world import FRAME_DEADLINE_S, World

NAVIGATION_S = 25.0
ACTION_CAP_S = 5.0
LOAD_CAP_S = 10.0
FRAME_CAP_S = 1.5
_SCRIPT_START_S = 0.05
"""How long after its last byte a script may begin to run."""
_MOST_FRAMES = 12
_MOST_ROUNDS = 12

_TRUSTING = "Do not go round it. Tell the user, who can name a certificate with --trust-certificate FILE."
_UNKNOWN_FAULT = ("navigation_failed", "could not be loaded", "Check the address, or go elsewhere.")
_NETWORK_FAULTS = {
    "CONNECTION_REFUSED": (
        "connection_refused",
        "refused the connection",
        "Check the address, or try later.",
    ),
    "NAME_NOT_RESOLVED": ("name_not_resolved", "has no such host", "Check the address."),
    "CERT_AUTHORITY_INVALID": (
        "certificate_error",
        "has a certificate that is self-signed, or from an authority that the browser does not know",
        _TRUSTING,
    ),
    "CERT_COMMON_NAME_INVALID": (
        "certificate_error",
        "has a certificate for another host name",
        f"Check the address. {_TRUSTING}",
    ),
    "CERT_DATE_INVALID": (
        "certificate_error",
        "has a certificate that has expired or is not yet valid",
        _TRUSTING,
    ),
    "CLIENT_AUTH_CERT": ("certificate_error", "wants a client certificate", "Tell the user."),
    "CERT": ("certificate_error", "has a certificate that cannot be trusted", _TRUSTING),
    "SSL": ("certificate_error", "could not set up a secure connection", "Tell the user."),
    "TOO_MANY_REDIRECTS": (
        "navigation_failed",
        "redirects in a loop, as a site does when its sign-in has gone wrong",
        "Try its front page, or tell the user.",
    ),
    "INTERNET_DISCONNECTED": ("navigation_failed", "is out of reach: the network is down", "Tell the user."),
    "PROXY": ("navigation_failed", "is out of reach: the proxy failed", "Tell the user."),
    "TUNNEL": ("navigation_failed", "is out of reach: the proxy would not connect to it", "Tell the user."),
    "EMPTY_RESPONSE": ("navigation_failed", "hung up without an answer", "Try again, or go elsewhere."),
    "BLOCKED_BY_CLIENT": ("domain_blocked", "is outside what the user allows", "Stay on the allowed sites."),
    "TIMED_OUT": ("timeout", "did not answer", "Try later, or go elsewhere."),
}


def navigation_fault(url: str, error: str, request: Request | None = None) -> Refusal:
    """A form's `request` may be an earlier action's, or the page's own. It may have arrived all the same."""
    code, what, advice = next((f for mark, f in _NETWORK_FAULTS.items() if mark in error), _UNKNOWN_FAULT)
    cause = f"{one_line(url)} {what} ({error or 'no reason given'})."
    if request and (request.writes or request.follows_a_write):
        return OutcomeUnknown(cause)
    return Refusal(code, cause, advice)


async def await_navigation(tab: Tab) -> None:
    if not await tab.until(lambda: not tab.main.navigating, NAVIGATION_S):
        request = tab.traffic.document(tab.main.id)
        await tab.stop_loading()
        url = request.url if request else "the page"
        raise navigation_fault(url, f"TIMED_OUT after {NAVIGATION_S:g} s", request)


async def settle(tab: Tab, since: float, acted_in: World | None = None, *, last: bool = False) -> str:
    """Returns what was still unfinished at the cap, if anything. The `last` wait of a step brings its changes."""
    unfinished = ""
    for _ in range(_MOST_ROUNDS):
        await await_navigation(tab)
        round_began = time.monotonic()
        with suppress(DocumentChanged):
            unfinished = await _settle_frame(tab, tab.main, ACTION_CAP_S, last=last and len(tab.frames) == 1)
            frames = [frame for frame in tab.frames.values() if frame is not tab.main][:_MOST_FRAMES]
            if frames:
                caps = [
                    ACTION_CAP_S if acted_in and frame is acted_in.frame else FRAME_CAP_S for frame in frames
                ]
                left = await asyncio.gather(*map(_settle_child, [tab] * len(frames), frames, caps))
                # A frame may have answered its parent with a message, and so begun more work there.
                unfinished = unfinished or await _settle_frame(tab, tab.main, FRAME_CAP_S)
                if acted_in and acted_in.frame in frames:
                    unfinished = unfinished or left[frames.index(acted_in.frame)]
            if not tab.main.navigating and not await _await_scripts(tab, since, round_began):
                if _are_needed(tab, _loading_scripts(tab, since)):
                    return "the page is still loading its code"
                break
    return unfinished


async def _settle_frame(tab: Tab, frame: Frame, cap: float, *, last: bool = False) -> str:
    timeout = HANG_S if frame is tab.main else FRAME_DEADLINE_S
    world = await World.of(tab, frame, deadline=timeout + LOAD_CAP_S * (frame is tab.main))
    if frame is tab.main and not world.context.has_been_read:
        cap, timeout = LOAD_CAP_S, timeout * 2
    is_new = not world.context.has_been_read
    world.context.reaction = None
    settled = await world.within(cap + timeout).settle(cap * 1000, is_new, last and not is_new)
    world.context.settled, world.context.reaction = settled, settled.reaction
    tab.download_promised |= settled.expects_download
    return settled.unfinished


async def _settle_child(tab: Tab, frame: Frame, cap: float) -> str:
    deadline = time.monotonic() + cap
    while await tab.until(lambda: not frame.navigating, deadline - time.monotonic()):
        try:
            unfinished = await _settle_frame(tab, frame, max(0, deadline - time.monotonic()))
            if not frame.navigating:
                return unfinished
        except Disconnected:
            raise
        except CdpError:  # as a snapshot does, the step goes on without this frame
            return "a frame does not answer"
        except DocumentChanged:
            if tab.main.navigating or frame.id not in tab.frames or time.monotonic() > deadline:
                return ""
            await asyncio.sleep(0.01)  # the events that tell of its new process are on their way
    return "a frame is still loading"


async def _await_scripts(tab: Tab, since: float, round_began: float) -> bool:
    """Code that loads on demand is invisible to the page's own count. True if there was some."""
    may_not_have_run = max(round_began, time.monotonic() - _SCRIPT_START_S)
    if any((script.ended or 0) > may_not_have_run for script in tab.traffic.since(since, "Script")):
        return True
    loading = _loading_scripts(tab, since)
    timeout = since + (LOAD_CAP_S if _are_needed(tab, loading) else ACTION_CAP_S) - time.monotonic()
    return bool(loading) and await tab.until(lambda: all(request.finished for request in loading), timeout)


def _loading_scripts(tab: Tab, since: float) -> list[Request]:
    return [request for request in tab.traffic.since(since, "Script", "Stylesheet") if not request.finished]


def _are_needed(tab: Tab, scripts: list[Request]) -> bool:
    """Another host's script is most often an advertisement or a counter, unless the page is blank without it."""
    context = tab.main.context
    is_blank = bool(context and context.settled and context.settled.is_blank)
    return any(is_blank or host_of(script.url) == host_of(tab.main.url) for script in scripts)
