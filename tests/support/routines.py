"""Recording and replaying in this process."""

import asyncio
import itertools
import textwrap
from contextlib import contextmanager

from browser_workbench.policy.secrets import new_secret
from browser_workbench.routines.library import Library
from browser_workbench.routines.record.save import save_routine
from browser_workbench.routines.routine import parse_routine
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.session.held import HeldSession
from browser_workbench.session.runners import start_routine

from .flows import serve
from .hands import Hands

_numbers = itertools.count()


class Routines:
    def __init__(self, runtime, site):
        self.runtime, self.site = runtime, site
        self.run = self.recorded_id = None

    async def record(self, flow, for_each=None, **parameters):
        """Do a flow's steps by hand, and save them."""
        if flow.secret:
            await self.runtime.approvals.vault(current_environment()).set(
                new_secret(flow.secret, ["127.0.0.1"], "password"), "hunter-22"
            )
        serve(self.site, flow)
        held = await HeldSession.start(self.runtime, "A flow", current_caller(), kind="test")
        hands, self.recorded_id = Hands(held, self.site), held.session.session_id
        try:
            await hands("navigate", url=self.site.url + "/")
            for tool, words, arguments in flow.steps:
                aim = (
                    {"ref": await hands.ref(*([words] if isinstance(words, str) else words))} if words else {}
                )
                reply = await hands(tool, **aim, **arguments)
                assert reply.startswith("ok"), reply
        finally:
            await held.close()
            await self.runtime.browsers.release(held.session.session_id)
        return await save_routine(
            self.runtime.store,
            held.session.session_id,
            f"flow{next(_numbers)}",
            parameters,
            for_each=for_each,
        )

    def written(self, text):
        return parse_routine(text.replace("{home}", self.site.url), f"written{next(_numbers)}")

    async def replay(self, routine, values=None, *, timeout=None, heal=False, **given):
        """`timeout` shortens the wait for a step that is expected to stop."""
        self.site.told.clear()
        routine = routine.model_copy(update={"timeout": timeout or 20})
        self.run = await start_routine(self.runtime, routine, values or {}, current_caller(given), heal=heal)
        try:
            return await asyncio.wait_for(self.run.wait(), 200)
        finally:
            await self.runtime.browsers.release(self.run.session_id)

    async def logged(self, kind):
        return [event.payload for event in await self.run.context.journal.read(types=(kind,))]


@contextmanager
def saved_routines(runtime):
    """Gives a function that saves one. They go again, since every agent of this runtime would be offered them."""
    library, names = Library(runtime.store.folder), set()

    def save(name, text):
        names.add(name)
        library.save(name, textwrap.dedent(text), replace=True)

    yield save
    for name in names:
        library.remove(name)
