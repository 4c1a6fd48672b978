"""A cloud's account, and the browsers that we start in it and must therefore stop."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from filelock import FileLock, Timeout

from ...policy.credentials import Credentials, OtherEndpoint
from ...protocol.browsers import BACKENDS, BackendInfo
from ...protocol.environment import Environment
from ...protocol.events.browser import BrowserNotice
from ...store import Store
from ...store.rentals import Rental, Rentals
from ...util import scopes
from ...util.background import in_background, logged
from ...util.errors import UsageError, WorkbenchError
from ...util.redaction import conceal_url
from ..backend import Backend, BackendConfig, BrowserError, backend_class, beside_store
from ..browser import Browser, DownloadProgress
from ..profiles import Profile, Profiles, profile_named
from ..remote import RemoteBrowser, Socket, open_socket, socket_address
from .api import Cloud, CloudError, CloudSession

START_TIMEOUT_S = 180
_POLL_S = 0.5
_DOWNLOAD_POLLS = 60

log = logging.getLogger(__name__)


class MissingKey(BrowserError):
    def __init__(self, info: BackendInfo, variables: tuple[str, ...]) -> None:
        connect = f"`browser connect --browser {info.name}`"
        super().__init__(
            "not_configured", f"{info.label} is not set up. Run {connect}, or set {' and '.join(variables)}."
        )
        self.variables = variables


def cloud_keys(kind: str, environment: Environment) -> dict[str, str]:
    """By the name of its variable, which also names it in the keyring."""
    credentials = Credentials(environment.state_folder, environment.variables)

    def saved(name: str) -> str:
        try:
            return credentials.get(name, endpoint=_api_of(kind).base_url(environment), variable=name) or ""
        except OtherEndpoint as error:
            raise OtherEndpoint(f"{error} Set {name}, or save the key again.") from None

    return _whole(kind, {name: environment.get(name) or saved(name) for name in BACKENDS[kind].keys})


def missing_keys(kind: str, environment: Environment) -> tuple[str, ...]:
    try:
        cloud_keys(kind, environment)
    except MissingKey as missing:
        return missing.variables
    except OtherEndpoint:
        return BACKENDS[kind].keys
    return ()


def save_keys(kind: str, environment: Environment, typed: Mapping[str, str]) -> None:
    try:
        keys = _whole(kind, typed)
    except MissingKey as missing:
        raise UsageError(
            f"{missing.variables[0]} is empty, or holds characters that no key has. Enter it again."
        ) from None
    for name, key in keys.items():
        Credentials(environment.state_folder, environment.variables).set(
            name, key, endpoint=_api_of(kind).base_url(environment)
        )


def _whole(kind: str, written: Mapping[str, str]) -> dict[str, str]:
    keys = {name: key.strip() for name, key in written.items()}
    if missing := tuple(
        name for name, key in keys.items() if not (key and key.isascii() and key.isprintable())
    ):
        raise MissingKey(BACKENDS[kind], missing)
    return keys


def _api_of(kind: str) -> type[Cloud]:
    backend = backend_class(kind)
    if not issubclass(backend, CloudBackend):
        raise UsageError(f"The {kind} browser is not in a cloud. Choose another --browser.")
    return backend.api


@asynccontextmanager
async def open_cloud(kind: str, environment: Environment) -> AsyncIterator[Cloud]:
    api, keys = _api_of(kind), await asyncio.to_thread(cloud_keys, kind, environment)
    async with aclosing(api(BACKENDS[kind], keys, environment)) as cloud:
        yield cloud


class CloudProfiles:
    def __init__(self, kind: str, environment: Environment) -> None:
        self._kind, self._environment = kind, environment

    async def list(self) -> list[Profile]:
        async with open_cloud(self._kind, self._environment) as cloud:
            return await cloud.profiles()

    async def create(self, name: str) -> Profile:
        async with open_cloud(self._kind, self._environment) as cloud:
            return await cloud.create_profile(name)

    async def delete(self, name: str) -> None:
        async with open_cloud(self._kind, self._environment) as cloud:
            await cloud.delete_profile(profile_named(name, await cloud.profiles(), self._kind).id)


class CloudBrowser(RemoteBrowser):
    def __init__(
        self,
        socket: Socket,
        label: str,
        home: Path,
        fetch_download: Callable[[str, int, Path], Awaitable[None]],
    ) -> None:
        super().__init__(socket, label, home)
        self._fetch_download = fetch_download

    async def shares_our_disk(self) -> bool:
        return False

    async def downloaded_file(self, progress: DownloadProgress, name: str) -> Path:
        path = self.temp_folder.path / secrets.token_hex(8)
        await self._fetch_download(name, progress.received, path)
        return path


class CloudBackend(Backend):
    """A cloud's module subclasses this, and names its `api`."""

    api: ClassVar[type[Cloud]]

    def __init__(self, config: BackendConfig) -> None:
        super().__init__(config)
        self._store, self._rentals = config.store, Rentals(config.store.database)
        self._name = self.options.backend.label
        self._session_id = config.session_id
        cloud_keys(self.options.browser, config.environment)  # refuses a missing one
        own_keys = {name: config.environment.get(name) for name in self.options.backend.keys}
        # It needs these to stop the browser, and leaves the pool with its last user.
        self.environment = self.environment.model_copy(
            update={"variables": self.environment.variables | own_keys}
        )
        self._asking: asyncio.Task[None] | None = None
        self._rental: Rental | None = None
        self._lock: FileLock | None = None

    @classmethod
    def profiles(cls, info: BackendInfo, environment: Environment) -> Profiles:
        return CloudProfiles(info.name, environment)

    @property
    def key(self) -> Hashable:
        """The account is part of it, so no caller works in a browser that another's key pays for."""
        options = self.options
        owner = ("profile", options.profile) if options.profile else ("session", self._session_id)
        return (
            options.browser,
            self._account_of(self.environment),
            owner,
            options.proxy,
            options.proxy_country,
        )

    def serves(self, environment: Environment) -> bool:
        return self._account_of(environment) == self._account_of(self.environment)

    async def verify(self) -> None:
        async with open_cloud(self.options.browser, self.environment) as cloud:
            profiles = await cloud.profiles()
        if self.options.profile:
            profile_named(self.options.profile, profiles, cloud.kind)

    def _account_of(self, environment: Environment) -> tuple[str, ...]:
        """Callers with no key in their variables use the saved one, which is the same for all."""
        return self.api.base_url(environment), *map(environment.get, self.options.backend.keys)

    async def close(self) -> None:
        """If the stop fails, this may be called again. So may the next process's sweep."""
        await super().close()
        with scopes.within(self._scoping):  # it has the saved key, though the keyring may be locked by now
            await self._stop()

    async def _open(self) -> Browser:
        try:
            async with open_cloud(self.options.browser, self.environment) as cloud:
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
        name = self.options.profile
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
            self._rental = replace(rental, browser_id=await cloud.start(self.options, profile_id, rental.tag))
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
        url = await socket_address(session.cdp_url or "", {}, self.environment)
        conceal_url(url)
        browser = CloudBrowser(
            await open_socket(url, self.environment),
            f"{self._name} browser {session.id}",
            self.environment.home,
            self._fetch_download,
        )
        browser.live_url = session.live_url
        return browser

    async def _fetch_download(self, name: str, size: int, path: Path) -> None:
        """A file reaches the cloud's store a little after the browser has it, and may be renamed on the way."""
        assert self._rental and self._rental.browser_id
        async with open_cloud(self.options.browser, self.environment) as cloud:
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
            await _stop(self._rental, self._lock, self._store, self.environment)
            self._rental = None


async def orphaned_browsers(store: Store) -> list[Rental]:
    """Those that no living process is using."""
    found = []
    for rental in await Rentals(store.database).all():
        with suppress(Timeout), _lock_of(rental, store):
            found.append(rental)
    return found


async def stop_orphaned_browsers(store: Store, environment: Environment) -> list[str]:
    """Stop what earlier processes could not, and say how each attempt went."""
    told = []
    for rental in await orphaned_browsers(store):
        try:
            await _stop(rental, _lock_of(rental, store), store, beside_store(environment, store))
            told.append(f"Stopped a {BACKENDS[rental.cloud].label} browser that had been left running.")
        except WorkbenchError as error:
            log.exception("Stopping an abandoned cloud browser failed")
            told.append(str(error))
    return told


async def _stop(rental: Rental, lock: FileLock, store: Store, environment: Environment) -> None:
    try:
        async with open_cloud(rental.cloud, environment) as cloud:
            if rental.browser_id:
                await _stop_if_running(cloud, rental.browser_id)
            elif cloud.keeps_tags:  # the request failed, but may have made a browser
                for session in await cloud.list():
                    if session.tag == rental.tag:
                        await _stop_if_running(cloud, session.id)
    except WorkbenchError as error:
        lock.release()
        raise CloudError(
            f"The {BACKENDS[rental.cloud].label} browser {rental.browser_id or 'that was asked for'} could not be "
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
