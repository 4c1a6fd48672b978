"""Getting logins into a lasting profile, and out of it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from ..browsers.backend import Notify
from ..browsers.browser import Browser
from ..browsers.logins import add_logins, read_logins
from ..browsers.sign_in_window import SignInWindow
from ..browsers.storage import StorageState
from ..cdp import CdpError, Disconnected
from ..protocol.environment import Environment
from ..protocol.options import RunOptions
from ..session.pool import BrowserPool
from ..store.leases import Leases
from ..util.background import gather_logged, uninterrupted
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line
from ..util.urls import full_url, is_web, origin_of

_LOOK_EVERY_S = 0.5


async def sign_in(
    pool: BrowserPool,
    options: RunOptions,
    environment: Environment,
    url: str | None,
    until: Callable[[Browser], Awaitable[object]],
    notify: Notify | None = None,
) -> None:
    """Shows the profile until `until` returns, or the user has closed their tabs. Tasks work on in it meanwhile."""
    if url and not is_web(url := full_url(url)):
        raise UsageError(f"{one_line(url)} is not a web address. Give one such as https://example.com/login.")
    options = options.model_copy(update={"browser": options.backend.with_window or options.browser})
    if options.profile.strip() and pool.is_held_by_others(options, environment):
        return await _sign_in_on_a_copy(pool, options, environment, url, until)
    async with _opened(pool, options, environment, notify, offline=False) as (browser, context_id):
        earlier = {each.id for each in await browser.pages()} if browser.capabilities.can_park else set()
        await browser.open_for_user(url or "about:blank")

        async def users_tabs() -> set[str]:
            leased = {lease.target_id for lease in await Leases(pool.store.database).all(context_id)}
            return {each.id for each in await browser.pages()} - earlier - leased

        async def closed() -> None:
            while await users_tabs():
                await asyncio.sleep(_LOOK_EVERY_S)

        with suppress(Disconnected):
            await _either(until(browser), closed())
            if browser.capabilities.can_park:  # tasks may keep the browser open
                await gather_logged("Closing a tab", map(browser.close_tab, await users_tabs()))
    return None


async def _sign_in_on_a_copy(
    pool: BrowserPool,
    options: RunOptions,
    environment: Environment,
    url: str | None,
    until: Callable[[Browser], Awaitable[object]],
) -> None:
    """A running task has the profile open in a browser that cannot show it here."""
    async with _opened(pool, options, environment) as (holder, context_id):
        logins = await read_logins(holder, context_id, [origin_of(url)] if url else [])
    async with pool.borrow(options.model_copy(update={"profile": ""}), environment, closes=True) as browser:
        window = await SignInWindow.open(browser, logins, url or "about:blank")
        try:
            await _either(until(browser), window.wait_closed())
        finally:
            changed = await uninterrupted(window.close())
            async with _opened(pool, options, environment) as (holder, context_id):
                await add_logins(holder, context_id, changed)


async def _either(*waits: Awaitable[object]) -> None:
    tasks = [asyncio.ensure_future(each) for each in waits]
    try:
        for done in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
            done.result()
    finally:
        for task in tasks:
            task.cancel()


async def keep_login(
    pool: BrowserPool,
    options: RunOptions,
    environment: Environment,
    session_id: str,
    notify: Notify | None = None,
) -> str:
    """Adds a sign-in by hand to what the profile has, and says what it did."""
    if (pages := pool.sessions.get(session_id)) and session_id in pool.offers:
        await pages.login_watch.refresh(pages.connected)
    login = await pool.offers.find(session_id)
    async with _opened(pool, options, environment, notify) as (browser, context_id):
        browser.remark = ""  # that a new profile has no logins
        await add_logins(browser, context_id, login.own)
        await add_logins(browser, context_id, login.others, replace=False)
    await pool.offers.note_kept(login, name := options.profile.strip())
    return f"Kept the login to {one_line(', '.join(login.sites), 300)} in the profile {one_line(name)}."


async def import_state(
    pool: BrowserPool, options: RunOptions, environment: Environment, path: Path, notify: Notify | None = None
) -> list[str]:
    """Adds to what the profile has, and says what it took."""
    state = StorageState.read(path)
    async with _opened(pool, options, environment, notify) as (browser, context_id):
        await state.load(browser, context_id)
        browser.note_origins(each.origin for each in state.origins)
        kept = {
            (each.domain, each.name) for each in (await StorageState.capture(browser, context_id, ())).cookies
        }
    lost = [each.domain for each in state.cookies if (each.domain, each.name) not in kept]
    told = [
        f"Imported {len(state.cookies) - len(lost)} cookie(s) and the storage of {len(state.origins)} origin(s)."
    ]
    if lost:
        told.append(
            f"Left out {len(lost)} expired or invalid cookie(s), of {one_line(', '.join(sorted(set(lost))), 300)}."
        )
    if any(each.indexed_db for each in state.origins):
        told.append("Left out IndexedDB. If a site keeps its login there, use `browser login`.")
    return told


async def export_state(
    pool: BrowserPool, options: RunOptions, environment: Environment, path: Path, notify: Notify | None = None
) -> StorageState:
    pool.find(options, environment).require_profile()
    async with _opened(pool, options, environment, notify) as (browser, context_id):
        state = await StorageState.capture(browser, context_id, browser.origins)
    state.write(path)
    return state


@asynccontextmanager
async def _opened(
    pool: BrowserPool,
    options: RunOptions,
    environment: Environment,
    notify: Notify | None = None,
    *,
    offline: bool = True,
) -> AsyncIterator[tuple[Browser, str]]:
    """`offline` work asks no site, so it needs no window, and any browser that has the profile open will do."""
    if not options.profile.strip():
        raise UsageError("Name the profile.")
    if offline and (other := options.backend.without_window):
        options = options.model_copy(update={"browser": other})
    try:
        async with pool.borrow(options, environment, notify=notify, offline=offline, closes=True) as browser:
            yield browser, await browser.profile_context(options.profile)
    except CdpError as error:
        raise WorkbenchError(f"The browser failed ({error}). Try again.") from error
