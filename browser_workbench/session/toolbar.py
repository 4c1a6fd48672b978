"""What the user does to a task in the browser itself: giving it a tab, taking one back, and stopping it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from ..browsers.browser import Withdrawal
from ..page.driver import PageDriver
from ..protocol.events.base import Journal
from ..protocol.events.browser import BrowserNotice
from ..protocol.events.model import ContextNote
from ..protocol.refusals import Refusal
from ..store.mailbox import Mailbox
from ..util.background import in_background

_HOW = {
    "dragged_out": "by dragging it out of the task's tab group",
    "cancelled": "with Cancel on Chrome's bar",
    "toolbar": "with the toolbar's button",
}
_NEXT_STEP = "It is theirs now. Stop and say so, unless the task clearly goes on without it."


class Toolbar:
    def __init__(self, journal: Journal, mailbox: Mailbox) -> None:
        self._journal, self._mailbox = journal, mailbox
        self._untold: Refusal | None = None
        self._working: set[asyncio.Task[object]] = set()

    def serve(
        self, driver: PageDriver, give: Callable[[str, str], Awaitable[None]], root_id: Callable[[], str]
    ) -> None:
        """`give` takes a tab's id and address."""

        async def take(target_id: str, url: str) -> None:
            self._untold = None
            await give(target_id, url)

        context = driver.context
        context.on_withdrawn = partial(self._withdrawn, driver)
        context.on_given = lambda tab: self._start(take(tab.id, tab.url))
        context.on_stop_asked = lambda: self._start(self._mailbox.post(root_id(), "cancel"))

    def refuse_if_withdrawn(self) -> None:
        """Once, whatever the action, or `navigate` would go on in a new tab as if nothing had happened."""
        untold, self._untold = self._untold, None
        if untold:
            raise untold

    def _withdrawn(self, driver: PageDriver, withdrawal: Withdrawal) -> None:
        name, how = driver.name_of(withdrawal.target_id), _HOW[withdrawal.how]
        refusal = Refusal("lease_expired", f"the user took the tab {name} back, {how}.", _NEXT_STEP)
        if tab := driver.tabs.get(withdrawal.target_id):
            tab.withdrawal = refusal
        if driver.context.activity == "resting":
            return
        self._start(
            self._journal.record(BrowserNotice(state="target_gone", text=f"You took a tab back, {how}."))
        )
        if tab and tab is driver.current:
            self._untold = refusal
        else:
            self._start(self._journal.record(ContextNote(text=f"The user took the tab {name} back, {how}.")))

    def _start(self, work: Awaitable[object]) -> None:
        async def do() -> object:
            return await work

        self._working.add(task := in_background("Answering the browser's toolbar", do()))
        task.add_done_callback(self._working.discard)
