"""A cloud browser that we start, and therefore stop."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from ...cdp import Json
from ...protocol.events.browser import BrowserNotice
from ...protocol.options.browser import BrowserOptions
from ...store import Store
from ...store.rentals import Rental, Rentals
from ...util.background import in_background, logged
from ...util.errors import WorkbenchError
from ...util.redaction import conceal_url
from ..browser import Browser
from ..errors import BrowserError, CloudError
from ..profiles import profile_named
from ..remote import AttachedBrowser, socket_address
from ..source import Source
from . import PROVIDERS, Cloud, CloudSession, open_cloud

START_TIMEOUT_S = 180
_POLL_S = 0.5
_DOWNLOAD_POLLS = 60

log = logging.getLogger(__name__)


class CloudBrowser(AttachedBrowser):
    is_ours = True
    fetch_download: Callable[[str, int, Path], Awaitable[None]]

    async def shares_our_disk(self) -> bool:
        return False

    async def downloaded_file(self, progress: Json, name: str) -> Path:
        path = self.scratch.path / secrets.token_hex(8)
        await self.fetch_download(name, progress["receivedBytes"], path)
        return path


class CloudSource(Source):
    billed = True

    def __init__(self, options: BrowserOptions, store: Store) -> None:
        super().__init__()
        self._options, self._store, self._rentals = options, store, Rentals(store.database)
        self._name = PROVIDERS[options.browser].name
        self._asking: asyncio.Task[None] | None = None
        self._rental: Rental | None = None
        self._lock: FileLock | None = None

    async def close(self) -> None:
        """If the stop fails, this may be called again. So may the next process's sweep."""
        await super().close()
        await self._stop()

    async def _open(self) -> Browser:
        try:
            async with open_cloud(self._options.browser, self._store.home) as cloud:
                if self._rental and self._rental.browser_id:
                    return await self._reconnect(cloud, self._rental.browser_id)
                await self._stop()
                self.waiting = BrowserNotice(state="starting", text=f"Starting a {self._name} browser.")
                return await self._start(cloud)
        except BrowserError:
            raise
        except OSError as error:
            raise BrowserError(
                "socket_dropped",
                f"The {self._name} browser does not answer ({type(error).__name__}). Try again.",
            ) from None

    async def _start(self, cloud: Cloud) -> Browser:
        name = self._options.profile
        profile_id = profile_named(name, await cloud.profiles(), cloud.kind).id if name else None
        try:
            # Cancelling the request would lose the id of a browser that starts all the same.
            self._asking = in_background("Asking for a cloud browser", self._ask(cloud, profile_id))
            await asyncio.shield(self._asking)
            assert self._rental and self._rental.browser_id
            async with asyncio.timeout(START_TIMEOUT_S):
                while (session := await cloud.describe(self._rental.browser_id)).status == "starting":
                    await asyncio.sleep(_POLL_S)
            if session.status == "stopped":
                raise CloudError(f"{self._name} could not start a browser: {session.error or 'it closed'}.")
            return await self._connect(session)
        except BaseException as error:
            # The first failure is the one to tell, and `close` tries again.
            with logged("Stopping a cloud browser", WorkbenchError):
                await self._stop()
            if isinstance(error, CloudError) and error.code == "no_answer" and not cloud.keeps_tags:
                hint = f"It may have started a browser: see `browser cloud list --browser {cloud.kind}`."
                raise CloudError(f"{error} {hint}", code=error.code) from None
            raise

    async def _ask(self, cloud: Cloud, profile_id: str | None) -> None:
        rental = self._rental = Rental(secrets.token_hex(8), cloud.kind)
        self._lock = _lock_of(rental, self._store)
        self._lock.acquire()
        await self._rentals.put(rental)
        try:
            self._rental = replace(
                rental, browser_id=await cloud.start(self._options, profile_id, rental.tag)
            )
        except CloudError as error:
            if error.turned_down or error.code == "unreachable":
                self._rental = None
                await _forget(rental, self._lock, self._store)
            raise
        await self._rentals.put(self._rental)

    async def _reconnect(self, cloud: Cloud, browser_id: str) -> Browser:
        session = await cloud.describe(browser_id)
        if session.status == "active":
            return await self._connect(session)
        await self._stop()
        raise BrowserError(
            "browser_closed", f"The {self._name} browser has stopped. The next step starts a new one."
        )

    async def _connect(self, session: CloudSession) -> Browser:
        url = await socket_address(session.cdp_url or "", {})
        conceal_url(url)
        browser = await CloudBrowser.connect(url, f"{self._name} browser {session.id}")
        browser.live_url, browser.fetch_download = session.live_url, self._fetch_download
        return browser

    async def _fetch_download(self, name: str, size: int, path: Path) -> None:
        """A file reaches the cloud's store a little after the browser has it, and may be renamed on the way."""
        assert self._rental and self._rental.browser_id
        async with open_cloud(self._options.browser, self._store.home) as cloud:
            for _ in range(_DOWNLOAD_POLLS):
                for file in reversed(await cloud.downloads(self._rental.browser_id)):
                    if file.size == size and file.name.startswith(name.partition(".")[0]):
                        return await cloud.fetch(file, path)
                await asyncio.sleep(_POLL_S)
        raise CloudError(f"{self._name} did not list it among the browser's downloads")

    async def _stop(self) -> None:
        if self._asking:
            await asyncio.wait([self._asking])
        if self._rental and self._lock:
            await _stop(self._rental, self._lock, self._store)
            self._rental = None


async def abandoned_rentals(store: Store) -> list[Rental]:
    """Those that no living process is using."""
    found = []
    for rental in await Rentals(store.database).all():
        with suppress(Timeout), _lock_of(rental, store):
            found.append(rental)
    return found


async def sweep_rentals(store: Store) -> list[str]:
    """Stop what earlier processes could not, and say how each attempt went."""
    told = []
    for rental in await abandoned_rentals(store):
        try:
            await _stop(rental, _lock_of(rental, store), store)
            told.append(f"Stopped a {PROVIDERS[rental.cloud].name} browser that had been left running.")
        except WorkbenchError as error:
            log.exception("Stopping an abandoned cloud browser failed")
            told.append(str(error))
    return told


async def _stop(rental: Rental, lock: FileLock, store: Store) -> None:
    try:
        async with open_cloud(rental.cloud, store.home) as cloud:
            if rental.browser_id:
                await _stop_if_running(cloud, rental.browser_id)
            elif cloud.keeps_tags:  # the request failed, but may have made a browser
                for session in await cloud.list():
                    if session.tag == rental.tag:
                        await _stop_if_running(cloud, session.id)
    except WorkbenchError as error:
        lock.release()
        raise CloudError(
            f"The {PROVIDERS[rental.cloud].name} browser {rental.browser_id or 'that was asked for'} could not be "
            f"stopped, and may still be billed. {error} `browser recover` tries again, as does the next task.",
            code="stop_failed",
        ) from None
    await _forget(rental, lock, store)


async def _stop_if_running(cloud: Cloud, browser_id: str) -> None:
    try:
        await cloud.stop(browser_id)
    except CloudError as error:
        if error.status != 404 and (await cloud.describe(browser_id)).status != "stopped":
            raise


async def _forget(rental: Rental, lock: FileLock, store: Store) -> None:
    # After a failed close the store is shut, and the next sweep removes the row.
    with logged("Forgetting a stopped cloud browser"):
        await Rentals(store.database).remove(rental.tag)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def _lock_of(rental: Rental, store: Store) -> FileLock:
    return FileLock(store.folder / "locks" / f"rental-{rental.tag}.lock", timeout=0, thread_local=False)
