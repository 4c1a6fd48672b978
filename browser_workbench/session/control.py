"""The control plane that the `browser` tool, F2 and the command line share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from functools import partial
from typing import Literal

from ..browsers.backend import Backend, BrowserError, Notify
from ..browsers.browser import Browser
from ..browsers.context import Owner, reclaim_expired
from ..browsers.profiles import ProfileInUse
from ..browsers.storage import cookie_summary
from ..cdp import CdpError
from ..protocol.actions import Arguments, Tabs
from ..protocol.effects import Output
from ..protocol.environment import Environment
from ..protocol.events import Payload
from ..protocol.events.browser import (
    BrowserConnected,
    BrowserLiveUrl,
    BrowserNotice,
    BrowserReconnected,
    BrowserTargetChanged,
    Condition,
)
from ..protocol.options import RunOptions
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..protocol.sessions import BrowserStatus, OwnedTab
from ..store.leases import Leases
from ..tools.acting import act
from ..tools.tool import AnyTool, Tool, ToolContext
from ..util.errors import UsageError, WorkbenchError
from .browser_states import State
from .pool import BrowserPool

_PROBE_S = 5
_MOST_LOGGED = 40
_SAFE_ACTIONS = "With `tabs`: switch, release or close the task's; claim the user's, who is asked; leave other tasks' alone."
_LOGGED = (BrowserConnected, BrowserReconnected, BrowserNotice, BrowserLiveUrl, BrowserTargetChanged)
_OPEN_ELSEWHERE = "The profile is open in another browser. A task joins that, or waits until it is idle."
_NEXT_STEPS: dict[Condition, str] = {
    "not_connected": "The first page action connects.",
    "starting": "It is starting. Wait a moment.",
    "connected": "",
    "handed_over": "The user has the page. The next action takes it back.",
    "socket_dropped": "The connection was lost. Recover goes back to the same tab.",
    "browser_closed": "The browser has exited. Recover starts another.",
    "target_gone": "The task's tab is gone. Navigating opens a new one.",
    "lease_expired": "The task was idle, and let go of its tabs. Its next action takes its page back.",
    "stopped": "The cloud browser was stopped. The next action starts another.",
}


class Control:
    """Over the browser of a session, or with none over the one that the options choose."""

    def __init__(
        self, pool: BrowserPool, options: RunOptions, environment: Environment, session_id: str = ""
    ) -> None:
        self._pool, self._session_id = pool, session_id
        pages = self._pool.sessions.get(session_id)
        # The next run of an ended session may have been given another browser.
        self._pages = pages if pages and (pages.running or pages.is_chosen_by(options)) else None
        self.options = self._pages.chosen if self._pages else options
        self._environment = pages.run.environment if pages and pages.running else environment

    async def status(self) -> BrowserStatus:
        """Never connects, so it neither prompts nor bills."""
        kind, profile = self.options.browser, self.options.profile
        try:
            backend = self._backend()
            browser = backend.current
            if backend.is_opening:
                notice = backend.waiting or BrowserNotice(state="starting", text=_NEXT_STEPS["starting"])
                return BrowserStatus(kind, profile, notice.state, notice.text)
            if not (browser and browser.connected):
                await backend.probe()
        except ProfileInUse:
            return BrowserStatus(kind, profile, "not_connected", _OPEN_ELSEWHERE)
        except UsageError as error:
            fault = error.state if isinstance(error, BrowserError) else "not_configured"
            return BrowserStatus(kind, profile, fault, str(error))
        state = self._condition(backend)
        label, live_url = (browser.label, browser.live_url) if browser else ("", None)
        return BrowserStatus(kind, profile, state, _NEXT_STEPS[state], label, live_url)

    async def connect(self, notify: Notify | None = None) -> None:
        """With no task to work in it, a cloud is only asked whether it takes the key."""
        pages = self._pages
        if pages and pages.running:
            try:
                await pages.driver(pages.run.rules)
            except Refusal as refusal:
                raise WorkbenchError(refusal.message[:1].upper() + refusal.message[1:]) from refusal
        elif self.options.capabilities.billed:
            await (await asyncio.to_thread(self._backend)).verify()
        else:
            async with self._profile(notify, offline=False):
                pass

    async def tabs(self, notify: Notify | None = None) -> list[OwnedTab]:
        """The tabs of the profile, and whose they are. The task's come first."""
        driver = self._pages.connected if self._pages else None
        if not (driver or self._is_shared):
            return []
        async with self._profile(notify) as (browser, context_id):
            targets = await browser.pages(context_id)
        leases = await Leases(self._pool.store.database).all(context_id)
        holders = {lease.target_id: lease.session_id for lease in leases if lease.in_force}
        found = []
        for target in targets:
            name = target.id
            is_held = driver is not None and driver.context.holds(name)
            owner: Owner = "task" if is_held else "other" if name in holders else "user"
            actions = {"task": ("switch", "release", "close"), "user": ("claim",), "other": ()}[owner]
            holder = self._session_id if is_held else holders.get(name)
            found.append(OwnedTab(name, target.title, target.url, owner, holder, actions))
        return sorted(found, key=lambda tab: (("task", "other", "user").index(tab.owner), tab.url))

    async def give(self, tab: OwnedTab) -> None:
        """The user's own choice of a tab, which needs no further approval. The next action takes it up."""
        await self._pool.of(self._session_id).give_tab(tab.id, tab.url)

    async def release(self, tab: OwnedTab) -> None:
        """Take a tab away from the task, and leave it open."""
        driver = self._pages.connected if self._pages else None
        if not (driver and driver.context.holds(tab.id)):
            raise UsageError("This task does not hold that tab.")
        await driver.context.release(tab.id)
        await driver.detach(tab.id)

    async def cookies(self, notify: Notify | None = None) -> dict[str, int]:
        async with self._profile(notify) as (browser, context_id):
            return await cookie_summary(browser, context_id)

    async def logs(self) -> list[str]:
        events = await self._pool.store.events.read(self._session_id, types=_LOGGED, last=_MOST_LOGGED)
        return [
            f"{datetime.fromtimestamp(e.ts_ms / 1000):%b %d %H:%M:%S}  {_told(e.payload)}" for e in events
        ]

    async def recover(self, notify: Notify | None = None) -> list[str]:
        """Mend what can be mended without harm, and say what was done."""
        told = await self._pool.sweep(self._environment)
        if browser := self._backend().current:
            await browser.ping(_PROBE_S)
        if browser and not (
            self._pages.connected if self._pages and self._pages.running else browser.connected
        ):
            await self.connect(notify)
            if (await self.status()).state in ("connected", "target_gone"):
                told.append("Connected again. Earlier refs are stale.")
        leases = Leases(self._pool.store.database)
        if self._is_shared and any(lease.expired and not lease.shown for lease in await leases.all()):
            async with self._profile(notify) as (browser, context_id):
                if closed := await reclaim_expired(browser, context_id, leases):
                    told.append(f"Closed {closed} tab(s) that tasks had left behind.")
        return told

    @property
    def _is_shared(self) -> bool:
        """Its tabs outlive this process."""
        return not self.options.capabilities.owned

    def _backend(self) -> Backend:
        return self._pool.find(self.options, self._environment, self._session_id)

    def _condition(self, backend: Backend) -> Condition:
        pages, browser = self._pages, backend.current
        if pages and (driver := pages.connected):
            tab = driver.current
            if pages.state is State.HANDED_OVER:
                return "handed_over"
            return "target_gone" if tab and (tab.closed or tab.crashed) else "connected"
        if browser and not browser.connected:
            return backend.lost_state
        if pages and pages.state in (State.EXPIRED, State.RELEASED):
            return "stopped" if backend.capabilities.billed else "lease_expired"
        return "connected" if browser else "not_connected"

    @asynccontextmanager
    async def _profile(
        self, notify: Notify | None, *, offline: bool = True
    ) -> AsyncIterator[tuple[Browser, str]]:
        try:
            if self._pages and (driver := self._pages.connected):
                yield driver.context.browser, driver.context.context_id
            else:
                async with self._pool.borrow(
                    self.options, self._environment, self._session_id, notify, offline=offline
                ) as browser:
                    yield browser, await browser.profile_context(self.options.profile)
        except CdpError as error:
            raise WorkbenchError(f"The browser failed ({error}). Try again.") from error


class BrowserCall(Arguments):
    tool = "browser"
    action: Literal["status", "connect", "ownership", "logs", "recover"] = "status"


def browser_tool(pool: BrowserPool, session_id: str) -> AnyTool:
    """The model's side of `Control`. It has no argument that could choose a browser."""
    return Tool(BrowserCall, partial(_run_tool, pool, session_id), group="browser")


async def _run_tool(pool: BrowserPool, session_id: str, context: ToolContext, wanted: BrowserCall) -> Reply:
    control = Control(pool, context.options, context.caller.environment, session_id)
    told: list[str] = []
    match wanted.action:
        case "ownership":
            listed = await act(context, Tabs(action="list"))
            return Reply((Output(text=_SAFE_ACTIONS), *listed.effects))
        case "logs":
            return Reply.plain("\n".join(await control.logs()) or "Nothing yet.", "Read the browser's log")
        case "connect":
            await context.driver()
        case "recover":
            try:
                told = await control.recover()
            except WorkbenchError as error:
                raise Refusal((await control.status()).state, str(error)) from error
    status = await control.status()
    lines = [*told, f"browser: {status.label or status.browser}", f"state: {status.state}"]
    if status.next_step:
        lines.append(f"next: {status.next_step}")
    return Reply.plain("\n".join(lines), f"Checked the browser: {status.state.replace('_', ' ')}")


def _told(payload: Payload) -> str:
    match payload:
        case BrowserConnected(browser=label):
            return f"Connected to {label}."
        case BrowserReconnected(browser=label):
            return f"Connected again, to {label}."
        case BrowserNotice(text=text):
            return text
        case BrowserLiveUrl():
            return "Got a live link."
    return "Took up a tab."
