"""Which handler does which action."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

from ...cdp import CdpError
from ...protocol.actions import Arguments, Dialog, Navigate, Observe, Screenshot, Wait
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ..driver import PageDriver
from ..step import CheckPress, Reveal, Step, browser_fault
from ..tab import Tab

A = TypeVar("A", bound=Arguments)
Act = Callable[[Step, A], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Handler:
    act: Act[Any]
    needs_page: bool
    """False for an action that can get away from a closed, crashed or blocked tab."""


HANDLERS: dict[type[Arguments], Handler] = {}


def handles(action: type[A], *, needs_page: bool = True) -> Callable[[Act[A]], Act[A]]:
    def register(act: Act[A]) -> Act[A]:
        HANDLERS[action] = Handler(act, needs_page)
        return act

    return register


async def _dismiss_prompts(tab: Tab, action: Arguments) -> None:
    """Those that the caller has been told of. One that the user is answering stays while the caller only looks on."""
    if tab.resubmission.was_told:
        tab.resubmission.answer(accept=False)
    tab.prompts.dismiss(tab.prompts.take_told())
    if tab.prompts.shows_passkey and not isinstance(action, Wait | Observe | Screenshot):
        await tab.prompts.close_passkey_prompt()


async def perform(page: PageDriver, action: Arguments, reveal: Reveal, check_press: CheckPress) -> Reply:
    handler = HANDLERS[type(action)]
    try:
        try:
            tab = await page.tab()
        except Refusal:
            if handler.needs_page or page.current is None:
                raise
            tab = page.current  # the handler decides whether it needs this tab
        # A page that is being left would act on a no, and might send something or go elsewhere itself.
        deferred = tab.prompts.take_told() if isinstance(action, Navigate) else []
        if not isinstance(action, Dialog):
            await _dismiss_prompts(tab, action)
        step = Step(page, tab, reveal, check_press, action.changes_site)
        step.did(action.tool)
        try:
            async with page.without_raising(tab) if action.changes_site else nullcontext():
                return await step.run(lambda step: handler.act(step, action), needs_page=handler.needs_page)
        finally:
            tab.prompts.dismiss(deferred)
    except CdpError as error:
        raise browser_fault(error) from error
