"""Changes in the browser. None of these is a heartbeat."""

from typing import Literal

from .base import Payload

Condition = Literal[
    "not_configured",
    "not_connected",
    "starting",
    "awaiting_approval",
    "connected",
    "handed_over",
    "stale_port",
    "browser_closed",
    "socket_dropped",
    "target_gone",
    "lease_expired",
    "stopped",
]


class BrowserConnected(Payload):
    type = "browser.connected"
    browser: str


class BrowserReconnected(Payload):
    """The connection was made again, so earlier refs are stale."""

    type = "browser.reconnected"
    browser: str


class BrowserNotice(Payload):
    """Something that the user should see: a wait for their approval, a lost connection, a stop."""

    type = "browser.notice"
    state: Condition
    text: str


class BrowserDownload(Payload):
    """News of a download for the user. One that is saved in time for a tool's reply is told there instead."""

    type = "browser.download"
    name: str
    """Empty if the site never said."""
    state: Literal["asking", "waiting", "saved", "lost"]
    files: tuple[str, ...] = ()
    """Its full path in the output folder, once it is saved."""
    reason: str = ""


class BrowserLiveUrl(Payload):
    type = "browser.live_url"
    live_url: str


class BrowserState(Payload):
    """Where the task's current tab is."""

    type = "browser.state"
    url: str = ""
    title: str = ""
    tabs: int = 1


class BrowserTargetChanged(Payload):
    type = "browser.target_changed"
    target_id: str


class LoginNoticed(Payload):
    """The user has signed in by hand, in a task with no profile. The login is held in memory, for them to keep."""

    type = "login.noticed"
    sites: tuple[str, ...]


class LoginKept(Payload):
    type = "login.kept"
    sites: tuple[str, ...]
    profile: str


class LoginDropped(Payload):
    """A login that was noticed can no longer be kept."""

    type = "login.dropped"
    sites: tuple[str, ...]
    reason: Literal["declined", "expired", "service_stopped"]
