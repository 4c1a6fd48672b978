"""A run's request that the user sign in, and the page that they do it on."""

import asyncio
import secrets
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress

from ..browsers.backend import NoDisplay
from ..browsers.logins import add_logins, read_logins
from ..browsers.sign_in_window import SignInWindow
from ..browsers.storage import write_session_storage
from ..cdp import CdpError
from ..page.driver import PageDriver
from ..protocol.events.permission import SignInAnswered, SignInRequested
from ..protocol.logins import Logins
from ..protocol.refusals import Refusal
from ..tools.tool import ToolContext
from ..util.background import in_background, logged, uninterrupted
from ..util.errors import UsageError, WorkbenchError
from ..util.redaction import redact
from ..util.text import one_line
from ..util.urls import host_of, is_web, origin_of
from .approvals import SessionApprover
from .browser_session import BrowserSession

_LOOK_EVERY_S = 0.5
_NO_DISPLAY = (
    "There is no display here to open the sign-in page on, so the task goes on waiting. "
    "Run `browser answer {id}` in a terminal on the desktop."
)


class SignIns:
    def __init__(self, context: ToolContext, pages: BrowserSession) -> None:
        self._context, self._pages = context, pages
        self._request: SignInRequested | None = None
        self._url = ""
        self._window: SignInWindow | None = None
        self._said = ""
        """Where the page is, once it is shown."""
        self._screen: Mapping[str, str] = {}
        self._watching: asyncio.Task[None] | None = None
        self._held = AsyncExitStack()
        self._turn = asyncio.Lock()

    @property
    def can_ask(self) -> bool:
        """Each of a batch's rows would need a sign-in of its own, unless they share a profile."""
        approver, run = self._context.approver, self._pages.run
        is_worth_it = run.root_id == self._pages.session_id or run.options.capabilities.shares_profile
        return isinstance(approver, SessionApprover) and approver.can_ask and is_worth_it

    async def ask(self, reason: str) -> None:
        """Returns once the user has had the chance to sign in on the current page. The task's tab may not have moved."""
        context, approver = self._context, self._context.approver
        if not (self.can_ask and isinstance(approver, SessionApprover)):
            raise Refusal(
                "no_one_to_ask",
                "no one can be asked to sign in during this run. Call done with success=false, and name the site.",
            )
        url = (await (await context.driver()).tab()).main.url
        if not is_web(url):
            raise Refusal("invalid_arguments", "no site is open. `navigate` to the sign-in page first.")
        site, answers = host_of(url), approver.grants.sign_ins
        earlier = answers.get(site)
        async with approver.turn():
            answer = answers.get(site)
            # One answer does for the rows and helpers that were waiting for the same, and a no for all later ones.
            is_declined = answer and not answer.is_done and self._pages.run.root_id != self._pages.session_id
            if answer is None or (answer is earlier and not is_declined):
                answer = answers[site] = await self._wait_for_user(approver, url, reason)
        if not answer.is_done:
            said = f" They said: {one_line(answer.reason, 2000)}" if answer.reason else ""
            raise Refusal("approval_denied", f"the user did not sign in to {site}.{said}")

    async def show(self, screen: Mapping[str, str]) -> str:
        """Puts the page before whoever has that screen, and says where it is."""
        async with self._turn:
            if self._request is None:
                raise UsageError("That task is not waiting for a sign-in. `browser inbox` shows what waits.")
            if self._window and screen == self._screen:
                return self._said
            await self._put_away(keeps=True)
            try:
                if self._pages.shows_on(screen):
                    await self._driver()
                    self._said, closed = await self._pages.hand_over(screen), self._wait_for_tab
                else:
                    self._window, self._screen = await self._open_window(screen), screen
                    self._said, closed = "The sign-in page is open in a window.", self._window.wait_closed
            except NoDisplay:
                raise UsageError(_NO_DISPLAY.format(id=self._context.journal.session_id)) from None
            except (CdpError, Refusal) as error:
                raise WorkbenchError(f"The browser could not show the page ({error}). Try again.") from error
            answer = SignInAnswered(request_id=self._request.request_id).model_dump_json()

            async def answer_when_closed() -> None:
                await closed()
                await self._context.store.mailbox.post(self._context.journal.session_id, "answer", answer)

            self._watching = in_background("Watching a sign-in", answer_when_closed())
            return self._said

    async def _wait_for_user(self, approver: SessionApprover, url: str, reason: str) -> SignInAnswered:
        context = self._context
        request = SignInRequested(
            request_id=secrets.token_hex(6),
            site=host_of(url),
            reason=redact(reason),
            profile=context.options.profile,
        )
        self._request, self._url, is_declined = request, url, False
        self._pages.gives_way = True
        try:
            answer = await approver.response_to(request)
            assert isinstance(answer, SignInAnswered)
            is_declined = not answer.is_done
            return answer
        finally:  # a sign-in that was made still counts if the run is stopped, or gives up waiting
            self._request = None
            await uninterrupted(self._finish(keeps=not is_declined))

    async def _finish(self, *, keeps: bool) -> None:
        try:
            async with self._turn:
                await self._put_away(keeps=keeps)
        finally:
            self._pages.gives_way = False

    async def _open_window(self, screen: Mapping[str, str]) -> SignInWindow:
        driver = self._pages.connected
        # The site that sent the tab to another's sign-in page expects it back.
        loads = driver.current.traffic.since(0, "Document") if driver and driver.current else []
        urls = [*(url for each in loads for url in (each.first_hop.url, each.url)), self._url]
        origins = map(origin_of, filter(is_web, urls))
        async with AsyncExitStack() as held:
            browser = await held.enter_async_context(self._pages.browser_with_window(screen))
            async with self._pages.own_logins() as (source, context_id):
                logins = await read_logins(source, context_id, origins)
            window = await SignInWindow.open(browser, logins, self._url)
            self._held = held.pop_all()
        return window

    async def _put_away(self, *, keeps: bool) -> None:
        watching, window, self._watching, self._window = self._watching, self._window, None, None
        if watching:
            watching.cancel()
            await asyncio.wait([watching])
        if window:
            async with self._held:
                changed = await window.close()
            if keeps:
                with logged("Taking over a sign-in", CdpError):
                    await self._take_over(window, changed)

    async def _take_over(self, window: SignInWindow, changed: Logins) -> None:
        async with self._pages.own_logins() as (browser, context_id):
            await add_logins(browser, context_id, changed)
        if not (driver := self._pages.connected):
            return
        origin, items = window.session_storage
        if items and (tab := driver.current) and not tab.closed:
            await write_session_storage(driver.context.browser, tab.target_id, origin, items)
        if self._pages.forgets_logins:
            await self._pages.login_watch.signed_in(driver, window.origins, changed)

    async def _driver(self) -> PageDriver:
        """A cloud's browser may have been let go during the wait, which the first try is told."""
        with suppress(Refusal):
            return await self._context.driver()
        return await self._context.driver()

    async def _wait_for_tab(self) -> None:
        while (driver := self._pages.connected) and driver.current and not driver.current.closed:
            self._pages.touch()
            await asyncio.sleep(_LOOK_EVERY_S)
