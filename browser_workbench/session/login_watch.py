"""Noticing that the user signs in by hand, in a task whose cookies would end with it."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

from ..browsers.logins import changes, read_logins, split_by_hosts
from ..cdp import CdpError
from ..page.driver import PageDriver
from ..page.locator import sign_in_state
from ..page.tab import DialogOpened, DocumentChanged, Tab
from ..protocol.logins import HeldLogin, Logins
from ..protocol.refusals import Refusal
from ..util.background import in_background, logged
from ..util.urls import host_of, is_web, origin_of
from .login_offers import LoginOffers

_LOOK_EVERY_S = 0.5
_UNREADABLE = (CdpError, Refusal, DialogOpened, DocumentChanged, TimeoutError)
_TIMEOUT_S = 2


class LoginWatch:
    """A sign-in is a sign-in page that has gone, after a password was typed or the site's stored data changed."""

    def __init__(self, session_id: str, offers: LoginOffers, is_running: Callable[[], bool]) -> None:
        self._session_id, self._offers, self._is_running = session_id, offers, is_running
        self._before = self._latest = Logins()
        self._origins: dict[str, None] = {}
        """Those that the user has been on."""
        self._asking: set[str] = set()
        """The hosts whose sign-in pages they have met, since the last sign-in."""
        self._has_typed = False
        self._hosts: set[str] = set()
        """Those that they have signed in to."""
        self._looking: asyncio.Task[None] | None = None

    async def start(self, driver: PageDriver) -> None:
        """The user is about to have the page."""
        if self._looking and not self._looking.done():
            return
        with logged("Reading a task's logins", CdpError):
            await self._shown_sign_ins(driver)
            self._latest = await self._read(driver)
        self._before = self._before if self._hosts else self._latest
        self._looking = in_background("Watching for a sign-in", self._keep_looking(driver))

    def password_typed(self, origin: str) -> None:
        self._asking.add(host_of(origin))
        self._has_typed = True

    async def stop(self, driver: PageDriver | None) -> None:
        """The task has its page again."""
        looking, self._looking = self._looking, None
        if looking:
            looking.cancel()
            await asyncio.wait([looking])
        with logged("Reading a task's logins", CdpError):
            if driver and looking:
                await self._look(driver, with_storage=True)
        self._asking, self._has_typed = set(), False
        await self.refresh(driver)

    async def refresh(self, driver: PageDriver | None) -> None:
        """An offer that stands gets the cookies as they are now, since a site may renew them."""
        if driver and self._hosts and self._session_id in self._offers:
            with logged("Reading a task's logins", CdpError):
                self._offers.update(self._held(await self._read(driver)))

    async def signed_in(self, driver: PageDriver, origins: Iterable[str], changed: Logins) -> None:
        """In a window that was opened for nothing else, whose changes the task has been given."""
        if changed:
            self._origins |= dict.fromkeys(origins)
            self._hosts |= set(map(host_of, origins))
            now = await self._read(driver)
            self._before = changes(changed, now)
            await self._offers.offer(self._held(now), is_running=self._is_running())

    async def _keep_looking(self, driver: PageDriver) -> None:
        with suppress(CdpError):
            while True:
                await asyncio.sleep(_LOOK_EVERY_S)
                await self._look(driver, with_storage=False)

    async def _look(self, driver: PageDriver, *, with_storage: bool) -> None:
        """Reading storage takes a tab, which would get in the user's way."""
        if await self._shown_sign_ins(driver) or not self._asking:
            return
        context = driver.context
        if with_storage:
            now = await self._read(driver)
        else:
            now = Logins(await context.browser.read_cookies(context.context_id), self._latest.storage)
        hosts = self._asking | {host_of(tab.main.url) for tab in driver.tabs.values() if _was_led_there(tab)}
        changed, _ = split_by_hosts(Logins(), changes(self._latest, now), hosts)
        if self._has_typed or changed:
            self._hosts |= hosts
            self._latest, self._asking, self._has_typed = now, set(), False
            await self._offers.offer(self._held(now), is_running=self._is_running())

    async def _shown_sign_ins(self, driver: PageDriver) -> bool:
        """Notes where the user is. True if they are still at a sign-in page, or that cannot be told."""
        verdicts = []
        for tab in [each for each in driver.tabs.values() if not each.closed and is_web(each.main.url)]:
            url, is_asking = tab.main.url, True
            self._origins[origin_of(url)] = None
            with suppress(*_UNREADABLE):
                async with asyncio.timeout(_TIMEOUT_S):
                    if is_asking := bool(await sign_in_state(tab)):
                        self._asking.add(host_of(url))
            verdicts.append(is_asking or tab.main.navigating)
        return bool(verdicts) and all(verdicts)

    async def _read(self, driver: PageDriver) -> Logins:
        return await read_logins(driver.context.browser, driver.context.context_id, self._origins)

    def _held(self, now: Logins) -> HeldLogin:
        own, others = split_by_hosts(self._before, now, self._hosts)
        return HeldLogin(self._session_id, tuple(sorted(self._hosts)), own, others)


def _was_led_there(tab: Tab) -> bool:
    """By a redirect or a posted form, as from an identity provider back to the site that asked for the sign-in."""
    request = tab.traffic.document(tab.main.id)
    return bool(request and is_web(tab.main.url) and (request.redirected_from or request.writes))
