"""Targets in words become refs before a tool runs, so that no guard or handler meets anything else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TypeVar

from ..cdp import CdpError
from ..page.settle import await_navigation
from ..page.step import browser_fault, refusing
from ..page.tab import Tab
from ..page.targets import find_target
from ..protocol.actions import Arguments, Use, ref_fields
from ..protocol.target_words import plain_ref
from .acting import check_shown
from .tool import ToolContext

A = TypeVar("A", bound=Arguments)


@asynccontextmanager
async def readable_tab(context: ToolContext) -> AsyncIterator[Tab]:
    """The current tab, once it has loaded and if the rules let it be read."""
    try:
        page = await context.driver()
        tab = await page.tab()
        if tab.resubmission.was_told:
            tab.resubmission.answer(accept=False)
        async with refusing(tab):
            tab.check()
            await await_navigation(tab)
            await check_shown(context, page)
            yield tab
    except CdpError as error:
        raise browser_fault(error) from error


async def ref_for(context: ToolContext, target: str, use: Use) -> str:
    if ref := plain_ref(target):
        return ref
    async with readable_tab(context) as tab:
        return await find_target(tab, target, use)


async def with_refs(context: ToolContext, arguments: A) -> A:
    refs = {
        name: await ref_for(context, target, arguments.target_use)
        for name in ref_fields(type(arguments))
        if (target := getattr(arguments, name)) is not None
    }
    return arguments.model_copy(update=refs) if refs else arguments
