"""Changes in the browser. None of these is a heartbeat."""

from .base import Payload


class BrowserConnected(Payload):
    type = "browser.connected"
    browser: str


class BrowserReconnected(Payload):
    """The connection was made again, so earlier refs are stale."""

    type = "browser.reconnected"
    browser: str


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
