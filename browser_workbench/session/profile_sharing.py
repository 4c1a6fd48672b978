"""Waiting for a profile, which can be open in one browser at a time."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ..browsers.backend import Notify
from ..browsers.profiles import ProfileInUse
from ..protocol.events.browser import BrowserNotice

T = TypeVar("T")
PROFILE_WAIT_S = 600
_QUIET_S = 3
"""An idle browser of another process gives way in about this time."""
_TRY_EVERY_S = 0.25


async def when_profile_is_free(attempt: Callable[[], Awaitable[T]], notify: Notify | None = None) -> T:
    """Each attempt chooses its browser afresh, since one that it can join may have opened meanwhile."""
    started, has_told = time.monotonic(), False
    while True:
        try:
            return await attempt()
        except ProfileInUse as busy:
            waited, most = time.monotonic() - started, f"{PROFILE_WAIT_S / 60:g} minutes"
            if waited >= PROFILE_WAIT_S:
                raise ProfileInUse(
                    f"{busy} It was not free within {most}. Stop that, or choose another --profile."
                ) from None
            if notify and waited >= _QUIET_S and not has_told:
                has_told = True
                await notify(BrowserNotice(state="starting", text=f"{busy} Waiting for up to {most}."))
        await asyncio.sleep(_TRY_EVERY_S)
