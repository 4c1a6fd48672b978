"""The left button, held down while the pointer moves.

Once a page begins a native drag, the browser hands it to us, and it goes on by drag events in place of mouse events.
"""

import math
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from ..cdp import Json
from . import mouse
from .tab import Tab

_MOST_STEPS = 8
_STEP_PIXELS = 20


@dataclass
class Dragging:
    tab: Tab
    modifiers: int
    x: float = 0
    y: float = 0
    is_down: bool = False
    has_moved: bool = False
    native: Json | None = None
    has_entered: bool = False

    async def arrive(self, x: float, y: float) -> None:
        """Moves there with the button up."""
        await self.release()
        self.x, self.y = x, y
        await mouse.dispatch(self.tab, [self._event("mouseMoved")])

    async def press(self) -> None:
        self.is_down = True
        down = self._event("mousePressed", button="left", buttons=1, clickCount=1, force=0.5)
        await mouse.dispatch(self.tab, [down])

    async def travel(self, x: float, y: float, *, steps: int = 0, lift: Sequence[float] = ()) -> None:
        """In a straight line. A drag's first moves go as far as `lift` says, and no further."""
        start_x, start_y = self.x, self.y
        length = math.hypot(x - start_x, y - start_y)
        steps = steps or max(1, min(_MOST_STEPS, math.ceil(length / _STEP_PIXELS)))
        first = [] if self.has_moved else [each / length for each in lift if each < length / steps]
        for share in (*first, *(number / steps for number in range(1, steps))):
            await self._move(start_x + (x - start_x) * share, start_y + (y - start_y) * share)
        await self._move(x, y)

    async def drop(self) -> None:
        if self.native:
            # A frame in another process has not heard of the drag yet.
            await self._drag("dragEnter", "dragOver", "drop")
            self.native = None

    async def cancel_native(self) -> None:
        if self.native:
            await self._drag("dragCancel")
            self.native = None

    async def release(self) -> None:
        if self.is_down:
            self.is_down = False
            await mouse.dispatch(self.tab, [self.release_event()])

    def release_event(self) -> tuple[str, Json]:
        return self._event("mouseReleased", button="left", buttons=0, clickCount=1)

    def drag_event(self, kind: str) -> tuple[str, Json]:
        return "Input.dispatchDragEvent", self._event(kind, data=self.native)[1]

    async def _move(self, x: float, y: float) -> None:
        self.x, self.y, self.has_moved = x, y, True
        if not self.native:
            await mouse.dispatch(self.tab, [self._event("mouseMoved", button="left", buttons=1, force=0.5)])
        if self.native:
            await self._drag(*["dragEnter"] * (not self.has_entered), "dragOver")
            self.has_entered = True

    async def _drag(self, *kinds: str) -> None:
        for kind in kinds:
            await mouse.dispatch(self.tab, [self.drag_event(kind)])

    def _event(self, kind: str, **details: object) -> tuple[str, Json]:
        return mouse.event(kind, self.x, self.y, modifiers=self.modifiers, **details)


@asynccontextmanager
async def dragging(tab: Tab, modifiers: int = 0) -> AsyncIterator[Dragging]:
    """The button comes up at the end, whatever happens. A native drag that was not dropped is given up."""
    drag = Dragging(tab, modifiers)
    stop_listening = tab.session.on(
        "Input.dragIntercepted", lambda event: setattr(drag, "native", event["data"])
    )
    tab.session.send("Input.setInterceptDrags", {"enabled": True})
    try:
        yield drag
    finally:
        stop_listening()
        if drag.native:
            tab.session.send(*drag.drag_event("dragCancel"))
        tab.session.send("Input.setInterceptDrags", {"enabled": False})
        released = tab.session.send(*drag.release_event()) if drag.is_down else None
    if released:
        await tab.race(released)
