import asyncio

from browser_workbench.tui.composer import KeysFirst


class Painter:
    def call_after_refresh(self, callback):
        self.paint = callback


async def test_painting_waits_for_the_next_key_only_while_someone_types(monkeypatch):
    monkeypatch.setattr("browser_workbench.tui.composer._PAUSE_S", 1000)
    keys, widget = KeysFirst(), Painter()
    await keys.gap()
    keys.note_key(widget)
    waiting = asyncio.create_task(keys.gap())
    await asyncio.sleep(0)
    assert not waiting.done()
    keys.note_key(widget)
    widget.paint()
    await waiting
