"""Real keys, sent to whatever has the focus."""

from . import keys
from .mouse import dispatch
from .tab import Tab
from .world import World

LONGEST_KEYED = 64
"""Longer text goes in as one insertion, followed by its last key."""


async def press(tab: Tab, chords: str) -> None:
    await dispatch(tab, [call for chord in keys.chords(chords, is_mac=tab.is_mac) for call in chord])


async def hold(tab: Tab, key: str, repeats: int) -> None:
    """The key repeats, and comes up once."""
    [[down, up]] = keys.chords(key, is_mac=tab.is_mac)
    await dispatch(tab, [down, *[(down[0], down[1] | {"autoRepeat": True})] * (repeats - 1), up])


async def go_to_end(tab: Tab) -> None:
    await press(tab, "Meta+ArrowDown" if tab.is_mac else "Control+End")


async def key_in(tab: Tab, text: str) -> None:
    if len(text) > LONGEST_KEYED or "\n" in text:
        await dispatch(tab, [keys.inserted(text[:-1]), *keys.character(text[-1])])
    else:
        await dispatch(tab, [call for character in text for call in keys.character(character)])


async def key_slowly(world: World, text: str) -> None:
    for character in text:
        await world.api.breathe()
        await dispatch(world.tab, keys.character(character))
    await world.api.breathe()
