"""A replay at a sign-in page: it asks the user and goes on, or else says where it has stopped."""

from contextlib import suppress
from functools import partial

from ...page.locator import sign_in_state
from ...protocol.refusals import Refusal
from ..routine import Routine
from ..steps import Position, Step, walk
from ..templates import secrets_in
from .conditions import next_in_line
from .executor import Executor
from .finder import Finder
from .way_back import WayBack

_ABOUT_THE_PAGE = (
    "unexpected",
    "not_found",
    "ambiguous",
    "no_list",
    "covered",
    "disabled",
    "not_visible",
    "timeout",
)
_SAID = {
    "form": "This is a sign-in page",
    "expired": "The page says that the session is over, and needs a new sign-in",
}
_IN_THE_WAY = Refusal("not_found", "the page is not the one that the step needs.")
_MOST_ASKS = 3
"""For one step."""


async def naming_sign_in(finder: Finder, refusal: Refusal) -> Refusal:
    if refusal.code in _ABOUT_THE_PAGE and finder.context.pages.connected:
        with suppress(Refusal):
            if state := await finder.poll(sign_in_state, 0):
                advice = "sign in again in this profile, or check the routine's sign-in steps and secret"
                return Refusal(refusal.code, f"{refusal.message} {_SAID[state]}: {advice}.")
    return refusal


class SignInPages:
    """Where no one can be asked, it does nothing and costs nothing."""

    def __init__(self, routine: Routine, executor: Executor, *, may_ask: bool) -> None:
        self._routine, self._executor, self._finder = routine, executor, executor.finder
        self._sign_ins = self._finder.context.sign_ins
        self._is_on = may_ask and self._sign_ins is not None and self._sign_ins.can_ask
        self._back = WayBack(executor)
        self._asks = 0
        self.may_have_committed = False
        """It did not go on, because the site may have taken a step before it showed its sign-in page."""

    async def before(self, step: Step, position: Position, following: tuple[Step, ...]) -> None:
        """Raises at once where the step would wait in vain, or take a sign-in page for the one that it wants."""
        if self._is_on:
            await self._back.before(step)
            if self._back.is_at_sign_in and (step.awaited or step.verb in ("save", "call")):
                # A sign-in page has a heading too, which is not the one that was to be read.
                is_misled = step.read and self._back.was_redirected
                await self.check(position, () if is_misled else (step, *(step.else_ or ()), *following))

    async def after(self, step: Step) -> None:
        self._asks = 0
        if self._is_on:
            await self._back.after(step)

    async def after_row(self, position: Position) -> None:
        """The last of a row's steps may have met the sign-in page on its way back to the list."""
        rest = Step(wait=0)
        if self._is_on:
            self._executor.acted = False
            await self._back.before(rest)
        if self._is_on and self._back.is_at_sign_in:
            await self.get_past(rest, position, _IN_THE_WAY, "the rest of its list")

    async def check(self, position: Position, ahead: tuple[Step, ...]) -> None:
        """Raises at a sign-in page that has nothing for the steps `ahead`. That a thing is missing there proves nothing."""
        if not (self._is_on and await self._is_in_the_way(position) and self._back.way):
            return
        for locator in filter(None, (step.awaited for step in next_in_line(ahead))):
            if (await self._finder.poll(partial(self._finder.search, locator=locator), 0)).count:
                return
        raise Refusal(_IN_THE_WAY.code, _IN_THE_WAY.message)

    async def get_past(self, step: Step, position: Position, refusal: Refusal, words: str) -> bool:
        """True if the user has been asked, and the page is back where the step can be tried again."""
        back = self._back
        if not (self._is_on and refusal.code in _ABOUT_THE_PAGE and self._asks < _MOST_ASKS):
            return False
        if not await self._is_in_the_way(position):
            return False
        if back.has_sent(step):
            self.may_have_committed = back.way is not None
            return False
        loads_its_own = bool(step.navigate) and step.navigate not in ("back", "forward", "reload")
        if not (back.way or loads_its_own):
            return False
        assert self._sign_ins
        again = "The site still asks for a sign-in. " * bool(self._asks)
        self._asks += 1
        try:
            await self._sign_ins.ask(f"{again}The routine {self._routine.name} then goes on with: {words}")
        except Refusal:
            self._is_on = False
            return False
        self._executor.verifier.forget_pending()
        try:
            await back.take(self._routine.timeout, only_tab=loads_its_own)
        except Refusal as failure:
            self._executor.acted = False
            if not await self.get_past(step, position, failure, words):
                raise Refusal(
                    failure.code, f"after the sign-in, the way back to this step failed: {failure.message}"
                ) from None
        return True

    async def _is_in_the_way(self, position: Position) -> bool:
        return await self._back.look() and not self._signs_in_itself(position) and not self._back.is_in_doubt

    def _signs_in_itself(self, start: Position) -> bool:
        """Whether a step from here on types a secret."""
        steps = list(walk(self._routine.steps))
        first = next((at for at, (position, _) in enumerate(steps) if position == start), 0)
        return any(secrets_in(step.text or "") for _, step in steps[first:])
