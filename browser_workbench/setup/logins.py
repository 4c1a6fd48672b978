"""Getting logins into a lasting profile, and out of it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from ..browsers.browser import Browser
from ..browsers.storage import StorageState
from ..cdp import CdpError, Disconnected
from ..protocol.environment import Environment
from ..protocol.options import RunOptions
from ..session.pool import BrowserPool
from ..util.errors import UsageError, WorkbenchError
from ..util.text import one_line
from ..util.urls import full_url, is_web

_LOOK_EVERY_S = 0.5


async def sign_in(
    pool: BrowserPool,
    options: RunOptions,
    environment: Environment,
    url: str | None,
    until: Callable[[Browser], Awaitable[object]],
) -> None:
    """Shows the profile until `until` returns, or its last tab is closed."""
    if url and not is_web(url := full_url(url)):
        raise UsageError(f"{one_line(url)} is not a web address. Give one such as https://example.com/login.")
    async with _opened(pool, options, environment, window=True) as (browser, _):
        await browser.open_for_user(url or "about:blank")
        waiting = asyncio.ensure_future(until(browser))
        try:
            with suppress(Disconnected):
                while not waiting.done() and await browser.pages():
                    await asyncio.wait([waiting], timeout=_LOOK_EVERY_S)
        finally:
            waiting.cancel()


async def import_state(
    pool: BrowserPool, options: RunOptions, environment: Environment, path: Path
) -> list[str]:
    """Adds to what the profile has, and says what it took."""
    state = StorageState.read(path)
    async with _opened(pool, options, environment, window=False) as (browser, context_id):
        await state.load(browser, context_id)
        browser.origins |= {each.origin for each in state.origins}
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
    pool: BrowserPool, options: RunOptions, environment: Environment, path: Path
) -> StorageState:
    pool.find(options, environment).require_profile()
    async with _opened(pool, options, environment, window=False) as (browser, context_id):
        state = await StorageState.capture(browser, context_id, browser.origins)
    state.write(path)
    return state


@asynccontextmanager
async def _opened(
    pool: BrowserPool, options: RunOptions, environment: Environment, *, window: bool
) -> AsyncIterator[tuple[Browser, str]]:
    if not options.profile.strip():
        raise UsageError("Name the profile.")
    if other := options.backend.with_window if window else options.backend.without_window:
        options = options.model_copy(update={"browser": other})
    backend = pool.backend(options, environment)
    try:
        with pool.pinned(backend):
            browser = await pool.connect(backend)
            yield browser, await browser.profile_context(options.profile)
    except CdpError as error:
        raise WorkbenchError(f"The browser failed ({error}). Try again.") from error
    finally:
        if not (backend.users or pool.is_in_use(backend) or backend.capabilities.has_user_logins):
            await pool.close_backend(backend)
