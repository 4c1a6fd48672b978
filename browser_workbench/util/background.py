"""Work whose failure no caller will hear of: clean-ups and background tasks. The failure is logged."""

import asyncio
import logging
from collections.abc import Awaitable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
log = logging.getLogger(__name__)


@contextmanager
def logged(doing: str, *kinds: type[Exception]) -> Iterator[None]:
    """As `suppress`, of any exception unless `kinds` are given. `doing` reads like "Closing a tab"."""
    caught = kinds or (Exception,)
    try:
        yield
    except caught:
        log.exception("%s failed", doing)


def in_background(doing: str, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """asyncio itself tells of a failed task only when it is collected, and never once it was cancelled."""

    def ended(task: asyncio.Task[T]) -> None:
        if not task.cancelled() and (error := task.exception()):
            log.error("%s failed", doing, exc_info=error)

    task = asyncio.create_task(work)
    task.add_done_callback(ended)
    return task


async def gather_logged(doing: str, works: Iterable[Awaitable[object]]) -> list[Exception]:
    """Waits for all of them, and returns their failures."""
    outcomes = await asyncio.gather(*works, return_exceptions=True)
    failures = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    for error in failures:
        log.error("%s failed", doing, exc_info=error)
    return failures


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """A cancellation waits until the work is over, so that nothing is left half begun or half closed."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        raise
