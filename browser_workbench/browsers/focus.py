"""Chrome brings a popup to the front, even from a background tab. This puts the user's own tab back."""

import asyncio
import time
from contextlib import suppress

from ..cdp import CdpError, CdpSession, Json

_TABS = {"filter": [{"type": "tab"}]}
_FRESH_S = 5
"""After this long, the user may have changed tabs themselves."""


class FocusKeeper:
    def __init__(self, root: CdpSession) -> None:
        self._root = root
        self._before: asyncio.Future[Json] | None = None
        self._looked_at = 0.0

    def look(self) -> None:
        """Before an action, which need not wait: the browser takes calls in order."""
        if self._before is None or self._before.done():
            self._before, self._looked_at = self._root.send("Target.getTargets", _TABS), time.monotonic()

    async def restore(self) -> None:
        if (before := self._before) and time.monotonic() - self._looked_at < _FRESH_S:
            with suppress(CdpError):
                now = await self._root.send("Target.getTargets", _TABS)
                for target_id in _in_front(await before) - _in_front(now):
                    await self._root.send("Target.activateTarget", {"targetId": target_id})


def _in_front(answer: Json) -> set[str]:
    return {tab["targetId"] for tab in answer["targetInfos"] if tab.get("embedderData", {}).get("tabActive")}
