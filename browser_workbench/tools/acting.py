"""A page action under the rules: what is checked before it, and what is looked at after."""

from dataclasses import replace
from functools import partial

from ..page.actions import perform
from ..page.driver import PageDriver
from ..policy.guard import WEB, blocked
from ..policy.restrictions import site_of
from ..protocol.actions import Arguments, Navigate, Tabs, Upload
from ..protocol.addresses import HISTORY_MOVES, full_url
from ..protocol.events.permission import RequestBlocked
from ..protocol.hosts import host_of, scheme_of
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..protocol.text import one_line
from .consent import check_consent
from .passwords import reveal
from .tool import ToolContext

_MOST_NEW_SITES = 5
"""In one chain of redirects."""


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
    if (tab := page.current) and not tab.closed:
        if objection := context.guard.objection(tab.main.url):
            raise Refusal("domain_blocked", f"this tab cannot be used: {objection}. `navigate` elsewhere.")
        if await context.guard.is_new_site(tab.main.url):
            await context.guard.check_url(tab.main.url)


async def _act_once(context: ToolContext, action: Arguments) -> Reply | Navigate:
    """Gives a navigation instead of a reply when the page was going to a site that has now been approved."""
    guard = context.guard
    match action:
        case Navigate(url=str(url)) | Tabs(action="new", url=str(url)) if (
            url and full_url(url) not in HISTORY_MOVES
        ):
            await guard.check_url(url)
        case Upload(paths=paths):
            real = await guard.check_paths(paths, detail="and upload it to the page")
            action = action.model_copy(update={"paths": tuple(map(str, real))})
    page = await context.driver(
        leaving=isinstance(action, Navigate) and full_url(action.url) not in HISTORY_MOVES
    )
    if isinstance(action, Tabs):
        if action.action == "claim" and action.tab:
            await _approve_claim(context, page, action.tab)
    elif not isinstance(action, Navigate):
        await check_shown(context, page)
        await check_consent(context, page, action)
    reply = await perform(page, action, partial(reveal, context))
    if not (isinstance(action, Tabs) and action.action in ("list", "close", "release")):
        await check_shown(context, page)
    return await _after_stops(context, page, reply)


async def _after_stops(context: ToolContext, page: PageDriver, reply: Reply) -> Reply | Navigate:
    stopped = context.fence.take_stopped(page)
    if not stopped:
        return reply
    reasons = {
        each.url: each.objection or f"{host_of(each.url)} is a site that the user has not named"
        for each in stopped
    }
    await context.journal.record(
        *(RequestBlocked(url=url[:2000], reason=why) for url, why in reasons.items())
    )
    own = next(
        (each for each in stopped[::-1] if page.current and each.frame_id == page.current.target_id), None
    )
    if own is None or reply.new_document:
        notes = (f"note: a request was stopped: {why}" for why in list(dict.fromkeys(reasons.values()))[:3])
        asks = [f"note: `navigate` asks for {one_line(each.url)}" for each in stopped if not each.objection][
            :1
        ]
        return replace(reply, text="\n".join([*notes, *asks, reply.text]))
    if own.objection:
        raise blocked(f"the tab stayed where it was, since {own.objection}")
    await context.guard.check_url(own.url)
    if own.method == "GET":
        return Navigate(url=own.url)
    note = f"note: nothing was sent to {host_of(own.url)}, which the user has only now allowed; repeat the action"
    return replace(reply, text=f"{note}\n{reply.text}")


async def _approve_claim(context: ToolContext, page: PageDriver, name: str) -> None:
    target_id, guard = page.target_named(name), context.guard
    for tab in await page.tenancy.survey():
        if tab.target_id == target_id and tab.owner != "task":
            if guard.objection(tab.url):
                raise blocked("that tab shows an address that the rules forbid")
            await context.person.approve("claim", f"Take over the tab “{one_line(tab.title)}”\n{tab.url}")
            if scheme_of(tab.url) in WEB:
                guard.memory.sites.add(site_of(host_of(tab.url)))
