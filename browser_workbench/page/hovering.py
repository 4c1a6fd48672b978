"""Finding a control that shows only while the pointer is on its row."""

from collections.abc import AsyncIterator, Iterable
from contextlib import suppress

from ..protocol.refusals import Refusal
from .actionability import hover
from .tab import Tab


async def hovering(tab: Tab, rows: Iterable[str]) -> AsyncIterator[None]:
    """Rests the pointer on each of the rows in turn, while the caller looks."""
    for row in rows:
        with suppress(Refusal):  # a row that cannot be reached shows nothing to a person either
            await hover(tab, row, None, begins=True)
        yield
