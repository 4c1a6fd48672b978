"""Chrome drops a new document's clicks and keys until it has been drawn, which a background tab is slow to be."""

import asyncio
import time
from contextlib import suppress

from .tab import DocumentChanged, Tab
from .world import World

_PROBE = {"type": "keyUp", "key": "F22"}
"""The early script keeps it from the page."""
_YOUNG_S = 3.0
_PROBE_EVERY_S = 0.02


async def until_input_arrives(tab: Tab) -> None:
    with suppress(DocumentChanged):
        while time.monotonic() - tab.main.committed_at < _YOUNG_S and not tab.main.shows_pdf:
            if (world := await World.of(tab)).context.gets_input:
                return
            await tab.race(tab.session.send("Input.dispatchKeyEvent", _PROBE))
            world.context.gets_input = await world.api.gets_input()
            if not world.context.gets_input:
                await asyncio.sleep(_PROBE_EVERY_S)
