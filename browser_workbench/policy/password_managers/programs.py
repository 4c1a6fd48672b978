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
_DRAIN_S = 1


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


class _Output(asyncio.SubprocessProtocol):
    """`asyncio`'s `Process` waits for the pipes, which a daemon that the command starts can hold open for ever."""

    def __init__(self) -> None:
        self.printed = {1: bytearray(), 2: bytearray()}
        self.is_too_long = False
        self.ended, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.printed[fd] += data
        if len(self.printed[fd]) > _MOST_BYTES:
            self.is_too_long = True
            self.ended.set()

    def process_exited(self) -> None:
        self.ended.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def _run(command: list[str], variables: dict[str, str]) -> tuple[int | None, bytearray, bytearray]:
    """With no input and no terminal, so that a question of its own fails at once."""
    process, output = await asyncio.get_running_loop().subprocess_exec(
        _Output, *command, env=variables, stdin=asyncio.subprocess.DEVNULL, start_new_session=True
    )
    try:
        await output.ended.wait()
        if output.is_too_long:
            raise ManagerError("The password manager's answer is over 20 MB. Name the item by its ID.")
        with suppress(TimeoutError):
            await asyncio.wait_for(output.drained.wait(), _DRAIN_S)
        return process.get_returncode(), output.printed[1], output.printed[2]
    finally:
        if process.get_returncode() is None and sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.get_pid(), signal.SIGKILL)
        process.close()
        await output.drained.wait()
