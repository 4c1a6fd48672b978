"""A task's place in a profile that it shares with the user and with other tasks."""

import asyncio
import hashlib
import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from ..cdp import CdpError, Disconnected, Json
from ..protocol.refusals import Refusal
from ..store.database import now_ms
from ..store.leases import Lease, Leases
from ..util.background import in_background, logged
from ..util.errors import WorkbenchError
from ..util.urls import origin_of
from .browser import PAGES_ONLY, Browser
from .context import BrowserContext, TabInfo
from .focus import FocusKeeper


class LeasedContext(BrowserContext):
    private = False

    def __init__(
        self, browser: Browser, context_id: str, leases: Leases, session_id: str, term_s: float
    ) -> None:
        super().__init__(browser, context_id)
        self.session_id = session_id
        self._leases, self._term_s, self._epoch = leases, term_s, secrets.token_hex(8)
        self._expires_ms = 0
        self._shown = ""
        self._places: dict[str, str] = {}
        self._news = asyncio.Event()
        self._renewing: asyncio.Task[None] | None = None
        self._adopting: set[asyncio.Task[object]] = set()
        self._focus = None if browser.is_ours or browser.headless else FocusKeeper(browser.root)

    @classmethod
    async def enter(
        cls, browser: Browser, profile: str, leases: Leases, session_id: str, term_s: float
    ) -> "LeasedContext":
        context_id = await browser.profile_context(profile)
        await browser.root.send("Target.setDiscoverTargets", PAGES_ONLY)
        await browser.prepare_context(context_id, private=False)
        await reclaim_expired(browser, context_id, leases, sparing=session_id)
        context = cls(browser, context_id, leases, session_id, term_s)
        await context.work()
        return context

    async def retake(self, *, interrupted: bool) -> str | None:
        """Take back the session's earlier tabs, and return its current one.

        A tab that has gone to another site since the task left it is now the user's.
        """
        earlier = [e for e in await self._leases.all(self.context_id) if e.session_id == self.session_id]
        urls = await self._urls() if earlier else {}
        for lease in earlier:
            url = urls.get(lease.target_id)
            if url is None or not (interrupted or origin_of(url) == _site(lease.place)):
                await self._leases.drop(lease.epoch, [lease.target_id])
            elif (
                await self._take(lease.target_id, url, opened=lease.opened, shown=lease.shown) and lease.shown
            ):
                self._shown = lease.target_id
        return self._shown or None

    async def _new_tab(self) -> str:
        target_id = await super()._new_tab()
        await self._take(target_id, "about:blank", opened=True)
        return target_id

    async def use(self, target_id: str) -> None:
        if now_ms() >= self._expires_ms and target_id in self._held:  # the machine slept through a renewal
            await self._renew()
            if target_id not in self._held:
                raise Refusal(
                    "lease_expired", "another task has had that tab since. Open one with `tabs new`."
                )
        await super().use(target_id)
        if self._focus:
            self._focus.look()

    async def claim(self, target_id: str) -> None:
        tab = await self._find(target_id)
        if tab.owner != "task" and not await self._take(target_id, tab.url, opened=False):
            raise Refusal("not_owned", "another task is working in that tab. Open one with `tabs new`.")

    async def release(self, target_id: str) -> None:
        await super().release(target_id)
        await asyncio.gather(*self._adopting)
        await self._leases.drop(self._epoch, [target_id])

    async def survey(self) -> list[TabInfo]:
        taken = {lease.target_id for lease in await self._leases.all(self.context_id) if lease.in_force}
        return [
            replace(tab, owner="other") if tab.owner == "user" and tab.target_id in taken else tab
            for tab in await super().survey()
        ]

    def note(self, current: str, urls: Mapping[str, str]) -> None:
        """Where a step left the task's tabs, so that any later move is known to be the user's.

        No step waits for the store. The next renewal carries this, and comes early for a new tab or site.
        """
        moved = {tab: _place(url) for tab, url in urls.items() if tab == current or tab not in self._places}
        is_news = current != self._shown or any(
            _site(place) != _site(self._places.get(tab, "")) for tab, place in moved.items()
        )
        self._shown, self._places = current, self._places | moved
        if is_news:
            self._news.set()

    async def work(self) -> None:
        await self._renew(working=True)
        self._renewing = self._renewing or in_background("Renewing leases", self._keep_renewing())

    async def rest(self) -> None:
        """The run has ended. The leases run out, and meanwhile bar no claim."""
        self._stop_renewing()
        await self._renew(working=False)

    async def drop_taken_over(self) -> None:
        urls = await self._urls()
        moved = [
            lease.target_id
            for lease in await self._own()
            if origin_of(urls.get(lease.target_id, "")) != _site(lease.place)
        ]
        self._held -= await self._leases.drop(self._epoch, moved)

    async def end(self, *, keep_page: bool = False) -> None:
        self._stop()
        self._stop_renewing()
        await self._renew()
        # Without a connection the tabs stay as they are, for the session to retake or a sweep to close.
        with logged("Closing a task's tabs", CdpError), suppress(Disconnected):
            await _reclaim(self.browser, self._leases, await self._own(), keep_page=keep_page)
        await self._renew(
            working=False, expires_ms=now_ms() + (0 if self.browser.connected else round(self._term_s * 1000))
        )
        self._held.clear()

    def _is_popup(self, target: Json) -> bool:
        return self._renewing is not None and target.get("openerId") in self._held

    def _adopt(self, target: Json) -> None:
        taking = self._take(target["targetId"], target["url"], opened=not self.resting)
        for work in (taking, *([self._focus.restore()] if self._focus else [])):
            self._adopting.add(task := in_background("Adopting a popup", work))
            task.add_done_callback(self._adopting.discard)
        super()._adopt(target)

    async def _take(self, target_id: str, url: str, *, opened: bool, shown: bool = False) -> bool:
        lease = Lease(
            target_id,
            self.context_id,
            self.session_id,
            self._epoch,
            _place(url),
            opened,
            self._term_end(),
            shown=shown,
        )
        if taken := await self._leases.take(lease):
            self._held.add(target_id)
        return taken

    async def _renew(self, **values: object) -> None:
        await asyncio.gather(*self._adopting)
        before, expires_ms = set(self._held), self._term_end()
        places = {tab: place for tab, place in self._places.items() if tab in before}
        kept = await self._leases.update(
            self._epoch, places, self._shown, **{"expires_ms": expires_ms} | values
        )
        self._held -= before - kept
        self._expires_ms = expires_ms

    async def _keep_renewing(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), self._term_s / 3)
            self._news.clear()
            with logged("Renewing leases", WorkbenchError):
                await self._renew()

    def _stop_renewing(self) -> None:
        if self._renewing:
            self._renewing.cancel()
            self._renewing = None

    def _term_end(self) -> int:
        return now_ms() + round(self._term_s * 1000)

    async def _own(self) -> list[Lease]:
        return [lease for lease in await self._leases.all(self.context_id) if lease.epoch == self._epoch]

    async def _urls(self) -> dict[str, str]:
        return {page["targetId"]: page["url"] for page in await self.browser.pages(self.context_id)}


def _place(url: str) -> str:
    """An address may hold a token, so only its origin and a digest are stored."""
    digest = hashlib.sha256(url.partition("#")[0].encode(errors="replace")).hexdigest()
    return f"{origin_of(url)} {digest[:16]}"


def _site(place: str) -> str:
    return place.rpartition(" ")[0]


async def reclaim_expired(browser: Browser, context_id: str, leases: Leases, *, sparing: str = "") -> int:
    """Clear up after tasks whose process died. Returns how many tabs were closed."""
    expired = [each for each in await leases.all(context_id) if each.expired and each.session_id != sparing]
    return await _reclaim(browser, leases, expired, keep_page=True) if expired else 0


async def _reclaim(browser: Browser, leases: Leases, ended: Iterable[Lease], *, keep_page: bool) -> int:
    urls = {page["targetId"]: page["url"] for page in await browser.pages()}
    closed = 0
    for lease in ended:
        url = urls.get(lease.target_id)
        if keep_page and lease.shown and url and not url.startswith("about:blank"):
            continue
        untouched = url is not None and _place(url) == lease.place
        # Closing the last tab would end a browser that is not ours to end.
        may_close = browser.is_unseen or (
            lease.opened and untouched and (browser.is_ours or len(urls) - closed > 1)
        )
        if await leases.drop(lease.epoch, [lease.target_id]) and url is not None and may_close:
            with logged("Closing a tab", CdpError), suppress(Disconnected):
                await browser.root.send("Target.closeTarget", {"targetId": lease.target_id})
                closed += 1
    return closed
