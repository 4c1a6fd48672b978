"""Stops a task's pages from reaching what its rules forbid, before the request leaves the browser."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary, ref

from ..cdp import CdpError, Connection, Json
from ..page.driver import PageDriver
from ..page.frames import Frame
from ..page.tab import Tab
from ..policy.guard import Guard
from ..policy.private_network import is_public
from ..policy.restrictions import covering
from ..util.background import in_background
from ..util.urls import host_and_port

log = logging.getLogger(__name__)
_MOST_REMEMBERED = 50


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
        self._stopped: dict[PageDriver, list[Stopped]] = {}
        self._has_ended = False
        guard.on_change = self._rules_changed

    async def enclose(self, page: PageDriver) -> None:
        """Sends nothing while the rules have not changed. Takes over from the runs that have ended."""
        browser = page.context.browser
        gate = _Gate.of(browser.connection)
        for host, port in browser.endpoints:
            self.guard.add_endpoint(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        self.guard.in_users_browser |= browser.is_personal
        if page not in self._stopped:
            self._stopped[page] = []
            page.on_close.append(partial(self._leave, page))
        page.websockets.block(self.guard.restrictions.blocked)
        gate.fences.add(self)
        for ended in [
            interceptor for interceptor in gate.fences if interceptor._has_ended and interceptor is not self
        ]:
            ended._leave(page)
        await asyncio.shield(gate.update())

    async def end_run(self) -> None:
        self._has_ended = True

    def take_stopped(self, page: PageDriver) -> list[Stopped]:
        stopped = self._stopped.get(page, [])
        taken, stopped[:] = stopped[:], []
        return taken

    def patterns(self) -> set[tuple[str, str]]:
        """URL pattern and resource type. Only what might be refused is paused."""
        guard = self.guard
        patterns = {(f"*{domain}*", "") for domain in guard.restrictions.blocked}
        patterns |= {
            (f"*://{host}*" if port in (80, 443) else f"*:{port}/*", "") for host, port in guard.endpoints
        }
        if guard.restrictions.allow_lists or guard.in_users_browser or guard.private_network.applies:
            patterns.add(("*", "Document"))
        if guard.grants.opened_files or guard.in_users_browser:
            patterns.add(("file:*", ""))
        return patterns

    def owner(self, frame_id: str, target: Json | None) -> PageDriver | None:
        """`target` is what the browser tells of a frame that no driver knows."""
        for page in self._stopped:
            if page.owns_frame(frame_id) or (target and _belongs_to(page, target)):
                return page
        return None

    async def stops(self, paused: Json, page: PageDriver) -> str | None:
        """The error with which to fail this request of the page's, if it is forbidden."""
        guard, url, frame_id = self.guard, paused["request"]["url"], paused.get("frameId", "")
        if paused["resourceType"] != "Document":
            host, port = host_and_port(url)
            forbidden = (
                guard.is_protected_file(url)
                if url.startswith("file:")
                else covering(guard.restrictions.blocked, host) or guard.is_endpoint(host, port)
            )
            return "BlockedByClient" if forbidden else None
        tab = next((tab for tab in page.tabs.values() if frame_id in tab.frames), None)
        frame = tab.frames[frame_id] if tab and frame_id != tab.target_id else None
        objection = guard.objection(url)
        is_free = self._is_with_person(page) or (tab and frame and not is_led_by_public(tab, frame))
        site = None if objection or is_free else await guard.unapproved_site(url, framed=frame is not None)
        if not objection and (site is None or guard.approver.holds("site", site)):
            if frame:
                frame.went_public |= is_public(url)
            if not self._has_ended:  # before it can redirect anywhere
                await guard.private_network.note_shown(tab.main.url if tab and frame else url, [url])
            return None
        reason = objection or f"{site} is a site that the user has not named"
        if (stopped := self._stopped.get(page)) is not None:
            stopped.append(Stopped(url, paused["request"]["method"], frame_id, objection, reason))
            del stopped[:-_MOST_REMEMBERED]
        if tab:
            tab.traffic.hold_back(url)
        page.intercepted_at = time.monotonic()
        # An aborted navigation leaves the tab as it was, with whatever has been typed into it.
        return "Aborted" if page.current and frame_id == page.current.target_id else "BlockedByClient"

    def _is_with_person(self, page: PageDriver) -> bool:
        """A person needs no permission to go to a site. After the run, only a window can have one at it."""
        browser = page.context.browser
        return page.with_person or (self._has_ended and (browser.is_personal or not browser.headless))

    def _leave(self, page: PageDriver) -> None:
        if self._stopped.pop(page, None) is not None:
            connection = page.context.browser.connection
            if not any(other.context.browser.connection is connection for other in self._stopped):
                gate = _Gate.of(connection)
                gate.fences.discard(self)
                gate.update()

    def _rules_changed(self) -> None:
        for page in self._stopped:
            _Gate.of(page.context.browser.connection).update()
            page.websockets.block(self.guard.restrictions.blocked)


def is_led_by_public(tab: Tab, frame: Frame) -> bool:
    """Whether a public page has a say in what the frame shows. One of the user's own may embed another."""
    return any(each.went_public or is_public(each.url) for each in tab.lineage(frame))


def _belongs_to(page: PageDriver, target: Json) -> bool:
    is_here = target.get("browserContextId") == page.context.context_id
    if is_here and page.context.private:
        return target["targetId"] not in page.context.browser.own_tabs
    if target["type"] in ("service_worker", "shared_worker"):  # it fetches for any tab that shows its site
        shown = {host_and_port(frame.url) for tab in page.tabs.values() for frame in tab.frames.values()}
        return is_here and host_and_port(target["url"].removeprefix("blob:")) in shown
    # A popup's first request can come before the news of the popup.
    return any(page.owns_frame(target.get(link, "")) for link in ("openerId", "parentFrameId"))


class _Gate:
    """A connection has one set of interception patterns, which all its tasks share."""

    @classmethod
    def of(cls, connection: Connection) -> "_Gate":
        if connection not in _gates:
            _gates[connection] = cls(connection)
        return _gates[connection]

    def __init__(self, connection: Connection) -> None:
        self.fences: set[RequestInterceptor] = set()
        self._connection = ref(connection)
        self._patterns: set[tuple[str, str]] = set()
        self._applied: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._applied.set_result({})
        self._deciding: set[asyncio.Task[None]] = set()
        connection.browser.on("Fetch.requestPaused", self._paused)

    def update(self) -> "asyncio.Future[Json]":
        patterns = {pattern for interceptor in self.fences for pattern in interceptor.patterns()}
        failed = self._applied.done() and self._applied.exception()
        if (patterns != self._patterns or failed) and (connection := self._connection()):
            self._patterns = patterns
            wanted = [
                {"urlPattern": url} | ({"resourceType": kind} if kind else {}) for url, kind in patterns
            ]
            send = connection.browser.send
            self._applied = send("Fetch.enable", {"patterns": wanted}) if wanted else send("Fetch.disable")
        return self._applied

    def _paused(self, paused: Json) -> None:
        if connection := self._connection():
            deciding = in_background("Judging a request", self._decide(paused, connection))
            self._deciding.add(deciding)
            deciding.add_done_callback(self._deciding.discard)

    async def _decide(self, paused: Json, connection: Connection) -> None:
        request, error = {"requestId": paused["requestId"]}, None
        try:
            for interceptor, page in await self._owners(paused.get("frameId", ""), connection):
                error = error or await interceptor.stops(paused, page)
        except Exception:
            log.exception("A request could not be judged")
            error = "Failed"  # a request that cannot be judged does not leave
        if error:
            connection.browser.send("Fetch.failRequest", request | {"errorReason": error})
        else:
            connection.browser.send("Fetch.continueRequest", request)

    async def _owners(
        self, frame_id: str, connection: Connection
    ) -> list[tuple[RequestInterceptor, PageDriver]]:
        """A lent page has two."""

        def found(target: Json | None) -> list[tuple[RequestInterceptor, PageDriver]]:
            return [
                (interceptor, page)
                for interceptor in self.fences
                if (page := interceptor.owner(frame_id, target))
            ]

        if owners := found(None):
            return owners
        with suppress(CdpError):
            told = await connection.browser.send("Target.getTargetInfo", {"targetId": frame_id})
            return found(told["targetInfo"])
        return found(None)  # a driver may have heard of the frame meanwhile


_gates: WeakKeyDictionary[Connection, _Gate] = WeakKeyDictionary()
