"""One action on one tab: aim, act, settle, and tell what changed."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

from ..cdp import CdpError, CdpTimeout, Disconnected
from ..protocol.actions import Target
from ..protocol.attempts import note_input_sent
from ..protocol.messages import Image
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..util.text import one_line
from . import effects, mouse, writes
from .actionability import Aim, Purpose, aim, guard_frames_around, press_missed
from .diff import changes, snapshot
from .driver import PageDriver
from .settle import await_navigation, navigation_fault, settle
from .signals import DialogOpened, DocumentChanged
from .snapshot import BUDGET, FRAME_DEADLINE_S, page_line
from .tab import HANG_S, Tab
from .world import World, worlds_read

NO_CHANGE = "no change in the page's text or controls"
_PRESS_ATTEMPTS = 3
_TELLING_ATTEMPTS = 5
_UNFIT_TARGET = frozenset(
    {
        *("stale_ref", "covered", "not_visible", "disabled", "not_editable", "no_such_option"),
        *("invalid_arguments", "secret_domain", "secret_field", "unknown_secret"),
        *("read_only", "approval_required", "approval_denied"),
    }
)
"""Refusals that a handler can make once it has aimed, and before its real input."""


@dataclass(frozen=True, slots=True)
class Field:
    """The field that is about to get the keys."""

    origin: str
    password: bool


Reveal = Callable[[str, Field], Awaitable[str]]
"""Fills in the secrets that typed text names, or refuses."""
CheckPress = Callable[[str], Awaitable[None]]
"""Refuses unless the element of this ref may be pressed."""


@asynccontextmanager
async def refusing(tab: Tab) -> AsyncIterator[None]:
    """Turns whatever stops the page from being worked into a named refusal."""
    try:
        yield
    except DialogOpened:
        raise Refusal("dialog_open", f"a {effects.dialog_notice(tab)}.", "Nothing was done.") from None
    except DocumentChanged:
        raise Refusal(
            "stale_ref", "the page changed just then.", "Call `observe` and choose again."
        ) from None
    except CdpTimeout:
        await tab.unstick()
        raise Refusal(
            "page_unresponsive",
            f"the page did not answer for {HANG_S:g} s, so its script was stopped.",
            "Call `observe`, or `navigate` to reload or leave.",
        ) from None


@dataclass
class Step:
    page: PageDriver
    tab: Tab
    reveal: Reveal | None = None
    check_press: CheckPress | None = None
    changes_site: bool = False
    summary: str = ""
    notes: list[str] = field(default_factory=list)
    """Where the effect differs from the request."""
    remarks: list[str] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    lines: list[str] | None = None
    """Set by an action that says itself what to show."""
    acted: bool = False
    acted_in: World | None = None
    is_settled: bool = False
    wants_snapshot: bool = False
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self._inputs_before = self.tab.inputs
        self._preparatory_inputs = 0

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """For input that only focuses a field or opens a list. A refusal after it is still a plain one."""
        inputs, preparatory = self.tab.inputs, self._preparatory_inputs
        try:
            yield
        finally:
            self._preparatory_inputs = preparatory + self.tab.inputs - inputs

    async def begin(self, *, skip: World | None = None) -> None:
        """From here on, work that the pages start is this action's doing."""
        if not self.acted:
            worlds = [world for world in worlds_read(self.tab) if world is not skip]
            calls = [world.call("begin", deadline=FRAME_DEADLINE_S) for world in worlds]
            await asyncio.gather(*calls, return_exceptions=True)
        if self.changes_site and self.started not in self.tab.traffic.acted_at:
            self.tab.traffic.acted_at.append(self.started)
        self.acted, self.is_settled = True, False

    async def aim(self, ref: str, purpose: Purpose) -> Aim:
        aimed = await aim(self.tab, ref, purpose, begins=not self.acted)
        self.acted_in = aimed.world
        await self.begin(skip=aimed.world)
        return aimed

    async def click(
        self, ref: str, purpose: Purpose = "click", button: str = "left", count: int = 1, modifiers: int = 0
    ) -> Aim:
        """Click exactly this element, or refuse."""
        if self.check_press:
            await self.check_press(ref)
        for _ in range(_PRESS_ATTEMPTS):
            aimed = await self.aim(ref, purpose)
            if not self.targets:
                self.name_target(aimed.target)
            if not aimed.needs_press:
                return aimed
            await guard_frames_around(aimed)
            await mouse.click(self.tab, aimed.x, aimed.y, button, count, modifiers)
            missed = await press_missed(aimed)
            self._preparatory_inputs += missed or aimed.field is not None
            if not missed:
                return aimed
            await aimed.world.call("paint", 2)
        raise Refusal(
            "covered", f"something moves over {ref} as the pointer comes. Call `observe` to see what."
        )

    def name_target(self, target: Target) -> None:
        """Record an element that the action is about, and put its name where the summary says `{}`."""
        self.targets.append(target)
        called = (
            one_line(target.name or target.hint, 60)
            or f"a {target.role.replace('generic', 'part of the page')}"
        )
        # "Delete" and "invoice.pdf" say little without the row that they belong to.
        row = next((one_line(text, 40) for text in target.row if any(map(str.isalnum, text))), "")
        self.page.downloads.row = row
        if row and row not in called and target.row[0] != target.name:
            called += f" ({row})"
        self.summary = called.join(self.summary.rsplit("{}", 1))

    async def settle(self, *, last: bool = False) -> None:
        if not self.is_settled:
            unfinished = await settle(
                self.tab, self.started, self.acted_in, last=last and not self.wants_snapshot
            )
            self.is_settled = True
            self.remarks = [remark for remark in self.remarks if not remark.startswith("pending:")]
            if unfinished:
                caution = ", and do not repeat the action" * bool(writes.unanswered(self.tab, self.started))
                self.remarks.append(f"pending: {unfinished}; `wait` for what you expect{caution}")

    async def run(self, act: Callable[["Step"], Awaitable[None]], *, needs_page: bool) -> Reply:
        try:
            return await self._run(act, needs_page=needs_page)
        except Exception as error:
            if self._may_have_changed_the_site(error):
                note_input_sent()
            raise

    def _may_have_changed_the_site(self, error: Exception) -> bool:
        if not (self.changes_site and self.acted):
            return False
        if not (isinstance(error, Refusal) and error.code in _UNFIT_TARGET):
            return True
        inputs = self.tab.inputs - self._inputs_before
        return inputs > self._preparatory_inputs or (
            inputs > 0 and self.tab.traffic.has_written(self.started)
        )

    async def _run(self, act: Callable[["Step"], Awaitable[None]], *, needs_page: bool) -> Reply:
        first_tab, url, documents = self.tab, self.tab.main.url, self.tab.shown_documents
        self.page.downloads.row = ""
        async with refusing(self.tab):
            if needs_page:
                self.tab.check()
                await await_navigation(self.tab)
            try:
                await self._act_and_tell(act, url)
            except DialogOpened:
                if not self.acted:
                    raise
            except Refusal as refusal:
                if not (refusal.code == "tab_closed" and self.acted):
                    raise
                self.remarks.append(effects.closed_notice(self.page))
        return await self._reply(self.tab is not first_tab or self.tab.shown_documents != documents)

    async def _act_and_tell(self, act: Callable[["Step"], Awaitable[None]], url: str) -> None:
        try:
            await act(self)
        except DocumentChanged:
            if not self.acted:
                raise
            self.is_settled = False
        for _ in range(_TELLING_ATTEMPTS):
            if self.lines is not None:
                return
            await self.settle(last=True)
            with suppress(DocumentChanged):
                self.lines = await self._tell(url)
            self.is_settled = False
        if self.lines is None:
            self.remarks.append("pending: the page keeps reloading; `wait`, then `observe`")

    async def _tell(self, earlier_url: str) -> list[str]:
        tab = self.tab
        is_new = tab.main.documents != tab.shown_documents
        if is_new and tab.main.unreachable:
            tab.shown_documents = tab.main.documents
            request = tab.traffic.document(tab.main.id)
            if request and "CACHE_MISS" in request.error:  # history led to a form's answer that was not kept
                tab.resubmission.ask(tab.main.id, request.url)
            elif not (request and request.status and request.status >= 400):
                raise navigation_fault(tab.main.unreachable, request.error if request else "", request)
            return [page_line(tab)]
        budget = BUDGET - sum(map(len, self.notes + self.remarks))
        if is_new or self.wants_snapshot or not (await World.of(tab)).has_been_read:
            return await snapshot(self.page, tab, budget)
        told = await changes(self.page, tab, budget)
        if tab.main.url != earlier_url:
            return [page_line(tab), *told]
        return told or ([NO_CHANGE] if not self.notes + self.remarks else [])

    async def _reply(self, new_document: bool) -> Reply:
        tab = self.tab
        if self.changes_site:
            self.notes += writes.account_for(tab, self.started, stayed=not new_document)
        news = [*effects.http_errors(tab, self.started), *await effects.popups(self.page, tab)]
        await effects.await_download(self.page, tab, self.started)
        downloads, files = await self.page.downloads.news()
        if tab.blocker or tab.resubmission.prompt:
            news.append(effects.dialog_notice(tab))
            tab.resubmission.was_told = not tab.blocker
        if tab.chooser:
            tab.chooser = None
            news.append("file chooser: this control asks for a file; call `upload` with its ref")
        lines = [line for line in self.lines or () if not (news + downloads and line == NO_CHANGE)]
        text = "\n".join(
            [*(f"note: {note}" for note in self.notes), *news, *downloads, *self.remarks, *lines]
        )
        summary = self.summary.replace("{}", "the page")
        return Reply(text, summary, tuple(self.images), tuple(files), tuple(self.targets), new_document)


def browser_fault(error: CdpError) -> Refusal:
    if isinstance(error, Disconnected):
        return Refusal("browser_disconnected", "the browser has gone.", "`navigate` connects again.")
    return Refusal(
        "browser_error", f"the browser could not do that ({one_line(str(error), 400)}).", "Call `observe`."
    )
