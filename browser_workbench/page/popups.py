"""Opening a page's popups behind the user's tab, and under the rules from their first request.

`injected/popups.ts` holds each popup, and says why it takes two keys to open one.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from ..browsers.browser import Browser
from ..cdp import CdpError, CdpSession, Json
from ..protocol.refusals import Refusal
from ..util.background import in_background
from .injected import WORLD_NAME, command_script

_OPEN, _LOAD = "F23", "F24"
_ENTER = 13
"""Chrome looks at the modifiers of no other key."""
_CONTROL, _META = 2, 4
_APPEARING_S = 1.5
"""Chrome's popup blocker may have stopped it."""
_ATTACHING_S = 2.0
_MOST_WAITING = 10

NextPopup = Callable[[], "asyncio.Future[Awaitable[object]]"]
"""Done once the task has another popup. Its result is done once that is attached."""


class HeldPopups:
    """Those of one tab."""

    def __init__(self, browser: Browser, target_id: str, session: CdpSession, next_popup: NextPopup) -> None:
        self._browser, self._target_id, self._session, self._next_popup = (
            browser,
            target_id,
            session,
            next_popup,
        )
        self._modifier = _META if browser.is_mac else _CONTROL
        self._turn = asyncio.Lock()
        self.has_lost_one = False
        """Its opener went away first, or Chrome's popup blocker stopped it."""
        self.opening: set[asyncio.Task[None]] = set()

    def watch(self, session: CdpSession) -> None:
        """The tab's, or a cross-site frame's, once it has the early script."""
        script = {"source": command_script({"name": "stay_behind"}), "worldName": WORLD_NAME}
        session.send("Page.addScriptToEvaluateOnNewDocument", script | {"runImmediately": True})

    def open_next(self) -> None:
        self.start(self._open)

    def start(self, open_one: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if len(self.opening) < _MOST_WAITING:
            self.opening.add(opening := in_background("Opening a popup", open_one()))
            opening.add_done_callback(self.opening.discard)

    async def _open(self) -> None:
        async with self._turn:
            appearing = self._next_popup()
            with suppress(TimeoutError, CdpError, Refusal):
                async with self._browser.opening_popup(self._target_id):
                    self._press(_OPEN)
                    attaching = await asyncio.wait_for(appearing, _APPEARING_S)
                await asyncio.wait_for(asyncio.shield(attaching), _ATTACHING_S)
            self.has_lost_one |= appearing.cancelled()
            await asyncio.wait([self._press(_LOAD)], timeout=_ATTACHING_S)

    def _press(self, key: str) -> asyncio.Future[Json]:
        event = {"type": "keyUp", "key": key, "windowsVirtualKeyCode": _ENTER, "modifiers": self._modifier}
        return self._session.send("Input.dispatchKeyEvent", event)
