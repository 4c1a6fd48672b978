"""Running a password manager's command. What it prints may hold a password, so none of it is ever repeated."""

import asyncio
import json
import os
import shlex
import signal
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...protocol.environment import Environment
from .. import keyrings
from .items import ManagerError

_MOST_BYTES = 20_000_000


@dataclass(frozen=True, slots=True)
class Program:
    name: str
    install: str
    """Where to get it."""
    if_silent: str
    """The next step if it does not answer."""
    prefix: str
    """Of its own variables, which no other program is given."""
    noisy: tuple[str, ...]
    """The variables that would change what it prints."""
    session_variable: str
    """The token that a user can save, for runs that have none."""
    session_prefixes: tuple[str, ...]
    """Of the variables by which a caller brings a session of its own."""

    async def ask(
        self,
        arguments: list[str],
        environment: Environment,
        session: Mapping[str, str],
        explain: Callable[[str], ManagerError | None],
    ) -> Any:
        """Its answer in JSON. `explain` is given its complaint."""
        if not (executable := environment.which(self.name)):
            raise ManagerError(f"The command `{self.name}` is not on the PATH. Install it: {self.install}")
        own = {name: value for name, value in environment.variables.items() if name.startswith(self.prefix)}
        given = environment.child_variables() | own | dict(session)
        variables = {name: value for name, value in given.items() if name not in self.noisy}
        try:
            async with asyncio.timeout(keyrings.PROMPT_TIMEOUT_S):
                status, answer, complaint = await _run([executable, *arguments], variables)
        except TimeoutError:
            raise ManagerError(
                f"`{self.name}` did not answer in {keyrings.PROMPT_TIMEOUT_S:g} seconds. {self.if_silent}"
            ) from None
        except OSError as error:
            raise ManagerError(
                f"{executable} does not start ({error.strerror}). Install it again: {self.install}"
            ) from None
        if status:
            raise explain(complaint.decode(errors="replace")) or ManagerError(
                f"`{self.name}` failed with status {status}. To see why, run `{shlex.join([self.name, *arguments])}`."
            )
        try:
            return json.loads(answer)
        except (ValueError, RecursionError):
            raise self.unreadable() from None

    def unreadable(self) -> ManagerError:
        return ManagerError(f"`{self.name}` gave an answer that is no item. Update it: {self.install}")


async def _run(command: list[str], variables: dict[str, str]) -> tuple[int, bytes, bytes]:
    """With no input and no terminal, so that a question of its own fails at once."""
    process = await asyncio.create_subprocess_exec(
        *command,
        env=variables,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    try:
        answer, complaint = await asyncio.gather(_read(process.stdout), _read(process.stderr))
        return await process.wait(), answer, complaint
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
            await process.wait()


async def _read(stream: asyncio.StreamReader | None) -> bytes:
    assert stream
    try:
        await stream.readexactly(_MOST_BYTES)
    except asyncio.IncompleteReadError as ended:
        return ended.partial
    raise ManagerError("The password manager's answer is over 20 MB. Name the item by its ID.")
