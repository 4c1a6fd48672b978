"""The workbench in this process, used as a person would use it."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual._context import visible_screen_stack

from browser_workbench.tui.app import Workbench


class Bench:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        # Drawn without this before its first paint, a surface would keep a blank background.
        visible_screen_stack.set(self.app._background_screens)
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

    async def confirm(self, *keys):
        """An Enter does nothing to a card or a proposal that has only just appeared."""
        screen = self.app.screen
        await self.until(lambda: screen.card.armed if screen is self.app.main else screen.is_armed)
        await self.press(*keys, "enter")

    async def told(self, words):
        """Waits for a toast."""
        await self.until(lambda: any(words in f"{n.title} {n.message}" for n in self.app._notifications))


@asynccontextmanager
async def workbench(folder, size=(80, 24), uses_service=False, **given):
    """On the state folder `folder/state`, which the `store`, `runtime` and `cli` fixtures share."""
    app = Workbench(folder / "state", given, uses_service=uses_service)
    async with app.run_test(size=size, notifications=True) as pilot:
        bench = Bench(app, pilot)
        await bench.until(app.loaded.is_set)
        yield bench
