"""Pictures of a session's page for people, taken between steps so that no step waits for one."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from ..cdp import CdpError
from ..page.screenshots import capture
from ..page.tab import DialogOpened, DocumentChanged
from ..protocol.events.session import Ending, SessionStarted
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ..protocol.refusals import Refusal
from ..util.background import in_background
from .runtime import Runtime

log = logging.getLogger(__name__)
_LONGEST_SIDE = 1280
_TIMEOUT_S = 5
_LULL_S = 0.06
"""How long a step's successor has to begin, before the page counts as at rest."""


async def picture_of(runtime: Runtime, session_id: str) -> bytes | None:
    """A JPEG with secrets blanked, or None if this process has no page of that session that answers."""
    run = runtime.live.get(session_id)  # it may be working in another session's tabs
    driver = run.context.pages.connected if run else runtime.browsers.driver_of(session_id)
    if driver is None or driver.current is None or driver.current.closed:
        return None
    try:
        async with asyncio.timeout(_TIMEOUT_S):
            image, _ = await capture(driver.current, longest=_LONGEST_SIDE)
    except (CdpError, Refusal, DialogOpened, DocumentChanged, TimeoutError):
        return None  # a dialog, a navigation or a closing tab
    except Exception:
        log.exception("Taking a picture failed")
        return None
    return image.data


def start_filming(runtime: Runtime, session_id: str) -> Callable[[], Awaitable[None]]:
    """For a run that nobody watches. Await what it returns once the run has ended, for the last picture."""
    filming = in_background("Keeping pictures", film(runtime, session_id, lambda *_: None))
    return lambda: asyncio.wait_for(filming, _TIMEOUT_S)


async def film(runtime: Runtime, session_id: str, taken: Callable[[str, bytes], None]) -> None:
    """Keeps a picture of each step for replay, until the run ends. One that a later step overtook is dropped."""
    store = runtime.store
    (start,) = await store.events.read(session_id, types=(SessionStarted,), last=1)

    async def overtaken(seq: int) -> bool:
        later = await store.events.read(session_id, seq, types=(ToolStarted,), first=1)
        return any(isinstance(event.payload, ToolStarted) and event.payload.name != "done" for event in later)

    async with aclosing(store.events.subscribe(session_id, start.seq)) as batches:
        async for batch in batches:
            steps = [event.seq for event in batch if isinstance(event.payload, ToolFinished | ToolFailed)]
            if steps:
                await asyncio.sleep(_LULL_S)
            if (
                steps
                and not await overtaken(steps[-1])
                and (picture := await picture_of(runtime, session_id))
            ):
                taken(session_id, picture)
                if not await overtaken(steps[-1]):
                    await store.artifacts.keep_step_picture(session_id, steps[-1], picture)
            if any(isinstance(event.payload, Ending) for event in batch):
                break
    await store.artifacts.prune_step_pictures()
