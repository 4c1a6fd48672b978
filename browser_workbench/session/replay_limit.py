"""--max-minutes for work that no model drives."""

from collections.abc import Coroutine
from typing import Any

from ..protocol.events.session import Ending
from .run import Run


class ReplayLimit:
    """Only a limit that the user set binds: a replay costs nothing, and may rightly outlast the default."""

    def __init__(self, run: Run) -> None:
        self._run, self._limits = run, run.limits

    async def before_step(self) -> None:
        with self._limits.waiting():
            await self._run.unpaused.wait()

    async def enforce(self, work: Coroutine[Any, Any, Ending]) -> Ending:
        is_chosen = self._run.context.options.has_own_max_minutes
        return await (self._limits.enforce(work) if is_chosen else work)
