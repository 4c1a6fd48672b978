"""When a session has stopped using its browser."""

import asyncio
import time
from collections.abc import Callable


class Idleness:
    def __init__(self) -> None:
        self.is_busy: Callable[[], bool] = lambda: False
        """True also while a run waits for the model or the user."""
        self.touch()

    def touch(self) -> None:
        self._used_at = time.monotonic()

    async def reach(self, seconds: Callable[[], float]) -> None:
        """Returns once the session has been idle for so long."""
        self.touch()
        while (remaining := self._used_at + seconds() - time.monotonic()) > 0:
            await asyncio.sleep(remaining)
            if self.is_busy():
                self.touch()
