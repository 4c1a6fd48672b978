"""A page action under the rules: what is checked before it, and what is looked at after."""

import re
import time
from dataclasses import replace
from functools import partial

from ..cdp import CdpError
from ..page.actions import perform
from ..page.driver import PageDriver
from ..page.impact import Impact, impact_of
from ..page.step import browser_fault, refusing
from ..page.writes import may_have_changed_site
from ..policy.guard import blocked
from ..policy.restrictions import covering
from ..policy.uploads import check_uploads
from ..protocol.actions import (
    FRONT_TAB,
    Aim,
    Arguments,
    AtAddress,
    AtElement,
    Dialog,
    Navigate,
    PageAim,
    Tabs,
    Upload,
)
from ..protocol.effects import Blocked, Effect, Mismatch
from ..protocol.events.permission import RequestBlocked
from ..protocol.refusals import ChangedMeanwhile, OutcomeUnknown, Refusal
from ..protocol.replies import Reply
from ..util.attempts import note_input_sent
from ..util.text import one_line
from ..util.urls import host_of, site_of
from .answers import approved_answer, check_clipboard, guarding_paste
from .interceptor import Stopped, is_led_by_public
from .passwords import reveal
from .tool import ToolContext

_MOST_NEW_SITES = 5
"""In one chain of redirects."""
_PASSING_TIME = re.compile(r"\b(?:\d+|an?|a few) ?[a-z]+ ago\b|\bjust now\b|\b\d+:\d\d:\d\d\b", re.IGNORECASE)
"""Text that changes by itself, while the thing that it stands beside does not."""


class Consent:
    """The guards that go by what one action aims at: read-only and ask-first sites, `irreversible`, the clipboard.

    The user is asked at most once.
    """

    def __init__(self, context: ToolContext, page: PageDriver, action: Arguments) -> None:
        self._context, self._page, self._action = context, page, action
        self._checked: set[Aim] = set()
        self._was_asked = False

    async def check(self) -> None:
        """Before the action begins."""
        if self._action.changes_site:
            await self._check(self._action.aims)

    async def check_press(self, ref: str) -> None:
        """Before a press that the action comes to only on its way, as `select` does to an option."""
        await self._check((AtElement(ref),))

    async def _check(self, aims: tuple[Aim, ...]) -> None:
        guard, approver = self._context.guard, self._context.approver
        check_clipboard(self._context, self._page, aims)
        unchecked = [aim for aim in aims if isinstance(aim, PageAim) and aim not in self._checked]
        self._checked.update(unchecked)
        is_watched = guard.restrictions.read_only or guard.restrictions.asking
        is_careful = guard.in_users_browser and not approver.holds("irreversible")
        if not (unchecked and (is_watched or is_careful)):
            return
        impacts, urls = await self._look(unchecked)
        if self._was_asked:
            return
        detail = _described(self._action, impacts[0], urls[0])
        consequence = next(filter(None, map(_consequence, impacts)), None) if is_careful else None
        detail += f"\nThis {consequence}" if consequence else ""
        has_waited = self._was_asked = await check_watched(self._context, urls, detail)
        if consequence and not self._was_asked:
            has_waited = not approver.holds("irreversible", site := site_of(host_of(urls[0])))
            await approver.approve("irreversible", detail, site)
            self._was_asked = True
        if has_waited and self._gist(*await self._look(unchecked)) != self._gist(impacts, urls):
            raise ChangedMeanwhile

    async def _look(self, aims: list[PageAim]) -> tuple[list[Impact], list[str]]:
        """What the action would work now, and at which addresses. The tab's own comes first."""
        try:
            tab = await self._page.tab()
            async with refusing(tab):
                impacts = [await impact_of(self._page, tab, aim) for aim in aims]
        except CdpError as error:
            raise browser_fault(error) from error
        urls = [tab.main.url, *(url for impact in impacts for url in impact.urls)]
        _check_writable(self._context, urls)
        return impacts, urls

    def _gist(self, impacts: list[Impact], urls: list[str]) -> object:
        """What the user approves: the words that they are shown, where it is sent, and for how much."""
        return (
            [_PASSING_TIME.sub("", _described(self._action, impact, urls[0])) for impact in impacts],
            _covering(self._context.guard.restrictions.asking, urls),
            [
                (each.address.partition("?")[0], each.method, each.chosen, each.ticked)
                for impact in impacts
                for each in impact.controls
            ],
            [
                _PASSING_TIME.sub("", price)
                for impact in filter(_consequence, impacts)
                for each in impact.controls
                for price in each.prices
            ],
        )


async def act(context: ToolContext, action: Arguments) -> Reply:
    """For a tool that is made of page actions. It is checked as any other, but not recorded as a call."""
    for _ in range(_MOST_NEW_SITES):
        outcome = await _act_once(context, action)
        if isinstance(outcome, Reply):
            return outcome
        action = outcome
    raise blocked("the page keeps redirecting to further sites")


async def check_shown(context: ToolContext, page: PageDriver) -> None:
    """Refuses if the current tab shows what the rules forbid, however it got there."""
    guard = context.guard
    if (tab := page.current) and not tab.closed:
        if objection := guard.objection(tab.main.url):
            raise Refusal("domain_blocked", f"this tab cannot be used: {objection}.", "`navigate` elsewhere.")
        framed = [frame for frame in tab.frames.values() if frame is not tab.main and not frame.unreachable]
        await guard.check_site(tab.main.url)
        await guard.private_network.note_shown(tab.main.url, [frame.url for frame in framed])
        for frame in framed:
            if is_led_by_public(tab, frame):
                await guard.check_site(frame.url, framed=True)


async def admit(context: ToolContext, page: PageDriver, action: Arguments) -> Consent:
    """Every guard on working the current page. Call it first in any tool that does so by itself."""
    await check_shown(context, page)
    await (consent := Consent(context, page, action)).check()
    return consent


async def check_watched(context: ToolContext, urls: list[str], detail: str) -> bool:
    """Applies the read-only and ask-first lists. True if the user has just been asked."""
    _check_writable(context, urls)
    asked = False
    for domain in _covering(context.guard.restrictions.asking, urls):
        asked |= not context.approver.holds("act", domain)
        await context.approver.approve("act", detail, domain)
    return asked


async def _act_once(context: ToolContext, action: Arguments) -> Reply | Navigate:
    """Gives a navigation instead of a reply when the page was going to a site that has now been approved."""
    addresses = [await context.guard.check_url(aim.url) for aim in action.aims if isinstance(aim, AtAddress)]
    if isinstance(action, Upload):
        real = await check_uploads(context.guard, action.paths, detail="and upload it to the page")
        action = action.model_copy(update={"paths": tuple(map(str, real))})
    page = await context.driver(leaving=isinstance(action, Navigate) and bool(addresses))
    if isinstance(action, Tabs) and action.action == "claim" and action.tab:
        name = await page.front_tab() if action.tab == FRONT_TAB else action.tab
        await approve_claim(context, page, name)
        action = action.model_copy(update={"tab": name})
    # These two are the way out of a page that the rules forbid.
    leaves = isinstance(action, Navigate | Tabs)
    consent = Consent(context, page, action) if leaves else await admit(context, page, action)
    if isinstance(action, Dialog):
        action = await approved_answer(context, page, action)
    started = time.monotonic()
    async with guarding_paste(page, action.aims) as notes:
        reply = await perform(page, action, partial(reveal, context), consent.check_press)
    stopped, tab = context.interceptor.take_stopped(page), page.current
    own = next((each for each in stopped[::-1] if tab and each.frame_id == tab.target_id), None)
    own = None if reply.new_document else own
    has_sent = action.changes_site and (
        tab is None or may_have_changed_site(tab, started, "stopped_input" if own else "input")
    )
    if has_sent:
        note_input_sent()
    if stopped:
        reasons = {each.url: each.reason for each in stopped}
        await context.journal.record(
            *(RequestBlocked(url=url[:2000], reason=why) for url, why in reasons.items())
        )
    if not (isinstance(action, Tabs) and action.action in ("list", "close", "release")):
        await check_shown(context, page)
    if own:
        return await _after_stop(context, own, reply, has_sent=has_sent)
    return replace(reply, effects=(*_notes_on(stopped), *notes, *reply.effects))


def _notes_on(stopped: list[Stopped]) -> list[Effect]:
    reasons = list(dict.fromkeys(each.reason for each in stopped))[:3]
    asks = [
        Mismatch(problem="site_needs_approval", subject=one_line(each.url))
        for each in stopped
        if not each.objection
    ]
    return [*(Blocked(reason=why) for why in reasons), *asks[:1]]


async def _after_stop(
    context: ToolContext, own: Stopped, reply: Reply, *, has_sent: bool
) -> Reply | Navigate:
    """The rules have kept the current tab from going on."""
    if own.objection:
        raise blocked(f"the tab stayed where it was, since {own.objection}")
    await context.guard.check_url(own.url)
    if own.method == "GET":
        return Navigate(url=own.url)
    if has_sent:
        unsent = f"nothing was sent to {host_of(own.url)}, which the user has only now allowed"
        raise OutcomeUnknown(f"the page's own site got a request, but {unsent}.")
    return replace(
        reply, effects=(Mismatch(problem="form_not_sent", subject=host_of(own.url)), *reply.effects)
    )


async def approve_claim(context: ToolContext, page: PageDriver, name: str) -> None:
    target_id, guard = page.target_named(name), context.guard
    for tab in await page.context.survey():
        if tab.target_id == target_id and tab.owner != "task":
            if guard.objection(tab.url):
                raise blocked("that tab shows an address that the rules forbid")
            is_asked = not context.approver.holds("claim")
            await context.approver.approve("claim", f"Take over the tab “{one_line(tab.title)}”\n{tab.url}")
            if is_asked and not any(
                (each.target_id, each.url) == (target_id, tab.url) for each in await page.context.survey()
            ):
                raise ChangedMeanwhile
            guard.grants.allow_visits(tab.url)


def _check_writable(context: ToolContext, urls: list[str]) -> None:
    for domain in _covering(context.guard.restrictions.read_only, urls):
        raise Refusal("read_only", f"the user made {domain} read-only.", "Follow its links with `navigate`.")


def _covering(domains: set[str], urls: list[str]) -> list[str]:
    return sorted(
        {domain for url in urls if (domain := covering(domains, host_of(url.removeprefix("blob:"))))}
    )


def _consequence(impact: Impact) -> str | None:
    from ..policy.consequences import consequence_of  # its patterns are slow to compile

    return next(filter(None, map(consequence_of, impact.controls)), impact.doubt)


def _described(action: Arguments, impact: Impact, url: str) -> str:
    target = impact.target
    given = action.model_dump(exclude={"ref", "to"} if target else set(), exclude_defaults=True)
    lines = [
        f"{action.tool} {target.role} “{one_line(target.name or target.hint)}”" if target else action.tool,
        *(f"{key}: {value}" for key, value in given.items()),
        *([f"in the row: {one_line(' | '.join(target.row), 300)}"] if target and target.row else []),
        f"at {url}",
    ]
    return "\n".join(lines)
