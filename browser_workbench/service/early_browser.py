"""Starting a command's Chromium before the store and the runtime are imported, which takes as long."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..browsers.backend import Backend, BrowserChoice, backend_class
from ..models.keys import check_choice
from ..protocol.tasks import AgentTask, CaseTask, HeldBrowserTask, RoutineTask, TaskSpec
from ..session.options import resolve_options
from ..store.early_settings import read_settings
from ..util.background import uninterrupted
from ..util.errors import WorkbenchError
from ..util.imports import import_in_thread

if TYPE_CHECKING:
    from .local import LocalClient


@asynccontextmanager
async def early_browser(
    spec: TaskSpec, state: Path, open_local: Callable[[], Awaitable["LocalClient"]], *, lean: bool
) -> AsyncIterator[None]:
    """Submit the task within the block. A browser that it did not choose, as a routine may not, is then closed."""
    if (backend := _throwaway_for(spec, state, lean=lean)) is None:
        yield
        return
    backend.start_with_tab()
    try:
        await asyncio.sleep(0)  # it is launched before the imports compete for the interpreter
        for module in (".local", ".runners"):
            await import_in_thread(module, __package__)
        pool = (await open_local()).runtime().browsers
    except BaseException:
        await uninterrupted(backend.close())
        raise
    pool.backends.setdefault(backend.key, backend)
    try:
        yield
    finally:
        is_wanted = any(each.chosen.capabilities.can_prewarm for each in pool.sessions.values())
        if not (is_wanted and backend in pool.backends.values()):
            await uninterrupted(pool.close_backend(backend))


def _throwaway_for(spec: TaskSpec, state: Path, *, lean: bool) -> Backend | None:
    """None unless the flags, variables and settings choose a browser that shows nothing and costs nothing."""
    is_new_agent = isinstance(spec, AgentTask) and not (spec.resume or spec.held_session)
    if not (is_new_agent or isinstance(spec, HeldBrowserTask | RoutineTask | CaseTask)):
        return None
    if (settings := read_settings(state)) is None:
        return None
    with suppress(WorkbenchError):  # submitting the task will say so
        environment = spec.caller.environment
        options = resolve_options(spec.caller.options, settings, {}, environment)
        if is_new_agent:
            check_choice(options, environment)
        if options.capabilities.can_prewarm:
            return backend_class(options.browser)(BrowserChoice(options, environment, lean=lean))
    return None
