"""One task's place in a browser: its context, and the tabs there that it may touch."""

import asyncio
import hashlib
import secrets
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..cdp import CdpError, Disconnected
from ..protocol.options import BrowserOptions
from ..protocol.refusals import Refusal
from ..store import Store
from ..store.database import now_ms
from ..store.leases import Lease, Leases
from ..util.background import in_background, logged
from ..util.errors import UsageError, WorkbenchError
from ..util.urls import is_web, origin_of
from .browser import Activity, Browser, GivenTab, RequestFilter, TargetInfo, Withdrawal

VIEWPORT = (1280, 720)
Owner = Literal["task", "user", "other"]


@dataclass(frozen=True, slots=True)
class TabInfo:
    target_id: str
    url: str
    title: str
    owner: Owner


class BrowserContext(ABC):
    isolated: bool
    """Its cookies and storage are the task's alone, and end with it."""

    def __init__(self, browser: Browser, context_id: str) -> None:
        self.browser = browser
        self.context_id = context_id
        self.viewport: tuple[int, int] | None = VIEWPORT if browser.headless else None
        """None leaves the window's own size."""
        self.time_zone: str | None = None
        """Its caller's, in a browser that a caller in another zone started."""
        self.is_hidden = False
        """The task is headless, in a browser that has a window for another."""
        self.on_popup: Callable[[str], None] = lambda target_id: None
        """Told of each tab that one of the task's pages opens."""
        self.on_withdrawn: Callable[[Withdrawal], None] = lambda withdrawal: None
        self.on_given: Callable[[TargetInfo], None] = lambda tab: None
        self.on_stop_asked: Callable[[], None] = lambda: None
        """These three are told of what the user does in the browser itself."""
        self.activity: Activity = "working"
        """Unless the task is working, what happens in its tabs is the user's doing."""
        self.origins: dict[str, None] = {}
        """Those that an isolated context's tabs have shown, the latest last."""
        self.filters: set[RequestFilter] = set()
        """What its pages' requests must pass."""
        self._held: set[str] = set()
        self._closed: set[str] = set()
        self._spare: str | None = None
        self._stop_listening = [
            browser.tab_opened.listen(self._opened),
            browser.tab_closed.listen(self._destroyed),
        ]

    @property
    def is_unseen(self) -> bool:
        """No user is looking at its tabs."""
        return self.browser.is_unseen or self.is_hidden

    def hide(self) -> None:
        """Before it has a tab. Its pages are then as they would be with no window."""
        self.is_hidden, self.viewport = True, VIEWPORT

    def set_activity(self, activity: Activity) -> None:
        self.activity = activity
        self.browser.apply_filters()

    def holds(self, target_id: str) -> bool:
        return target_id in self._held

    def has_held(self, target_id: str) -> bool:
        """Also true of a tab that closed while it was the task's."""
        return target_id in self._held or target_id in self._closed

    async def open_ahead(self) -> str:
        """Make the first tab before it is asked for."""
        self._spare = self._spare or await self._new_tab()
        return self._spare

    async def open_tab(self) -> str:
        """A blank tab, by its target id."""
        spare, self._spare = self._spare, None
        target_id = spare or await self._new_tab()
        self._held.add(target_id)
        return target_id

    async def use(self, target_id: str) -> None:
        """Called before each action on a tab. Refuses unless the task holds it."""
        if target_id not in self._held:
            raise Refusal("not_owned", "that tab is not this task's. Open one with `tabs new`.")

    async def claim(self, target_id: str) -> None:
        """Take over a tab, once the user has approved."""
        await self._find(target_id)
        self._held.add(target_id)

    async def release(self, target_id: str) -> None:
        await self._let_go(target_id)
        self.browser.release_tab(target_id)

    async def _let_go(self, target_id: str) -> None:
        await self.use(target_id)
        self._held.discard(target_id)

    async def close_tab(self, target_id: str) -> None:
        await self._let_go(target_id)
        if not self.browser.capabilities.owned and len(await self.browser.pages()) == 1:
            await self.browser.create_tab(self.context_id)  # or the browser would exit with its last tab
        await self.browser.close_tab(target_id)

    async def survey(self) -> list[TabInfo]:
        return [
            TabInfo(tab.id, tab.url, tab.title, "task" if tab.id in self._held else "user")
            for tab in await self.browser.pages(self.context_id)
            if tab.id != self._spare
        ]

    def set_filters(self, filters: Iterable[RequestFilter]) -> Awaitable[object] | None:
        """Also for filters whose patterns have changed. They are in force once the result, if any, is done."""
        earlier, self.filters = self.filters, set(filters)
        self.browser.filters = self.browser.filters - earlier | self.filters
        return self.browser.apply_filters()

    async def retake(self, *, interrupted: bool) -> str | None:
        """Take back the tabs that the session had in an earlier context, and return its current one."""
        return None

    def note(self, current: str, urls: Mapping[str, str]) -> None:  # noqa: B027
        """Where a step left the task's tabs, so that any later move is known to be the user's."""

    async def rest(self) -> None:  # noqa: B027
        """The run has ended, so others may claim its tabs."""

    async def wake(self, *, check_taken_over: bool) -> None:
        """The task goes on. With `check_taken_over`, it lets go of tabs that the user took to another site."""
        self.set_activity("working")

    @abstractmethod
    async def end(self, *, keep_page: bool = False) -> None:
        """`keep_page` leaves the current tab open, where it can outlive the context."""

    @abstractmethod
    def _is_popup(self, tab: TargetInfo) -> bool: ...

    async def _new_tab(self) -> str:
        create = self.browser.create_unseen_tab if self.is_hidden else self.browser.create_tab
        return await create(self.context_id)

    def _stop(self) -> None:
        while self._stop_listening:
            self._stop_listening.pop()()

    async def _find(self, target_id: str) -> TabInfo:
        for tab in await self.survey():
            if tab.target_id == target_id:
                return tab
        raise Refusal("tab_closed", "that tab is gone. `tabs list` shows the open ones.")

    def _opened(self, tab: TargetInfo) -> None:
        if tab.context_id == self.context_id and tab.id not in self._held and self._is_popup(tab):
            self._adopt(tab)

    def _adopt(self, tab: TargetInfo) -> None:
        self._held.add(tab.id)
        self.on_popup(tab.id)

    def _destroyed(self, target_id: str) -> None:
        if target_id in self._held:
            self._held.remove(target_id)
            self._closed.add(target_id)


class IsolatedContext(BrowserContext):
    """No one else can reach its tabs, so they need no lease."""

    isolated = True

    def __init__(self, browser: Browser, context_id: str) -> None:
        super().__init__(browser, context_id)
        self._stop_listening.append(browser.tab_changed.listen(self._moved))

    async def end(self, *, keep_page: bool = False) -> None:
        self._stop()
        with logged("Closing a context", CdpError), suppress(Disconnected):
            await self.browser.dispose_context(self.context_id)

    def _is_popup(self, tab: TargetInfo) -> bool:
        # A tab from a Ctrl+click names no opener, and unlike ours it does not start on about:blank.
        return tab.opener_id in self._held or tab.url != "about:blank"

    def _moved(self, tab: TargetInfo) -> None:
        if tab.context_id == self.context_id and is_web(tab.url):
            self.origins.pop(origin := origin_of(tab.url), None)
            self.origins[origin] = None


class LeasedContext(BrowserContext):
    """In a profile that the task shares with the user and with other tasks, each of its tabs is leased."""

    isolated = False

    def __init__(
        self,
        browser: Browser,
        context_id: str,
        leases: Leases,
        session_id: str,
        term_s: float,
        title: str = "",
    ) -> None:
        """The browser may show the `title` beside the task's tabs."""
        super().__init__(browser, context_id)
        self.session_id, self.title = session_id, title
        browser.holders.add(self)
        self._stop_listening += [
            browser.tab_withdrawn.listen(self._withdrawn),
            browser.tab_given.listen(self._given),
            browser.stop_asked.listen(lambda asked: asked == session_id and self.on_stop_asked()),
        ]
        self._leases, self._term_s, self._epoch = leases, term_s, secrets.token_hex(8)
        self._expires_ms = 0
        self._shown = ""
        self._places: dict[str, str] = {}
        self._news = asyncio.Event()
        self._renewing: asyncio.Task[None] | None = None
        self._adopting: set[asyncio.Task[object]] = set()
        self._keeps_focus = not (browser.capabilities.owned or browser.headless)
        self._restore_focus: Callable[[], Coroutine[Any, Any, None]] | None = None

    async def retake(self, *, interrupted: bool) -> str | None:
        """A tab that has gone to another site since the task left it is now the user's."""
        earlier = [e for e in await self._leases.all(self.context_id) if e.session_id == self.session_id]
        urls = await self._urls() if earlier else {}
        for lease in earlier:
            url = urls.get(lease.target_id)
            if url is None or not (interrupted or origin_of(url) == _site(lease.place)):
                await self._leases.drop(lease.epoch, [lease.target_id])
                self.browser.release_tab(lease.target_id)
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
        if self._keeps_focus:
            self._restore_focus = self.browser.save_focus()

    async def claim(self, target_id: str) -> None:
        tab = await self._find(target_id)
        if tab.owner != "task" and not await self._take(target_id, tab.url, opened=False, is_given=True):
            raise Refusal("not_owned", "another task is working in that tab. Open one with `tabs new`.")

    async def _let_go(self, target_id: str) -> None:
        await super()._let_go(target_id)
        await asyncio.gather(*self._adopting)
        await self._leases.drop(self._epoch, [target_id])

    async def survey(self) -> list[TabInfo]:
        taken = {lease.target_id for lease in await self._leases.all(self.context_id) if lease.in_force}
        return [
            replace(tab, owner="other") if tab.owner == "user" and tab.target_id in taken else tab
            for tab in await super().survey()
        ]

    def note(self, current: str, urls: Mapping[str, str]) -> None:
        """No step waits for the store. The next renewal carries this, and comes early for a new tab or site."""
        moved = {tab: _place(url) for tab, url in urls.items() if tab == current or tab not in self._places}
        is_news = current != self._shown or any(
            _site(place) != _site(self._places.get(tab, "")) for tab, place in moved.items()
        )
        self._shown, self._places = current, self._places | moved
        if is_news:
            self._news.set()

    async def rest(self) -> None:
        self._stop_renewing()
        await self._renew(working=False)

    async def wake(self, *, check_taken_over: bool) -> None:
        if check_taken_over:
            urls = await self._urls()
            moved = [
                lease.target_id
                for lease in await self._own()
                if origin_of(urls.get(lease.target_id, "")) != _site(lease.place)
            ]
            for target_id in await self._leases.drop(self._epoch, moved):
                self._held.discard(target_id)
                self.browser.release_tab(target_id)
        await self._renew(working=True)
        self._renewing = self._renewing or in_background("Renewing leases", self._keep_renewing())
        await super().wake(check_taken_over=check_taken_over)

    async def end(self, *, keep_page: bool = False) -> None:
        self._stop()
        self._stop_renewing()
        await self._renew()
        # Without a connection the tabs stay as they are, for the session to retake or a sweep to close.
        with logged("Closing a task's tabs", CdpError), suppress(Disconnected):
            await _reclaim(
                self.browser, self._leases, await self._own(), keep_page=keep_page, is_unseen=self.is_unseen
            )
        await self._renew(
            working=False, expires_ms=now_ms() + (0 if self.browser.connected else round(self._term_s * 1000))
        )
        self._held.clear()
        self.browser.holders.discard(self)

    def _is_popup(self, tab: TargetInfo) -> bool:
        return self._renewing is not None and tab.opener_id in self._held

    def _adopt(self, tab: TargetInfo) -> None:
        taking = self._take(tab.id, tab.url, opened=self.activity == "working")
        for work in (taking, *([self._restore_focus()] if self._restore_focus else [])):
            self._see_to(work)
        super()._adopt(tab)

    def _withdrawn(self, withdrawal: Withdrawal) -> None:
        if withdrawal.target_id in self._held:
            self._held.remove(withdrawal.target_id)
            self._see_to(self._leases.drop(self._epoch, [withdrawal.target_id]))
            self.on_withdrawn(withdrawal)

    def _given(self, given: GivenTab) -> None:
        if given.session_id == self.session_id:
            self._held.add(given.tab.id)
            self._see_to(self._take(given.tab.id, given.tab.url, opened=False, is_given=True))
            self.on_given(given.tab)

    def _see_to(self, work: Coroutine[Any, Any, object]) -> None:
        """In the background, but before the leases are next changed."""
        self._adopting.add(task := in_background("Changing a lease", work))
        task.add_done_callback(self._adopting.discard)

    async def _take(
        self, target_id: str, url: str, *, opened: bool, shown: bool = False, is_given: bool = False
    ) -> bool:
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
        if not await self._leases.take(lease):
            return False
        with suppress(CdpError):  # a popup may have closed already
            if await self.browser.assign_tab(target_id, self, is_given=is_given):
                self._held.add(target_id)
                return True
        await self._leases.drop(self._epoch, [target_id])
        return False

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
        return {page.id: page.url for page in await self.browser.pages(self.context_id)}


async def open_context(
    browser: Browser, options: BrowserOptions, store: Store, session_id: str, title: str = ""
) -> BrowserContext:
    """A session's place in the browser."""
    if not browser.capabilities.shares_profile:
        return await isolated_context(browser)
    leases, context_id = Leases(store.database), await browser.profile_context(options.profile)
    await browser.prepare_context(context_id, isolated=False)
    await reclaim_expired(browser, context_id, leases, sparing=session_id)
    context = LeasedContext(browser, context_id, leases, session_id, options.idle_timeout, title)
    await context.wake(check_taken_over=False)
    return context


async def isolated_context(browser: Browser) -> BrowserContext:
    """A throwaway context, signed out and apart from every other."""
    if not browser.capabilities.isolates_contexts:
        raise UsageError(
            f"This needs pages that are kept apart from all logins, which {browser.label} cannot make. "
            "Choose another --browser."
        )
    context = IsolatedContext(browser, await browser.create_context())
    try:
        await browser.prepare_context(context.context_id, isolated=True)
    except BaseException:
        await context.end()
        raise
    return context


def _place(url: str) -> str:
    """An address may hold a token, so only its origin and a digest are stored."""
    digest = hashlib.sha256(url.partition("#")[0].encode(errors="replace")).hexdigest()
    return f"{origin_of(url)} {digest[:16]}"


def _site(place: str) -> str:
    return place.rpartition(" ")[0]


async def reclaim_expired(browser: Browser, context_id: str, leases: Leases, *, sparing: str = "") -> int:
    """Clear up after tasks whose process died. Returns how many tabs were closed."""
    expired = [each for each in await leases.all(context_id) if each.expired and each.session_id != sparing]
    return (
        await _reclaim(browser, leases, expired, keep_page=True, is_unseen=browser.is_unseen)
        if expired
        else 0
    )


async def _reclaim(
    browser: Browser, leases: Leases, ended: Iterable[Lease], *, keep_page: bool, is_unseen: bool
) -> int:
    urls = {page.id: page.url for page in await browser.pages()}
    closed = 0
    for lease in ended:
        url = urls.get(lease.target_id)
        if keep_page and lease.shown and url and not url.startswith("about:blank"):
            continue
        untouched = url is not None and _place(url) == lease.place
        # Closing the last tab would end a browser that is not ours to end.
        may_close = is_unseen or (
            lease.opened and untouched and (browser.capabilities.owned or len(urls) - closed > 1)
        )
        if not await leases.drop(lease.epoch, [lease.target_id]) or url is None:
            continue
        if not may_close:
            browser.release_tab(lease.target_id)
            continue
        with logged("Closing a tab", CdpError), suppress(Disconnected):
            await browser.close_tab(lease.target_id)
            closed += 1
    return closed
