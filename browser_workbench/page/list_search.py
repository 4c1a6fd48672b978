"""Which list `collect` reads."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence

from ..protocol.lists import SavedList
from ..protocol.refusals import Refusal
from ..util.text import quoted
from ..util.urls import same_site
from .injected.api import LearnedList
from .locator import frames_within
from .tab import Tab
from .traffic import Request
from .world import World

READ_DEADLINE_S = 30.0
EMPTY_S = 3.0
"""How long a list must stay without rows, and without a sign of loading, to be empty."""
_POLL_S = 0.15


async def find_list(
    tab: Tab, ref: str | None, text: str | None, saved: SavedList | None, picked: Sequence[str]
) -> tuple[World, LearnedList]:
    """A routine's list, the list around a ref or a text, or else the main list, with the document that holds it.

    `picked` are the columns that the caller wants.
    """

    async def search() -> tuple[World, LearnedList]:
        async for world in with_frames(await World.holding(tab, ref or "")):
            words = saved.model_dump() if saved else None
            if learned := await world.within(READ_DEADLINE_S).learn_list(ref, text, words, list(picked)):
                return world, learned
            if ref:
                break
        raise Refusal("no_list", _not_there(saved) if saved else _no_rows(ref, text))

    deadline = time.monotonic() + EMPTY_S
    while not (found := await search())[1].pattern and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_S)
    if not found[1].pattern and (failed := _failed_request(found[0])):
        raise Refusal("no_list", f"the list has no rows, and a request of the page's failed: {failed}.")
    return found


def _failed_request(world: World) -> Request | None:
    """One to the page's own site, unless it was made again since."""
    document = world.tab.traffic.document(world.frame.id)
    requests = world.tab.traffic.since(document.started if document else 0, "XHR", "Fetch")
    latest = {each.url.partition("?")[0]: each for each in requests if same_site(each.url, world.frame.url)}
    return next(
        (each for each in latest.values() if (each.status or 0) >= 400 or (each.error and each.broke_off)),
        None,
    )


def _no_rows(ref: str | None, text: str | None) -> str:
    where = f"around {ref}" if ref else f"with {quoted(text)}" if text else "on this page"
    return f"there are no repeated rows or cards {where}. Give `text` from one row as it is shown."


def _not_there(saved: SavedList) -> str:
    title = f" under {quoted(saved.title)}" if saved.title else ""
    columns = ", ".join(quoted(name, 40) for name in (saved.headings or saved.columns)[:12])
    return (
        f"the page does not show the list{title} with the columns {columns}, or its rows did not come. "
        "If the site has changed, record the step again."
    )


async def with_frames(world: World) -> AsyncIterator[World]:
    yield world
    async for inner, _ in frames_within(world):
        yield inner
