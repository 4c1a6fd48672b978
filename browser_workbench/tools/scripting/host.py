"""Runs each script in a fresh process, and answers its helpers."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from ...protocol.effects import whole_lines
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...util.attempts import note_input_sent
from ..dispatcher import Dispatcher
from ..processes import Output, Process, exited, kill_group, spawn
from .helpers import ACTIONS, HELPERS, Helpers

_RUNNER = str(Path(__file__).with_name("runner.py"))
_MOST_FILES = 20
_LARGEST_ARTIFACT = 10_000_000


class ScriptHost:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._context = dispatcher, dispatcher.context
        self._spare: asyncio.Task[Process] | None = None

    def warm(self) -> "asyncio.Task[Process]":
        self._spare = self._spare or asyncio.create_task(
            spawn(
                sys.executable,
                "-I",
                "-u",
                "-X",
                "utf8",
                _RUNNER,
                environment=self._context.caller.environment,
                merged=False,
            )
        )
        return self._spare

    async def run(self, code: str, seconds: float) -> Reply:
        context, folder = self._context, self._context.output.path
        self.warm()
        await context.approver.approve("script", code)
        process = await self._take_spare()
        was_there = folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        before, helpers = _files_in(folder), Helpers(self._dispatcher)
        output = Output(process.stderr, context.journal)
        _send(
            process, {"code": code, "folder": str(folder), "helpers": list(HELPERS), "actions": list(ACTIONS)}
        )
        serving, ended = asyncio.create_task(_serve(process, helpers)), asyncio.create_task(exited(process))
        try:
            await output.stream_until(ended, seconds)
            timed_out = not ended.done()
        finally:
            kill_group(process)
            serving.cancel()
            await asyncio.wait([serving, ended])
            await output.finish()
            _hang_up(process)
            if not was_there:
                with suppress(OSError):
                    folder.rmdir()  # only if it is still empty
        if not serving.cancelled():
            serving.result()
        made = [path for path, stamp in _files_in(folder).items() if before.get(path) != stamp]
        saved, printed = await self._keep(made), await output.take()
        text = "\n".join([*saved, printed.text]).strip()
        if timed_out or ended.result():
            if timed_out:
                note_input_sent()  # it was cut off at an unknown point
                code, cause = "timeout", f"the script was stopped after {seconds:g} s"
            else:
                code, cause = "script_error", f"it ended with status {ended.result()}"
            refusal = Refusal(code, f"{cause}. What it did stays done.\n{text}")
            refusal.printed = printed
            raise refusal
        own = saved if text else ["(it printed nothing)"]
        told = printed.reworded(text or own[0], *whole_lines(*own), summary="Ran a script")
        files = tuple(path for path in made if path not in helpers.reported)
        return Reply((told,), tuple(helpers.images), files, new_document=helpers.moved)

    async def close(self) -> None:
        if self._spare:
            process = await self._spare
            kill_group(process)
            _hang_up(process)
            await process.wait()

    async def _take_spare(self) -> Process:
        for _ in range(2):  # the first may have died while it waited
            process = await asyncio.shield(self.warm())
            self._spare = None
            self.warm()
            if process.returncode is None:
                break
        return process

    async def _keep(self, made: list[Path]) -> list[str]:
        for path in made[:_MOST_FILES]:
            with suppress(OSError):
                if path.stat().st_size <= _LARGEST_ARTIFACT:
                    await self._context.journal.keep(path.read_bytes(), path.suffix)
        more = [f"({len(made) - _MOST_FILES} more files)"] if len(made) > _MOST_FILES else []
        return [*(f"saved: {path}" for path in made[:_MOST_FILES]), *more]


async def _serve(process: Process, helpers: Helpers) -> None:
    assert process.stdout
    while (line := await process.stdout.readline()).endswith(b"\n"):
        try:
            _send(process, {"value": await helpers.call(*json.loads(line))})
        except Refusal as refusal:
            _send(process, {"refusal": [refusal.code, refusal.message]})
        except Exception:
            kill_group(process)  # or it would wait for an answer until its time is up
            raise


def _send(process: Process, message: dict[str, object]) -> None:
    assert process.stdin
    process.stdin.write(json.dumps(message).encode() + b"\n")


def _hang_up(process: Process) -> None:
    assert process.stdin
    process.stdin.close()


def _files_in(folder: Path) -> dict[Path, tuple[int, int]]:
    paths = sorted(Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    stats = ((path, path.lstat()) for path in paths if path.is_file() and not path.is_symlink())
    return {path: (stat.st_mtime_ns, stat.st_size) for path, stat in stats}
