"""A backend is one way to get a browser. `protocol/browsers.py` lists them, and this module opens them."""

import asyncio
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import TYPE_CHECKING

from ..protocol.browsers import BACKENDS, OLDEST_CHROME, BackendInfo
from ..protocol.environment import Environment
from ..protocol.events.browser import BrowserNotice, Condition
from ..protocol.options import RunOptions
from ..util import scopes
from ..util.background import in_background, logged
from ..util.errors import UsageError
from .browser import Browser
from .profiles import Profiles
from .storage import StorageState

if TYPE_CHECKING:
    from ..store import Store

Notify = Callable[[BrowserNotice], Awaitable[object]]
_QUIET_S = 0.4
"""A connection that takes longer than this says what it is waiting for."""


class NoDisplay(UsageError):
    """A window cannot open."""


class BrowserError(UsageError):
    """Why a browser could not be had. The message ends with the next step."""

    def __init__(self, state: Condition, message: str) -> None:
        super().__init__(message)
        self.state: Condition = state


@dataclass(frozen=True, slots=True)
class BrowserChoice:
    """All that a backend which `can_prewarm` may need, so that it can start before the store is open."""

    options: RunOptions
    environment: Environment
    lean: bool = field(default=False, kw_only=True)
    """It will serve many short tasks, and should spend as little as it can on each."""


@dataclass(frozen=True, slots=True)
class BackendConfig(BrowserChoice):
    store: "Store"
    session_id: str = ""


class Backend(ABC):
    """However many tasks ask at once, it connects once.

    The constructor is cheap and starts nothing. It raises `UsageError` for options that cannot work.
    """

    lost_state: Condition = "socket_dropped"
    """What it means that its browser's connection has ended."""

    def __init__(self, config: BrowserChoice) -> None:
        self.options = config.options
        self.environment = config.environment.without_keys()
        """That of the caller who came first. It may outlast them, so it has none of their keys."""
        self.capabilities = self.options.capabilities
        self.users: set[str] = set()
        """The ids of the sessions that work in it."""
        self.used_at = time.monotonic()
        self.waiting: BrowserNotice | None = None
        """What a slow connection is waiting for."""
        self._opening: asyncio.Task[Browser] | None = None
        self._scoping = scopes.Scoping(scopes.Scope(is_shared=True))
        """Its connection serves every caller, and not only the first."""

    @classmethod
    def for_choice(cls, config: BackendConfig) -> "Backend":
        """One name may stand for several ways to the same browser."""
        return cls(config)

    @classmethod
    def label_here(cls, info: BackendInfo, environment: Environment) -> str | None:
        """What a picker calls it on this machine, or None if it has nothing to offer."""
        return info.label

    @classmethod
    def profiles(cls, info: BackendInfo, environment: Environment) -> Profiles:
        raise UsageError(
            f"A {info.name} browser has the one profile that it was started with. Choose another --browser."
        )

    @abstractmethod
    async def _open(self) -> Browser:
        """Start a browser or connect to one."""

    @property
    def key(self) -> Hashable:
        """Equal for runs that can share a browser. By default they must agree on each option that it takes."""
        options = self.options
        return options.browser, *(getattr(options, name) for name in options.backend.options)

    def serves(self, environment: Environment) -> bool:
        """Whether this caller may go on in a browser that it opened for an earlier one. It is asked at each step."""
        return True

    def time_zone_for(self, environment: Environment) -> str | None:
        """That caller's, if this is a Chromium of ours that began in another zone."""
        if "chromium" not in self.options.backend.options or environment.get("TZ") == self.environment.get(
            "TZ"
        ):
            return None
        zone = environment.get("TZ").removeprefix(":") or "/etc/localtime"
        return os.path.realpath(zone).rpartition("zoneinfo/")[2] if zone.startswith("/") else zone

    def conflicts_with(self, other: "Backend") -> bool:
        """Whether the two need something that only one can have at a time, such as a profile's folder."""
        return False

    def can_serve(self, other: "Backend") -> bool:
        """For two that conflict: whether this one's browser is true to all that the other's caller chose."""
        return False

    def shows_on(self, environment: Environment) -> bool:
        """Whether its pages can be put before that caller as they are."""
        return True

    async def wait_until_wanted(self) -> None:
        """Returns when another process is waiting for what it holds."""
        await asyncio.Event().wait()

    async def probe(self) -> None:  # noqa: B027
        """Raises if connecting would fail, as far as can be told without connecting or asking any server."""

    def ask_to_be_let_in(self) -> None:  # noqa: B027
        """Tells another process, which holds what this needs, to give way if it is idle."""

    async def verify(self) -> None:  # noqa: B027
        """For a billed backend: raises unless its account would give a browser. It starts none."""

    def require_profile(self) -> None:  # noqa: B027
        """For a backend that creates profiles: raises if the chosen one does not exist yet."""

    @property
    def current(self) -> Browser | None:
        """The last browser that it opened, which may have gone since."""
        opening = self._opening
        has_opened = opening and opening.done() and not opening.cancelled() and not opening.exception()
        return opening.result() if opening and has_opened else None

    @property
    def is_opening(self) -> bool:
        return self._opening is not None and not self._opening.done()

    @property
    def is_up(self) -> bool:
        return self.is_opening or bool(self.current and self.current.connected)

    def start(self) -> "asyncio.Task[Browser]":
        earlier = self.current
        if self._opening is None or not (self.is_opening or (earlier and earlier.connected)):
            with scopes.within(self._scoping):
                self._opening = in_background("Connecting to a browser", self._replace(earlier))
        return self._opening

    def start_with_tab(self) -> None:
        """For a task that is about to begin, where it `can_prewarm`. It may make the task's first tab too."""
        self.start()

    async def connect(self, notify: Notify | None = None) -> Browser:
        """A caller that gives up leaves the attempt pending, so that Chrome never prompts twice."""
        opening, told = self.start(), None
        while not opening.done():
            await asyncio.wait([opening], timeout=_QUIET_S)
            if notify and not opening.done() and self.waiting and self.waiting is not told:
                await notify(told := self.waiting)
        return opening.result()

    async def close(self) -> None:
        if self._opening:
            self._opening.cancel()
            await asyncio.wait([self._opening])
        if browser := self.current:
            await browser.close()

    async def _replace(self, earlier: Browser | None) -> Browser:
        if earlier:
            with logged("Closing a lost browser", OSError):
                await earlier.close()
        try:
            browser = await self._open()
        finally:
            self.waiting = None
        browser.capabilities = self.capabilities
        await _check_version(browser)
        return browser


async def _check_version(browser: Browser) -> None:
    """An older one would ignore some of the rules. A cloud's is not the user's to update, so they are only told."""
    found = re.search(r"(?:Chrome|Edg)/(\d+)", browser.product)
    if not found or int(found[1]) >= OLDEST_CHROME:
        return
    fault = f"The browser ({browser.label}) is Chrome {found[1]}, and the oldest that is supported is {OLDEST_CHROME}."
    if browser.capabilities.billed:
        browser.remark = f"{fault} It may not keep a page's WebSockets from a blocked domain."
        return
    await browser.close()
    raise BrowserError("not_configured", f"{fault} Update it, and try again.")


def backend_class(name: str) -> type[Backend]:
    module, _, attribute = BACKENDS[name].implementation.partition(":")
    found: type[Backend] = getattr(import_module(module, __package__), attribute)
    return found


def create_backend(config: BackendConfig) -> Backend:
    """Refuses a choice that cannot work, without starting anything. It never falls back to another."""
    options = config.options
    for name in ("proxy", "locale", "user_agent", "trust_certificate", "storage_state", "profile"):
        if getattr(options, name) and name not in options.backend.options:
            takers = ", ".join(info.name for info in BACKENDS.values() if name in info.options)
            raise UsageError(
                f"--{name.replace('_', '-')} does not apply to a {options.browser} browser, only to: {takers}. Drop it."
            )
    if options.storage_state:
        if options.profile:
            raise UsageError(
                "--storage-state would change the profile for good. Use `browser profile import`."
            )
        StorageState.read(options.storage_state)
    environment = beside_store(config.environment, config.store)
    return backend_class(options.browser).for_choice(replace(config, environment=environment))


def beside_store(environment: Environment, store: "Store") -> Environment:
    """Profiles and cloud keys are kept beside the log, unless that is in memory."""
    return (
        environment.model_copy(update={"state_folder": store.folder}) if store.database.path else environment
    )


def offered_backends(environment: Environment) -> list[BackendInfo]:
    """Those that can be chosen on this machine, for a picker. It reads the disk."""
    labels = ((info, backend_class(info.name).label_here(info, environment)) for info in BACKENDS.values())
    return [replace(info, label=label) for info, label in labels if label]


def open_profiles(name: str, environment: Environment) -> Profiles:
    return backend_class(name).profiles(BACKENDS[name], environment)
