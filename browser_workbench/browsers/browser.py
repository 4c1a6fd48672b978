"""What the workbench asks of a connected browser, whichever backend it came from.

Pages are driven through the CDP session of their tab. All else is a method here, so a backend needs no
browser-level CDP session.
"""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeVar

from ..cdp import CdpError, CdpSession, Disconnected, Json
from ..protocol.browsers import Capabilities
from ..util.background import logged

T = TypeVar("T")
Uncover = Callable[[], Awaitable[object]]
Activity = Literal["working", "resting", "handed_over"]

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class TargetInfo:
    """A tab, a frame in another process, or a worker."""

    id: str
    kind: str
    url: str
    title: str = ""
    context_id: str = ""
    opener_id: str = ""
    parent_frame_id: str = ""

    @property
    def is_worker(self) -> bool:
        """One that serves a site, and belongs to no single page."""
        return self.kind in ("service_worker", "shared_worker")


@dataclass(frozen=True, slots=True)
class DownloadStart:
    id: str
    frame_id: str
    name: str
    url: str = ""


@dataclass(frozen=True, slots=True)
class DownloadProgress:
    id: str = ""
    state: Literal["inProgress", "completed", "canceled"] = "inProgress"
    received: int = 0
    total: int = 0
    path: str = ""
    """Where it was saved on the browser's machine, if the browser says."""


@dataclass(frozen=True, slots=True)
class PausedRequest:
    url: str
    method: str
    resource_type: str
    frame_id: str
    body: str = ""


@dataclass(frozen=True, slots=True)
class RequestPattern:
    url: str
    """With `*` for any text."""
    resource_type: str = ""


@dataclass(frozen=True, slots=True)
class Forbidden:
    """The part of a task's rules that a browser can apply by itself, where it cannot pause a request."""

    domains: frozenset[str]
    allow_lists: frozenset[frozenset[str]]
    """A document's host must be on every one of these."""
    ports: frozenset[int]
    """Of this machine."""
    writes: bool


@dataclass(frozen=True, slots=True)
class Withdrawal:
    """The user has taken a tab back, in the browser itself."""

    target_id: str
    how: Literal["dragged_out", "cancelled", "toolbar"]


@dataclass(frozen=True, slots=True)
class GivenTab:
    session_id: str
    tab: TargetInfo


class RequestFilter(Protocol):
    """Decides which requests of one task's pages may leave the browser."""

    def patterns(self) -> set[RequestPattern]:
        """The requests that it may want to stop. No other needs to be paused."""

    def forbidden(self) -> Forbidden: ...

    def covers(self, frame_id: str, target: TargetInfo | None) -> bool:
        """Whether the frame is the task's. `target` is given for a frame that no filter knew by its id."""

    async def judge(self, request: PausedRequest) -> str | None:
        """The CDP error reason with which to fail the request, or None to let it go."""


class TabHolder(Protocol):
    """A task that has tabs in a profile which it shares."""

    session_id: str
    title: str
    activity: Activity
    filters: set[RequestFilter]

    def holds(self, target_id: str) -> bool: ...


class Signal(Generic[T]):
    def __init__(self) -> None:
        self._listeners: list[Callable[[T], object]] = []

    def listen(self, listener: Callable[[T], object]) -> Callable[[], None]:
        """Returns the function that stops listening."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def emit(self, value: T) -> None:
        for listener in tuple(self._listeners):
            try:
                listener(value)
            except Exception:
                log.exception("A listener to the browser failed")


class Browser(ABC):
    """A call that fails raises `CdpError`, or `Disconnected` once the browser is gone."""

    def __init__(self, label: str, *, product: str, user_agent: str) -> None:
        self.label, self.product, self.user_agent = label, product, user_agent
        self.capabilities = Capabilities()
        """Its backend fills these in."""
        self.is_mac = "Macintosh" in user_agent
        """Editing shortcuts go by the browser's system, which may not be ours."""
        self.headless = "Headless" in user_agent
        self.endpoints: set[tuple[str, int]] = set()
        """The hosts and ports at which it is debugged, which no page may reach."""
        self.direct_url: str | None = None
        """Where another CDP client could connect. It may hold a token."""
        self.live_url: str | None = None
        self.remark = ""
        """For the user, from the first task that connects."""
        self.origins: set[str] = set()
        """Those that a lasting profile is known to have visited. Chromium cannot list the ones with storage."""
        self.own_tabs: set[str] = set()
        """Tabs that serve the connection, and belong to no task or user."""
        self.filters: set[RequestFilter] = set()
        """Those of all its tasks. A change counts from the next `apply_filters`."""
        self.holders: set[TabHolder] = set()
        """The same goes for these, and for their activity."""
        self.tab_withdrawn, self.tab_given = Signal[Withdrawal](), Signal[GivenTab]()
        self.stop_asked = Signal[str]()
        """The user has asked, in the browser, that the session of that id be stopped."""
        self.tab_opened, self.tab_changed = Signal[TargetInfo](), Signal[TargetInfo]()
        self.tab_closed = Signal[str]()
        self.download_began, self.download_progressed = Signal[DownloadStart](), Signal[DownloadProgress]()

    @property
    def is_unseen(self) -> bool:
        """No user can have made one of its tabs theirs."""
        return self.capabilities.owned and self.headless and not self.live_url

    # Liveness

    @property
    @abstractmethod
    def connected(self) -> bool: ...

    @abstractmethod
    async def wait_closed(self) -> None: ...

    @abstractmethod
    async def ping(self, deadline: float) -> None:
        """Drops the connection if the browser does not answer in time. Never raises."""

    @abstractmethod
    async def close(self) -> None: ...

    # Contexts

    @abstractmethod
    async def profile_context(self, profile: str) -> str:
        """The id of the context that holds the profile's cookies."""

    @abstractmethod
    async def prepare_context(self, context_id: str, *, isolated: bool) -> None:
        """A task is about to work there. From now on its tabs and downloads are signalled."""

    async def create_context(self) -> str:
        """Needed for `isolates_contexts`, as is `dispose_context`."""
        raise NotImplementedError

    async def dispose_context(self, context_id: str) -> None:
        raise NotImplementedError

    async def grant_permission(self, context_id: str, origin: str, name: str) -> None:
        """In an isolated context, until that ends. `name` is as in the web's Permissions API."""
        raise NotImplementedError

    # Tabs

    @abstractmethod
    async def pages(self, context_id: str | None = None) -> list[TargetInfo]:
        """Asks the browser alone, so a discarded or hung tab costs nothing. `own_tabs` are left out."""

    async def front_tabs(self, context_id: str) -> set[str]:
        """Those that the user may be looking at. Where there are several, the browser cannot tell which."""
        return set()

    async def assign_tab(self, target_id: str, holder: TabHolder, *, is_given: bool) -> bool:
        """For a browser that keeps its own account of whose each tab is. False if it holds this one to be the user's."""
        return True

    def set_farewell(self, target_id: str, event: tuple[str, str]) -> None:  # noqa: B027
        """For a browser that may detach us by itself. It then dispatches an event of that type and detail in each frame."""

    def release_tab(self, target_id: str) -> None:  # noqa: B027
        """It stays open, and is the user's again."""

    @abstractmethod
    async def create_tab(self, context_id: str) -> str:
        """A blank tab, proven to be in the context. Beside a user's tabs it opens in the background."""

    async def create_unseen_tab(self, context_id: str) -> str:
        """For a headless task that has joined a browser with a window."""
        return await self.create_tab(context_id)

    @abstractmethod
    async def open_for_user(self, url: str) -> str:
        """A tab in front, which is no task's."""

    @abstractmethod
    async def close_tab(self, target_id: str) -> None: ...

    @abstractmethod
    async def attach(self, target_id: str) -> CdpSession: ...

    @abstractmethod
    def detach(self, session: CdpSession) -> Awaitable[object]:
        """Undoes all that was set through the session. It need not be awaited."""

    @abstractmethod
    def detached_session(self) -> CdpSession:
        """Stands for a tab that is gone: every call fails."""

    @abstractmethod
    async def bring_to_front(self, target_id: str) -> None: ...

    async def resize_window(self, target_id: str, size: tuple[int, int]) -> None:  # noqa: B027
        """Gives the tab's page that size, where the browser can."""

    async def cover(self, target_id: str) -> Uncover | None:
        """Input to a window's selected tab would raise that window, so another tab is selected for a while.

        None if there is no need, or no way: each of CDP's ways to select a tab raises the window too.
        """
        return None

    @asynccontextmanager
    async def opening_popup(self, target_id: str) -> AsyncIterator[None]:
        """For while the tab opens a popup, for which Chrome raises its window. It undoes what it can of that."""
        yield

    async def put_away(self, target_id: str) -> None:  # noqa: B027
        """For a window of ours that the user is through with. It is minimised, and no input to that tab restores it."""

    def save_focus(self, *, expires: bool = True) -> Callable[[], Coroutine[Any, Any, None]] | None:
        """For a browser whose popups take the front: the function that puts the user's tab back.

        If it `expires`, it does nothing after a few seconds.
        """
        return None

    @abstractmethod
    async def stop_orphaned_workers(self, context_id: str) -> None:
        """In a profile, a service worker would run on after its pages, and under no task's rules."""

    @asynccontextmanager
    async def helper_tab(self, context_id: str) -> AsyncIterator[CdpSession]:
        """A blank tab for our own scripts."""
        target_id = await self._create_helper_tab(context_id)
        self.own_tabs.add(target_id)
        try:
            yield await self.attach(target_id)
        finally:
            with logged("Closing a tab", CdpError), suppress(Disconnected):
                await self.close_tab(target_id)
            self.own_tabs.discard(target_id)

    async def _create_helper_tab(self, context_id: str) -> str:
        return await self.create_tab(context_id)

    # Request interception

    def apply_filters(self) -> asyncio.Future[Json] | None:
        """Needed for `intercepts_requests`. The filters are in force once the result, if any, is done."""
        return None

    # Cookies

    @abstractmethod
    async def read_cookies(self, context_id: str) -> list[Json]:
        """Those of an isolated context, or of a profile of ours, as CDP's `Network.Cookie`."""

    @abstractmethod
    async def write_cookies(self, context_id: str, cookies: Iterable[Json]) -> None:
        """Takes what `read_cookies` gave. One that is refused takes no other with it."""

    def note_origins(self, origins: Iterable[str]) -> None:
        self.origins.update(origins)

    # Files

    @abstractmethod
    def cancel_download(self, download_id: str, context_id: str | None) -> None:
        """`context_id` is given for an isolated context."""

    @abstractmethod
    async def downloaded_file(self, progress: DownloadProgress, name: str) -> Path:
        """A finished download, as a local file that the caller may move."""

    @abstractmethod
    async def reachable(self, paths: Sequence[str]) -> list[str]:
        """Paths at which the browser can read these files. They are copied if it is on another machine."""


async def evaluate(session: CdpSession, expression: str, *, deadline: float = 30) -> Json:
    """Run our own script in a helper tab, and return the remote object."""
    params = {"expression": expression, "awaitPromise": True, "returnByValue": True, "userGesture": True}
    answer = await session.send("Runtime.evaluate", params, deadline=deadline)
    if "exceptionDetails" in answer:
        raise CdpError(answer["result"].get("description", "the script failed").partition("\n")[0])
    return dict(answer["result"])
