"""Decides which requests of a task's pages its rules forbid. The browser stops those before they leave."""

import asyncio
import time
from dataclasses import dataclass
from urllib.parse import urlsplit
from weakref import WeakSet

from ..browsers.backend import BrowserError
from ..browsers.browser import Forbidden, PausedRequest, RequestPattern, TargetInfo
from ..cdp import CdpError
from ..page.driver import PageDriver
from ..page.purposes import judge
from ..page.step import browser_fault
from ..page.tab import Frame, Tab
from ..policy.guard import Guard
from ..policy.private_network import is_public
from ..policy.restrictions import covering
from ..util.text import one_line
from ..util.urls import host_and_port, is_loopback, is_web

_MOST_REMEMBERED = 50
_SITE_PERMISSION = "asking before a new site or a private address (--allow site waives that)"


@dataclass(frozen=True, slots=True)
class Stopped:
    """A document that was not let through."""

    url: str
    method: str
    frame_id: str
    objection: str | None
    """None for a site that only lacks the user's word."""
    reason: str


class RequestInterceptor:
    """One run's rules, around each of its page drivers. They stay for as long as the pages do."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.has_ended = False
        self.watches_writes = False
        """Set before the first page loads, since a document keeps the interception that it began with."""
        self.holds_writes = False
        """While it is set, no request that could change a site leaves, even after the run."""
        self.held_back: list[str] = []
        """The requests that were stopped only because they could have changed a site."""
        self._pages = WeakSet[PageDriver]()

    async def enclose(self, page: PageDriver) -> None:
        """Sends nothing while the rules have not changed. Takes over from the runs that have ended."""
        browser = page.context.browser
        for host, port in browser.endpoints:
            self.guard.add_endpoint(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        self.guard.in_users_browser |= browser.capabilities.has_user_logins
        if not browser.capabilities.intercepts_requests:
            self._refuse_unenforceable(browser.label)
        self._pages.add(page)
        self._apply_in_tabs(page)
        own = self._filter_of(page) or _PageFilter(self, page)
        live = [each for each in _filters_of(page) if not each.interceptor.has_ended]
        if applying := page.context.set_filters({own, *live}):
            await asyncio.shield(applying)

    async def prepare(self, page: PageDriver, *, leaving: bool = False) -> PageDriver:
        """Encloses it, and only then reopens the page that an earlier browser was on, unless `leaving` that."""
        try:
            await self.enclose(page)
            if page.left_at and not leaving:
                await page.reopen(self.guard.objection)
        except CdpError as error:
            raise browser_fault(error) from error
        return page

    def end_run(self) -> None:
        self.has_ended = True

    def rules_changed(self) -> None:
        for page in filter(self._filter_of, self._pages):
            page.context.browser.apply_filters()
            self._apply_in_tabs(page)

    def _apply_in_tabs(self, page: PageDriver) -> None:
        restrictions = self.guard.restrictions
        page.websockets.block(restrictions.blocked)
        # In a profile a forbidden site may have a service worker already, whose pages no interception sees.
        if (restrictions.blocked or restrictions.allow_lists) and not page.context.isolated:
            page.bypass_workers()

    def take_stopped(self, page: PageDriver) -> list[Stopped]:
        if not (own := self._filter_of(page)):
            return []
        taken, own.stopped = own.stopped, []
        return taken

    def patterns_by_rule(self) -> dict[str, list[RequestPattern]]:
        """The rules in force that need interception, with the requests that each might refuse."""
        guard, documents, files = self.guard, RequestPattern("*", "Document"), RequestPattern("file:*")
        rules = {
            "blocked domains": [RequestPattern(f"*{domain}*") for domain in guard.restrictions.blocked],
            "checking a routine": [RequestPattern("*")] if self.watches_writes else [],
            "allowed domains": [documents] if guard.restrictions.allow_lists else [],
            _SITE_PERMISSION: [documents] if guard.in_users_browser or not guard.scripted else [],
            "keeping pages from local files": [files]
            if guard.in_users_browser or guard.grants.opened_files
            else [],
            "keeping pages from the debugging address": [
                RequestPattern(f"*://{host}*" if port in (80, 443) else f"*:{port}/*")
                for host, port in guard.endpoints
            ],
        }
        return {rule: patterns for rule, patterns in rules.items() if patterns}

    def _refuse_unenforceable(self, browser: str) -> None:
        rules = self.patterns_by_rule()
        if self.guard.approver.holds("site"):
            rules.pop(_SITE_PERMISSION, None)
        if rules:
            raise BrowserError(
                "not_configured",
                f"The browser ({browser}) cannot stop a page's requests, which these rules need: "
                f"{'; '.join(rules)}. Choose another --browser.",
            )

    def _filter_of(self, page: PageDriver) -> "_PageFilter | None":
        return next((each for each in _filters_of(page) if each.interceptor is self), None)


class _PageFilter:
    """One run's rules for one driver's pages."""

    def __init__(self, interceptor: RequestInterceptor, page: PageDriver) -> None:
        self.interceptor, self._page = interceptor, page
        self.stopped: list[Stopped] = []

    def patterns(self) -> set[RequestPattern]:
        return {pattern for patterns in self.interceptor.patterns_by_rule().values() for pattern in patterns}

    def forbidden(self) -> Forbidden:
        guard = self.interceptor.guard
        return Forbidden(
            frozenset(guard.restrictions.blocked),
            frozenset(guard.restrictions.allow_lists),
            frozenset(port for host, port in guard.endpoints if is_loopback(host)),
            self.interceptor.holds_writes and not self._is_with_user,
        )

    def covers(self, frame_id: str, target: TargetInfo | None) -> bool:
        page = self._page
        if page.owns_frame(frame_id):
            return True
        if target is None:
            return False
        is_here = target.context_id == page.context.context_id
        if is_here and page.context.isolated:
            return target.id not in page.context.browser.own_tabs
        if target.is_worker:  # it fetches for any tab that shows its site
            shown = {host_and_port(frame.url) for tab in page.tabs.values() for frame in tab.frames.values()}
            return is_here and host_and_port(target.url.removeprefix("blob:")) in shown
        # A popup's first request can come before the news of the popup.
        return page.owns_frame(target.opener_id) or page.owns_frame(target.parent_frame_id)

    async def judge(self, request: PausedRequest) -> str | None:
        guard, page, url, frame_id = self.interceptor.guard, self._page, request.url, request.frame_id
        if self.interceptor.holds_writes and not self._is_with_user and _writes(request):
            self.interceptor.held_back.append(one_line(f"{request.method} {urlsplit(url).path}"))
            for each in page.tabs.values():
                each.traffic.hold_back(url)
            return "Aborted"
        if request.resource_type != "Document":
            host, port = host_and_port(url)
            forbidden = (
                guard.is_protected_file(url)
                if url.startswith("file:")
                else (is_web(url) and not host)  # no rule can match it, but a proxy might serve it
                or covering(guard.restrictions.blocked, host)
                or guard.is_endpoint(host, port)
            )
            return "BlockedByClient" if forbidden else None
        tab = next((tab for tab in page.tabs.values() if frame_id in tab.frames), None)
        frame = tab.frames[frame_id] if tab and frame_id != tab.target_id else None
        objection = guard.objection(url)
        is_free = self._is_with_user or (tab and frame and not is_led_by_public(tab, frame))
        site = None if objection or is_free else await guard.unapproved_site(url, framed=frame is not None)
        if not objection and (site is None or guard.approver.holds("site", site)):
            if frame:
                frame.went_public |= is_public(url)
            if not self.interceptor.has_ended:  # before it can redirect anywhere
                await guard.private_network.note_shown(tab.main.url if tab and frame else url, [url])
            return None
        reason = objection or f"{site} is a site that the user has not named"
        self.stopped.append(Stopped(url, request.method, frame_id, objection, reason))
        del self.stopped[:-_MOST_REMEMBERED]
        if tab:
            tab.traffic.hold_back(url)
        page.intercepted_at = time.monotonic()
        # An aborted navigation leaves the tab as it was, with whatever has been typed into it.
        return "Aborted" if page.current and frame_id == page.current.target_id else "BlockedByClient"

    @property
    def _is_with_user(self) -> bool:
        """The user needs no permission to go to a site. After the run, they can only be at a window."""
        context = self._page.context
        has_window = context.browser.capabilities.has_user_logins or not context.browser.headless
        return context.activity == "handed_over" or (self.interceptor.has_ended and has_window)


def _writes(request: PausedRequest) -> bool:
    is_safe = request.method in ("GET", "HEAD", "OPTIONS")
    return not is_safe and judge(request.method, request.url, request.body)[0] == "write"


def _filters_of(page: PageDriver) -> list[_PageFilter]:
    return [each for each in page.context.filters if isinstance(each, _PageFilter)]


def is_led_by_public(tab: Tab, frame: Frame) -> bool:
    """Whether a public page has a say in what the frame shows. One of the user's own may embed another."""
    return any(each.went_public or is_public(each.url) for each in tab.lineage(frame))
