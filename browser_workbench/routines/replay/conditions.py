"""Whether the target of an `if` or of an optional step comes, without waiting out the timeout when it does not."""

from contextlib import suppress

from ...page.tab import Tab
from ..steps import Step
from ..templates import ROW
from .finder import Finder, PageMismatch

GRACE_S = 2.0
"""How long an optional step waits when no later target can show that the page is ready without it."""


async def is_there_first(finder: Finder, step: Step, otherwise: tuple[Step, ...], seconds: float) -> bool:
    """Waits until the page shows either the step's target or what the steps that would come instead need."""
    ahead = next_in_line(otherwise)
    if not (ahead and ahead[-1].awaited and _is_required(ahead[-1]) and not ahead[-1].if_):
        seconds = (step.timeout or min(seconds, GRACE_S)) if step.optional else 0

    async def shows(tab: Tab, each: Step) -> bool:
        return bool(each.awaited and (await finder.search(tab, each.awaited, capture=each.as_)).count)

    async def look(tab: Tab) -> bool:
        if await shows(tab, step):
            return True
        for each in ahead:
            if await shows(tab, each):
                return await shows(tab, step)  # the page may have drawn both since the first look
        raise PageMismatch("not_found", "")

    with suppress(PageMismatch):
        if await finder.poll(look, seconds):
            return True
    # Inside a loop, the row is drawn already.
    awaited = step.awaited
    return bool(awaited and awaited.row and ROW not in awaited.row and await finder.scroll_to(awaited))


def _is_required(step: Step) -> bool:
    return not (step.optional or (step.if_ and not step.else_))


def next_in_line(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Those that may be the next to act: up to the first that cannot be skipped."""
    return steps[: next((at + 1 for at, step in enumerate(steps) if _is_required(step)), len(steps))]
