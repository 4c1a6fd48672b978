"""What the page had to say about a step that stopped, for someone who will read only the error."""

import difflib
from contextlib import suppress

from ...page.locator import complaints, shown_lines
from ...page.tab import Tab
from ...protocol.refusals import Refusal
from ...util.redaction import redact
from ...util.text import quoted
from ..steps import Step
from ..templates import filled
from .finder import Finder

_ABOUT_THE_PAGE = ("unexpected", "not_found", "disabled")
_MOST_TOLD = 3


async def explained(finder: Finder, step: Step, refusal: Refusal) -> Refusal:
    wanted = filled(step.expect.text, finder.values) if step.expect and step.expect.text else ""

    async def look(tab: Tab) -> list[str]:
        said = (await complaints(tab))[:_MOST_TOLD]
        if wanted and quoted(wanted) in refusal.message:
            said += difflib.get_close_matches(wanted, await shown_lines(tab), n=1)
        return [text for text in dict.fromkeys(said) if text not in refusal.message]

    if refusal.code in _ABOUT_THE_PAGE and finder.context.pages.connected:
        with suppress(Refusal):
            if said := await finder.until(look, 0):
                told = ", ".join(quoted(redact(text), 200) for text in said)
                return Refusal(refusal.code, f"{refusal.message} The page says {told}.")
    return refusal
