"""Stops a task's pages from reaching what its rules forbid, before the request leaves the browser."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary, ref

from ..cdp import CdpError, Connection, Json
from ..page.driver import PageDriver
from ..policy.guard import Guard
from ..policy.restrictions import covering, site_of
from ..protocol.hosts import host_and_port, host_of

_MOST_REMEMBERED = 50


@dataclass(frozen=True, slots=True)
class Stopped:
    """A document that was not let through."""

    url: str
    method: str
    frame_id: str
    objection: str | None
    """None for a site that only lacks the user's word."""


class Fence:
    """One run's rules, around each of its page drivers."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self._stopped: WeakKeyDictionary[PageDriver, list[Stopped]] = WeakKeyDictionary()
        self._gates: set[_Gate] = set()
        guard.on_change = self._rules_changed

    async def enclose(self, page: PageDriver) -> None:
        """Sends nothing while the rules have not changed."""
        browser = page.tenancy.browser
        gate = _Gate.of(browser.connection)
        for host, port in browser.endpoints:
            self.guard.add_endpoint(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        self.guard.in_users_browser |= browser.is_personal
        self._stopped.setdefault(page, [])
        page.websockets.block(self.guard.restrictions.blocked)
        self._gates.add(gate)
        gate.fences.add(self)
        await asyncio.shield(gate.update())

    async def lift(self) -> None:
        for page in self._stopped:
            page.websockets.block(frozenset())
        while self._gates:
            gate = self._gates.pop()
            gate.fences.discard(self)
            gate.update()

    def take_stopped(self, page: PageDriver) -> list[Stopped]:
        stopped, self._stopped[page] = self._stopped.get(page, []), []
        return stopped

    def patterns(self) -> set[tuple[str, str]]:
        """URL pattern and resource type. Only what might be refused is paused, so no rules cost nothing."""
        guard = self.guard
        patterns = {(f"*{domain}*", "") for domain in guard.restrictions.blocked}
        patterns |= {
            (f"*://{host}*" if port in (80, 443) else f"*:{port}/*", "") for host, port in guard.endpoints
        }
        if guard.restrictions.allow_lists or guard.in_users_browser:
            patterns.add(("*", "Document"))
        if guard.memory.opened_files or guard.in_users_browser:
            patterns.add(("file:*", ""))
        return patterns

    async def stops(self, paused: Json, connection: Connection) -> str | None:
        """The error with which to fail this request, if it is the task's and is forbidden."""
        guard, url, frame_id = self.guard, paused["request"]["url"], paused.get("frameId", "")
        is_document = paused["resourceType"] == "Document"
        if not is_document:
            host, port = host_and_port(url)
            forbidden = (
                guard.is_protected_file(url)
                if url.startswith("file:")
                else covering(guard.restrictions.blocked, host) or guard.is_endpoint(host, port)
            )
            return "BlockedByClient" if forbidden and await self._owner(frame_id, connection) else None
        objection = guard.objection(url)
        is_new = not objection and await guard.is_new_site(url)
        if not (objection or is_new) or not (page := await self._owner(frame_id, connection)):
            return None
        is_inner = any(frame_id in tab.frames and frame_id != tab.target_id for tab in page.tabs.values())
        if is_new and (is_inner or page.with_person or guard.approver.holds("site", site_of(host_of(url)))):
            return None
        stopped = Stopped(url, paused["request"]["method"], frame_id, objection)
        self._stopped[page] = [*self._stopped[page], stopped][-_MOST_REMEMBERED:]
        page.fenced_at = time.monotonic()
        # An aborted navigation leaves the tab as it was, with whatever has been typed into it.
        return "Aborted" if page.current and frame_id == page.current.target_id else "BlockedByClient"

    def _rules_changed(self) -> None:
        for gate in self._gates:
            gate.update()
        for page in self._stopped:
            page.websockets.block(self.guard.restrictions.blocked)

    async def _owner(self, frame_id: str, connection: Connection) -> PageDriver | None:
        frames = [frame_id]
        if not self._showing(frames):
            with suppress(CdpError):
                told = await connection.browser.send("Target.getTargetInfo", {"targetId": frame_id})
                if told["targetInfo"]["type"] in ("service_worker", "shared_worker"):
                    return self._served_by(told["targetInfo"])
                # A popup's first request can come before the news of the popup.
                frames += [told["targetInfo"].get(link) for link in ("openerId", "parentFrameId")]
        return self._showing(frames)

    def _served_by(self, worker: Json) -> PageDriver | None:
        """Such a worker belongs to no tab, but fetches for any that shows its site."""
        for page in self._stopped:
            shown = {host_and_port(frame.url) for tab in page.tabs.values() for frame in tab.frames.values()}
            is_here = worker.get("browserContextId") == page.tenancy.context_id
            if is_here and host_and_port(worker["url"].removeprefix("blob:")) in shown:
                return page
        return None

    def _showing(self, frames: list[str]) -> PageDriver | None:
        for page in self._stopped:
            known = {*page.popups, *(frame_id for tab in page.tabs.values() for frame_id in tab.frames)}
            if known.intersection(frames):
                return page
        return None


class _Gate:
    """A connection has one set of interception patterns, which all its tasks share."""

    @classmethod
    def of(cls, connection: Connection) -> "_Gate":
        if connection not in _gates:
            _gates[connection] = cls(connection)
        return _gates[connection]

    def __init__(self, connection: Connection) -> None:
        self.fences: set[Fence] = set()
        self._connection = ref(connection)
        self._patterns: set[tuple[str, str]] = set()
        self._applied: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._applied.set_result({})
        self._deciding: set[asyncio.Task[None]] = set()
        connection.browser.on("Fetch.requestPaused", self._paused)

    def update(self) -> "asyncio.Future[Json]":
        patterns = {pattern for fence in self.fences for pattern in fence.patterns()}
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
            deciding = asyncio.create_task(self._decide(paused, connection))
            self._deciding.add(deciding)
            deciding.add_done_callback(self._deciding.discard)

    async def _decide(self, paused: Json, connection: Connection) -> None:
        request, error = {"requestId": paused["requestId"]}, None
        try:
            for fence in tuple(self.fences):
                error = error or await fence.stops(paused, connection)
        except Exception:
            error = "Failed"  # a request that cannot be judged does not leave
        if error:
            connection.browser.send("Fetch.failRequest", request | {"errorReason": error})
        else:
            connection.browser.send("Fetch.continueRequest", request)


_gates: WeakKeyDictionary[Connection, _Gate] = WeakKeyDictionary()
