"""The workbench in this process, used as a person would use it."""

import asyncio
import os
import re
import time
from contextlib import asynccontextmanager
from pathlib import Path

from browser_workbench.tui.app import Workbench

SNAPSHOTS = Path(__file__).parents[2] / "snapshots"


class Bench:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        """Into whatever has the focus."""
        focused = self.app.focused
        focused.insert(text) if focused is self.app.main.composer else focused.insert_text_at_cursor(text)
        await self.pilot.pause()

    async def enter(self, text):
        await self.type(text)
        await self.press("enter")

    async def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"the condition never held. The screen:\n{self.text}"
            await asyncio.sleep(0.03)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def told(self, words):
        """Waits for a toast."""
        await self.until(lambda: any(words in f"{n.title} {n.message}" for n in self.app._notifications))

    def _picture(self):
        svg = self.app.export_screenshot(title="browser", simplify=True)
        svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)  # it would fetch a font
        return re.sub(r"terminal-\d+", "terminal", svg)

    async def snapshot(self, name):
        """Waits for the screen to match snapshots/NAME.svg. UPDATE_SNAPSHOTS=1 writes that instead."""
        path = SNAPSHOTS / f"{name}.svg"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            await self.pilot.pause(0.5)
            path.parent.mkdir(exist_ok=True)
            path.write_text(self._picture(), encoding="utf-8")
        expected = path.read_text(encoding="utf-8")
        await self.until(lambda: self._picture() == expected, seconds=20)


@asynccontextmanager
async def workbench(folder, size=(80, 24), **given):
    """On the state folder `folder/state`, which the `store`, `runtime` and `cli` fixtures share."""
    app = Workbench(folder / "state", given)
    async with app.run_test(size=size, notifications=True) as pilot:
        bench = Bench(app, pilot)
        await bench.until(app.loaded.is_set)
        yield bench
