"""Keeps a schedule that runs every few seconds from flooding the user."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from ...protocol.notices import Notice

BURST = 5
EVERY_S = 60
_Source = tuple[str | None, str]


@dataclass(slots=True)
class _Held:
    latest: Notice
    timer: asyncio.TimerHandle
    earlier: int = 0


class Throttle:
    """A token bucket for each source and kind, so that good runs never crowd out a failure or a request.

    Of the notices that must wait, the latest goes, and says how many it stands for.
    """

    def __init__(self, release: Callable[[Notice], None]) -> None:
        self._release = release
        self._full_at: dict[_Source, float] = {}
        self._held: dict[_Source, _Held] = {}

    def offer(self, notice: Notice) -> None:
        source, now = (notice.schedule or notice.session_id, notice.kind), time.monotonic()
        if held := self._held.get(source):
            held.latest, held.earlier = notice, held.earlier + 1
            return
        self._full_at = {each: at for each, at in self._full_at.items() if at > now}
        self._full_at[source] = self._full_at.get(source, now) + EVERY_S
        wait_s = self._full_at[source] - now - BURST * EVERY_S
        if wait_s > 0:
            timer = asyncio.get_running_loop().call_later(wait_s, self._release_held, source)
            self._held[source] = _Held(notice, timer)
        else:
            self._release(notice)

    def flush(self) -> None:
        for source in [*self._held]:
            self._release_held(source)

    def __bool__(self) -> bool:
        return bool(self._held)

    def _release_held(self, source: _Source) -> None:
        held = self._held.pop(source)
        held.timer.cancel()
        more = f"\n({held.earlier:,} more like this came just before, and were not sent.)" * bool(
            held.earlier
        )
        self._release(held.latest.model_copy(update={"text": (held.latest.text + more).strip()}))
