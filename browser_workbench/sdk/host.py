"""The runtime behind a `Browser`, or behind an `Agent` that has none."""

import asyncio
from contextlib import AsyncExitStack
from os import PathLike
from typing import Any

from ..protocol.options import RunOptions
from ..session.clients import stop
from ..session.runtime import Runtime
from ..store.folder import default_state_folder
from ..util.error_log import logging_errors
from ..util.errors import UsageError
from ..util.paths import expanded

Folder = str | PathLike[str]


def checked_options(options: dict[str, Any]) -> dict[str, Any]:
    if unknown := sorted(options.keys() - RunOptions.model_fields.keys()):
        raise UsageError(
            f"There is no option {unknown[0]!r}. There are: {', '.join(RunOptions.model_fields)}."
        )
    return {name: value for name, value in options.items() if value is not None}


class Host:
    def __init__(self, state_dir: Folder | None) -> None:
        self.state = None if state_dir is None else expanded(state_dir).absolute()
        self.runtime: Runtime | None = None
        self._exits = AsyncExitStack()

    async def open(self) -> Runtime:
        if self.runtime is None:
            async with AsyncExitStack() as exits:
                exits.enter_context(logging_errors(lambda: self.state or default_state_folder()))
                self.runtime = await exits.enter_async_context(Runtime.open(self.state))
                self._exits = exits.pop_all()
        return self.runtime

    async def close(self) -> None:
        """If a browser will not stop, the store stays open, so that closing can be tried again."""
        if runtime := self.runtime:
            await asyncio.gather(*map(stop, runtime.live.values()))
            await runtime.browsers.close()
            self.runtime = None
            await self._exits.aclose()
