"""How a replay can get back to where it is, once a sign-in has taken its page away.

That is an address, and the steps since it was loaded. None of those steps has sent anything.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from ...page.locator import sign_in_state
from ...page.tab import Tab
from ...page.traffic import Request
from ...protocol.refusals import Refusal
from ..steps import Step
from ..templates import secrets_in
from .executor import Executor

_HISTORY = ("back", "forward", "reload")
_ENTERING = ("type", "select", "check", "uncheck", "upload")
_PRESSING = ("click", "press", "drag")
_READING_CALLS = ("collect", "fetch")
_LEAVING_NO_TRACE = ("read", "expect", "save", "tabs")
_NOT_SIGNED_IN = (401, 403, 407, 419, 440)


@dataclass
class Way:
    url: str
    target_id: str
    steps: list[tuple[Step, list[str]]] = field(default_factory=list)
    """Each with the row that it was for."""


class WayBack:
    def __init__(self, executor: Executor) -> None:
        self._executor, self._finder = executor, executor.finder
        self.way: Way | None = None
        self.is_at_sign_in = False
        """As the page was when it loaded, or at the last `look`."""
        self.is_in_doubt = False
        """A step that sent something led to a sign-in page. The site may or may not have taken it."""
        self.was_redirected = False
        """The latest step asked for an address, and was sent to another."""
        self._document: object = None
        self._began = 0.0
        self._files = 0

    async def before(self, step: Step) -> None:
        self._began, self._files = time.monotonic(), len(self._executor.files)
        if self._executor.tab and _document_of(self._executor.tab) != self._document:
            await self._arrive(may_reload=True)

    async def look(self) -> bool:
        self.is_at_sign_in = False
        if self._executor.tab:
            with suppress(Refusal):
                self.is_at_sign_in = bool(await self._finder.poll(sign_in_state, 0))
        return self.is_at_sign_in

    async def after(self, step: Step) -> None:
        """For a step that has acted, and passed."""
        if not (tab := self._executor.tab):
            return
        request = tab.traffic.document(tab.main.id)
        self.was_redirected = bool(step.navigate and request and request.redirected_from)
        if self.has_sent(step) or step.call:
            await self._start_afresh(step, tab, request)
        elif step.navigate:
            if request and request.started >= self._began and not request.first_hop.writes:
                self.way = Way(request.first_hop.url, tab.target_id)
            elif self.way and step.navigate not in _HISTORY:  # only the part after the # has changed
                self.way.steps.append((step, self._finder.row))
            else:
                self.way = Way(tab.main.url, tab.target_id) if request and not request.writes else None
            if self.way and "#" in tab.main.url and "#" not in self.way.url and not self.way.steps:
                self.way.url += "#" + tab.main.url.partition("#")[2]
        elif secrets_in(step.text or "") or (step.type and self.is_at_sign_in):
            # it signs in by itself, and must not again
            self.way = None
        elif self.way and step.verb not in _LEAVING_NO_TRACE and len(self._executor.files) == self._files:
            self.way.steps.append((step, self._finder.row))

    def has_sent(self, step: Step) -> bool:
        """Whether the latest step may have changed the site. It has not if all that it sent was turned away."""
        tab = self._executor.tab
        if tab is None:
            return True
        requests = (each.first_hop for each in tab.traffic.since(self._began, "Document", "XHR", "Fetch"))
        if writes := [each for each in requests if each.writes and (step.sends or each.purpose == "write")]:
            return not all(each.status in _NOT_SIGNED_IN for each in writes)
        return self._executor.acted and (step.sends or tab.traffic.socket_written_at >= self._began)

    async def take(self, seconds: float, *, only_tab: bool = False) -> None:
        """Loads the address, and makes the steps again. With `only_tab`, the next step will load its own."""
        executor, row, way = self._executor, self._finder.row, self.way
        with suppress(Refusal):  # a browser that was let go meanwhile says so once
            await self._finder.context.driver(leaving=True)
        self._document, self.is_at_sign_in = None, False
        if only_tab or way is None:
            return
        await executor.call("navigate", {"url": way.url})
        assert executor.tab
        executor.replace_tab(way.target_id, executor.tab.target_id)
        way.target_id, self._document = executor.tab.target_id, _document_of(executor.tab)
        await self.look()
        try:
            for step, its_row in way.steps:
                self._finder.enter_row(its_row)
                self._began = time.monotonic()
                await executor.execute(step, step.timeout or seconds)
        finally:
            self._finder.enter_row(row)

    async def _arrive(self, *, may_reload: bool) -> None:
        is_at_sign_in = await self.look()
        if not (tab := self._executor.tab):
            return
        self._document, request = _document_of(tab), tab.traffic.document(tab.main.id)
        if not is_at_sign_in:
            self.is_in_doubt = False
            if may_reload and request and not request.writes:
                self.way = Way(tab.main.url, tab.target_id)
        if self.way and self.way.target_id != tab.target_id:
            self.way = None

    async def _start_afresh(self, step: Step, tab: Tab, request: Request | None) -> None:
        """Nothing up to here may be done again."""
        earlier, self.way, has_sent = self.way, None, self.has_sent(step)
        if _document_of(tab) != self._document:
            # A link that acts would act again if its own address were loaded.
            is_the_act = has_sent and bool(request and not request.redirected_from)
            await self._arrive(may_reload=not is_the_act)
        elif await self.look() or not earlier:
            pass
        elif not has_sent:
            self.way = earlier if step.call in _READING_CALLS else None
        elif not await self._has_state(earlier):
            self.way = Way(tab.main.url, tab.target_id)
        self.is_in_doubt = has_sent and self.is_at_sign_in

    async def _has_state(self, way: Way) -> bool:
        """Whether loading the page again could undo what these steps did, such as a choice or a form still filled in."""
        if any(step.verb in _PRESSING and not row for step, row in way.steps):
            return True
        for step in (step for step, _ in way.steps if step.verb in _ENTERING):
            assert step.locator
            with suppress(Refusal):
                search = await self._finder.poll(partial(self._finder.search, locator=step.locator), 0)
                if not search.count or (step.verb == "type" and not search.found[0].value):
                    continue
            return True
        return False


def _document_of(tab: Tab) -> object:
    return tab.target_id, tab.main.documents
