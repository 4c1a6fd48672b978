"""`browser run --session-id`."""

from typing import cast

from ..service.held import run_held
from ..session.run import Run
from ..session.runtime import Given, Runtime
from .following import follow


async def follow_held(runtime: Runtime, reference: str, task: str, given: Given, *, as_json: bool) -> None:
    async with run_held(runtime, reference, task, given) as run:
        await follow(runtime, cast(Run, run), as_json=as_json)
