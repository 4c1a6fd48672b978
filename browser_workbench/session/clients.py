"""What every program that drives the runtime needs: beginning a task, hearing of it, and its summary."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine, Sequence
from typing import Any, TypeVar

from ..protocol.events import Event
from ..protocol.events.session import Ending, SessionStarted
from ..protocol.tasks import Caller
from ..tools.tool import AnyTool
from ..views.summary import SUMMARISED, Summary, summarise
from .run import Run
from .runtime import Given, Runtime

T = TypeVar("T")


async def begin_task(
    runtime: Runtime,
    text: str,
    given: Caller | Given,
    *,
    going_on: str | None = None,
    tools: Sequence[AnyTool] = (),
) -> Run:
    """With `going_on`, that session is resumed, and any `text` is its follow-up."""
    if going_on is None:
        return await runtime.start(text, given, tools=tools)
    return await runtime.resume(going_on, given, text.strip() or None, tools=tools)


async def events_of(run: Run) -> AsyncGenerator[Event]:
    """From its start to its ending. Stops with the run even if no ending could be stored."""
    store = run.context.store
    (start,) = await store.events.read(run.session_id, types=(SessionStarted,), last=1)
    after = start.seq - 1
    while True:
        over, change = run.finished.done(), store.database.next_change()
        for event in await store.events.read(run.session_id, after):
            after = event.seq
            yield event
            if isinstance(event.payload, Ending):
                return
        if over:
            return
        changed: asyncio.Task[Any] = asyncio.create_task(change.wait())
        try:
            await asyncio.wait([changed, run.finished], return_when=asyncio.FIRST_COMPLETED)
        finally:
            changed.cancel()


async def summary_of(run: Run) -> Summary:
    """Waits for the end."""
    await run.wait()
    return summarise(run.session_id, await run.context.store.events.read(run.session_id, types=SUMMARISED))


async def stop(run: Run) -> None:
    run.cancel()
    await asyncio.wait([run.finished])


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """A cancellation waits until the work is over, so that nothing is left half begun or half closed."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        raise
