"""Watching a session's page: a view that cannot act, and pictures taken between steps, so that none waits."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import aclosing
from functools import partial

from ..cdp import CdpError
from ..page.driver import PageDriver
from ..page.screenshots import capture
from ..page.tab import DialogOpened, DocumentChanged
from ..protocol.events.session import Ending, SessionStarted
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ..protocol.refusals import Refusal
from ..protocol.sessions import OpenPages, OpenTab
from ..store import Store
from ..util.background import in_background
from ..util.redaction import redact

log = logging.getLogger(__name__)
OnPicture = Callable[[str, bytes], None]
_LONGEST_SIDE = 1280
_TIMEOUT_S = 5
_LULL_S = 0.06
"""How long a step's successor has to begin, before the page counts as at rest."""


class PageView:
    """What may be seen of a session's tabs. It has no way to act on them."""

    def __init__(self, driver: PageDriver) -> None:
        self._driver = driver
        self.direct_url = driver.context.browser.direct_url

    def pages(self) -> OpenPages:
        driver = self._driver
        tabs = [tab for tab in driver.tabs.values() if not tab.closed]
        return OpenPages(
            tuple(OpenTab(redact(tab.title), redact(tab.main.url), tab is driver.current) for tab in tabs),
            driver.context.browser.live_url,
        )

    async def picture(self) -> bytes | None:
        """A JPEG with secrets blanked, or None if the page does not answer."""
        if (tab := self._driver.current) is None or tab.closed:
            return None
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                image, _ = await capture(tab, longest=_LONGEST_SIDE)
        except (CdpError, Refusal, DialogOpened, DocumentChanged, TimeoutError):
            return None  # a dialog, a navigation or a closing tab
        except Exception:
            log.exception("Taking a picture failed")
            return None
        return image.data


class Screencast:
    """A run's pictures. Once begun they are taken until it ends, and each only once, however many watch."""

    def __init__(self, store: Store, session_id: str, view: Callable[[], PageView | None]) -> None:
        self._record = partial(_record, store, session_id, view, self._tell)
        self._viewers: list[OnPicture] = []
        self.recording: asyncio.Task[None] | None = None

    def begin(self) -> asyncio.Task[None]:
        self.recording = self.recording or in_background("Keeping pictures", self._record())
        return self.recording

    async def watch(self, on_picture: OnPicture) -> None:
        self._viewers.append(on_picture)
        try:
            await asyncio.wait([self.begin()])
        finally:
            self._viewers.remove(on_picture)

    def _tell(self, session_id: str, picture: bytes) -> None:
        for viewer in self._viewers:
            viewer(session_id, picture)


async def _record(
    store: Store, session_id: str, view: Callable[[], PageView | None], taken: OnPicture
) -> None:
    """Keeps a picture of each step for replay, until the run ends. One that a later step overtook is dropped."""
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
                and (page := view())
                and (picture := await page.picture())
            ):
                taken(session_id, picture)
                if not await overtaken(steps[-1]):
                    await store.artifacts.keep_step_picture(session_id, steps[-1], picture)
            if any(isinstance(event.payload, Ending) for event in batch):
                break
    await store.artifacts.prune_step_pictures()
