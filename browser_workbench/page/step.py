"""One action on one tab: aim, act, settle, and tell what changed."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..cdp import CdpError, CdpTimeout, Disconnected
from ..protocol import effects as fx
from ..protocol.effects import Effect, Problem
from ..protocol.elements import Target
from ..protocol.messages import Image
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..util.attempts import note_input_sent
from ..util.errors import UsageError
from ..util.text import one_line
from ..views.replies import for_model, row_label
from . import effects, mouse, writes
from .actionability import Aim, aim, guard_frames_around, press_verdict
from .driver import PageDriver
from .evidence import evidence_of
from .first_input import until_input_arrives
from .injected.api import Purpose
from .settle import await_navigation, navigation_fault, settle
from .snapshot import BUDGET
from .tab import HANG_S, DialogOpened, DocumentChanged, Tab
from .world import FRAME_DEADLINE_S, World, worlds_read

_PRESS_PAUSES_S = (0, 0, 0.1, 0.3, 0.6)
"""Before each attempt. A control may collapse for as long as its hover picture takes to load."""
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
        told = for_model(effects.dialog(tab)) or "dialog came and was answered by someone else"
        raise Refusal("dialog_open", f"a {told}.", "Nothing was done.") from None
    except DocumentChanged:
        raise Refusal(
            "stale_ref", "the page changed just then.", "Call `observe` and choose again."
        ) from None
    except CdpTimeout:
        cause, advice = f"the page did not answer for {HANG_S:g} s", "`navigate` to reload or leave."
        if await tab.unstick():
            cause, advice = f"{cause}, so its script was stopped", f"Call `observe`, or {advice}"
        raise Refusal("page_unresponsive", f"{cause}.", advice) from None


@dataclass
class Step:
    page: PageDriver
    tab: Tab
    reveal: Reveal | None = None
    check_press: CheckPress | None = None
    changes_site: bool = False
    performed: fx.Performed | fx.DialogAnswered | None = None
    notes: list[Effect] = field(default_factory=list)
    """Where the effect differs from the request. They open the reply."""
    remarks: list[Effect] = field(default_factory=list)
    """They stand just before the page."""
    targets: list[Target] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    shown: list[Effect] | None = None
    """Set by an action that says itself what to show."""
    acted: bool = False
    acted_in: World | None = None
    is_settled: bool = False
    wants_snapshot: bool = False
    spares_busy_page: bool = False
    """A page that does not answer is left running, and reported as pending."""
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self._inputs_before = self.tab.inputs
        self._preparatory_inputs = 0

    def did(self, verb: str, value: str = "") -> None:
        """What people are told of the step: see `views/replies.py`."""
        self.performed = fx.Performed(verb=verb, value=value)

    def note(self, problem: Problem, subject: str = "", *, found: str | None = None, count: int = 0) -> None:
        found = found and one_line(found)
        self.notes.append(fx.Mismatch(problem=problem, subject=subject, found=found, count=count))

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
            worlds = [world for world in worlds_read(self.tab) if world != skip]
            calls = [world.within(FRAME_DEADLINE_S).begin_action() for world in worlds]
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
        return await self.press(
            ref, purpose, lambda aimed: mouse.click(self.tab, aimed.x, aimed.y, button, count, modifiers)
        )

    async def press(self, ref: str, purpose: Purpose, send: Callable[[Aim], Awaitable[None]]) -> Aim:
        """Has `send` put a button down on exactly this element, again if the page moved it away, or refuses."""
        if self.check_press:
            await self.check_press(ref)
        for pause in _PRESS_PAUSES_S:
            await asyncio.sleep(pause)
            aimed = await self.aim(ref, purpose)
            if not self.targets:
                self.name_target(aimed.target)
            if aimed.is_undrawn:
                self.tab.inputs += 1
                await aimed.world.api.activate(ref)
            if aimed.is_undrawn or not aimed.needs_press:
                return aimed
            await guard_frames_around(aimed)
            inputs = self.tab.inputs
            await send(aimed)
            verdict = await press_verdict(aimed)
            if verdict == "missed" or aimed.field is not None:
                self._preparatory_inputs += self.tab.inputs - inputs
            if verdict == "lost":
                self.note("click_lost", aimed.target.role)
            if verdict in ("hit", "lost"):
                return aimed
            await aimed.world.api.paint(2)
        raise Refusal(
            "covered", f"something moves over {ref} as the pointer comes. Call `observe` to see what."
        )

    def name_target(self, target: Target) -> None:
        """Record an element that the action is about. A download that it starts is named after its row."""
        self.targets.append(target)
        self.page.downloads.row = row_label(target)

    async def settle(self, *, last: bool = False) -> None:
        if not self.is_settled:
            unfinished = await settle(
                self.tab, self.started, self.acted_in, last=last and not self.wants_snapshot
            )
            self.is_settled = True
            self.remarks = [remark for remark in self.remarks if not isinstance(remark, fx.Pending)]
            if unfinished:
                is_unanswered = bool(writes.unanswered(self.tab, self.started))
                self.remarks.append(fx.Pending(work=unfinished, unanswered_write=is_unanswered))

    async def run(self, act: Callable[["Step"], Awaitable[None]], *, needs_page: bool) -> Reply:
        try:
            return await self._run(act, needs_page=needs_page)
        except Exception as error:
            if writes.may_have_changed_site(self.tab, self.started, self._sent_before(error)):
                note_input_sent()
            raise

    def _sent_before(self, error: Exception) -> writes.Sent:
        if not (self.changes_site and self.acted):
            return "nothing"
        inputs = self.tab.inputs - self._inputs_before
        is_unfit = isinstance(error, Refusal) and error.code in _UNFIT_TARGET
        is_withheld = isinstance(error, UsageError)  # by a locked keyring or password manager
        if inputs > self._preparatory_inputs or not (is_unfit or is_withheld):
            return "input"
        return "preparation" if inputs > 0 else "nothing"

    async def _run(self, act: Callable[["Step"], Awaitable[None]], *, needs_page: bool) -> Reply:
        first_tab, url, documents = self.tab, self.tab.main.url, self.tab.shown_documents
        self.page.downloads.row = ""
        async with refusing(self.tab):
            if needs_page:
                self.tab.check()
                await await_navigation(self.tab)
                if self.changes_site and self.tab.keeps_painting:
                    await until_input_arrives(self.tab)
            try:
                await self._act_and_tell(act, url)
            except DialogOpened:
                if not self.acted:
                    raise
            except Refusal as refusal:
                if not (refusal.code == "tab_closed" and self.acted):
                    raise
                self.remarks.append(effects.closed_tab(self.page))
            except CdpTimeout:
                if not self.spares_busy_page:
                    raise
                self.remarks.append(fx.Pending(work="the page is busy running its script"))
        return await self._reply(self.tab is not first_tab or self.tab.shown_documents != documents)

    async def _act_and_tell(self, act: Callable[["Step"], Awaitable[None]], url: str) -> None:
        tab, interruptions, documents = self.tab, self.tab.interruptions, self.tab.main.documents
        try:
            await act(self)
        except DocumentChanged:
            if not self.acted:
                raise
            if self.page.context.browser.capabilities.is_tab_level:
                await asyncio.wait(
                    [tab.session.send("Page.getNavigationHistory")]
                )  # it waits out an interruption
            if tab.interruptions > interruptions and tab.main.documents == documents:
                cause = "a frame of another extension, such as a password manager's, cut the step short."
                raise Refusal("browser_error", cause, "Call `observe`.") from None
            self.is_settled = False
        for _ in range(_TELLING_ATTEMPTS):
            if self.shown is not None:
                return
            await self.settle(last=True)
            with suppress(DocumentChanged):
                self.shown = await self._tell(url)
            self.is_settled = False
        if self.shown is None:
            self.remarks.append(fx.Pending(reloading=True))

    async def _tell(self, earlier_url: str) -> list[Effect]:
        tab = self.tab
        is_new = tab.main.documents != tab.shown_documents
        if is_new and tab.main.unreachable:
            tab.shown_documents = tab.main.documents
            request = tab.traffic.document(tab.main.id)
            if request and "CACHE_MISS" in request.error:  # history led to a form's answer that was not kept
                tab.resubmission.ask(tab.main.id, request.url)
            elif not (request and request.status and request.status >= 400):
                raise navigation_fault(tab.main.unreachable, request.error if request else "", request)
            return [effects.location(tab, moved=True)]
        told = self.notes + self.remarks
        budget, moved = BUDGET - len(for_model(told)), is_new or tab.main.url != earlier_url
        if is_new or self.wants_snapshot or not (await World.of(tab)).context.has_been_read:
            snapshot = await self.page.reader.snapshot(tab, budget)
            return [effects.location(tab, moved=moved), snapshot]
        changes = await self.page.reader.changes(tab, budget)
        changed: list[Effect] = [changes] if changes.nodes else []
        if tab.main.url != earlier_url:
            return [effects.location(tab, moved=True), *changed]
        return changed or ([] if told else [fx.Unchanged()])

    async def _reply(self, new_document: bool) -> Reply:
        tab = self.tab
        if self.changes_site:
            self.notes += writes.account_for(tab, self.started, stayed=not new_document)
        news = await effects.news(self.page, tab, self.started)
        shown = [each for each in self.shown or () if not (news and isinstance(each, fx.Unchanged))]
        told = (*filter(None, [self.performed]), *self.notes, *news, *self.remarks, *shown)
        files = tuple(Path(each.path) for each in news if isinstance(each, fx.Download) and each.path)
        tab.worked += self.targets[:1] if self.changes_site else ()
        is_wait = self.spares_busy_page  # what comes meanwhile is the last action's doing
        evidence = await evidence_of(tab, self.started) if self.changes_site or is_wait else None
        return Reply(told, tuple(self.images), files, tuple(self.targets), new_document, evidence=evidence)


def browser_fault(error: CdpError) -> Refusal:
    if isinstance(error, Disconnected):
        return Refusal("browser_disconnected", "the browser has gone.", "`navigate` connects again.")
    return Refusal(
        "browser_error", f"the browser could not do that ({one_line(str(error), 400)}).", "Call `observe`."
    )
