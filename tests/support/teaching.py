"""Recording in this process, in a browser that a `Desk` works."""

import asyncio
import itertools
from contextlib import asynccontextmanager

from browser_workbench.protocol.events.recording import RecordingStopping
from browser_workbench.protocol.tasks import RecordTask
from browser_workbench.routines.record.save import save_routine
from browser_workbench.service.caller import current_caller
from browser_workbench.session.recording import run_recording

from .desk import Desk

_numbers = itertools.count()


class Teacher:
    def __init__(self, runtime, running, site):
        self.runtime, self.running, self.site = runtime, running, site
        self.session = self.saved = None

    @asynccontextmanager
    async def showing(self, html, parameters=None, **others):
        """Serves `html` at /start and each keyword at its own name. The routine is saved when the block ends."""
        self.site.routes |= {f"/{name}": page for name, page in others.items()}
        url, name = self.site.page(html, "/start"), f"shown{next(_numbers)}"
        spec = RecordTask(caller=current_caller({"cdp": self.running.http}), name=name, url=url)
        self.session, desk = await run_recording(self.runtime, spec), await Desk.at(self.running.address)
        try:
            await desk.look_at(url)
            yield desk
            await self.runtime.store.events.append(self.session.session_id, RecordingStopping())
            await asyncio.wait_for(self.session.wait(), 120)
        finally:
            self.session.cancel()
            await self.session.wait()
            for tab in await desk.browser.pages():
                if tab.url != "about:blank":
                    await desk.browser.close_tab(tab.id)
            await desk.close()
        self.saved = await save_routine(self.runtime.store, self.session.session_id, name, parameters or {})

    @property
    def routine(self):
        return self.saved.routine

    @property
    def steps(self):
        """Those after the first `navigate`."""
        return [step.as_data() for step in self.saved.routine.steps[1:]]

    @property
    def verbs(self):
        return [step.verb for step in self.saved.routine.steps[1:]]

    async def log(self):
        return [event.as_json() for event in await self.runtime.store.events.read(self.session.session_id)]
