"""An approval is for the page that was open when the user was asked, however long they take."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..page.driver import PageDriver
from ..protocol.refusals import ChangedMeanwhile, Refusal
from .browser_session import BrowserSession

_ON_THE_PAGE = ("script", "act", "irreversible", "device")
"""The kinds of permission whose call would do something else at another address."""
_IN_THE_BROWSER = (*_ON_THE_PAGE, "claim", "site")


@contextmanager
def staying_put(pages: BrowserSession, kind: str) -> Iterator[None]:
    """Refuses at the block's end if what was approved in it can no longer be done as it was shown."""
    driver = pages.connected
    place = _place(driver)
    yield
    if driver and kind in _IN_THE_BROWSER and pages.connected is not driver:
        raise Refusal(
            "lease_expired",
            "the task let go of its browser, or lost it, while it waited for approval, and nothing was done.",
            "Call `observe` to go back to the page, then ask again; earlier refs are stale.",
        )
    if kind in _ON_THE_PAGE and place and _place(driver) != place:
        raise ChangedMeanwhile()


def _place(driver: PageDriver | None) -> tuple[str, str] | None:
    return (tab.target_id, tab.main.url) if driver and (tab := driver.current) else None
