"""Opening a page's popups behind the user's tab, and under the rules from their first request.

`injected/popups.ts` holds each popup, and says why it takes two keys to open one.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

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

    def __init__(self, session: CdpSession, next_popup: NextPopup, *, is_mac: bool) -> None:
        self._session, self._next_popup = session, next_popup
        self._modifier = _META if is_mac else _CONTROL
        self._turn = asyncio.Lock()
        self.opening: set[asyncio.Task[None]] = set()

    def watch(self, session: CdpSession) -> None:
        """The tab's, or a cross-site frame's, once it has the early script."""
        script = {"source": command_script({"name": "hold_popups"}), "worldName": WORLD_NAME}
        session.send("Page.addScriptToEvaluateOnNewDocument", script | {"runImmediately": True})

    def open_next(self) -> None:
        if len(self.opening) < _MOST_WAITING:
            self.opening.add(opening := in_background("Opening a popup", self._open()))
            opening.add_done_callback(self.opening.discard)

    def keep_opener(self, session: CdpSession, event: Json) -> bool:
        """A page may leave as soon as it has asked for a popup, so its successor waits for that."""
        if waiting := list(self.opening):
            going_on = {"requestId": event["requestId"]}
            done = asyncio.gather(*waiting, return_exceptions=True)
            done.add_done_callback(lambda _: session.send("Fetch.continueRequest", going_on))
        return bool(waiting)

    async def _open(self) -> None:
        async with self._turn:
            appearing = self._next_popup()
            self._press(_OPEN)
            with suppress(TimeoutError, CdpError, Refusal):
                attaching = await asyncio.wait_for(appearing, _APPEARING_S)
                await asyncio.wait_for(asyncio.shield(attaching), _ATTACHING_S)
            await asyncio.wait([self._press(_LOAD)], timeout=_ATTACHING_S)

    def _press(self, key: str) -> asyncio.Future[Json]:
        event = {"type": "keyUp", "key": key, "windowsVirtualKeyCode": _ENTER, "modifiers": self._modifier}
        return self._session.send("Input.dispatchKeyEvent", event)
