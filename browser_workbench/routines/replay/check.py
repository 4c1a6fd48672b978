"""`routine check`: a replay that stops short of the first step that would change the site."""

import re
from collections.abc import Awaitable, Callable
from typing import NoReturn

from ...page.impact import triggered_by_press
from ...page.injected.api import Found
from ...page.purposes import has_token
from ...page.tab import Tab
from ...page.world import World
from ...policy.consequences import consequence_of
from ...policy.control_words import DECLINES, normalised
from ...protocol.elements import Control
from ...protocol.events.routine import CheckedStep, CheckStatus, RoutineChecked
from ...protocol.refusals import Refusal
from ...tools.dispatcher import Dispatcher
from ..plain_words import step_words
from ..record.control_flow import signing_in_steps
from ..routine import Routine
from ..steps import Position, Step, number_of, walk
from ..templates import Values
from .runner import Replay, ReplayStopped

_ENTRIES = ("type", "select", "check", "uncheck", "upload")
_PASSIVE = ("hover", "scroll", "select_text", "wait", "read", "expect", "tabs", "navigate")
_MOVING_KEYS = re.compile(r"((Shift\+)?Tab|Escape|Page(Up|Down)) ?")
_CLEARS_A_BANNER = re.compile(r"cookie|consent|^(accept|reject|allow) all$|^\W*$|\b(close|dismiss|got it)\b")
_AFTER_A_MISS_S = 2.0
"""The page has had one whole timeout to come by then."""


class _EndOfCheck(Exception):
    """Its text says why the later steps are not checked."""


class _RowTried(Exception):
    """One row of a loop is enough."""


class Check(Replay):
    """A routine that was saved with marks is trusted as to which steps send. In any other, most may."""

    def __init__(
        self,
        routine: Routine,
        values: Values,
        dispatcher: Dispatcher,
        before_step: Callable[[], Awaitable[object]],
    ) -> None:
        super().__init__(routine, values, dispatcher, before_step)
        self._is_marked = routine.strict or any(step.sends for _, step in walk(routine.steps))
        self._signing_in = signing_in_steps(routine.steps)
        self._interceptor = self.context.interceptor
        self._interceptor.watches_writes = True
        self._verdicts: dict[Position, tuple[CheckStatus, str]] = {}
        self._position: Position = ()
        self._has_entered = self._has_left_out_an_entry = self._has_missed = False
        self._stop: Position | None = None

    async def report(self) -> RoutineChecked:
        left = "its condition or its loop did not apply"
        try:
            await self._block(self.routine.steps, ("steps",))
        except _EndOfCheck as end:
            left = str(end)
        steps = []
        for position, step in walk(self.routine.steps):
            is_passed = self._stop is not None and _order(position) < _order(self._stop)
            status, note = self._verdicts.get(
                position, ("not_checked", "it did not apply" if is_passed else left)
            )
            line, words = self.routine.file.line_of(position), step_words(step)
            steps.append(
                CheckedStep(number=number_of(position), line=line, step=words, status=status, note=note)
            )
        stop = self._stop and number_of(self._stop)
        return RoutineChecked(name=self.routine.name, steps=tuple(steps), stopped_at=stop or "")

    async def step(self, step: Step, position: Position, following: tuple[Step, ...] = ()) -> None:
        self._position, row = position, self.finder.row
        if self._has_missed:
            step = step.model_copy(
                update={"timeout": min(step.timeout or self.routine.timeout, _AFTER_A_MISS_S)}
            )
        try:
            await super().step(step, position, following)
        except _RowTried:
            self.finder.enter_row(row)
        except ReplayStopped as stopped:
            if stopped.needs_setup:
                raise
            self._verdicts[position] = ("not_found", stopped.refusal.message + self._caveat())
            self._has_missed = True
            # The other fields of a form are there without this one.
            if step.verb not in _ENTRIES or step.submit or position in self._signing_in:
                self._end(position, f"it comes after step {number_of(position)}")
        why = "no row matches at present" if step.for_each else "it is optional, and its target did not come"
        self._verdicts.setdefault(position, ("not_checked", why))

    def _caveat(self) -> str:
        if self._has_left_out_an_entry:
            return " It may come only once the fields before it are filled in, which this check did not do."
        if self._interceptor.held_back:
            return f" The check held back {self._interceptor.held_back[-1]}, which the page may need for it."
        return ""

    def _end(self, position: Position, why: str) -> NoReturn:
        self._stop = position
        raise _EndOfCheck(why)

    async def _choose(
        self, step: Step, position: Position, following: tuple[Step, ...], seconds: float
    ) -> str:
        self._verdicts[position] = ("found", "")
        skipped = await super()._choose(step, position, following, seconds)
        if (*position, "then", 0) not in self._verdicts:
            self._verdicts[position] = ("not_checked", "it is not there this time, which is allowed")
        return skipped

    async def _block(self, steps: tuple[Step, ...], within: Position) -> None:
        if within[-1] == "do":
            self._verdicts[within[:-1]] = ("found", "only its first row is tried")
        await super()._block(steps, within)
        if within[-1] == "do":
            raise _RowTried

    async def _dismiss_overlay(self) -> bool:
        self._passed_over = {
            at: (sign, step)
            for at, (sign, step) in self._passed_over.items()
            if _only_clears(step) or (self._is_marked and not step.sends)
        }
        return await super()._dismiss_overlay()

    async def _act(self, step: Step, seconds: float) -> str:
        position, held = self._position, len(self._interceptor.held_back)
        found = await self._find_targets(step, seconds)
        is_signing_in = position in self._signing_in
        if (
            step.verb == "save"
            or step.once
            or (step.expect and step.expect.download)
            or step.call == "collect"
        ):
            is_a_list = step.call and not found
            self._verdicts[position] = ("not_checked" if is_a_list else "found", "a check saves no file")
            return "a check saves no file"
        if not is_signing_in and (risk := await self._risk(step, found)):
            is_an_entry = step.verb in _ENTRIES and not (step.submit or step.sends or self._is_marked)
            self._verdicts[position] = ("found" if found else "not_checked", f"not done, since {risk}")
            if not is_an_entry:
                self._end(position, f"it comes after step {number_of(position)}")
            self._has_left_out_an_entry = True
            return risk
        # A page may store what is entered by itself, at once or later.
        self._has_entered |= step.verb in (*_ENTRIES, "press", "drag") and not is_signing_in
        self._interceptor.holds_writes = self._has_entered and not is_signing_in
        self._interceptor.rules_changed()
        try:
            await self.executor.execute(step, seconds)
        except Refusal:
            if not (found and self._interceptor.held_back[held:]):
                raise
        self._verdicts[position] = ("found", "")
        if (requests := self._interceptor.held_back[held:]) and step.verb not in _PASSIVE:
            self._verdicts[position] = ("found", f"its request {requests[0]} was held back")
            if step.verb not in _ENTRIES or step.submit:
                self._end(position, f"it comes after step {number_of(position)}")
        return ""

    async def _find_targets(self, step: Step, seconds: float) -> Found | None:
        locators = filter(None, (step.awaited, step.to, *(step.targets or {}).values()))
        found = [await self.finder.wait_for(locator, seconds, step.as_) for locator in locators]
        return found[0] if found else None

    async def _risk(self, step: Step, found: Found | None) -> str:
        """Why the step may change the site. Empty if it will not."""
        if step.optional and _only_clears(step):
            return ""
        if step.sends:
            return "it sends something to the site"
        if step.call:
            return "a check runs no other tool"
        if step.verb in _PASSIVE and not (step.verb == "navigate" and step.navigate == "reload"):
            return "it comes after fields that were not filled in" * self._has_left_out_an_entry
        if step.upload:
            return "a page may send a file as soon as it has it"
        if step.dialog:
            return "it agrees to what a dialog asks" * (step.dialog == "accept")
        controls = await self._controls(found) if found else []
        if step.click and (consequence := next(filter(None, map(consequence_of, controls)), None)):
            is_asked_first = step.expect and step.expect.dialog is not None
            return "" if is_asked_first and self._is_marked else f"it {consequence}"
        if self._is_marked or (not self._has_left_out_an_entry and _only_shows(step, controls)):
            return ""
        return "it may change the site, and this routine does not mark the steps that do"

    async def _controls(self, found: Found) -> list[Control]:
        return await self.finder.poll(lambda tab: _controls_at(tab, found.ref), 0)


async def _controls_at(tab: Tab, ref: str) -> list[Control]:
    return await triggered_by_press(await World.holding(tab, ref), ref)


def _only_shows(step: Step, controls: list[Control]) -> bool:
    """By its markup: a link, a tab, the opening of a menu or a search."""
    if step.press:
        return not _MOVING_KEYS.sub("", step.press)
    if step.type:
        return any(each.role == "searchbox" and each.method in ("", "get") for each in controls)
    if not (step.click and controls):
        return False
    return _only_clears(step) or all(
        (each.is_link and each.role == "link" and not has_token(each.address))
        or each.opens
        or each.role == "tab"
        for each in controls
    )


def _only_clears(step: Step) -> bool:
    """It declines or closes a banner. The site may store that, but no work of the routine's is done by it."""
    target = step.awaited
    if not (target and (step.click or step.press == "Escape")):
        return False
    labels = [normalised(target.name or target.hint or "?"), normalised(target.section or "?")]
    is_over_the_page = target.overlay or "cookie" in " ".join(labels)
    return is_over_the_page and bool(
        step.press
        or DECLINES.search(labels[0])
        or _CLEARS_A_BANNER.search(labels[0])
        or "cookie" in labels[1]
    )


def _order(position: Position) -> list[int]:
    return [part if isinstance(part, int) else int(part == "else") for part in position]
