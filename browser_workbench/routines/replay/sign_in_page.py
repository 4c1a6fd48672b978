"""Saying so where a replay has stopped at a sign-in page."""

from contextlib import suppress

from ...page.locator import every_world
from ...page.tab import Tab
from ...protocol.refusals import Refusal
from .finder import Finder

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


async def naming_sign_in(finder: Finder, refusal: Refusal) -> Refusal:
    async def look(tab: Tab) -> str | None:
        return next(filter(None, [await world.api.sign_in_state() for world in await every_world(tab)]), None)

    if refusal.code in _ABOUT_THE_PAGE and finder.context.pages.connected:
        with suppress(Refusal):
            if state := await finder.poll(look, 0):
                advice = "sign in again in this profile, or check the routine's sign-in steps and secret"
                return Refusal(refusal.code, f"{refusal.message} {_SAID[state]}: {advice}.")
    return refusal
