"""While someone types, other painting waits for the gap that follows a key."""

import asyncio
import time
from contextlib import suppress

from textual.widget import Widget

_PAUSE_S = 0.2
"""After this long without a key, the typing is taken to be over."""


class KeysFirst:
    def __init__(self) -> None:
        self._typed_at = float("-inf")
        self._painted = asyncio.Event()

    @property
    def typing(self) -> bool:
        return time.monotonic() - self._typed_at < _PAUSE_S

    def note_key(self, widget: Widget) -> None:
        self._typed_at = time.monotonic()
        widget.call_after_refresh(self._painted.set)

    async def gap(self) -> None:
        """Painting cannot be interrupted, and the moment after one key is the furthest from the next."""
        if self.typing:
            self._painted.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._painted.wait(), _PAUSE_S)
