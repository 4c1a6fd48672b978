"""`exec_command` and `write_stdin`."""

import asyncio
import itertools
from dataclasses import dataclass

from pydantic import Field

from ...protocol.actions import Arguments
from ...protocol.effects import Output as Printed
from ...protocol.effects import whole_lines
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...util.text import one_line
from ..processes import Output, Process, exited, kill_group, spawn_shell
from ..tool import Tool, ToolContext, Toolset

MOST_RUNNING = 8


class ExecCommand(Arguments):
    tool = "exec_command"
    cmd: str = Field(min_length=1, max_length=100_000)
    cwd: str = "."
    wait: float = Field(default=30, ge=0, le=600)
    timeout: float = Field(default=1800, gt=0, le=86_400)


class WriteStdin(Arguments):
    tool = "write_stdin"
    id: str
    text: str = Field(default="", max_length=1_000_000)
    close: bool = False
    stop: bool = False
    wait: float = Field(default=5, ge=0, le=600)


@dataclass
class _Command:
    process: Process
    output: Output
    ended: "asyncio.Task[int]"
    timeout: float


class Shell(Toolset):
    def __init__(self) -> None:
        super().__init__(
            [
                Tool(ExecCommand, self.start, group="shell", permission="shell"),
                Tool(WriteStdin, self.write, group="shell", permission="shell"),
            ]
        )
        self._commands: dict[str, _Command] = {}
        self._numbers = itertools.count(1)

    async def start(self, context: ToolContext, wanted: ExecCommand) -> Reply:
        if len(self._commands) >= MOST_RUNNING:
            running = ", ".join(self._commands)
            raise Refusal("too_many", f"{running} are still open. End one with `write_stdin` and stop.")
        try:
            folder = (
                context.guard.file_access.working / context.caller.environment.expanded(wanted.cwd)
            ).resolve()
            await context.approver.approve("shell", f"{wanted.cmd}\n\n(in {folder})")
            process = await spawn_shell(wanted.cmd, folder, context.caller.environment)
        except (OSError, ValueError, RuntimeError) as error:
            raise Refusal("invalid_arguments", f"it could not start: {error}. Check cmd and cwd.") from None
        name = f"p{next(self._numbers)}"
        ended = asyncio.create_task(_supervise(process, wanted.timeout))
        self._commands[name] = _Command(
            process, Output(process.stdout, context.journal), ended, wanted.timeout
        )
        return await self._report(context, name, wanted.wait, f"Ran {one_line(wanted.cmd, 80)}")

    async def write(self, context: ToolContext, wanted: WriteStdin) -> Reply:
        if (command := self._commands.get(wanted.id)) is None:
            running = ", ".join(self._commands) or "none"
            raise Refusal("no_such_command", f"{one_line(wanted.id)} is not running (running: {running}).")
        stdin = command.process.stdin
        assert stdin
        if wanted.text and not command.ended.done():
            if stdin.is_closing():
                raise Refusal("invalid_arguments", "its input is closed. Leave out text.")
            # One approved shell must not become a way to run anything.
            await context.approver.approve("shell", f"{wanted.text}\n\n(as input to the command {wanted.id})")
            stdin.write(wanted.text.encode(errors="replace"))
        if wanted.close:
            stdin.close()
        if wanted.stop:
            kill_group(command.process)
            await asyncio.wait([command.ended])
        return await self._report(
            context, wanted.id, wanted.wait, f"{'Stopped' if wanted.stop else 'Checked on'} a command"
        )

    async def close(self) -> None:
        while self._commands:
            _, command = self._commands.popitem()
            kill_group(command.process)
            await asyncio.wait([command.ended])
            await command.output.finish()

    async def _report(self, context: ToolContext, name: str, seconds: float, summary: str) -> Reply:
        command = self._commands[name]
        steer = asyncio.ensure_future(context.steered.wait())
        either = asyncio.ensure_future(
            asyncio.wait((command.ended, steer), return_when=asyncio.FIRST_COMPLETED)
        )
        try:
            await command.output.stream_until(either, seconds)
        except asyncio.CancelledError:
            kill_group(command.process)
            raise
        finally:
            steer.cancel()
            either.cancel()
        if not command.ended.done():
            state = f"still running [id={name}]; `write_stdin` waits for more, sends input or stops it"
            return _reply(state, await command.output.take(), summary)
        del self._commands[name]
        await command.output.finish()
        output = await command.output.take()
        if isinstance(command.ended.exception(), TimeoutError):
            refusal = Refusal(
                "outcome_unknown",
                f"it was stopped at its timeout of {command.timeout:g} s. Check what it did before repeating it.\n{output.text}",
            )
            refusal.printed = output
            raise refusal
        return _reply(f"exit status {command.ended.result()}", output, summary)


def _reply(state: str, output: Printed, summary: str) -> Reply:
    return Reply((output.reworded(f"{state}\n{output.text}", *whole_lines(state), summary=summary),))


async def _supervise(process: Process, seconds: float) -> int:
    try:
        return await asyncio.wait_for(exited(process), seconds)
    finally:
        kill_group(process)
        if process.stdin:
            process.stdin.close()
